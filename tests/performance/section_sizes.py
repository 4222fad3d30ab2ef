"""The reduced solve beside a plain Eigen loop, for made-up models of many sizes."""

from collections.abc import Iterator
from functools import partial

from harness import Bench, Figure, medians

# Basis vectors, operator terms, outputs.
SIZES = [
    (5, 1, 1),
    (5, 100, 1),
    (5, 1, 1000),
    (10, 3, 3),
    (20, 4, 1),
    (20, 100, 1),
    (40, 2, 1000),
    (60, 9, 100),
    (100, 25, 3),
    (150, 100, 1),
    (300, 2, 1),
    (300, 25, 3),
]


def solve_operations(size: int, n_terms: int, n_outputs: int) -> float:
    """Summing a triangle of each term, Cholesky's method, two substitutions, and the outputs."""
    return n_terms * size * (size + 1) + size**3 / 3 + 2 * size**2 + 2 * n_outputs * size


def beside_eigen(
    times: dict[str, float], size: int, n_terms: int, n_outputs: int
) -> Iterator[Figure]:
    label = f"N = {size}, Q = {n_terms}, outputs = {n_outputs}"
    operations = solve_operations(size, n_terms, n_outputs)
    for name, job, target in (
        ("batch", "batch", 4),
        ("batch in double", "batch_in_double", None),
        ("one point", "single", 1.5),
    ):
        in_single = job == "batch" and bool(times["in_single"])
        yield Figure(
            f"{label}: {name}", times[job], "Eigen", times["eigen"], target, operations, in_single
        )
    for name, job in (
        ("batch with bounds", "batch_with_bound"),
        ("one point with bounds", "single_with_bound"),
        ("batch with gradients", "batch_with_gradient"),
    ):
        if job in times:
            yield Figure(f"{label}: {name}", times[job])


def measure(bench: Bench) -> Iterator[Figure]:
    for size in SIZES:
        times = medians(partial(bench.run_program, "reduced", *map(str, size)))
        yield from beside_eigen(times, *size)
