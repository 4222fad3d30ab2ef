#pragma once

#include "studies/subject.h"

namespace ersatz::studies
{
  /// What the propagation rules measure a point against.
  struct RootPoint
  {
    /// Of the free parameters.
    Vector fractions;

    /// For each of them, the root mean square change of the output when it alone is redrawn.
    Vector effects;
  };

  /**
   * Gives each parameter, of the values in its column of @p quantiles, that at which it alone
   * changes the network's @p output at @p place by its effect, in the direction of the mean change.
   * The medians would not do: a parameter that is at its own would seem to change nothing.
   */
  [[nodiscard]] RootPoint
  find_root(Subject subject, std::size_t output, const Vector &place, ConstView quantiles);

  /**
   * Moves each parameter of @p root towards or away from @p place, within its @p quantiles, so that
   * a relevance in proportion to that distance would go from its entry of @p relevances to its
   * effect. This makes up for the units' curvature, and for what parameters do only together.
   */
  void
  correct_root(RootPoint     &root,
               const Subject &subject,
               const Vector  &place,
               ConstView      quantiles,
               const Vector  &relevances);
} // namespace ersatz::studies
