#pragma once

#include <ersatz/neural/training.h>
#include <ersatz/system/high_fidelity_model.h>

namespace ersatz
{
  /**
   * Sets the inputs and factors of @p problem, so that the network need not learn what
   * @p structure says: that the solution is linear in the loads and liftings, and that an operator
   * c times as large divides the loads' part by c.
   *
   * @p problem has its space and training labels already.
   */
  void
  choose_features(const SolutionStructure    &structure,
                  const std::vector<Formula> &lifting_coefficients,
                  TrainingProblem            &problem);
} // namespace ersatz
