#pragma once

#include <ersatz/neural/training.h>
#include <ersatz/system/high_fidelity_model.h>

namespace ersatz
{
  /// With a derivative of zero where it is zero.
  [[nodiscard]] Formula
  euclidean_norm(std::vector<Formula> entries);

  /**
   * Sets the inputs, factors and output factors of @p problem, so that the network need not learn
   * what @p structure says: that the solution is linear in the loads and liftings, and that an
   * operator c times as large divides the loads' part by c.
   *
   * @p problem has its space and training labels already. Of the model's @p outputs, it learns
   * those of that kind.
   */
  void
  choose_features(const SolutionStructure          &structure,
                  const std::vector<Formula>       &lifting_coefficients,
                  const std::vector<ReducedOutput> &outputs,
                  TrainingProblem                  &problem);
} // namespace ersatz
