#pragma once

#include <ersatz/basis/reduce.h>
#include <ersatz/model/model_contents.h>
#include <ersatz/neural/trained_surrogate.h>

namespace ersatz
{
  /// The share of fresh points that an estimate from @p n_samples covers with 95% confidence: 0.99
  /// from 299 samples on.
  [[nodiscard]] double
  assured_coverage(std::size_t n_samples);

  /// A value that the errors at fresh points stay below, from independent @p errors. With too few
  /// of them for 99%, it is their largest times a factor that assumes an exponential tail.
  [[nodiscard]] double
  covering_value(Vector errors);

  /// Estimates for the network of `reduction.model`, which has this @p encoding. How they vary with
  /// the point is fitted to the training snapshots, and their level to the last @p n_held_out.
  /// It reports to, and goes on from the checkpoint of, @p options. Collective over
  /// `reduction.ranks.all`.
  [[nodiscard]] CalibratedEstimates
  calibrate_estimates(const Reduction        &reduction,
                      const Encoding         &encoding,
                      HighFidelityModel      &high_fidelity,
                      std::size_t             n_held_out,
                      const ReductionOptions &options);
} // namespace ersatz
