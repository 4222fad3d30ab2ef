"""The published cases of tests/published, each solved through the command line."""

import csv
import shutil
from collections.abc import Iterator
from pathlib import Path

from harness import Bench, Figure, command_seconds, output_of

CASES = Path(__file__).resolve().parents[1] / "published"


def count_unknowns(bench: Bench, problem: Path) -> int:
    """A model tells them, and a model needs a parameter."""
    model = problem.with_suffix(".ersatz")
    settings = ("--set=Parameters=idle in [0, 1]", "--set=Network/Train=false")
    command_seconds(bench.ersatz, "build", problem, "-o", model, *settings, n_repeats=1)
    return int(bench.info(model)["n_dofs"])


def solve(bench: Bench, problem: Path, title: str, published: float, allowed: float) -> Figure:
    """The published value is that of the problem's first output."""
    script, answers = problem.with_suffix(".geo"), problem.with_suffix(".csv")
    if script.exists():
        output_of("gmsh", "-3", "-v", "1", script)
    seconds = command_seconds(bench.ersatz, "solve", problem, "-o", answers)
    _, cells = csv.reader(answers.read_text().splitlines())
    value = float(cells[0])
    deviation = abs(value / published - 1)
    details = {
        "unknowns": f"{count_unknowns(bench, problem):,}",
        "value": f"{value:.6g}",
        "published": f"{published:g}",
        "deviation": f"{100 * deviation:.2g}%",
        "allowed": f"{100 * allowed:g}% {'met' if deviation <= allowed else 'missed'}",
    }
    return Figure(title, seconds, details=details)


def measure(bench: Bench) -> Iterator[Figure]:
    folder = shutil.copytree(CASES, bench.scratch / "published")
    for case in csv.DictReader((folder / "values.csv").read_text().splitlines()):
        problem = folder / f"{case['problem']}.prm"
        yield solve(bench, problem, case["title"], float(case["published"]), float(case["allowed"]))
