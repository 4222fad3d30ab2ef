#pragma once

#include <algorithm>
#include <array>
#include <ctime>

namespace ersatz::benchmarks
{
  inline double
  processor_seconds()
  {
    timespec now{};
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return static_cast<double>(now.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec);
  }

  /// The processor time of one call of @p job: the median of five runs of at least 10 ms each,
  /// after those that find how many calls a run needs.
  template <typename Job>
  double
  seconds_per_call(const Job &job)
  {
    std::size_t n_calls = 1;
    const auto  run     = [&] {
      const double start = processor_seconds();
      for (std::size_t call = 0; call < n_calls; ++call)
        job();
      return processor_seconds() - start;
    };
    while (run() < 0.01)
      n_calls *= 2;
    std::array<double, 5> times{};
    std::generate(times.begin(), times.end(), run);
    std::sort(times.begin(), times.end());
    return times[2] / static_cast<double>(n_calls);
  }

  /// Makes the compiler compute whatever @p result points to.
  inline void
  keep(const void *result)
  {
    asm volatile("" : : "g"(result) : "memory");
  }
} // namespace ersatz::benchmarks
