#include "reduced/panel_matrix.h"

#include "reduced/block_algebra.h"

#include <algorithm>

namespace ersatz
{
  namespace
  {
    constexpr std::size_t least_panel_rows = 64;

    /// So many entries stay in the first cache. Smaller panels cost more calls, which shows where
    /// the rows are short.
    constexpr std::size_t panel_entries = 4096;
  } // namespace

  PanelMatrix::PanelMatrix(const ConstView &matrix)
    : n_rows(matrix.n_rows)
    , n_columns(matrix.n_columns)
    , panel_rows(least_panel_rows *
                 std::max<std::size_t>(
                   1, panel_entries / (least_panel_rows * std::max<std::size_t>(1, n_columns))))
    , entries(allocate_aligned<double>(n_rows * n_columns))
  {
    for (std::size_t i = 0; i < n_rows; ++i)
      for (std::size_t j = 0; j < n_columns; ++j)
        panel(i - i % panel_rows)(i % panel_rows, j) = matrix(i, j);
  }

  View
  PanelMatrix::panel(std::size_t first) const
  {
    double *const     data   = entries.get() + first * n_columns;
    const std::size_t height = std::min(panel_rows, n_rows - first);
    return is_tall() ? View{data, height, n_columns, 1, height} : View{data, n_rows, n_columns};
  }

  bool
  PanelMatrix::is_tall() const
  {
    return n_rows >= least_panel_rows;
  }

  void
  PanelMatrix::multiply(const ConstView &block, const View &result) const
  {
    for (std::size_t first = 0; first < n_rows; first += panel_rows)
      {
        const ConstView part = panel(first);
        multiply_block(part, block, result.rows(first, part.n_rows));
      }
  }

  void
  PanelMatrix::multiply_to_rows(const ConstView &block, const View &result) const
  {
    // Rows of the result are filled a few at a time and front to back, which memory takes best.
    constexpr std::size_t n_together = 8;
    for (std::size_t lane = 0; lane < result.n_rows; lane += n_together)
      {
        const View      rows    = result.rows(lane, std::min(n_together, result.n_rows - lane));
        const ConstView factors = block.rows(0, n_columns).transposed().rows(lane, rows.n_rows);
        for (std::size_t first = 0; first < n_rows; first += panel_rows)
          {
            const ConstView part = panel(first).transposed();
            multiply_rows(factors, part, rows.columns(first, part.n_columns));
          }
      }
  }

  ConstView
  PanelMatrix::row(std::size_t index) const
  {
    return panel(index - index % panel_rows).rows(index % panel_rows, 1);
  }
} // namespace ersatz
