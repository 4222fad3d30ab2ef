#include "reduced/small_solve.h"

#include "reduced/block_algebra.h"
#include "reduced/simd_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "reduced/small_solve.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();

namespace ersatz::HWY_NAMESPACE
{
  namespace hn = hwy::HWY_NAMESPACE;

  using Packed = PackedOperator<double>;

  /// One point's sum of the terms' lower triangles, for the leading @p n rows.
  template <std::size_t n>
  HWY_INLINE void
  sum_triangles(const Packed &packed, const double *theta, double *triangle)
  {
    constexpr hn::CappedTag<double, Packed::panel_rows> d;
    constexpr std::size_t lanes = hn::MaxLanes(d), n_vectors = hwy::DivCeil(n * (n + 1) / 2, lanes);

    // With few vectors, each would wait for its own last sum; so several terms go side by side.
    constexpr std::size_t n_parts = hwy::DivCeil(std::size_t(8), n_vectors);
    const std::size_t     n_terms = packed.scales.size();
    hn::Vec<decltype(d)>  sums[n_parts][n_vectors];
    const auto            add_term = [&](std::size_t q, std::size_t part) HWY_ATTR {
      const double *term = packed.small_triangles.get() + q * packed.triangle_stride;
      ERSATZ_UNROLLED_FOR (std::size_t v = 0; v < n_vectors; ++v)
        sums[part][v] =
          hn::MulAdd(hn::Load(d, term + v * lanes), hn::Set(d, theta[q]), sums[part][v]);
    };
    ERSATZ_UNROLLED_FOR (std::size_t part = 0; part < n_parts; ++part)
      ERSATZ_UNROLLED_FOR (std::size_t v = 0; v < n_vectors; ++v)
        sums[part][v] = hn::Zero(d);
    std::size_t q = 0;
    if (n_parts > 1 && n_terms >= 2 * n_parts)
      {
        for (; q + n_parts <= n_terms; q += n_parts)
          ERSATZ_UNROLLED_FOR (std::size_t part = 0; part < n_parts; ++part)
            add_term(q + part, part);
        ERSATZ_UNROLLED_FOR (std::size_t part = 1; part < n_parts; ++part)
          ERSATZ_UNROLLED_FOR (std::size_t v = 0; v < n_vectors; ++v)
            sums[0][v] = hn::Add(sums[0][v], sums[part][v]);
      }
    for (; q < n_terms; ++q)
      add_term(q, 0);
    ERSATZ_UNROLLED_FOR (std::size_t v = 0; v < n_vectors; ++v)
      hn::Store(sums[0][v], d, triangle + v * lanes);
  }

  constexpr std::size_t
  at(std::size_t i, std::size_t j)
  {
    return i * (i + 1) / 2 + j;
  }

  /// L D L^T, which waits for no square roots, with the inverse of D on the diagonal.
  template <std::size_t n, class D>
  HWY_INLINE void
  factor_lanes(D d, hn::Vec<D> *a)
  {
    auto is_definite = hn::FirstN(d, hn::Lanes(d));
    ERSATZ_UNROLLED_FOR (std::size_t j = 0; j < n; ++j)
      {
        is_definite = hn::And(is_definite, hn::Gt(a[at(j, j)], hn::Zero(d)));
        a[at(j, j)] = hn::Div(hn::Set(d, 1), a[at(j, j)]);
        ERSATZ_UNROLLED_FOR (std::size_t k = j + 1; k < n; ++k)
          {
            const auto multiplier = hn::Mul(a[at(k, j)], a[at(j, j)]);
            ERSATZ_UNROLLED_FOR (std::size_t i = k; i < n; ++i)
              a[at(i, k)] = hn::NegMulAdd(a[at(i, j)], multiplier, a[at(i, k)]);
            a[at(k, j)] = multiplier;
          }
      }

    // From the last unknown, a NaN spreads to all.
    a[at(n - 1, n - 1)] = hn::IfThenElse(is_definite, a[at(n - 1, n - 1)], hn::NaN(d));
  }

