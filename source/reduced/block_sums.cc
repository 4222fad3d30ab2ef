#include "reduced/block_algebra.h"
#include "reduced/simd_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "reduced/block_sums.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();

namespace ersatz::HWY_NAMESPACE
{
  namespace hn = hwy::HWY_NAMESPACE;

  constexpr hn::ScalableTag<double>  tag;
  constexpr hn::CappedTag<double, 1> scalar_tag;
  constexpr std::size_t              lanes = hn::MaxLanes(tag);

  void
  form_products_kernel(const ConstView &theta, const ConstView &w, const View &products)
  {
    const std::size_t width  = w.n_columns;
    double           *target = products.data;
    for (std::size_t m = 0; m < w.n_rows; ++m)
      for (std::size_t q = 0; q < theta.n_rows; ++q, target += width)
        if (width == 1)
          *target = -theta.data[q] * w.data[m];
        else
          for (std::size_t j = 0; j < width; j += lanes)
            hn::Store(hn::Mul(hn::Load(tag, theta.data + q * width + j),
                              hn::Neg(hn::Load(tag, w.data + m * width + j))),
                      tag, target + j);
  }

  template <class D>
  HWY_INLINE void
  pull_back_lanes(D                d,
                  const ConstView &theta,
                  const ConstView &w,
                  const ConstView &by_products,
                  const View      &by_theta,
                  const View      &by_w)
  {
    for (std::size_t m = 0; m < w.n_rows; ++m)
      for (std::size_t j = 0; j < w.n_columns; j += hn::Lanes(d))
        {
          const auto coefficient = hn::Load(d, &w(m, j));
          auto       sum         = hn::Load(d, &by_w(m, j));
          for (std::size_t q = 0; q < theta.n_rows; ++q)
            {
              const auto weight = hn::Load(d, &by_products(m * theta.n_rows + q, j));
              sum               = hn::NegMulAdd(weight, hn::Load(d, &theta(q, j)), sum);
              hn::Store(hn::NegMulAdd(weight, coefficient, hn::Load(d, &by_theta(q, j))), d,
                        &by_theta(q, j));
            }
          hn::Store(sum, d, &by_w(m, j));
        }
  }

  void
  pull_back_kernel(const ConstView &theta,
                   const ConstView &w,
                   const ConstView &by_products,
                   const View      &by_theta,
                   const View      &by_w)
  {
    if (w.n_columns == 1)
      pull_back_lanes(scalar_tag, theta, w, by_products, by_theta, by_w);
    else
      pull_back_lanes(tag, theta, w, by_products, by_theta, by_w);
  }

  bool
  within_kernel(const double *lower, const double *upper, const ConstView &block)
  {
    auto       inside = hn::FirstN(tag, lanes);
    const auto check  = [&](auto least, const double *numbers, auto most) HWY_ATTR {
      const auto x = hn::LoadU(tag, numbers);
      inside       = hn::And(inside, hn::And(hn::Le(least, x), hn::Le(x, most)));
    };
    std::size_t k = 0;
    if (block.n_columns > 1)
      for (; k < block.n_rows; ++k)
        for (std::size_t j = 0; j < block.n_columns; j += lanes)
          check(hn::Set(tag, lower[k]), &block(k, j), hn::Set(tag, upper[k]));
    for (; k + lanes <= block.n_rows; k += lanes)
      check(hn::LoadU(tag, lower + k), block.data + k, hn::LoadU(tag, upper + k));
    while (k < block.n_rows && lower[k] <= block.data[k] && block.data[k] <= upper[k])
      ++k;
    return k == block.n_rows && hn::AllTrue(tag, inside);
  }

  /// What sum_rows() adds up: a b, with a from a block; or a b^2 or a |b|, with a from a vector.
  enum class Summand
  {
    product,
    square,
    magnitude
  };

  template <Summand summand, class V>
  HWY_INLINE V
  add_summand(V a, V b, V sum)
  {
    if constexpr (summand == Summand::square)
      return hn::MulAdd(hn::Mul(a, b), b, sum);
    else
      return hn::MulAdd(a, summand == Summand::magnitude ? hn::Abs(b) : b, sum);
  }

