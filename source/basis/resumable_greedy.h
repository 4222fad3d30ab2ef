#pragma once

#include "basis/step_memory.h"

#include <ersatz/basis/greedy.h>

namespace ersatz
{
  /// greedy() and project_system() with a @p memory of the caller's, which sets how often they
  /// save.
  [[nodiscard]] ReducedBasis
  greedy(AffineSystem           &system,
         const ReductionOptions &options,
         const GreedyStart      &start,
         StepMemory             &memory);

  [[nodiscard]] ReducedBasis
  project_system(AffineSystem           &system,
                 ConstView               basis,
                 const ReductionOptions &options,
                 StepMemory             &memory);
} // namespace ersatz
