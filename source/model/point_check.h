#pragma once

#include <ersatz/parameters/parameter_space.h>

namespace ersatz
{
  /// @p point is one row, the batch's @p row.
  /// @throws ExcInvalidPoint for its first entry that is not finite or, unless one may
  /// @p extrapolate, out of its range.
  void
  check_entries(const ParameterSpace &space,
                const ConstView      &point,
                std::size_t           row,
                bool                  extrapolate);
} // namespace ersatz
