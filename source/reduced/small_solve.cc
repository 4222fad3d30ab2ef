#include "reduced/small_solve.h"

#include "reduced/simd_targets.h"

#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "reduced/small_solve.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();

namespace ersatz::HWY_NAMESPACE
{
  namespace hn = hwy::HWY_NAMESPACE;

  using Packed = PackedOperator<double>;

  /// The lower triangle of a matrix, column by column.
  template <std::size_t n>
  using Columns = double[n][hwy::RoundUpTo(n, Packed::panel_rows)];

  template <std::size_t n>
  HWY_INLINE void
  assemble_small(const Packed &packed, const double *theta, Columns<n> &a)
  {
    constexpr hn::CappedTag<double, Packed::panel_rows> d;
    constexpr std::size_t lanes = hn::MaxLanes(d), T = Packed::tile_columns;
    for (std::size_t j = 0; j < n; j += T)
      for (std::size_t i = j - j % lanes; i < n; i += lanes)
        {
          const double        *terms = packed.entries.get() + packed.offset(i, j);
          hn::Vec<decltype(d)> sums[T];
          ERSATZ_UNROLLED_FOR (std::size_t c = 0; c < T; ++c)
            sums[c] = hn::Zero(d);
          for (std::size_t q = 0; q < packed.scales.size(); ++q)
            ERSATZ_UNROLLED_FOR (std::size_t c = 0; c < T; ++c)
              sums[c] = hn::MulAdd(hn::Load(d, terms + (q * T + c) * Packed::panel_rows),
                                   hn::Set(d, theta[q] * packed.scales[q]), sums[c]);
          ERSATZ_UNROLLED_FOR (std::size_t c = 0; c < T; ++c)
            if (j + c < n)
              hn::Store(sums[c], d, &a[j + c][i]);
        }
  }

  /// By L D L^T, which waits for no square roots.
  template <std::size_t n>
  HWY_NOINLINE void
  solve_of_size(const Packed &packed, const double *theta, double *side)
  {
    HWY_ALIGN Columns<n> a;
    assemble_small<n>(packed, theta, a);

    double x[n];
    ERSATZ_UNROLLED_FOR (std::size_t i = 0; i < n; ++i)
      x[i] = side[i];
    ERSATZ_UNROLLED_FOR (std::size_t j = 0; j < n; ++j)
      {
        const double inverse = a[j][j] > 0 ? 1 / a[j][j] : std::numeric_limits<double>::quiet_NaN();
        ERSATZ_UNROLLED_FOR (std::size_t k = j + 1; k < n; ++k)
          {
            const double multiplier = a[j][k] * inverse;
            ERSATZ_UNROLLED_FOR (std::size_t i = k; i < n; ++i)
              a[k][i] -= a[j][i] * multiplier;
            x[k] -= x[j] * multiplier;
            a[j][k] = multiplier;
          }
        x[j] *= inverse;
      }
    ERSATZ_UNROLLED_FOR (std::size_t step = 1; step <= n; ++step)
      {
        const std::size_t j = n - step;
        ERSATZ_UNROLLED_FOR (std::size_t i = n - 1; i > j; --i)
          x[j] -= a[j][i] * x[i];
        side[j] = x[j];
      }
  }

  template <std::size_t n = largest_small_size>
  HWY_INLINE void
  solve_up_to(const Packed &packed, const double *theta, std::size_t size, double *side)
  {
    if (size == n)
      solve_of_size<n>(packed, theta, side);
    else if constexpr (n > 1)
      solve_up_to<n - 1>(packed, theta, size, side);
  }

  void
  solve_small_kernel(const Packed &packed, const double *theta, std::size_t size, double *side)
  {
    solve_up_to(packed, theta, size, side);
  }
} // namespace ersatz::HWY_NAMESPACE

HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ersatz
{
  HWY_EXPORT(solve_small_kernel);

  void
  solve_small(const PackedOperator<double> &packed,
              const double                 *theta,
              std::size_t                   size,
              double                       *side)
  {
    HWY_DYNAMIC_DISPATCH(solve_small_kernel)(packed, theta, size, side);
  }
} // namespace ersatz
#endif
