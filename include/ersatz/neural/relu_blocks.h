#pragma once

#include <ersatz/neural/relu_network.h>

/**
 * @file
 * Networks for arithmetic. Each is within `epsilon` of its function on the whole range, rounding
 * included, and throws ExcInvalidInput if double precision cannot assure that. Matrices go in and
 * come out row after row.
 */

namespace ersatz::relu
{
  /// Yarotsky's $x - \sum_{s \le n} g_s(x) / 4^s$, for @p n_levels = n. On [0, 1] it lies above
  /// $x^2$ by up to $4^{-(n+1)}$, and reaches that. W = 8 n - 1.
  [[nodiscard]] Network
  sawtooth_square(unsigned int n_levels);

  /// $x^2$ for $|x| \le$ @p bound. $W = O(\log 1/\epsilon)$.
  [[nodiscard]] Network
  square(double epsilon, double bound);

  /// $x z$ for $|x| \le$ @p x_bound and $|z| \le$ @p z_bound. $W = O(\log 1/\epsilon)$.
  [[nodiscard]] Network
  product(double epsilon, double x_bound, double z_bound);

  /// The sizes of the factors in a product of matrices.
  struct ProductShape
  {
    std::size_t n_rows    = 1;
    std::size_t n_inner   = 1;
    std::size_t n_columns = 1;
  };

  /// $(A, B) \mapsto A B$ for entries of magnitude up to @p bound, with the error in the spectral
  /// norm. $W = O(d^3 \log (d/\epsilon))$.
  [[nodiscard]] Network
  matrix_product(const ProductShape &shape, double epsilon, double bound);

  /// $A \mapsto (I - A)^{-1}$ for $\|A\|_2 \le$ @p contraction < 1, by repeated squaring, with the
  /// error in the spectral norm. W is that of 2 n_squarings() products.
  [[nodiscard]] Network
  inverse(std::size_t size, double epsilon, double contraction);

  /// The m for which inverse() takes $\prod_{j<m} (I + A^{2^j})$.
  [[nodiscard]] std::size_t
  n_squarings(double epsilon, double contraction);

  /**
   * The continuous functions that are linear on each of @p simplices and have the rows of @p values
   * at the @p nodes, exactly but for rounding. @p nodes has a row per node, and @p simplices lists
   * dimension + 1 nodes for one cell after another. W grows as the mesh does.
   *
   * The mesh and its patches need not be convex, but it must not have cracks: the way between two
   * points through the mesh may be up to 256 times their distance. Outside the mesh the values mean
   * nothing.
   */
  [[nodiscard]] Network
  piecewise_linear(ConstView nodes, const std::vector<std::size_t> &simplices, ConstView values);
} // namespace ersatz::relu
