#include "reduced/solve_rounding.h"

#include "reduced/block_algebra.h"
#include "reduced/cholesky.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace ersatz
{
  namespace
  {
    /// Covers products of several roundings.
    constexpr double higher_orders = 1.02;

    /// Within these limits, whatever underflows is lost beside one rounding.
    bool
    is_of_usual_size(double number)
    {
      return number > 1e-12 && number < 1e12;
    }

    void
    take_magnitudes(const ConstView &block, const View &target)
    {
      std::transform(block.data, block.data + block.n_rows * block.n_columns, target.data,
                     [](double number) { return std::abs(number); });
    }
  } // namespace

  SolveRounding::SolveRounding(const ConstView &terms, std::size_t n_terms)
    : weights(n_terms + 1, terms.n_rows)
  {
    // A product that is rounded apart is at most the sum of the results before and after it.
    const double unit = higher_orders * (cholesky_fuses_products() ? 1 : 3) * std::ldexp(1.0, -24);
    for (std::size_t j = 0; j < terms.n_rows; ++j)
      {
        // The terms are symmetric, so this is the norm of a column.
        for (std::size_t q = 0; q < n_terms; ++q)
          {
            double square = 0;
            for (std::size_t i = 0; i < terms.n_rows; ++i)
              square += terms(j, i * n_terms + q) * terms(j, i * n_terms + q);
            weights(q, j) = unit * static_cast<double>(n_terms - q + 2) * std::sqrt(square);
          }
        const auto   before    = static_cast<double>(j);
        const auto   in_tile   = static_cast<double>(j % PackedOperator<float>::tile_columns);
        const double factoring = before + 4 + 5 * std::sqrt(in_tile);
        const double forward = before + 2, back = std::max(5.0, before - 3);
        weights(n_terms, j) = unit * (factoring + forward + back);
      }
  }

  PerLane<double>
  SolveRounding::bound(const ConstView &theta,
                       const ConstView &continuity,
                       const ConstView &solution) const
  {
    Workspace  memory(solution.n_columns);
    const View magnitudes = memory.block(solution.n_rows);
    const View factors = memory.block(weights.n_rows()), sums = memory.block(weights.n_rows());
    take_magnitudes(solution, magnitudes);
    take_magnitudes(theta, factors);
    copy_block(continuity, factors.rows(theta.n_rows, 1));
    multiply_block(weights, magnitudes, sums);

    PerLane<double> bounds = sum_of_products(factors, sums);
    for (std::size_t lane = 0; lane < memory.width; ++lane)
      if (!is_of_usual_size(continuity(0, lane)) ||
          !is_of_usual_size(sums(theta.n_rows, lane) / weights(theta.n_rows, 0)))
        bounds[lane] = std::numeric_limits<double>::infinity();
    return bounds;
  }
} // namespace ersatz
