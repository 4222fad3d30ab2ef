#pragma once

#include "fem/physics/domain.h"

namespace ersatz::fem
{
  /// Points on which some parts of a formula are constant, and the formula that is left there.
  struct Patch
  {
    Formula formula;

    /// This rank's; there may be none.
    std::vector<std::uint32_t> points;
  };

  /// Which parts in the position alone make patches.
  enum class PatchKind
  {
    none,
    /// Conditions, `floor` and whatever is built from them.
    steps,
    /// Those, and on flat faces the normal and the coordinates that do not vary.
    steps_and_flat_faces
  };

  /// The same patches, in the same order, on all ranks; nothing if there are too many. Collective.
  [[nodiscard]] std::optional<std::vector<Patch>>
  find_patches(const Formula      &formula,
               const Domain       &domain,
               PatchKind           kind,
               const Communicator &ranks);
} // namespace ersatz::fem
