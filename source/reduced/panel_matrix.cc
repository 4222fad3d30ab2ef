#include "reduced/panel_matrix.h"

#include "reduced/block_algebra.h"

namespace ersatz
{
  PanelMatrix::PanelMatrix(const ConstView &matrix)
    : n_rows(matrix.n_rows)
    , n_columns(matrix.n_columns)
    , entries(allocate_aligned<double>(n_rows * n_columns))
  {
    for (std::size_t i = 0; i < n_rows; ++i)
      for (std::size_t j = 0; j < n_columns; ++j)
        panel(i - i % panel_rows)(i % panel_rows, j) = matrix(i, j);
  }

  View
  PanelMatrix::panel(std::size_t first) const
  {
    double *const data = entries.get() + first * n_columns;
    return first + panel_rows <= n_rows ? View{data, panel_rows, n_columns, 1, panel_rows}
                                        : View{data, n_rows - first, n_columns};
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

  ConstView
  PanelMatrix::row(std::size_t index) const
  {
    return panel(index - index % panel_rows).rows(index % panel_rows, 1);
  }
} // namespace ersatz
