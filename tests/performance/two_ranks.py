#!/usr/bin/env python3
"""Measures two MPI ranks against one: snapshots, a large distributed build, and memory per rank.

Times are on the clock, so run it on a quiet machine with at least two cores.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import median

INCLUSION = """
set Parameters = k in [2, 10]; r in [0.1, 0.4]; c[2] in [0.3, 0.7]
set Outputs    = average = mean(u)
subsection Mesh
  set Generator = subdivided_hyper_rectangle
  set Arguments = 100, 100 : 0, 0 : 1, 1 : false
end
subsection Material
  set Conductivity = if((x - c[0])^2 + (y - c[1])^2 < r^2, k, 1)
end
subsection Loads
  set Source = 1
end
subsection Boundary
  set Value = 0
end
subsection Reduced basis
  set Method = pod
end
subsection Network
  set Snapshots = {n_snapshots}
  set Steps     = 10
end
"""

BLOCK = """
set Physics    = elasticity
set Parameters = E in [1, 10] log
set Outputs    = work = compliance
subsection Mesh
  set Generator   = subdivided_hyper_rectangle
  set Arguments   = {n_coarse}, {n_coarse}, {n_coarse} : 0, 0, 0 : 1, 1, 1 : true
  set Refinements = 2
end
subsection Material
  set Young modulus = if(x < 0.5, E, 1)
  set Poisson ratio = 0.3
end
subsection Boundary
  set Displacement = 0: 0, 0, 0
  set Traction     = 1: 0, 0, -1
end
subsection Network
  set Train = false
end
"""

# Each rank runs under this, which leaves the rank's peak memory in kB in a file of its own.
MEASURE_RANK = """
import os, resource, subprocess, sys
status = subprocess.call(sys.argv[1:], close_fds=False)
with open(f"{os.getpid()}.memory", "w") as file:
    print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=file)
sys.exit(status)
"""


@dataclass
class Run:
    """What one build took."""

    seconds: float
    gigabytes_per_rank: float
    numbers: dict[str, float]


def build(program: Path, problem: str, n_ranks: int) -> Run:
    """Builds `problem` on `n_ranks` ranks in a folder that is then removed."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "problem.prm").write_text(problem)
        launcher = ["mpiexec", "-n", str(n_ranks), sys.executable, "-c", MEASURE_RANK]
        environment = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
        start = time.perf_counter()
        subprocess.run(
            [*launcher, str(program), "build", "problem.prm"],
            cwd=folder,
            env={**environment, **os.environ},
            stdout=sys.stderr,
            check=True,
        )
        seconds = time.perf_counter() - start
        memory = max(int(file.read_text()) for file in folder.glob("*.memory"))
        info = subprocess.check_output(
            [str(program), "info", "problem.ersatz", "--json"], cwd=folder
        )
        return Run(seconds, memory * 1024 / 1e9, json.loads(info))


def compare(program: Path, problem: str, n_repeats: int) -> list[tuple[Run, Run]]:
    """One rank and two in turn, so that a slow spell of the machine hits neither alone."""
    return [(build(program, problem, 1), build(program, problem, 2)) for _ in range(n_repeats)]


def print_row(name: str, pairs: list[tuple[Run, Run]], figure: Callable[[Run], float]) -> None:
    """Prints a line of the Markdown table: the medians, and the range of the pairs' ratios."""
    one, two = (median(figure(pair[side]) for pair in pairs) for side in (0, 1))
    ratios = [figure(first) / figure(second) for first, second in pairs]
    spread = f"{min(ratios):.2f} to {max(ratios):.2f}"
    print(f"| {name} | {one:.3g} | {two:.3g} | {one / two:.2f} | {spread} |")


def main() -> None:
    """Prints the table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=Path("build/bin/ersatz"))
    parser.add_argument("--snapshots", type=int, default=1500, help="of 10,201 unknowns each")
    parser.add_argument(
        "--coarse-cells", type=int, default=12, help="along the large block's edge; keep it even"
    )
    options = parser.parse_args()
    program = options.program.resolve()
    small = compare(program, INCLUSION.format(n_snapshots=options.snapshots), 7)
    large = compare(program, BLOCK.format(n_coarse=options.coarse_cells), 3)

    print("| | One rank | Two ranks | Ratio | In single pairs |\n|---|---|---|---|---|")
    print_row(
        f"{options.snapshots:,} snapshots (s)", small, lambda r: r.numbers["snapshots_seconds"]
    )
    print_row("Their POD (s)", small, lambda r: r.numbers["pod_seconds"])
    print_row(
        f"Build, {large[0][0].numbers['n_dofs']:,.0f} unknowns (s)", large, lambda r: r.seconds
    )
    print_row("Its set-up (s)", large, lambda r: r.numbers["setup_seconds"])
    print_row("Its greedy (s)", large, lambda r: r.numbers["greedy_seconds"])
    print_row("Its memory per rank (GB)", large, lambda r: r.gigabytes_per_rank)


if __name__ == "__main__":
    main()
