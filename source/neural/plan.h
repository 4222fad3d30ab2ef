#pragma once

#include "neural/directions.h"

namespace ersatz::neural
{
  /// What a run of training can afford. It depends on no clock, so that runs repeat.
  class TrainingPlan
  {
  public:
    TrainingPlan(const TrainingProblem &problem, const TrainingOptions &options);

    [[nodiscard]] DirectionLimits
    direction_limits() const;

    /// Random hidden layers, and a last layer of zeros with @p n_head_units, in which
    /// @p n_directions are independent. Without inputs, only the last layer.
    [[nodiscard]] std::vector<Layer>
    make_layers(std::size_t n_inputs, std::size_t n_directions, std::size_t n_head_units) const;

    [[nodiscard]] double
    peak_rate(const std::vector<Layer> &layers) const;

    /// What keeps a network that sees the same labels very often from learning them by heart.
    [[nodiscard]] double
    weight_decay(std::size_t n_steps) const;

    /// Points per step on each process.
    [[nodiscard]] std::size_t
    batch_share() const;

    /// The steps that the options ask for, or else those that the budget pays for.
    [[nodiscard]] std::size_t
    n_steps(const std::vector<Layer> &layers) const;

    /// The labels worth making on each process, at @p n_operations and @p n_bytes each.
    [[nodiscard]] std::size_t
    n_labels(std::size_t n_steps, double n_operations, std::size_t n_bytes) const;

  private:
    const TrainingProblem &problem;
    const TrainingOptions &options;

    /// Floating-point operations, of the whole team.
    double budget;

    /// Of the first layer. All other sizes follow from it.
    std::size_t width;
  };
} // namespace ersatz::neural
