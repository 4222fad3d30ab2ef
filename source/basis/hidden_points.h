#pragma once

#include <ersatz/reduced/reduced_operators.h>

#include <ersatz/parameters/parameter_space.h>

namespace ersatz
{
  /**
   * Points in those slivers of the box where a coefficient of @p operators goes far beyond the
   * values that samples show, as under `if(abs(a - 0.3) < 1e-6, …)`. Interval arithmetic finds
   * them, however thin. Most problems have none.
   */
  [[nodiscard]] Matrix
  hidden_points(const ReducedOperators &operators, const ParameterSpace &space, std::uint64_t seed);
} // namespace ersatz
