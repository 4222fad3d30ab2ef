#pragma once

#include <ersatz/base/matrix.h>

#include <cstdint>
#include <functional>
#include <variant>

namespace ersatz
{
  /// A rank's rows of a sparse matrix, in groups of `height` consecutive rows with one pattern.
  struct RowGroups
  {
    std::size_t n_groups;

    /// 1 for double precision; up to 3 for single.
    unsigned int height;

    /// Group g has the columns from starts[g] to before starts[g + 1], and `height` values for
    /// each.
    const int                                  *starts;
    const int                                  *columns;
    std::variant<const double *, const float *> values;

    /// The first row of each group; null if no rows are left out.
    const std::uint32_t *rows = nullptr;
  };

  enum class Summation
  {
    plain,

    /// Of the absolute values of all terms. For double precision only, as is the next.
    absolute,

    /// In extended precision.
    precise
  };

  /// A row per column of the matrix, which holds that entry of each of the given vectors, and zeros
  /// up to the given width.
  using Interleave = std::function<Matrix(ConstView, std::size_t)>;

  /// Adds @p factor times the product with each row of @p vectors to that row of @p results. One
  /// pass over the matrix, whose reading is most of the cost, serves up to eight vectors.
  void
  add_products(const RowGroups  &matrix,
               const Interleave &interleave,
               ConstView         vectors,
               double            factor,
               View              results,
               Summation         summation = Summation::plain);
} // namespace ersatz
