#pragma once

#include <ersatz/basis/reduce.h>

namespace ersatz
{
  /// Whether @p earlier has the basis that @p options ask for, and a network if they ask for one.
  [[nodiscard]] bool
  meets_request(const Reduction        &earlier,
                HighFidelityModel      &high_fidelity,
                const ReductionOptions &options);
} // namespace ersatz
