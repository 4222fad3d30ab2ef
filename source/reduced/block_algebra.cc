#include "reduced/block_algebra.h"
#include "reduced/simd_targets.h"

#include <algorithm>
#include <numeric>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "reduced/block_algebra.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();

namespace ersatz::HWY_NAMESPACE
{
  namespace hn = hwy::HWY_NAMESPACE;

  constexpr hn::ScalableTag<double>  tag;
  constexpr hn::CappedTag<double, 1> scalar_tag;
  constexpr std::size_t              lanes = hn::MaxLanes(tag);

  /// Sixteen accumulators where there are 32 registers, else eight.
  constexpr std::size_t tile_rows = lanes >= 8 ? 8 : 4;

  /// A product is summed in pieces of this length, so that the block's part stays in cache.
  constexpr std::size_t piece_length = 1024;

  /// R rows and C vectors of c = a b, or of c += a b. The columns of b and c are contiguous.
  template <std::size_t R, std::size_t C, class D>
  HWY_INLINE void
  multiply_tile(D d, const ConstView &a, const ConstView &b, const View &c, bool accumulate)
  {
    constexpr std::size_t width = hn::MaxLanes(D());
    hn::Vec<D>            sums[R][C];
    ERSATZ_UNROLLED_FOR (std::size_t i = 0; i < R; ++i)
      ERSATZ_UNROLLED_FOR (std::size_t j = 0; j < C; ++j)
        sums[i][j] = accumulate ? hn::LoadU(d, &c(i, 0) + j * width) : hn::Zero(d);
    for (std::size_t k = 0; k < a.n_columns; ++k)
      {
        hn::Vec<D> right[C];
        ERSATZ_UNROLLED_FOR (std::size_t j = 0; j < C; ++j)
          right[j] = hn::LoadU(d, &b(k, 0) + j * width);
        ERSATZ_UNROLLED_FOR (std::size_t i = 0; i < R; ++i)
          ERSATZ_UNROLLED_FOR (std::size_t j = 0; j < C; ++j)
            sums[i][j] = hn::MulAdd(hn::Set(d, a(i, k)), right[j], sums[i][j]);
      }
    ERSATZ_UNROLLED_FOR (std::size_t i = 0; i < R; ++i)
      ERSATZ_UNROLLED_FOR (std::size_t j = 0; j < C; ++j)
        hn::StoreU(sums[i][j], d, &c(i, 0) + j * width);
  }

  /// The rows of c from @p first on, in tiles of R rows and then of fewer.
  template <std::size_t R>
  void
  multiply_lanes(
    const ConstView &a, const ConstView &b, const View &c, bool accumulate, std::size_t first = 0)
  {
    for (; first + R <= a.n_rows; first += R)
      for (std::size_t j = 0; j < b.n_columns; j += 2 * lanes)
        multiply_tile<R, 2>(tag, a.rows(first, R), b.columns(j, 2 * lanes),
                            c.rows(first, R).columns(j, 2 * lanes), accumulate);
    if constexpr (R > 1)
      multiply_lanes<R / 2>(a, b, c, accumulate, first);
  }

  /// The row c = a b from column @p first on, in tiles of C vectors and then of fewer.
  template <std::size_t C>
  void
  multiply_row(const ConstView &a, const ConstView &b, const View &c, std::size_t first = 0)
  {
    for (; first + C * lanes <= b.n_columns; first += C * lanes)
      multiply_tile<1, C>(tag, a, b.columns(first, C * lanes), c.columns(first, C * lanes), false);
    if constexpr (C > 1)
      multiply_row<C / 2>(a, b, c, first);
    else
      for (; first < b.n_columns; ++first)
        multiply_tile<1, 1>(scalar_tag, a, b.columns(first, 1), c.columns(first, 1), false);
  }

  /// y = a x from row @p first on, R rows at a time and then fewer. The rows are contiguous.
  template <std::size_t R>
  void
  dot_rows(const ConstView &a, const double *x, double *y, std::size_t first = 0)
  {
    const std::size_t n_whole = a.n_columns - a.n_columns % lanes;
    for (; first + R <= a.n_rows; first += R)
      {
        hn::Vec<decltype(tag)> sums[R];
        ERSATZ_UNROLLED_FOR (std::size_t i = 0; i < R; ++i)
          sums[i] = hn::Zero(tag);
        for (std::size_t k = 0; k < n_whole; k += lanes)
          ERSATZ_UNROLLED_FOR (std::size_t i = 0; i < R; ++i)
            sums[i] =
              hn::MulAdd(hn::LoadU(tag, &a(first + i, 0) + k), hn::LoadU(tag, x + k), sums[i]);
        double totals[R];
        ERSATZ_UNROLLED_FOR (std::size_t i = 0; i < R; ++i)
          totals[i] = hn::GetLane(hn::SumOfLanes(tag, sums[i]));
        for (std::size_t k = n_whole; k < a.n_columns; ++k)
          ERSATZ_UNROLLED_FOR (std::size_t i = 0; i < R; ++i)
            totals[i] += a(first + i, k) * x[k];
        std::copy_n(totals, R, y + first);
      }
    if constexpr (R > 1)
      dot_rows<R / 2>(a, x, y, first);
  }

  void
  multiply_block_kernel(const ConstView &matrix, const ConstView &block, const View &result)
  {
    const std::size_t length = matrix.n_columns;
    if (length == 0)
      std::fill_n(result.data, matrix.n_rows * result.n_columns, 0.0);
    else if (block.n_columns > 1)
      for (std::size_t k = 0; k < length; k += piece_length)
        multiply_lanes<tile_rows>(matrix.columns(k, std::min(piece_length, length - k)),
                                  block.rows(k, block.n_rows - k), result, k > 0);
    else if (matrix.column_stride == 1 && length < lanes)
      for (std::size_t i = 0; i < matrix.n_rows; ++i)
        result.data[i] = std::inner_product(block.data, block.data + length, &matrix(i, 0), 0.0);
    else if (matrix.column_stride == 1)
      dot_rows<8>(matrix, block.data, result.data);
    else
      multiply_row<8>({block.data, 1, length}, matrix.transposed(),
                      {result.data, 1, matrix.n_rows});
  }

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
    auto        sums = hn::Zero(tag);
    std::size_t k    = 0;
    for (; k + lanes <= n_rows; k += lanes)
      sums = add_summand<summand>(hn::LoadU(tag, a + k), hn::LoadU(tag, b + k), sums);
    auto sum = hn::Set(scalar_tag, hn::GetLane(hn::SumOfLanes(tag, sums)));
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
  HWY_EXPORT(multiply_block_kernel);
  HWY_EXPORT(form_products_kernel);
  HWY_EXPORT(pull_back_kernel);
  HWY_EXPORT(sum_products);
  HWY_EXPORT(sum_squares);
  HWY_EXPORT(sum_magnitudes);

  void
  multiply_block(const ConstView &matrix, const ConstView &block, const View &result)
  {
    HWY_DYNAMIC_DISPATCH(multiply_block_kernel)(matrix, block, result);
  }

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

  PerLane<double>
  sum_of_products(const ConstView &a, const ConstView &b)
  {
    PerLane<double> sums;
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
