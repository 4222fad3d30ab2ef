"""The network's accuracy beside a common baseline, and its speed beside its peers.

It takes most of an hour: each problem is trained once by ersatz and once by PyTorch.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import network_peers
import pymor_peer
from harness import Bench, Figure, command_seconds, medians, output_of

PROBLEM = """
set Parameters = {parameters}
set Outputs    = work = compliance; average = mean(u); probe = value(u, 0.3, 0.6)
subsection Mesh
  set Dimension = 2
  set Generator = subdivided_hyper_rectangle
  set Arguments = {n_cells}, {n_cells} : 0, 0 : 1, 1 : false
end
subsection Material
  set Conductivity = {conductivity}
end
subsection Loads
  set Source = {source}
end
subsection Boundary
  set Value = 0
end
subsection Network
  set Snapshots  = 20000
  set Time limit = {seconds}
end
"""


@dataclass
class Case:
    """Diffusion on the unit square, with the mean relative H1 error that is aimed at."""

    name: str
    parameters: str
    conductivity: str
    target: float
    seconds: int = 240
    n_cells: int = 100
    source: str = "20 + 10*x - 5*y"

    # The sizes at which the errors of a POD basis are given, for scale.
    pod_sizes: tuple[int, ...] = ()


CHESSBOARD = "0.01 + a[floor(5*x) + 5*floor(5*y)]"
POLYNOMIAL = "sum(d, 0, 5, sum(j, 0, d, c[d*(d + 1)/2 + j] * x^(d - j) * y^j))"
DISC = "if((6*x - 2*i - 1)^2 + (6*y - 2*j - 1)^2 < r[i + 3*j]^2, a[i + 3*j], 0)"
DISCS = f"0.1 + sum(j, 0, 2, sum(i, 0, 2, {DISC}))"
CASES = [
    Case("block3", "k[9] in [0.1, 1.1]", "k[floor(3*x) + 3*floor(3*y)]", 0.0015, 30, 96, "1"),
    Case("chess5", "a[25] in [0, 1]", CHESSBOARD, 0.007, pod_sizes=(75, 100, 125, 150)),
    Case("cookies", "a[9] in [0, 1]; r[9] in [0.5, 0.9]", DISCS, 0.03),
    Case("clipped", "c[21] in [-1, 1]", f"max(0.1, {POLYNOMIAL})", 0.02),
]


def baseline_error(bench: Bench, case: Case, model: Path) -> float:
    labels = model.with_suffix(".basis")
    if "reduced" in bench.info(model)["methods"]:
        labels = write_reduced_labels(bench, model, 200_000)
    return network_peers.baseline_error(labels, case.seconds)


def write_reduced_labels(bench: Bench, model: Path, n_labels: int) -> Path:
    labels = model.with_suffix(".labels")
    bench.run_program("network", model, str(n_labels), labels)
    return labels


def basis_details(bench: Bench, case: Case, model: Path, check: Any) -> dict[str, str]:
    """The floor is the mean error of the best approximation, which no reduced solve can beat."""
    info = bench.info(model)
    if "reduced" in check:
        labels, floor = "reduced solves", f"below {100 * check['reduced']['mean_h1_error']:.2g}%"
    else:
        _, mean_error, _ = info["histories"]["pod"][-1]
        labels, floor = "snapshots", f"{mean_error:.2%} in the basis's norm"
    details = {
        "labels": f"{info['n_labels']:,} {labels}",
        f"floor at N = {info['basis_size']}": floor,
    }
    if case.pod_sizes:
        errors = network_peers.pod_errors(write_reduced_labels(bench, model, 5000), case.pod_sizes)
        title = "a POD's at N = " + ", ".join(map(str, case.pod_sizes))
        details[title] = ", ".join(f"{error:.2%}" for error in errors)
    return details


def accuracy(bench: Bench, case: Case, model: Path) -> Figure:
    """The time of a query, beside the reduced solve of equal accuracy or else the full solve."""
    check = json.loads(output_of(bench.ersatz, "check", model, "--samples", "500", "--json"))
    error = check["network"]["mean_h1_error"]
    baseline = bench.peer(f"baseline on {case.name}", lambda: baseline_error(bench, case, model))
    verdict = "met" if error <= case.target else "missed"
    figure = Figure(f"A query of {case.name}, in batches", check["network"]["seconds_per_query"])
    figure.operations = 2 * bench.info(model)["network_weights"]
    figure.single_precision = True
    figure.details = {
        f"mean H1 error after {case.seconds} s": f"{error:.3%}, target {case.target:.2%} {verdict}",
        "the baseline's, in the basis's norm": f"{baseline:.3%}",
    } | basis_details(bench, case, model, check)
    if "equal_accuracy" in check:
        figure.peer, figure.target = "reduced", 4 if case.name == "chess5" else None
        figure.peer_seconds = check["equal_accuracy"]["reduced_seconds_per_query"]
    else:
        figure.peer, figure.target = "full solve", 1000
        figure.peer_seconds = check["high_fidelity"]["seconds_per_query"]
    return figure


def beside_pymor(bench: Bench, model: Path) -> Figure:
    """pyMOR's default network on the same thermal block."""
    peer = bench.peer("pymor network", lambda: pymor_peer.network(96, 2000, 100))
    details = {
        f"the peer's mean H1 error after {peer['training']:.0f} s": f"{peer['mean_error']:.2%}",
        "its labels": "2,000 snapshots",
    }
    ours = bench.run_program("network", model)["single"]
    title = f"The network of {model.stem}, one point"
    return Figure(title, ours, "pyMOR", peer["query"], details=details)


