#pragma once

#include "reduced/workspace.h"

/**
 * @file
 * Kernels on blocks. They vectorise across the lanes or, for one lane, along the rows. No lane's
 * result depends on another lane, which BLAS would not promise.
 */

namespace ersatz
{
  /// So few numbers are quicker one by one: a vector load would wait for the stores that made them.
  inline constexpr std::size_t few_numbers = 15;

  /// The dot product of at most few_numbers.
  [[nodiscard]] inline double
  short_dot(const double *a, const double *b, std::size_t size)
  {
    // With a fixed limit the compiler unrolls the loop, and makes no vectors of its own.
    double sum = 0;
    for (std::size_t k = 0; k != size && k < few_numbers; ++k)
      sum += a[k] * b[k];
    return sum;
  }

  /// result = matrix times the leading rows of @p block. @p matrix has one stride of 1.
  void
  multiply_block(const ConstView &matrix, const ConstView &block, const View &result);

  /// result = a b, where the rows of @p b and @p result are contiguous and of any length.
  void
  multiply_rows(const ConstView &a, const ConstView &b, const View &result);

  /// multiply_block() in single precision, for a block of more than one lane.
  void
  multiply_in_single(const MatrixView<const float> &matrix,
                     const MatrixView<const float> &block,
                     const MatrixView<float>       &result);

  /// result += few many^T, for long contiguous rows. Unlike BLAS, this and the next function do not
  /// repack @p many, which costs more than the product when the other matrix has few rows.
  void
  add_dot_products(const ConstView &few, const ConstView &many, const View &result);

  /// few += weights many.
  void
  add_combinations(const ConstView &weights, const ConstView &many, const View &few);

  /// products[m Q + q] = -theta[q] w[m].
  void
  form_products(const ConstView &theta, const ConstView &w, const View &products);

  /// Adds to @p by_theta and @p by_w what the derivatives @p by_products of a function give.
  void
  pull_back_form_products(const ConstView &theta,
                          const ConstView &w,
                          const ConstView &by_products,
                          const View      &by_theta,
                          const View      &by_w);

  /// Whether lower[k] <= block[k] <= upper[k] in all rows and lanes.
  [[nodiscard]] bool
  all_are_within(const Vector &lower, const Vector &upper, const ConstView &block);

  /// The sum over the rows k of @p a of a[k] b[k].
  [[nodiscard]] PerLane<double>
  sum_of_products(const ConstView &a, const ConstView &b);

  /// The sum of weights[k] block[k]^2.
  [[nodiscard]] PerLane<double>
  sum_of_squares(const Vector &weights, const ConstView &block);

  /// The sum of weights[k] |block[k]|.
  [[nodiscard]] PerLane<double>
  sum_of_magnitudes(const Vector &weights, const ConstView &block);
} // namespace ersatz
