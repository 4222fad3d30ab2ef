#pragma once

#include <ersatz/neural/relu_network.h>

namespace ersatz::relu
{
  /// The points that pass through a network together.
  inline constexpr std::size_t n_lanes = 8;

  /// One unit's values at those points.
  struct alignas(64) Lanes
  {
    double values[n_lanes];
  };

  /// outputs = max(floor, A inputs + bias_factor b).
  void
  apply_layer(
    const AffineMap &map, const Lanes *inputs, double bias_factor, double floor, Lanes *outputs);
} // namespace ersatz::relu