  template <Summand summand>
  double
  sum_one_lane(const double *a, const double *b, std::size_t n_rows)
  {
    auto        sum = hn::Zero(scalar_tag);
    std::size_t k   = 0;
    if (n_rows >= 2 * lanes)
      {
        auto even = hn::Zero(tag), odd = even;
        for (; k + 2 * lanes <= n_rows; k += 2 * lanes)
          {
            even = add_summand<summand>(hn::LoadU(tag, a + k), hn::LoadU(tag, b + k), even);
            odd = add_summand<summand>(hn::LoadU(tag, a + k + lanes), hn::LoadU(tag, b + k + lanes),
                                       odd);
          }
        sum = hn::Set(scalar_tag, hn::GetLane(hn::SumOfLanes(tag, hn::Add(even, odd))));
      }
    for (; k < n_rows; ++k)
      sum = add_summand<summand>(hn::Set(scalar_tag, a[k]), hn::Set(scalar_tag, b[k]), sum);
    return hn::GetLane(sum);
  }

  /// Sums @p count lanes from @p first on.
  template <Summand summand, std::size_t count>
  void
  sum_lanes(const double *a, const ConstView &b, std::size_t first, double *result)
  {
    constexpr std::size_t  C = count / lanes;
    hn::Vec<decltype(tag)> sums[C];
    ERSATZ_UNROLLED_FOR (std::size_t j = 0; j < C; ++j)
      sums[j] = hn::Zero(tag);
    for (std::size_t k = 0; k < b.n_rows; ++k)
      ERSATZ_UNROLLED_FOR (std::size_t j = 0; j < C; ++j)
        {
          const std::size_t place = k * b.n_columns + first + j * lanes;
          sums[j] = add_summand<summand>(summand == Summand::product ? hn::Load(tag, a + place)
                                                                     : hn::Set(tag, a[k]),
                                         hn::Load(tag, b.data + place), sums[j]);
        }
    ERSATZ_UNROLLED_FOR (std::size_t j = 0; j < C; ++j)
      hn::StoreU(sums[j], tag, result + first + j * lanes);
  }

  template <Summand summand>
  void
  sum_rows(const double *a, const ConstView &b, double *result)
  {
    constexpr std::size_t wide = 4 * lanes, narrow = 2 * lanes;
    if (b.n_columns == 1)
      *result = sum_one_lane<summand>(a, b.data, b.n_rows);
    else if (b.n_columns % wide == 0)
      for (std::size_t first = 0; first < b.n_columns; first += wide)
        sum_lanes<summand, wide>(a, b, first, result);
    else
      sum_lanes<summand, narrow>(a, b, 0, result);
  }

  void
  sum_products(const double *a, const ConstView &b, double *result)
  {
    sum_rows<Summand::product>(a, b, result);
  }

  void
  sum_squares(const double *a, const ConstView &b, double *result)
  {
    sum_rows<Summand::square>(a, b, result);
  }

  void
  sum_magnitudes(const double *a, const ConstView &b, double *result)
  {
    sum_rows<Summand::magnitude>(a, b, result);
  }
} // namespace ersatz::HWY_NAMESPACE

HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ersatz
{
  HWY_EXPORT(form_products_kernel);
  HWY_EXPORT(pull_back_kernel);
  HWY_EXPORT(within_kernel);
  HWY_EXPORT(sum_products);
  HWY_EXPORT(sum_squares);
  HWY_EXPORT(sum_magnitudes);

  void
  form_products(const ConstView &theta, const ConstView &w, const View &products)
  {
    HWY_DYNAMIC_DISPATCH(form_products_kernel)(theta, w, products);
  }

  void
  pull_back_form_products(const ConstView &theta,
                          const ConstView &w,
                          const ConstView &by_products,
                          const View      &by_theta,
                          const View      &by_w)
  {
    HWY_DYNAMIC_DISPATCH(pull_back_kernel)(theta, w, by_products, by_theta, by_w);
  }

  bool
  all_are_within(const Vector &lower, const Vector &upper, const ConstView &block)
  {
    return HWY_DYNAMIC_DISPATCH(within_kernel)(lower.data(), upper.data(), block);
  }

  PerLane<double>
  sum_of_products(const ConstView &a, const ConstView &b)
  {
    PerLane<double> sums;
    if (b.n_columns == 1 && a.n_rows <= few_numbers)
      sums[0] = short_dot(a.data, b.data, a.n_rows);
    else
      HWY_DYNAMIC_DISPATCH(sum_products)(a.data, b.rows(0, a.n_rows), sums.data());
    return sums;
  }

  PerLane<double>
  sum_of_squares(const Vector &weights, const ConstView &block)
  {
    PerLane<double> sums;
    HWY_DYNAMIC_DISPATCH(sum_squares)(weights.data(), block, sums.data());
    return sums;
  }

  PerLane<double>
  sum_of_magnitudes(const Vector &weights, const ConstView &block)
  {
    PerLane<double> sums;
    HWY_DYNAMIC_DISPATCH(sum_magnitudes)(weights.data(), block, sums.data());
    return sums;
  }
} // namespace ersatz
#endif
