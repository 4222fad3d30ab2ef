#pragma once

#include <ersatz/neural/relu_network.h>

#include <limits>

namespace ersatz::relu
{
  /// Twice the unit of rounding.
  inline constexpr double roundoff = std::numeric_limits<double>::epsilon();

  /// More levels of the sawtooth would change nothing in double precision.
  inline constexpr unsigned int max_levels = 26;

  /// A network, and a bound of its error on the range that it was made for.
  struct Approximation
  {
    Network network;
    double  error = 0;
  };

  /// One result of a quadratic map: a sum of products of two inputs, and of single inputs.
  struct QuadraticRow
  {
    std::vector<std::pair<std::size_t, std::size_t>> products;
    std::vector<std::size_t>                         summands = {};
  };

  /// The map for |x_i| <= @p bounds[i], which are positive. Through x z = 2 ((x + z) / 2)^2 - x^2 /
  /// 2
  /// - z^2 / 2, a product needs only one square that it does not share with others.
  [[nodiscard]] Network
  quadratic_map(const Vector &bounds, const std::vector<QuadraticRow> &rows, unsigned int n_levels);

  /// What decides the error of a row of quadratic_map().
  struct RowSize
  {
    std::size_t n_products = 1;

    /// Bounds of each product, and of the one summand that it may have.
    double product_bound = 1;
    double summand_bound = 0;

    /// The error in exact arithmetic.
    [[nodiscard]] double
    sawtooth_error(unsigned int n_levels) const;

    /// With the rounding of sums in any order.
    [[nodiscard]] double
    error(unsigned int n_levels) const;

    /// The fewest levels whose sawtooth_error() is at most @p tolerance, up to max_levels.
    [[nodiscard]] unsigned int
    n_levels_for(double tolerance) const;
  };

  /// What decides the size of a quadratic_map(). The counts can be too large for integers.
  struct MapSize
  {
    double n_inputs   = 0;
    double n_products = 0;
    double n_summands = 0;

    /// An upper bound of W, with the joints of chain() on both sides.
    [[nodiscard]] double
    n_weights(unsigned int n_levels) const;
  };
} // namespace ersatz::relu
