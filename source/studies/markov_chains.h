#pragma once

#include "studies/posterior.h"

namespace ersatz::studies
{
  /// How well chains have mixed in one coordinate.
  struct Mixing
  {
    double n_effective_samples = 0;
    double r_hat               = 0;
  };

  /// Of @p draws, with a row per draw and a column per chain. Each chain is split in two, and the
  /// autocorrelations are summed by Geyer's initial monotone sequence.
  [[nodiscard]] Mixing
  measure_mixing(ConstView draws);

  /// What sample_posterior() drew.
  struct ChainSamples
  {
    /// The state of each chain, at one draw after another.
    Matrix scores;

    /// By free parameter.
    std::vector<Mixing> mixing;
    std::size_t         n_steps      = 0;
    bool                is_converged = false;
  };

  /// Runs a chain from each row of @p starts, which should be spread like the posterior.
  [[nodiscard]] ChainSamples
  sample_posterior(const Posterior          &posterior,
                   const Matrix             &starts,
                   const CalibrationOptions &options);
} // namespace ersatz::studies
