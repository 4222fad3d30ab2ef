#pragma once

#include "model/construction/truncated_system.h"

namespace ersatz::construction
{
  /// A formula that is at most the squared norm of the solution of @p system, liftings included,
  /// wherever the operator's coefficients lie in its ranges. Narrower ranges give a larger one.
  [[nodiscard]] Formula
  least_energy(const Model &model, const TruncatedSystem &system);
} // namespace ersatz::construction
