#pragma once

#include "reduced/aligned_memory.h"
#include "reduced/panel_matrix.h"
#include "reduced/workspace.h"

#include <hwy/base.h>

#include <optional>

namespace ersatz
{
  /// Up to this size, the tiles of the Cholesky kernel cost more than the arithmetic.
  inline constexpr std::size_t largest_small_size = 12;

  /**
   * The lower triangles of the Q operator terms, in the order in which the kernel reads them: in
   * panels of 8 rows, each in tiles of 4 columns, each term by term and then column by column.
   */
  template <typename Number>
  struct PackedOperator
  {
    static constexpr std::size_t panel_rows   = 8;
    static constexpr std::size_t tile_columns = 4;

    /// Entry (i, j) of term q is terms(i, j * n_terms + q).
    PackedOperator(const ConstView &terms, std::size_t n_terms);

    /// Where row @p i of the first term begins in the tile whose first column is @p j.
    [[nodiscard]] std::size_t
    offset(std::size_t i, std::size_t j) const
    {
      const std::size_t panel = i / panel_rows;
      return (panel_rows * panel * (panel + 1) / 2 + j) * panel_rows * scales.size() +
             i % panel_rows;
    }

    /// The length of the lower triangle of @p n_rows, filled up to whole vectors.
    [[nodiscard]] static constexpr std::size_t
    triangle_length(std::size_t n_rows)
    {
      return hwy::RoundUpTo(n_rows * (n_rows + 1) / 2, panel_rows);
    }

    /// The powers of two that the terms were divided by, to fit any precision's range.
    Vector               scales;
    AlignedArray<Number> entries;

    /// Small panels are half padding, which is dear to read. So each term's leading
    /// rows are here again: undivided, and one after another as far as the diagonal.
    std::size_t          triangle_stride;
    AlignedArray<double> small_triangles;

    /// If there are many terms of a middling size, their whole triangles, a column each.
    std::optional<PanelMatrix> triangles;
  };

  /// Solves with sum_q theta_q A_q in each lane of a block, by Cholesky factorisation. A lane whose
  /// matrix is not positive definite gets NaN.
  template <typename Number>
  struct BlockSolver
  {
    /// For the leading @p n_unknowns. Only if @p keep may solve() be called more than once.
    BlockSolver(const PackedOperator<Number> &terms,
                const ConstView              &coefficients,
                std::size_t                   n_unknowns,
                bool                          keep,
                Workspace                    &workspace);

    /// Replaces the leading rows of @p sides by the solution, and any others by zero.
    void
    solve(const View &sides);

    [[nodiscard]] bool
    is_small() const
    {
      return std::is_same_v<Number, double> && size <= largest_small_size;
    }

    const PackedOperator<Number> &packed;
    ConstView                     theta;
    std::size_t                   size;

    /// How many numbers a lane's factor takes if it is kept, else zero.
    std::size_t kept_size = 0;
    bool        factored  = false;
    Number     *factors   = nullptr;
    Number     *scratch   = nullptr;

    /// The matrix of one point, where it is quicker to sum it beforehand.
    const double *triangle = nullptr;
  };

  /// Whether this processor's kernel rounds a product and the sum that takes it only once.
  [[nodiscard]] bool
  cholesky_fuses_products();
} // namespace ersatz
