#pragma once

#include "system/product_kernel.h"

namespace ersatz
{
  /// A rank's rows of a sparse matrix, in less than half the bytes: in single precision, and with
  /// one set of columns for the rows of a node. That suffices for a preconditioner.
  class CompactMatrix
  {
  public:
    /// Sets the local columns and the values of the given row.
    using GetRow = std::function<void(std::size_t, std::vector<int> &, Vector &)>;

    /// @p magnitude is about that of the largest entries, and keeps them in range.
    CompactMatrix(std::size_t   n_rows,
                  std::size_t   n_columns,
                  unsigned int  rows_per_node,
                  double        magnitude,
                  const GetRow &get_row);

    /// Its last node is filled up with empty rows.
    [[nodiscard]] CompactMatrix
    transposed(unsigned int columns_per_node) const;

    /// As add_products().
    void
    add_product(const Interleave &interleave, ConstView vectors, double factor, View results) const;

    [[nodiscard]] std::size_t
    n_rows() const
    {
      return (starts.size() - 1) * height;
    }

  private:
    std::size_t        width;
    unsigned int       height;
    double             unit;
    std::vector<int>   starts = {0};
    std::vector<int>   columns;
    std::vector<float> values;
  };
} // namespace ersatz
