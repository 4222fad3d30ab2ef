#pragma once

#include <optional>

namespace ersatz
{
  /// How a network is shaped and trained. The defaults need no tuning.
  struct TrainingOptions
  {
    /// Seconds of training. Without it a step count decides, and runs repeat exactly.
    std::optional<double> time_limit;
  };
} // namespace ersatz
