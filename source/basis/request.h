#pragma once

#include <ersatz/basis/reduce.h>

namespace ersatz
{
  /// An interpolant that is no better than this is too long to be worth more than a network.
  inline constexpr double largest_useful_interpolation_error = 5e-4;

  /// The tolerance that was set, or else the default. That is raised where a useful interpolation
  /// would leave the basis less than a quarter of it.
  [[nodiscard]] double
  tolerance_for(const AffineSystem &system, const BasisOptions &options);

  /// Whether @p earlier has the basis that @p options ask for, and a network if they ask for one.
  [[nodiscard]] bool
  meets_request(const Reduction        &earlier,
                HighFidelityModel      &high_fidelity,
                const ReductionOptions &options);
} // namespace ersatz
