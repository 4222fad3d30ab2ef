#pragma once

#include <ersatz/base/matrix.h>

namespace ersatz
{
  /// A copy of one @p row of @p matrix.
  [[nodiscard]] inline Vector
  row_of(ConstView matrix, std::size_t row)
  {
    Vector values(matrix.n_columns);
    for (std::size_t j = 0; j < values.size(); ++j)
      values[j] = matrix(row, j);
    return values;
  }

  /// A copy of one @p column of @p matrix.
  [[nodiscard]] inline Vector
  column_of(ConstView matrix, std::size_t column)
  {
    return row_of(matrix.transposed(), column);
  }
} // namespace ersatz
