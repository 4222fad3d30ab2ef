#pragma once

#include <ersatz/system/high_fidelity_model.h>

#include "fem/assembly/discrete_problem.h"

namespace ersatz::fem
{
  /// What the formulas of a problem that is no affine system still say of its solution and outputs.
  /// Without liftings, the basis holds the fixed values too. Collective.
  [[nodiscard]] SolutionStructure
  find_partial_structure(const DiscreteProblem &problem, bool has_liftings);
} // namespace ersatz::fem
