"""The studies beside the bare evaluation that they are made of, on a 3 x 3 thermal block."""

import csv
import json
from collections.abc import Iterator
from pathlib import Path

from harness import Bench, Figure, command_seconds, output_of
from section_reduced import PROBLEM

N_SAMPLES = 1_000_000
SENSORS = "; ".join(
    f"s{i} = value(u, {i % 3 / 3 + 0.1:.3f}, {i // 3 / 3 + 0.2:.3f})" for i in range(9)
)


def build(bench: Bench, name: str, outputs: str) -> Path:
    problem, model = bench.scratch / "block.prm", bench.scratch / f"{name}.ersatz"
    problem.write_text(PROBLEM)
    settings = [
        f"Outputs={outputs}",
        "Reduced basis/Tolerance=1e-4",
        "Reduced basis/Maximum size=500",
    ]
    output_of(bench.ersatz, "build", problem, "-o", model, *(f"--set={text}" for text in settings))
    return model


def sampling(bench: Bench) -> Figure:
    """The target is a cost of at most 1.3 times that of the answers alone."""
    model = build(bench, "work", "work = compliance")
    bare = N_SAMPLES * float(bench.run_program("studies", model))
    seconds = command_seconds(bench.ersatz, "uq", model, "--samples", str(N_SAMPLES), n_repeats=1)
    return Figure("uq: a million samples, with indices and chaos", seconds, "bare", bare, 1 / 1.3)


def calibration(bench: Bench) -> Figure:
    """The target is 10 s."""
    model, data = build(bench, "sensors", SENSORS), bench.scratch / "data.csv"
    table = output_of(bench.ersatz, "eval", model, "k=0.3,0.9,0.5,0.7,0.2,1,0.4,0.6,0.8")
    exact = next(csv.DictReader(table.splitlines()))
    rows = [f"s{i},{exact[f's{i}']},{0.01 * float(exact[f's{i}'])}" for i in range(9)]
    data.write_text("\n".join(["output,value,sigma", *rows]))

    result = bench.scratch / "posterior.json"
    seconds = command_seconds(
        bench.ersatz, "calibrate", model, "--data", data, "--json", "-o", result
    )
    posteriors = json.loads(result.read_text())["posterior"].values()
    details = {"effective samples": min(own["n_effective_samples"] for own in posteriors)}
    return Figure("calibrate: nine parameters", seconds, "limit", 10, 1, details=details)


def measure(bench: Bench) -> Iterator[Figure]:
    yield sampling(bench)
    yield calibration(bench)
