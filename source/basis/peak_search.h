#pragma once

#include "basis/checkpoint/notes.h"

#include <ersatz/reduced/reduced_model.h>
#include <ersatz/system/high_fidelity_model.h>

#include <functional>

namespace ersatz
{
  /// So many samples, at the start of those for a maximum, show every place where it can lie. The
  /// last third of them are ordinary ones, as is the last third of all.
  inline constexpr std::size_t n_leading_samples = 256;

  /// A maximum at the sites that some samples need. Collective.
  using MaximumProjector = std::function<ReducedOutput(const CoefficientSamples &)>;

  /**
   * The samples from which to choose the sites of a maximum: the @p usual ones, and others from
   * the slivers of the box in which it lies somewhere else.
   *
   * Random combinations of the basis vectors show where a solution could peak. For each such site
   * that has no usual sample's maximum, a search of the box tries to lift it above those that have.
   * That takes at most some ten thousand reduced solves, whose finds are kept in @p notes.
   * Collective over @p ranks.
   */
  [[nodiscard]] CoefficientSamples
  samples_for_maximum(const MaximumProjector   &project,
                      const ReducedModel       &model,
                      const ParameterSpace     &space,
                      const CoefficientSamples &usual,
                      std::uint64_t             seed,
                      const Communicator       &ranks,
                      const Notes              &notes);
} // namespace ersatz
