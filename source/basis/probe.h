#pragma once

#include <ersatz/system/high_fidelity_model.h>

namespace ersatz
{
  /// @p n_probes vectors with scattered entries in [-1, 1) that depend on the layout's keys alone.
  /// Products with them tell vectors and matrices apart, on any number of ranks.
  [[nodiscard]] inline Matrix
  probe_vectors(const FieldLayout &layout, std::size_t n_probes)
  {
    Matrix probes(n_probes, layout.keys.size());
    for (std::size_t p = 0; p < n_probes; ++p)
      for (std::size_t i = 0; i < layout.keys.size(); ++i)
        {
          const std::uint64_t odd  = 0x9e3779b97f4a7c15;
          std::uint64_t       bits = (layout.keys[i] * n_probes + p + 1) * odd;
          bits                     = (bits ^ (bits >> 32)) * odd;
          probes(p, i)             = static_cast<double>(bits >> 11) * 0x1p-52 - 1;
        }
    return probes;
  }
} // namespace ersatz
