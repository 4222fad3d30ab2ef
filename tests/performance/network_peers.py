"""PyTorch and ONNX Runtime on the jobs of the network."""

import statistics
import time
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

N_HELD_OUT = 500


def seconds_per_call(job: Callable[[], Any], n_calls: int) -> float:
    times = []
    for _ in range(7):
        start = time.process_time()
        for _ in range(n_calls):
            job()
        times.append((time.process_time() - start) / n_calls)
    return statistics.median(times)


def read_labels(path: Path) -> dict[str, Any]:
    from safetensors.numpy import load_file

    return {name.removeprefix("snapshots/"): array for name, array in load_file(path).items()}


def pod_errors(labels: Path, sizes: tuple[int, ...]) -> list[float]:
    """The mean relative errors of POD bases of these sizes, at labels kept from them."""
    solutions = read_labels(labels)["coefficients"]
    solutions = solutions / np.linalg.norm(solutions, axis=1, keepdims=True)
    _, _, modes = np.linalg.svd(solutions[:-N_HELD_OUT], full_matrices=False)
    parts = solutions[-N_HELD_OUT:] @ modes.T
    return [float(np.linalg.norm(parts[:, size:], axis=1).mean()) for size in sizes]


def baseline_error(labels: Path, seconds: float) -> float:
    """The mean relative error of a POD network as commonly trained, at labels kept from it.

    It has 10 layers of 300 leaky ReLUs, and Adam at 2e-4 minimises its relative error.
    """
    import torch

    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch.manual_seed(1)
    arrays = read_labels(labels)
    points, exact = (torch.tensor(arrays[name]).float() for name in ("points", "coefficients"))
    remainders = torch.tensor(arrays.get("remainders", np.zeros(len(points)))).float().flatten()
    norms = torch.hypot(exact.norm(dim=1), remainders)

    layers: list[Any] = []
    for n_inputs, n_units in pairwise([points.shape[1], *[300] * 10, exact.shape[1]]):
        layers += [torch.nn.Linear(n_inputs, n_units), torch.nn.LeakyReLU(0.2)]
    network = torch.nn.Sequential(*layers[:-1])

    def error(rows: Any) -> Any:
        misfits = (network(points[rows]) - exact[rows]).norm(dim=1)
        return (torch.hypot(misfits, remainders[rows]) / norms[rows]).mean()

    optimizer = torch.optim.Adam(network.parameters(), lr=2e-4, fused=True)
    end = time.process_time() + seconds
    while time.process_time() < end:
        optimizer.zero_grad()
        error(torch.randint(len(points) - N_HELD_OUT, (256,))).backward()
        optimizer.step()
    return float(error(slice(-N_HELD_OUT, None)).detach())


def pytorch_step(sizes: list[int], batch_size: int) -> float:
    """Seconds for a step of Adam on a residual SiLU network whose layers have these sizes."""
    import torch

    torch.set_num_threads(1)
    layers = torch.nn.ModuleList(torch.nn.Linear(m, n) for m, n in pairwise(sizes))
    optimizer = torch.optim.Adam(layers.parameters(), fused=True)
    points, exact = torch.randn(batch_size, sizes[0]), torch.randn(batch_size, sizes[-1])

    def step() -> None:
        values = torch.nn.functional.silu(layers[0](points))
        for layer in layers[1:-1]:
            values = values + torch.nn.functional.silu(layer(values))
        optimizer.zero_grad()
        (layers[-1](values) - exact).norm(dim=1).mean().backward()
        optimizer.step()

    return seconds_per_call(step, 20)


def onnx_runtime_times(path: Path) -> dict[str, float]:
    """Seconds a point for the layers without their scaling, less a call on an empty model."""
    import onnx
    import onnxruntime

    whole = onnx.shape_inference.infer_shapes(onnx.load(path), data_prop=True)
    layers = onnx.utils.Extractor(whole).extract_model(["first_layer_input"], ["last_layer_output"])
    port = layers.graph.input[0]
    copy = onnx.helper.make_node("Identity", [port.name], ["copy"])
    result = onnx.helper.make_value_info("copy", port.type)
    empty = onnx.helper.make_model(
        onnx.helper.make_graph([copy], "empty", [port], [result]),
        ir_version=whole.ir_version,
        opset_imports=whole.opset_import,
    )

    def seconds(model: Any, n_points: int) -> float:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        session = onnxruntime.InferenceSession(model.SerializeToString(), options)
        shape = (n_points, port.type.tensor_type.shape.dim[1].dim_value)
        feed = {port.name: np.random.default_rng(1).uniform(-1, 1, shape).astype(np.float32)}
        return seconds_per_call(lambda: session.run(None, feed), 8 + 1000 // n_points)

    return {
        name: (seconds(layers, n_points) - seconds(empty, n_points)) / n_points
        for name, n_points in (("single", 1), ("batch", 1024))
    }
