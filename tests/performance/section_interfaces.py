"""Every way of asking a model, for one point and for many, at two sizes.

Times are per point. A peer here is the same job from C++, or on one core.
"""

import filecmp
import importlib
import os
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from harness import Bench, Figure, command_seconds, output_of
from network_peers import seconds_per_call

# A soft layer in a loaded plate.
PROBLEM = """
set Physics    = plane stress
set Parameters = E in [0.05, 1] log; nu in [0.2, 0.4]; p in [1, 2]; s in [-1, 1]
set Outputs    = work = compliance; {sensors}
subsection Mesh
  set Dimension = 2
  set Generator = subdivided_hyper_rectangle
  set Arguments = {n_columns}, {n_rows} : 0, 0 : 2, 1 : true
end
subsection Material
  set Young modulus = if(abs(x - 0.75) < 0.25, E, 1)
  set Poisson ratio = nu
end
subsection Boundary
  set Displacement = 0: 0, 0
  set Traction     = 1: p, s
end
subsection Network
  set Steps = 300
end
"""

# A job's flags on the command line, and its arguments in Python.
JOBS: dict[str, tuple[list[str], dict[str, Any]]] = {
    "values": (["--no-bounds"], {"bounds": False}),
    "bounds": ([], {}),
    "gradients": (["--no-bounds", "--gradient"], {"bounds": False, "gradient": True}),
    "tolerance": (["--tolerance", "0.1"], {"tolerance": 0.1}),
    "network": (["--no-bounds", "--method", "network"], {"bounds": False, "method": "network"}),
}
POINT = ["E=0.3", "nu=0.3", "p=1.5", "s=0.5"]


@dataclass
class Case:
    name: str
    n_cell_rows: int
    n_outputs: int
    n_points: int


# The second has ten times the nodes and the outputs.
CASES = [Case("usual", 40, 3, 1_000_000), Case("tenfold", 128, 30, 30_000)]


def build(bench: Bench, case: Case) -> Path:
    problem, model = (bench.scratch / f"{case.name}.{end}" for end in ("prm", "ersatz"))
    places = np.linspace(2, 0, case.n_outputs)[:-1]
    sensors = "; ".join(f"v{i} = value(u_y, {x:.3f}, 0.9)" for i, x in enumerate(places))
    n_rows = case.n_cell_rows
    problem.write_text(PROBLEM.format(sensors=sensors, n_columns=2 * n_rows, n_rows=n_rows))
    output_of(bench.ersatz, "build", problem, "-o", model)
    return model


def write_table(path: Path, names: tuple[str, ...], points: Any) -> Path:
    np.savetxt(path, points, fmt="%.9g", delimiter=",", header=",".join(names), comments="")
    return path


def by_the_clock(*command: str | Path) -> float:
    """On all cores, whatever this process is confined to."""
    confined = os.sched_getaffinity(0)
    os.sched_setaffinity(0, range(os.cpu_count() or 1))
    start = time.perf_counter()
    try:
        output_of(*command)
    finally:
        os.sched_setaffinity(0, confined)
    return time.perf_counter() - start


class Survey:
    """One case's model and points, and their times from C++ and C."""

    def __init__(self, bench: Bench, case: Case, module: Any) -> None:
        self.bench, self.case = bench, case
        self.path = build(bench, case)
        self.model = module.Model(self.path)
        self.basis = module.Basis(self.model, self.path.with_suffix(".basis"))
        shape = (case.n_points, len(self.model.parameters))
        lower, upper = self.model.ranges.T
        self.points = np.random.default_rng(1).uniform(lower, upper, shape)
        self.table = write_table(bench.scratch / "points.csv", self.model.parameters, self.points)
        self.answers = bench.scratch / "answers.csv"
        self.compiled = bench.run_program("interfaces", self.path, self.table)

    def eval_seconds(self, *arguments: str | Path, n_repeats: int = 1) -> float:
        command = (self.bench.ersatz, "eval", self.path, *arguments, "-o", self.answers)
        return command_seconds(*command, n_repeats=n_repeats)

    def job(self, name: str) -> Iterator[Figure]:
        flags, options = JOBS[name]
        evaluate = partial(self.model.evaluate, threads=1, **options)
        start = time.process_time()
        evaluate(self.points)
        many = (time.process_time() - start) / self.case.n_points
        others = {
            "C": self.compiled[f"C {name}"],
            "Python": {
                "one": seconds_per_call(lambda: evaluate(self.points[0]), 200),
                "many": many,
            },
            "command line": {
                "one": self.eval_seconds(*POINT, *flags, n_repeats=5),
                "many": self.eval_seconds(self.table, *flags) / self.case.n_points,
            },
        }
        for size, count in (("one", "one point"), ("many", f"{self.case.n_points:,}")):
            native = self.compiled[f"C++ {name}"][size]
            yield Figure(f"{name}, {count}: C++", native)
            for way, times in others.items():
                yield Figure(f"{name}, {count}: {way}", times[size], "C++", native)

    def fields(self) -> Iterator[Figure]:
        native = self.compiled["C++ field"]
        yield Figure("field, one point: C++", native["one"])
        yield Figure("field, 64: C++", native["many"])
        seconds = seconds_per_call(lambda: self.basis.field(self.points[0]), 20)
        yield Figure("field, one point: Python", seconds, "C++", native["one"])
        seconds = self.eval_seconds(*POINT, "--field", self.bench.scratch / "field.vtu")
        yield Figure("field, one point: command line", seconds)

    def files(self) -> Iterator[Figure]:
        info = self.bench.info(self.path)
        details = {"bytes": self.path.stat().st_size, "nodes": len(self.basis.nodes)}
        details["basis vectors"] = info["basis_size"]
        yield Figure("loading the model", self.compiled["load"], details=details)
        yield Figure("reading a number of a table", self.compiled["read"])
        yield Figure("writing a number", self.compiled["write"])

    def growth(self) -> Figure:
        """A row may cost no more in a table ten times as long."""
        tenth = self.points[: self.case.n_points // 10]
        table = write_table(self.bench.scratch / "tenth.csv", self.model.parameters, tenth)
        short = self.eval_seconds(table) / len(tenth)
        whole = self.eval_seconds(self.table) / len(self.points)
        return Figure("a row of the whole table", whole, "a tenth", short)

    def all_cores(self) -> Figure:
        command = (self.bench.ersatz, "eval", self.path, self.table, "-o")
        other = self.bench.scratch / "other.csv"
        alone = by_the_clock(*command, other, "--threads", "1")
        together = by_the_clock(*command, self.answers)
        if not filecmp.cmp(self.answers, other, shallow=False):
            raise RuntimeError("The answers depend on the number of threads.")
        return Figure(f"the table on {os.cpu_count()} cores, by the clock", together, "one", alone)

    def figures(self) -> Iterator[Figure]:
        yield from self.files()
        for name in JOBS:
            yield from self.job(name)
        yield from self.fields()
        yield self.growth()
        yield self.all_cores()


def measure(bench: Bench) -> Iterator[Figure]:
    sys.path.insert(0, str(bench.build / "python"))
    module = importlib.import_module("ersatz")
    for case in CASES:
        for figure in Survey(bench, case, module).figures():
            figure.name = f"{case.name}: {figure.name}"
            yield figure
