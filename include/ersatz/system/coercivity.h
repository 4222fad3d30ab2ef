#pragma once

#include <ersatz/system/affine_system.h>

namespace ersatz
{
  /// Estimates of the operator's ratio to the one at the centre of the box.
  [[nodiscard]] Coercivity
  find_coercivity(AffineSystem &system);
} // namespace ersatz
