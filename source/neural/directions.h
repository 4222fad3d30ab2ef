#pragma once

#include <ersatz/neural/training.h>

namespace ersatz::neural
{
  /// How the directions that a network learns may be chosen.
  struct DirectionLimits
  {
    std::size_t n_max_directions = 0;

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