  /// Solves in the lanes of one vector, whose entries are @p stride apart. In a block, the
  /// @p triangle keeps its factors.
  template <std::size_t n, class D>
  HWY_INLINE void
  solve_lanes(D d, double *triangle, bool is_factored, double *side, std::size_t stride)
  {
    hn::Vec<D> a[at(n, 0)], x[n];
    ERSATZ_UNROLLED_FOR (std::size_t i = 0; i < n; ++i)
      {
        x[i] = hn::Load(d, side + i * stride);
        ERSATZ_UNROLLED_FOR (std::size_t j = 0; j <= i; ++j)
          a[at(i, j)] = hn::Load(d, triangle + at(i, j) * stride);
      }
    if (!is_factored)
      {
        factor_lanes<n>(d, a);
        if (stride > 1)
          ERSATZ_UNROLLED_FOR (std::size_t i = 0; i < n; ++i)
            ERSATZ_UNROLLED_FOR (std::size_t j = 0; j <= i; ++j)
              hn::Store(a[at(i, j)], d, triangle + at(i, j) * stride);
      }
    ERSATZ_UNROLLED_FOR (std::size_t j = 0; j < n; ++j)
      {
        ERSATZ_UNROLLED_FOR (std::size_t k = j + 1; k < n; ++k)
          x[k] = hn::NegMulAdd(x[j], a[at(k, j)], x[k]);
        x[j] = hn::Mul(x[j], a[at(j, j)]);
      }
    ERSATZ_UNROLLED_FOR (std::size_t step = 1; step <= n; ++step)
      {
        const std::size_t j = n - step;
        ERSATZ_UNROLLED_FOR (std::size_t i = n - 1; i > j; --i)
          x[j] = hn::NegMulAdd(a[at(i, j)], x[i], x[j]);
        hn::Store(x[j], d, side + j * stride);
      }
  }

  template <std::size_t n>
  HWY_NOINLINE void
  solve_point(const BlockSolver<double> &job, double *side)
  {
    HWY_ALIGN double triangle[Packed::triangle_length(n)];
    sum_triangles<n>(job.packed, job.theta.data, triangle);
    solve_lanes<n>(hn::CappedTag<double, 1>(), triangle, false, side, 1);
  }

  template <std::size_t n>
  HWY_NOINLINE void
  solve_block(const BlockSolver<double> &job, const View &sides)
  {
    constexpr hn::CappedTag<double, lane_group> d;
    const Packed                               &packed = job.packed;
    if (!job.factored)
      multiply_block(
        {packed.small_triangles.get(), at(n, 0), job.theta.n_rows, 1, packed.triangle_stride},
        job.theta, {job.factors, at(n, 0), sides.n_columns});
    for (std::size_t lane = 0; lane < sides.n_columns; lane += hn::Lanes(d))
      solve_lanes<n>(d, job.factors + lane, job.factored, sides.data + lane, sides.n_columns);
  }

  template <std::size_t n = largest_small_size>
  HWY_INLINE void
  solve_up_to(const BlockSolver<double> &job, const View &sides)
  {
    if (job.size == n && sides.n_columns == 1)
      solve_point<n>(job, sides.data);
    else if (job.size == n)
      solve_block<n>(job, sides);
    else if constexpr (n > 1)
      solve_up_to<n - 1>(job, sides);
  }

  void
  solve_small_kernel(const BlockSolver<double> &job, const View &sides)
  {
    solve_up_to(job, sides);
  }
} // namespace ersatz::HWY_NAMESPACE

HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ersatz
{
  HWY_EXPORT(solve_small_kernel);

  void
  solve_small(const BlockSolver<double> &job, const View &sides)
  {
    HWY_DYNAMIC_DISPATCH(solve_small_kernel)(job, sides);
  }
} // namespace ersatz
#endif
