#pragma once

#include <ersatz/system/high_fidelity_model.h>

namespace ersatz
{
  /// One row of scattered entries in [-1, 1) that depend on the layout's keys alone. Products with
  /// it tell vectors and matrices apart, on any number of ranks.
  [[nodiscard]] inline Matrix
  probe_vector(const FieldLayout &layout)
  {
    Matrix probe(1, layout.keys.size());
    for (std::size_t i = 0; i < layout.keys.size(); ++i)
      {
        const std::uint64_t odd  = 0x9e3779b97f4a7c15;
        std::uint64_t       bits = (layout.keys[i] + 1) * odd;
        bits                     = (bits ^ (bits >> 32)) * odd;
        probe(0, i)              = static_cast<double>(bits >> 11) * 0x1p-52 - 1;
      }
    return probe;
  }
} // namespace ersatz
