#pragma once

#include "basis/checkpoint/notes.h"

#include <ersatz/basis/reduction.h>
#include <ersatz/neural/training.h>

namespace ersatz
{
  /// Gives @p problem the snapshots for training, but the last @p n_held_out for validation.
  void
  label_by_snapshots(const ModelContents &model,
                     const Snapshots     &snapshots,
                     std::size_t          n_held_out,
                     TrainingProblem     &problem);

  /// Gives @p problem a few reduced solves, and the source of any number more. Those that take long
  /// are kept in @p notes.
  void
  label_by_reduced_solves(const ModelContents &model,
                          const Communicator  &ranks,
                          const Notes         &notes,
                          TrainingProblem     &problem);

  /// Gives @p problem the reduced energy, and a few reduced solves to scale and validate with.
  void
  train_on_energy(const ModelContents &model,
                  const Communicator  &ranks,
                  const Notes         &notes,
                  TrainingProblem     &problem);
} // namespace ersatz
