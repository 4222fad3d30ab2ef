#include "parameters/scrambling.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "parameters/scrambling.cc"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();

namespace ersatz::internal::HWY_NAMESPACE
{
  HWY_INLINE std::uint64_t
             swap_groups(std::uint64_t bits, unsigned int width, std::uint64_t mask)
  {
    return ((bits >> width) & mask) | ((bits & mask) << width);
  }

  HWY_INLINE std::uint64_t
             reverse_bits(std::uint64_t bits)
  {
    bits = swap_groups(bits, 1, 0x5555555555555555);
    bits = swap_groups(bits, 2, 0x3333333333333333);
    return __builtin_bswap64(swap_groups(bits, 4, 0x0f0f0f0f0f0f0f0f));
  }

  /// With the digits reversed, sums and products scramble them, as carries only move towards higher
  /// bits. The compiler vectorises the loop for each target.
  void
  scramble_digits(ScramblingKeys       keys,
                  std::size_t          size,
                  const std::uint64_t *digits,
                  double              *results)
  {
    for (std::size_t i = 0; i < size; ++i)
      {
        std::uint64_t bits = reverse_bits(digits[i]);
        for (std::size_t k = 0; k < keys.size(); k += 2)
          {
            bits += keys[k];
            bits ^= bits * (keys[k + 1] << 1);
          }
        results[i] = to_unit_interval(reverse_bits(bits));
      }
  }
} // namespace ersatz::internal::HWY_NAMESPACE

HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ersatz::internal
{
  HWY_EXPORT(scramble_digits);

  void
  scramble(const ScramblingKeys &keys,
           std::size_t           size,
           const std::uint64_t  *digits,
           double               *results)
  {
    HWY_DYNAMIC_DISPATCH(scramble_digits)(keys, size, digits, results);
  }
} // namespace ersatz::internal
#endif
