#include "reduced/cholesky.h"

#include <algorithm>
#include <cmath>

namespace ersatz
{
  template <typename Number>
  PackedOperator<Number>::PackedOperator(const ConstView &terms, std::size_t n_terms)
    : scales(n_terms, 1)
  {
    const std::size_t size = terms.n_rows;
    Vector            inverse_scales(n_terms);
    for (std::size_t q = 0; q < n_terms; ++q)
      {
        double largest = 0;
        for (std::size_t i = 0; i < size; ++i)
          largest = std::max(largest, std::abs(terms(i, i * n_terms + q)));
        if (std::isnormal(largest))
          scales[q] = std::ldexp(1.0, std::ilogb(largest));
        inverse_scales[q] = 1 / scales[q];
      }

    const std::size_t n_entries = offset(hwy::RoundUpTo(size, panel_rows), 0);
    entries                     = allocate_aligned<Number>(n_entries);
    std::fill_n(entries.get(), n_entries, Number(0));
    for (std::size_t i = 0; i < size; ++i)
      for (std::size_t j = 0; j < std::min(size, hwy::RoundUpTo(i + 1, panel_rows)); ++j)
        {
          const std::size_t column = j % tile_columns;
          Number           *target = &entries[offset(i, j - column) + column * panel_rows];
          for (std::size_t q = 0; q < n_terms; ++q)
            target[q * tile_columns * panel_rows] =
              static_cast<Number>(terms(i, j * n_terms + q) * inverse_scales[q]);
        }
  }

  template <typename Number>
  BlockSolver<Number>::BlockSolver(const PackedOperator<Number> &terms,
                                   const ConstView              &coefficients,
                                   std::size_t                   n_unknowns,
                                   bool                          keep,
                                   Workspace                    &workspace)
    : packed(terms)
    , theta{coefficients.data, coefficients.n_rows, workspace.width}
    , size(n_unknowns)
  {
    if (is_small(workspace.width))
      return;
    constexpr std::size_t panel_rows  = PackedOperator<Number>::panel_rows;
    const std::size_t     n_rows      = hwy::RoundUpTo(size, panel_rows);
    const std::size_t     factor_size = n_rows * (n_rows + panel_rows) / 2;
    const std::size_t     n_at_once   = std::min(workspace.width, lane_group);

    kept_size = keep ? factor_size : 0;
    factors   = workspace.numbers<Number>(factor_size * (keep ? workspace.width : n_at_once));
    scratch   = workspace.numbers<Number>((2 * n_rows + theta.n_rows) * n_at_once);
  }

  template struct PackedOperator<double>;
  template struct PackedOperator<float>;
  template struct BlockSolver<double>;
  template struct BlockSolver<float>;
} // namespace ersatz
