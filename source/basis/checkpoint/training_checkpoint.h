#pragma once

#include <ersatz/basis/reduce.h>
#include <ersatz/neural/training.h>

namespace ersatz
{
  /// Makes the training of @p problem keep its state in `options.checkpoint`, if that is set, and
  /// go on from a state kept there for the same basis and options. Collective.
  void
  connect_checkpoint(TrainingProblem        &problem,
                     const Reduction        &reduction,
                     const ReductionOptions &options);

  /// train(), for a network that more work rests on: it is kept as it ends, and a resumed build
  /// with the same budget gets the very same one. Collective.
  [[nodiscard]] TrainingResult
  train_once(const TrainingProblem  &problem,
             const TrainingOptions  &training,
             const Reduction        &reduction,
             const ReductionOptions &options);
} // namespace ersatz
