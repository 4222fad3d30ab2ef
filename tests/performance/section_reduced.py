"""The 3 x 3 thermal block beside pyMOR and a plain Eigen loop."""

import json
import random
from collections.abc import Iterator
from pathlib import Path

import pymor_peer
from harness import Bench, Figure, command_seconds, output_of
from section_sizes import beside_eigen, solve_operations

N_CELLS = 96
N_TRAINING_POINTS = 2000
BASIS_SIZE = 60
N_TERMS = 9
N_ROWS = 300_000
ERRORS = {
    "mean_h1_error": "mean H1 error",
    "max_h1_error": "largest",
    "median_effectivity": "median effectivity",
}

PROBLEM = f"""
set Parameters = k[{N_TERMS}] in [0.1, 1.1]
set Outputs    = work = compliance
subsection Mesh
  set Dimension = 2
  set Generator = subdivided_hyper_rectangle
  set Arguments = {N_CELLS}, {N_CELLS} : 0, 0 : 1, 1 : false
end
subsection Material
  set Conductivity = k[floor(3*x) + 3*floor(3*y)]
end
subsection Loads
  set Source = 1
end
subsection Boundary
  set Value = 0
end
subsection Reduced basis
  set Tolerance       = 0
  set Maximum size    = {BASIS_SIZE}
  set Training points = {N_TRAINING_POINTS}
end
subsection Network
  set Train = false
end
"""


def write_points(path: Path) -> None:
    generator = random.Random(1)
    with path.open("w") as table:
        print(*(f"k[{q}]" for q in range(N_TERMS)), sep=",", file=table)
        for _ in range(N_ROWS):
            print(*(generator.uniform(0.1, 1.1) for _ in range(N_TERMS)), sep=",", file=table)


def measure(bench: Bench) -> Iterator[Figure]:
    problem, model, points, answers = (
        bench.scratch / name for name in ("block.prm", "block.ersatz", "in.csv", "out.csv")
    )
    problem.write_text(PROBLEM)
    write_points(points)
    sizes = (N_CELLS, N_TRAINING_POINTS, BASIS_SIZE)
    pymor = bench.peer("pymor greedy", lambda: pymor_peer.greedy(*sizes))

    seconds = command_seconds(bench.ersatz, "build", problem, "-o", model)
    errors = json.loads(output_of(bench.ersatz, "check", model, "--json"))["reduced"]
    details = {
        title: f"{errors[name]:.3g} against {pymor[name]:.3g}" for name, title in ERRORS.items()
    }
    yield Figure("Greedy, command line", seconds, "pyMOR", pymor["greedy"], 40, details=details)

    # The bound's own operations depend on the point, so only the solve's are counted.
    operations = solve_operations(BASIS_SIZE, N_TERMS, 1)
    times = bench.run_program("reduced", model)
    for name, flags, job, peer_job in (
        ("Solve", ["--no-bounds"], "batch", "solve"),
        ("Solve and bound", [], "batch_with_bound", "bound"),
    ):
        seconds = command_seconds(bench.ersatz, "eval", model, points, "-o", answers, *flags)
        for way, ours, target in (("command line", seconds / N_ROWS, 75), ("C++", times[job], 100)):
            in_single = job == "batch" and bool(times["in_single"])
            yield Figure(
                f"{name}, {way}", ours, "pyMOR", pymor[peer_job], target, operations, in_single
            )
    yield from beside_eigen(times, BASIS_SIZE, N_TERMS, 1)
