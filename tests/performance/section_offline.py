"""The offline verbs, each at a usual size and at ten times that, in time and peak memory.

A figure's time is that of the whole command at the larger size. Growth is the ratio of the two
sizes' costs, each less that of starting the program. Stages are by the clock.
"""

import os
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import offline_problems as problems
from harness import Bench, Figure

SCALES = (1, 10)
STAGES = ("setup", "greedy", "snapshots", "pod", "projection", "outputs")

Entries = dict[str, object]


@dataclass
class Cost:
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:.0f} MB"


class Survey:
    """Runs commands in the scratch folder. In their words, {} stands for the scale."""

    def __init__(self, bench: Bench) -> None:
        self.bench = bench
        (bench.scratch / "tiny.prm").write_text(problems.problem(problems.layers(4, 1)))
        runs = [self.cost("solve tiny.prm k=1") for _ in range(3)]
        self.start = min(runs, key=lambda cost: cost.seconds)

    def cost(self, words: str) -> Cost:
        log, memory = self.bench.scratch / "log", self.bench.scratch / "memory"
        with log.open("w") as out:
            # A direct child would count this process's memory as its own.
            command = ["time", "-q", "-f%M", f"-o{memory}", str(self.bench.ersatz), *words.split()]
            process = subprocess.Popen(command, cwd=self.bench.scratch, stdout=out, stderr=out)
            _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode not in (0, 3):
            raise RuntimeError(f"ersatz {words} failed:\n{log.read_text()}")
        return Cost(usage.ru_utime + usage.ru_stime, int(memory.read_text()) / 1024)

    def job(self, title: str, words: str) -> Figure:
        usual, large = (self.cost(words.replace("{}", str(scale))) for scale in SCALES)

        # What is too small to tell from the start's own scatter counts as that scatter.
        time = (large.seconds - self.start.seconds) / max(usual.seconds - self.start.seconds, 0.05)
        memory = (large.megabytes - self.start.megabytes) / max(
            usual.megabytes - self.start.megabytes, 2
        )
        details = {
            "usual": str(usual),
            "ten times": str(large),
            "growth": f"{time:.1f}× in time, {memory:.1f}× in memory",
        }
        return Figure(title, large.seconds, details=details)

    def write(self, name: str, entries: Callable[[int], Entries]) -> None:
        for scale in SCALES:
            path = self.bench.scratch / f"{name}{scale}.prm"
            path.write_text(problems.problem(entries(scale)))

    def build(self, title: str, name: str, entries: Callable[[int], Entries]) -> Figure:
        self.write(name, entries)
        figure = self.job(f"build: {title}", f"build {name}{{}}.prm")
        for size, scale in zip(("usual", "ten times"), SCALES, strict=True):
            figure.details[size] += "; " + self.describe(
                self.bench.scratch / f"{name}{scale}.ersatz"
            )
        return figure

    def describe(self, model: Path) -> str:
        info = self.bench.info(model)
        times = {stage: info.get(f"{stage}_seconds", 0) for stage in STAGES}
        stages = ", ".join(f"{stage} {time:.2f}" for stage, time in times.items() if time >= 0.01)
        return (
            f"{info['n_dofs']} unknowns, N = {info['basis_size']}, Q = {info['n_terms']}; {stages}"
        )


def greedy_builds(survey: Survey) -> Iterator[Figure]:
    layers, size, sensors = problems.layers, problems.fixed_size, problems.sensors
    for title, name, entries in [
        ("layers, by cells", "cells", lambda s: layers(5000 * s, 6) | size(30)),
        ("layers, by terms", "terms", lambda s: layers(5000, 10 * s) | size(20)),
        ("layers, by basis vectors", "vectors", lambda s: layers(5000, 12) | size(30 * s)),
        ("2 and 20 outputs with duals", "duals", lambda s: layers(5000, 4) | sensors(2 * s)),
        ("100 and 1,000 outputs", "outputs", lambda s: layers(5000, 4) | sensors(100 * s)),
        ("an interpolated conductivity", "spot", lambda s: problems.warm_spot(2000 * s)),
        ("an interpolated map, 3D, degree 2", "duct", lambda s: problems.bulged_duct(125 * s)),
    ]:
        yield survey.build(title, name, entries)


def gmsh_builds(survey: Survey) -> Iterator[Figure]:
    folder = survey.bench.scratch
    for title, name, entries in [
        ("heat in tetrahedra", "cooled", lambda s: problems.cooled_bracket(folder, s)),
        ("peak stress in tetrahedra", "pulled", lambda s: problems.pulled_bracket(folder, s)),
        ("stresses under a map, degree 2", "notch", lambda s: problems.stretched_notch(folder, s)),
    ]:
        yield survey.build(title, name, entries)


def pod_builds(survey: Survey) -> Iterator[Figure]:
    aquifer = problems.aquifer
    for title, name, entries in [
        ("a random field, by cells", "field", lambda s: aquifer(2000 * s, 20, 200)),
        ("a random field, by modes", "modes", lambda s: aquifer(2000, 20 * s, 200)),
        ("a random field, by snapshots", "snapshots", lambda s: aquifer(2000, 20, 200 * s)),
        ("a series of waves, by cells", "waves", lambda s: problems.waves(1000 * s)),
    ]:
        yield survey.build(title, name, entries)


def other_verbs(survey: Survey) -> Iterator[Figure]:
    """On the problems and models of the builds."""
    for scale in SCALES:
        rows = [f"{0.3 + 0.01 * i},1,2,3" for i in range(30 * scale)]
        table = survey.bench.scratch / f"rows{scale}.csv"
        table.write_text("\n".join(["k[0],k[1],k[2],k[3]", *rows]))
    for title, words in [
        ("solve: one point, reading tetrahedra", "solve cooled{}.prm k=10 h=3 q=200"),
        ("solve: the same with its field file", "solve cooled{}.prm k=10 h=3 q=200 --field u.vtu"),
        ("solve: 30 and 300 rows, 1,000 outputs", "solve outputs10.prm rows{}.csv"),
        ("eval: a field file of stresses", "eval pulled{}.ersatz E=1e11 p=1e5,1e5 --field u.vtu"),
        ("check: 20 points, by cells", "check cells{}.ersatz --samples 20"),
        ("check: 20 points, by basis vectors", "check vectors{}.ersatz --samples 20"),
        ("build --resume: a finished model, by cells", "build cells{}.prm --resume"),
    ]:
        yield survey.job(title, words)


def measure(bench: Bench) -> Iterator[Figure]:
    survey = Survey(bench)
    yield Figure(
        "starting an offline verb", survey.start.seconds, details={"all": str(survey.start)}
    )
    for part in (greedy_builds, gmsh_builds, pod_builds, other_verbs):
        yield from part(survey)
