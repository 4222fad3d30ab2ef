#pragma once

#include <ersatz/fem/problem.h>

#include <functional>

namespace ersatz::internal
{
  /// Turns squared distances, measured in correlation lengths, into correlations, in place.
  using Correlation = std::function<void(double *values, std::size_t n_values)>;

  [[nodiscard]] Correlation
  correlation_of(const RandomField &field);
} // namespace ersatz::internal
