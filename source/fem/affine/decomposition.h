#pragma once

#include <ersatz/base/slices.h>

#include "fem/affine/interpolant.h"
#include "fem/affine/separation.h"

namespace ersatz::fem
{
  /// A form as a sum of affine terms: exact where it separates, and interpolated where not.
  struct Decomposition
  {
    std::vector<AffineTerm> terms;
    bool                    is_exact = true;

    /// An estimate of the formulas' largest error, relative to their size.
    double error = 0;

    /// The entry that is interpolated, or that cannot be.
    std::string origin;

    /// Why there is no decomposition; empty if there is one.
    std::string obstacle;
  };

  /// Collective. With no sites allowed, only separation is tried. The topic of @p notes must
  /// say which form it is.
  [[nodiscard]] Decomposition
  decompose(const Form                &form,
            const ParameterSpace      &parameters,
            const Interpolant::Limits &limits,
            const Communicator        &ranks,
            const Notes               &notes = {});

  /// The centre of the box, up to @p n_corners corners and @p n_random other points, always the
  /// same.
  [[nodiscard]] Matrix
  trial_points(const ParameterSpace &parameters, std::size_t n_corners, std::size_t n_random);
} // namespace ersatz::fem
