#include "reduced/cholesky.h"

#include <algorithm>
#include <cmath>

namespace ersatz
{
  namespace
  {
    /// Where summing the triangles beforehand saves one point more than it costs.
    constexpr std::size_t middling_size = 32, many_terms = 24;

    /// Fills each column of @p target with the start of one term's lower triangle, and then zeros.
    void
    copy_triangles(const ConstView &terms, const View &target)
    {
      for (std::size_t place = 0, i = 0; place < target.n_rows; ++i)
        for (std::size_t j = 0; j <= i && place < target.n_rows; ++j, ++place)
          for (std::size_t q = 0; q < target.n_columns; ++q)
            target(place, q) = i < terms.n_rows ? terms(i, j * target.n_columns + q) : 0;
    }
  } // namespace

  template <typename Number>
  PackedOperator<Number>::PackedOperator(const ConstView &terms, std::size_t n_terms)
    : scales(n_terms, 1)
    , triangle_stride(triangle_length(std::min(terms.n_rows, largest_small_size)))
    , small_triangles(allocate_aligned<double>(n_terms * triangle_stride))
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

    copy_triangles(terms, {small_triangles.get(), triangle_stride, n_terms, 1, triangle_stride});
    if (size > largest_small_size && size <= middling_size && n_terms >= many_terms)
      {
        Matrix whole(size * (size + 1) / 2, n_terms);
        copy_triangles(terms, whole);
        triangles.emplace(whole);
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
    if (is_small())
      {
        if (workspace.width > 1)
          factors = workspace.numbers<Number>(packed.triangle_length(size) * workspace.width);
        return;
      }
    constexpr std::size_t panel_rows  = PackedOperator<Number>::panel_rows;
    const std::size_t     n_rows      = hwy::RoundUpTo(size, panel_rows);
    const std::size_t     factor_size = n_rows * (n_rows + panel_rows) / 2;
    const std::size_t     n_at_once   = std::min(workspace.width, lane_group);

    kept_size = keep ? factor_size : 0;
    factors   = workspace.numbers<Number>(factor_size * (keep ? workspace.width : n_at_once));
    scratch   = workspace.numbers<Number>((2 * n_rows + theta.n_rows) * n_at_once);

    if (workspace.width == 1 && packed.triangles)
      {
        const View sum = workspace.block(packed.triangle_length(middling_size));
        packed.triangles->multiply(theta, sum);
        triangle = sum.data;
      }
  }

  template struct PackedOperator<double>;
  template struct PackedOperator<float>;
  template struct BlockSolver<double>;
  template struct BlockSolver<float>;
} // namespace ersatz
