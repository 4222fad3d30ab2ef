#pragma once

#include <algorithm>
#include <array>
#include <cstddef>

namespace ersatz
{
  /// target[i * target_stride] = source[i * source_stride] for i below @p count.
  inline void
  copy_strided(const double *source,
               std::size_t   source_stride,
               std::size_t   count,
               double       *target,
               std::size_t   target_stride)
  {
    constexpr std::size_t worth_a_call = 32;
    if (source_stride == 1 && target_stride == 1 && count >= worth_a_call)
      {
        std::copy_n(source, count, target);
        return;
      }

    // Stores are the scarcer, so numbers that will lie side by side are stored together.
    std::size_t i = 0;
    for (; target_stride == 1 && i + 4 <= count; i += 4, source += 4 * source_stride)
      {
        const std::array four = {source[0], source[source_stride], source[2 * source_stride],
                                 source[3 * source_stride]};
        std::copy(four.begin(), four.end(), target + i);
      }
    for (std::size_t k = 0; i < count; ++i, ++k)
      target[i * target_stride] = source[k * source_stride];
  }
} // namespace ersatz
