#pragma once

#include "neural/kernels.h"

#include <cstdint>

namespace ersatz::neural
{
  /// Which weights of one matrix may be non-zero. Biases always may.
  class Mask
  {
  public:
    /// Keeps the @p density of the weights that are largest, among those kept so far.
    void
    keep_largest(const FloatMatrix &weights, double density);

    /// Keeps that share at random.
    void
    keep_random(const FloatMatrix &weights, double density, std::uint64_t seed);

    /// Zeroes the entries of @p matrix that are not kept.
    void
    apply(FloatMatrix &matrix) const;

  private:
    /// 0 or 1 per weight; empty while all are kept.
    std::vector<float> kept;
  };

  /// The share of training after which pruning has reached its density.
  constexpr double end_of_pruning = 0.6;

  /// The density after @p fraction of training. It falls fast at first, while much is redundant.
  [[nodiscard]] double
  scheduled_density(double final_density, double fraction);
} // namespace ersatz::neural
