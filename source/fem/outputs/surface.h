#pragma once

#include "fem/assembly/discrete_problem.h"

#include <ersatz/model/field_basis.h>

namespace ersatz::fem
{
  /// See FiniteElementModel::surface().
  [[nodiscard]] FieldSurface
  surface_of(const DiscreteProblem &problem);
} // namespace ersatz::fem
