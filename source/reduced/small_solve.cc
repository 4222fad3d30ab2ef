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

  /// The sum of the terms' lower triangles, for the leading @p n rows.
  template <std::size_t n>
  HWY_INLINE void
  sum_triangles(const Packed &packed, const double *theta, double *triangle)
  {
    constexpr hn::CappedTag<double, Packed::panel_rows> d;
    constexpr std::size_t lanes = hn::MaxLanes(d), n_vectors = hwy::DivCeil(n * (n + 1) / 2, lanes);
    hn::Vec<decltype(d)>  sums[n_vectors];
    ERSATZ_UNROLLED_FOR (std::size_t v = 0; v < n_vectors; ++v)
      sums[v] = hn::Zero(d);
    const double *term = packed.small_triangles.get();
    for (std::size_t q = 0; q < packed.scales.size(); ++q, term += packed.triangle_stride)
      ERSATZ_UNROLLED_FOR (std::size_t v = 0; v < n_vectors; ++v)
        sums[v] = hn::MulAdd(hn::Load(d, term + v * lanes), hn::Set(d, theta[q]), sums[v]);
    ERSATZ_UNROLLED_FOR (std::size_t v = 0; v < n_vectors; ++v)
      hn::Store(sums[v], d, triangle + v * lanes);
  }

  constexpr std::size_t
  at(std::size_t i, std::size_t j)
  {
    return i * (i + 1) / 2 + j;
  }

  /// By L D L^T, which waits for no square roots.
  template <std::size_t n>
  HWY_NOINLINE void
  solve_of_size(const Packed &packed, const double *theta, double *side)
  {
    HWY_ALIGN double a[Packed::triangle_length(n)];
    sum_triangles<n>(packed, theta, a);

    double x[n];
    ERSATZ_UNROLLED_FOR (std::size_t i = 0; i < n; ++i)
      x[i] = side[i];
    ERSATZ_UNROLLED_FOR (std::size_t j = 0; j < n; ++j)
      {
        const double inverse =
          a[at(j, j)] > 0 ? 1 / a[at(j, j)] : std::numeric_limits<double>::quiet_NaN();
        ERSATZ_UNROLLED_FOR (std::size_t k = j + 1; k < n; ++k)
          {
            const double multiplier = a[at(k, j)] * inverse;
            ERSATZ_UNROLLED_FOR (std::size_t i = k; i < n; ++i)
              a[at(i, k)] -= a[at(i, j)] * multiplier;
            x[k] -= x[j] * multiplier;
            a[at(k, j)] = multiplier;
          }
        x[j] *= inverse;
      }
    ERSATZ_UNROLLED_FOR (std::size_t step = 1; step <= n; ++step)
      {
        const std::size_t j = n - step;
        ERSATZ_UNROLLED_FOR (std::size_t i = n - 1; i > j; --i)
          x[j] -= a[at(i, j)] * x[i];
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
