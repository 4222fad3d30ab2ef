#pragma once

#include "studies/subject.h"

namespace ersatz::studies
{
  /// Which parameters to hold at a place, so that redrawing the rest changes an output least.
  struct MaskProblem
  {
    std::size_t output = 0;

    /// Fractions of the free parameters. The draws have a row each.
    Vector    place;
    ConstView draws;

    /// The distortion with nothing held, and the price of holding a parameter as a share of it.
    double whole  = 1;
    double lambda = 0;

    unsigned int n_threads = 1;
  };

  /// A rate-distortion explanation, by free parameter.
  struct Mask
  {
    double lambda = 0;
    Vector held;

    /// Of the distortion. They rank the parameters that are not held at all.
    Vector slopes;
  };

  /// A local minimum of the distortion of @p subject plus the price of what is held.
  [[nodiscard]] Mask
  find_mask(const Subject &subject, const MaskProblem &problem);
} // namespace ersatz::studies
