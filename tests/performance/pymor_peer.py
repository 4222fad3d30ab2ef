"""pyMOR on the 3 x 3 thermal block."""

import statistics
import time
from collections.abc import Callable
from typing import Any


def seconds_per_point(job: Callable[[Any], Any], points: list[Any]) -> float:
    times = []
    for _ in range(5):
        start = time.process_time()
        for point in points:
            job(point)
        times.append((time.process_time() - start) / len(points))
    return statistics.median(times)


def measure(n_cells: int, n_training_points: int, basis_size: int) -> dict[str, float]:
    """The seconds of the greedy (run once), of a solve, and of a solve with its bound."""
    from pymor.algorithms.greedy import rb_greedy
    from pymor.analyticalproblems.thermalblock import thermal_block_problem
    from pymor.core.logger import set_log_levels
    from pymor.discretizers.builtin import RectGrid, discretize_stationary_cg
    from pymor.parameters.functionals import ExpressionParameterFunctional
    from pymor.reductors.coercive import CoerciveRBReductor

    set_log_levels({"pymor": "ERROR"})
    start = time.process_time()
    problem = thermal_block_problem((3, 3), parameter_range=(0.1, 1.1))
    # The diameter is a cell's diagonal, and the number of cells is rounded up.
    diameter = 2**0.5 / (n_cells - 0.5)
    full, _ = discretize_stationary_cg(problem, diameter=diameter, grid_type=RectGrid)
    assert full.solution_space.dim == (n_cells + 1) ** 2
    reductor = CoerciveRBReductor(
        full,
        product=full.h1_0_semi_product,
        coercivity_estimator=ExpressionParameterFunctional("min(diffusion)", full.parameters),
    )
    training = problem.parameter_space.sample_randomly(n_training_points)
    reduced = rb_greedy(full, reductor, training, max_extensions=basis_size)["rom"]
    greedy = time.process_time() - start

    points = problem.parameter_space.sample_randomly(500)
    return {
        "greedy": greedy,
        "solve": seconds_per_point(reduced.solve, points),
        "bound": seconds_per_point(lambda y: reduced.solve(y, return_error_estimate=True), points),
    }
