#pragma once

#include "reduced/aligned_memory.h"

#include <ersatz/base/matrix.h>

namespace ersatz
{
  /// A matrix that may have thousands of rows, laid out so that a product with even one lane reads
  /// it front to back in whole vectors.
  class PanelMatrix
  {
  public:
    PanelMatrix() = default;
    explicit PanelMatrix(const ConstView &matrix);

    /// As multiply_block().
    void
    multiply(const ConstView &block, const View &result) const;

    /// Whether there are enough rows for multiply_to_rows().
    [[nodiscard]] bool
    is_tall() const;

    /// The same product, with each lane's result in a contiguous row of @p result, which may have
    /// fewer rows than there are lanes.
    void
    multiply_to_rows(const ConstView &block, const View &result) const;

    [[nodiscard]] ConstView
    row(std::size_t index) const;

  private:
    /// The rows from @p first on: a panel, column by column; or all of a short matrix, row by row.
    [[nodiscard]] View
    panel(std::size_t first) const;

    std::size_t          n_rows     = 0;
    std::size_t          n_columns  = 0;
    std::size_t          panel_rows = 0;
    AlignedArray<double> entries;
  };
} // namespace ersatz
