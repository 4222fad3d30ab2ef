"""pyMOR on the 3 x 3 thermal block."""

import statistics
import time
from collections.abc import Callable
from typing import Any

N_FRESH_POINTS = 100


def seconds_per_point(job: Callable[[Any], Any], points: list[Any]) -> float:
    times = []
    for _ in range(5):
        start = time.process_time()
        for point in points:
            job(point)
        times.append((time.process_time() - start) / len(points))
    return statistics.median(times)


def thermal_block(n_cells: int) -> tuple[Any, Any]:
    """The finite-element model and its parameter space."""
    from pymor.analyticalproblems.thermalblock import thermal_block_problem
    from pymor.core.logger import set_log_levels
    from pymor.discretizers.builtin import RectGrid, discretize_stationary_cg

    set_log_levels({"pymor": "ERROR"})
    problem = thermal_block_problem((3, 3), parameter_range=(0.1, 1.1))
    # The diameter is a cell's diagonal, and the number of cells is rounded up.
    diameter = 2**0.5 / (n_cells - 0.5)
    full, _ = discretize_stationary_cg(problem, diameter=diameter, grid_type=RectGrid)
    assert full.solution_space.dim == (n_cells + 1) ** 2
    return full, problem.parameter_space


def errors_at(points: list[Any], full: Any, reductor: Any, reduced: Any) -> tuple[Any, Any]:
    """Arrays of the absolute and of the relative errors in the H1 seminorm."""
    exact, answers = full.solution_space.empty(), full.solution_space.empty()
    for point in points:
        exact.append(full.solve(point))
        answers.append(reductor.reconstruct(reduced.solve(point)))
    errors = full.h1_0_semi_norm(exact - answers)
    return errors, errors / full.h1_0_semi_norm(exact)


def greedy(n_cells: int, n_training_points: int, basis_size: int) -> dict[str, float]:
    """The seconds of the greedy (run once), of a solve and of one with its bound; the errors."""
    from pymor.algorithms.greedy import rb_greedy
    from pymor.parameters.functionals import ExpressionParameterFunctional
    from pymor.reductors.coercive import CoerciveRBReductor

    # pyMOR's imports are not timed.
    thermal_block(3)
    start = time.process_time()
    full, space = thermal_block(n_cells)
    reductor = CoerciveRBReductor(
        full,
        product=full.h1_0_semi_product,
        coercivity_estimator=ExpressionParameterFunctional("min(diffusion)", full.parameters),
    )
    training = space.sample_randomly(n_training_points)
    reduced = rb_greedy(full, reductor, training, max_extensions=basis_size)["rom"]
    seconds = time.process_time() - start

    points = space.sample_randomly(500)
    errors, relative_errors = errors_at(points[:N_FRESH_POINTS], full, reductor, reduced)
    bounds = [reduced.estimate_error(point).item() for point in points[:N_FRESH_POINTS]]
    return {
        "greedy": seconds,
        "solve": seconds_per_point(reduced.solve, points),
        "bound": seconds_per_point(lambda y: reduced.solve(y, return_error_estimate=True), points),
        "mean_h1_error": float(relative_errors.mean()),
        "max_h1_error": float(relative_errors.max()),
        "median_effectivity": float(statistics.median(bounds / errors)),
    }


def network(n_cells: int, n_labels: int, basis_size: int) -> dict[str, float]:
    """The default network without restarts: the seconds of training and of a query; the error."""
    import torch
    from pymor.algorithms.ml.nn import NeuralNetworkRegressor
    from pymor.reductors.data_driven import DataDrivenPODReductor

    class TimedRegressor(NeuralNetworkRegressor):
        """The POD is no part of the training."""

        def fit(self, *labels: Any, **options: Any) -> Any:
            start = time.process_time()
            fitted = super().fit(*labels, **options)
            results["training"] = time.process_time() - start
            return fitted

    torch.set_num_threads(1)
    results: dict[str, float] = {}
    full, space = thermal_block(n_cells)
    training, snapshots = space.sample_randomly(n_labels), full.solution_space.empty(n_labels)
    for point in training:
        snapshots.append(full.solve(point))
    reductor = DataDrivenPODReductor(
        training,
        snapshots,
        TimedRegressor(restarts=0),
        product=full.h1_0_semi_product,
        pod_params={"modes": basis_size, "product": full.h1_0_semi_product},
    )
    reduced = reductor.reduce()
    points = space.sample_randomly(N_FRESH_POINTS)
    _, errors = errors_at(points, full, reductor, reduced)
    results["mean_error"] = float(errors.mean())
    results["query"] = seconds_per_point(reduced.solve, points)
    return results
