// Prints the floating-point operations per second that one core reaches in double precision.
#include "timing.h"

#include <Eigen/Core>
#include <fmt/core.h>

int
main()
{
  using Lanes                    = double __attribute__((vector_size(EIGEN_MAX_ALIGN_BYTES)));
  constexpr std::size_t n_chains = 12, n_steps = 10000;

  std::array<Lanes, n_chains> chains{};
  const double                seconds = ersatz::benchmarks::seconds_per_call([&] {
    std::array<Lanes, n_chains> sums = chains;
    for (std::size_t step = 0; step < n_steps; ++step)
#pragma GCC unroll 12
      for (Lanes &sum : sums)
        sum = sum * 0.999 + 0.5;
    chains = sums;
    ersatz::benchmarks::keep(&chains);
  });
  constexpr std::size_t n_lanes = sizeof(Lanes) / sizeof(double);
  fmt::print("{}\n", 2.0 * n_lanes * n_chains * n_steps / seconds);
}
