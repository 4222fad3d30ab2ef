#pragma once

#include <ersatz/neural/relu_network.h>
#include <ersatz/parameters/parameter_space.h>

namespace ersatz::relu
{
  /// A network from the parameters to the values of some formulas.
  struct FormulaNetwork
  {
    Network network;

    /// For each formula, bounds of its error and of its magnitude on the box, rounding included.
    Vector errors;
    Vector bounds;
  };

  /**
   * Compiles @p formulas so that the sum of @p weights times their errors is at most 1, or as near
   * to that as rounding allows. Sums, `abs`, `min` and `max` are exact, products and quotients come
   * from squares, and smooth functions of one argument are interpolated.
   *
   * @throws ExcInvalidInput naming the part of a formula that jumps or has no bounded slope.
   */
  [[nodiscard]] FormulaNetwork
  compile(const std::vector<Formula> &formulas, const ParameterSpace &space, const Vector &weights);
} // namespace ersatz::relu
