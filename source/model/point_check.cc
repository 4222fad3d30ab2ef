#include "model/point_check.h"

#include <ersatz/model/model.h>

#include <fmt/core.h>

#include <cmath>

namespace ersatz
{
  void
  check_entries(const ParameterSpace &space,
                const ConstView      &point,
                std::size_t           row,
                bool                  extrapolate)
  {
    for (std::size_t j = 0; j < space.size(); ++j)
      {
        const Parameter &parameter = space.parameters()[j];
        const double     value     = point(0, j);
        if (!std::isfinite(value))
          throw ExcInvalidPoint(row, fmt::format("\"{}\" is {}. Give a finite number in [{}, {}].",
                                                 parameter.name, value, parameter.lower,
                                                 parameter.upper));
        if (!extrapolate && (value < parameter.lower || value > parameter.upper))
          throw ExcInvalidPoint(
            row, fmt::format("\"{}\" is {}, outside [{}, {}], its range. Choose a value in that "
                             "range, widen it in the problem (and rebuild the model), or allow "
                             "extrapolation (--extrapolate).",
                             parameter.name, value, parameter.lower, parameter.upper));
      }
  }
} // namespace ersatz