def beside_onnx_runtime(bench: Bench, model: Path) -> Iterator[Figure]:
    graph = model.with_suffix(".onnx")
    output_of(bench.ersatz, "export", model, "--onnx", graph)

    def both() -> dict[str, float]:
        peer = network_peers.onnx_runtime_times(graph)
        ours: dict[str, float] = bench.run_program("network", model)
        return ours | {f"peer {job}": seconds for job, seconds in peer.items()}

    times = medians(both)
    operations = 2 * bench.info(model)["network_weights"]
    for name, job, target in (("one point", "single", 2), ("batches of 1024", "batch", 1)):
        title = f"The network of {model.stem}, {name}"
        peer = times[f"peer {job}"]
        yield Figure(title, times[job], "ONNX Runtime", peer, target, operations, True)


def beside_pytorch(bench: Bench, model: Path) -> Figure:
    """Replaces the network of a model that has many basis vectors and one load."""
    width, depth, batch_size, n_steps = 192, 4, 512, 2000
    settings = {"Optimizer": "adam", "Activation": "silu", "Width": width, "Depth": depth}
    settings |= {"Batch size": batch_size, "Steps": n_steps}
    flags = [f"--set=Network/{entry}={value}" for entry, value in settings.items()]
    command_seconds(bench.ersatz, "train", model, *flags, n_repeats=1)
    info = bench.info(model)
    sizes = [len(info["parameters"]), *[width] * (depth + 1)]
    peer = bench.peer("pytorch step", lambda: network_peers.pytorch_step(sizes, batch_size))
    operations = 6 * batch_size * width * (sizes[0] + depth * width)
    ours = info["training_seconds"] / info["training_steps"]
    return Figure("A step of Adam, 4 x 192, batch 512", ours, "PyTorch", peer, 2, operations, True)


def measure(bench: Bench) -> Iterator[Figure]:
    for case in CASES:
        problem, model = (bench.scratch / f"{case.name}.{end}" for end in ("prm", "ersatz"))
        problem.write_text(PROBLEM.format(**vars(case)))
        command_seconds(bench.ersatz, "build", problem, "-o", model, n_repeats=1)
        yield accuracy(bench, case, model)
        if case.name == "block3":
            yield beside_pymor(bench, model)
        yield from beside_onnx_runtime(bench, model)
    yield beside_pytorch(bench, model)
