#include "neural/sparsity.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

namespace ersatz::neural
{
  void
  Mask::keep_largest(const FloatMatrix &weights, double density)
  {
    kept.resize(weights.size() - weights.n_columns(), 1);
    std::vector<std::size_t> order(kept.size());
    std::iota(order.begin(), order.end(), 0);
    const auto end = order.begin() + static_cast<std::ptrdiff_t>(std::ceil(density * kept.size()));
    const auto importance = [&](std::size_t i) { return kept[i] + std::abs(weights.data()[i]); };
    std::nth_element(order.begin(), end, order.end(),
                     [&](std::size_t i, std::size_t j) { return importance(i) > importance(j); });
    std::for_each(end, order.end(), [&](std::size_t i) { kept[i] = 0; });
  }

  void
  Mask::keep_random(const FloatMatrix &weights, double density, std::uint64_t seed)
  {
    kept.assign(weights.size() - weights.n_columns(), 0);
    std::fill_n(kept.begin(), static_cast<std::size_t>(std::ceil(density * kept.size())), 1.F);
    std::shuffle(kept.begin(), kept.end(), std::mt19937_64(seed));
  }

  void
  Mask::apply(FloatMatrix &matrix) const
  {
    scale_entries(kept.size(), kept.data(), matrix.data());
  }

  double
  scheduled_density(double final_density, double fraction)
  {
    const double start = 0.1;
    const double left  = std::clamp((end_of_pruning - fraction) / (end_of_pruning - start), 0., 1.);
    return std::min(1., final_density + (1 - final_density) * left * left * left);
  }
} // namespace ersatz::neural
