#pragma once

#include <ersatz/parameters/parameter_space.h>

namespace ersatz
{
  /// Whether one @p row of @p points has a value for each parameter, within its range.
  [[nodiscard]] inline bool
  lies_in_box(const ParameterSpace &space, const ConstView &points, std::size_t row = 0)
  {
    const std::vector<Parameter> &parameters = space.parameters();
    if (points.n_columns != parameters.size())
      return false;
    for (std::size_t j = 0; j < points.n_columns; ++j)
      if (!(points(row, j) >= parameters[j].lower && points(row, j) <= parameters[j].upper))
        return false;
    return true;
  }
} // namespace ersatz
