#pragma once

#include "basis/checkpoint/notes.h"
#include "fem/outputs/site_values.h"

#include <map>

namespace ersatz::fem
{
  // All of these are collective. They go on from what an earlier run left in their notes, whose
  // topic must say which output, basis and samples it is.

  /// The sites that are kept, by their number on this rank, and their weights.
  struct ChosenSites
  {
    std::map<std::size_t, double> weights;
    double                        error = 0;
  };

  /**
   * @p output without the sites that stay far below the maximum in all the @p leading samples. What
   * is far follows from how low the late samples' peaks had been until then, so that a peak that
   * roams keeps all its ground.
   */
  [[nodiscard]] OutputForm
  shortlist(const OutputForm   &output,
            SampledSiteValues   leading,
            const Communicator &ranks,
            const Notes        &notes);

  /// Whenever the sites so far miss a sample's maximum, its few highest ones join them. The misses
  /// of the last samples then show what fresh points can expect.
  [[nodiscard]] ChosenSites
  choose_for_maximum(const OutputForm   &output,
                     SampledSiteValues  &sample,
                     const Communicator &ranks,
                     const Notes        &notes);

  /// Integrates the empirical interpolant of the values, and tries the rule on samples kept apart.
  [[nodiscard]] ChosenSites
  choose_for_sum(const OutputForm   &output,
                 SampledSiteValues  &sample,
                 const Communicator &ranks,
                 const Notes        &notes);

  /// Notes down that these sites of @p output were @p chosen.
  void
  keep_choice(const ChosenSites  &chosen,
              const OutputForm   &output,
              const Communicator &ranks,
              const Notes        &notes);

  /// What keep_choice() was given in an earlier run, as sites of @p output.
  [[nodiscard]] std::optional<ChosenSites>
  recall_choice(const OutputForm &output, const Communicator &ranks, const Notes &notes);
} // namespace ersatz::fem
