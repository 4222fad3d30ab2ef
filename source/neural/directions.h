#pragma once

#include <ersatz/neural/training.h>

namespace ersatz::neural
{
  /// How the directions that a network learns may be chosen.
  struct DirectionLimits
  {
    /// The network is taken to get no better than a twentieth of the error of a projection on
    /// `n_typical` directions.
    std::size_t n_typical = 0;
    std::size_t n_most    = 0;

    /// If set, they use exactly this many leading coefficients.
    std::optional<std::size_t> n_active;

    /// Whether they may mix coefficients, which would fill in a sparse layer.
    bool may_rotate = true;
  };

  /// Orthonormal rows that span the labels, each relative to its norm, as well as is worth
  /// learning. They have only as many columns as leading coefficients matter.
  [[nodiscard]] Matrix
  choose_directions(const LabelledPoints  &labels,
                    const DirectionLimits &limits,
                    const TrainingTeam    &team);
} // namespace ersatz::neural
