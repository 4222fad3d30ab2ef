#pragma once

#include <ersatz/base/progress.h>
#include <ersatz/model/model.h>

namespace ersatz
{
  /// What all studies take. The same options give the same result on any number of threads.
  struct StudyOptions
  {
    /// Statements such as `k ~ normal(5, 0.5)` or `h = 20`: see parse_distributions().
    std::vector<std::string> distributions;

    /// By default the reduced solve, where the model has it.
    std::optional<Method> method;

    std::uint64_t seed = 1;

    /// 0 takes all cores.
    unsigned int n_threads = 0;

    /// Called on the caller's thread.
    ProgressCallback progress;
  };

  /// A probability density on bins of equal width.
  struct Histogram
  {
    double lower = 0;
    double upper = 0;

    /// Empty if all values are the same.
    Vector densities;
  };
} // namespace ersatz
