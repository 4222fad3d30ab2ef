#pragma once

#include <ersatz/basis/reduce.h>

namespace ersatz
{
  /// How many of @p n_snapshots, the last ones, validate the network and calibrate its estimates.
  /// Neither training nor POD may use them, or the estimates would be too small.
  [[nodiscard]] std::size_t
  n_held_out_snapshots(std::size_t n_snapshots);

  /// Whether train_network() will read snapshots.
  [[nodiscard]] bool
  trains_on_snapshots(const NetworkOptions &options, bool has_reduced_model);

  /// Call it before any solve. @throws ExcInvalidInput if train_network() would refuse @p options.
  void
  check_network_options(const NetworkOptions &options, bool has_reduced_model);

  /**
   * Trains a network on `reduction.snapshots` or on the reduced model, and replaces
   * `reduction.model` by one that has it. Without a reduced model, the estimates are calibrated
   * too. @p high_fidelity gives its structure and its norms: it solves nothing.
   *
   * Collective over `reduction.ranks.all`, which share each batch. Every rank holds all snapshots.
   *
   * @throws ExcInvalidInput if the options do not fit the model, or there are too few snapshots.
   * @throws ExcSolverFailure if training gave no finite network.
   */
  void
  train_network(Reduction              &reduction,
                HighFidelityModel      &high_fidelity,
                const ReductionOptions &options);
} // namespace ersatz
