#pragma once

#include "studies/subject.h"

#include <ersatz/studies/uncertainty.h>

namespace ersatz::studies
{
  /// Adds the Sobol indices to the outputs of @p result, which has their moments.
  void
  add_sobol_indices(const Subject &subject, const UncertaintyOptions &options, Uncertainty &result);
} // namespace ersatz::studies
