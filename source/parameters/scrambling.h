#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace ersatz::internal
{
  /// Strictly between 0 and 1.
  inline double
  to_unit_interval(std::uint64_t bits)
  {
    return (static_cast<double>(static_cast<std::int64_t>(bits >> 12)) + 0.5) * 0x1p-52;
  }

  /// The random numbers that define one scrambling.
  using ScramblingKeys = std::array<std::uint64_t, 6>;

  /// Owen's scrambling: flips each binary digit of each of @p digits by a random function of those
  /// before it. The @p results lie in the unit interval.
  void
  scramble(const ScramblingKeys &keys,
           std::size_t           size,
           const std::uint64_t  *digits,
           double               *results);
} // namespace ersatz::internal
