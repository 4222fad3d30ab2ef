#include "reduced/block_algebra.h"
#include "reduced/simd_targets.h"

#include <algorithm>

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
  multiply_tile(D                                      d,
                const MatrixView<const hn::TFromD<D>> &a,
                const MatrixView<const hn::TFromD<D>> &b,
                const MatrixView<hn::TFromD<D>>       &c,
                bool                                   accumulate)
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

  /// The rows of c from @p first on, in tiles of C vectors and of R rows and then of fewer.
  template <std::size_t R, std::size_t C = 2, typename Number>
  void
  multiply_lanes(const MatrixView<const Number> &a,
                 const MatrixView<const Number> &b,
                 const MatrixView<Number>       &c,
                 bool                            accumulate,
                 std::size_t                     first = 0)
  {
    constexpr hn::ScalableTag<Number> d;
    constexpr std::size_t             width = C * hn::MaxLanes(d);
    for (; first + R <= a.n_rows; first += R)
      for (std::size_t j = 0; j < b.n_columns; j += width)
        multiply_tile<R, C>(d, a.rows(first, R), b.columns(j, width),
                            c.rows(first, R).columns(j, width), accumulate);
    if constexpr (R > 1)
      multiply_lanes<R / 2, C>(a, b, c, accumulate, first);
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

  /// y(j, i) = x_j . a_i, or +=, for R rows of a and C rows of x, all contiguous.
  template <std::size_t R, std::size_t C>
  HWY_INLINE void
  dot_tile(const ConstView &a, const ConstView &x, const View &y, bool accumulate)
  {
    const std::size_t      n_whole = a.n_columns - a.n_columns % lanes;
    hn::Vec<decltype(tag)> sums[R][C];
    ERSATZ_UNROLLED_FOR (std::size_t i = 0; i < R; ++i)
      ERSATZ_UNROLLED_FOR (std::size_t j = 0; j < C; ++j)
        sums[i][j] = hn::Zero(tag);
    for (std::size_t k = 0; k < n_whole; k += lanes)
      ERSATZ_UNROLLED_FOR (std::size_t i = 0; i < R; ++i)
        ERSATZ_UNROLLED_FOR (std::size_t j = 0; j < C; ++j)
          sums[i][j] =
            hn::MulAdd(hn::LoadU(tag, &a(i, 0) + k), hn::LoadU(tag, &x(j, 0) + k), sums[i][j]);
    ERSATZ_UNROLLED_FOR (std::size_t i = 0; i < R; ++i)
      ERSATZ_UNROLLED_FOR (std::size_t j = 0; j < C; ++j)
        {
          double total = hn::GetLane(hn::SumOfLanes(tag, sums[i][j]));
          for (std::size_t k = n_whole; k < a.n_columns; ++k)
            total += a(i, k) * x(j, k);
          y(j, i) = accumulate ? y(j, i) + total : total;
        }
  }

  /// y = x a^T, or +=, from row @p first of a on: R of its rows at a time and then fewer, with C of
  /// x's.
  template <std::size_t R, std::size_t C>
  void
  dot_rows(
    const ConstView &a, const ConstView &x, const View &y, bool accumulate, std::size_t first = 0)
  {
    for (; first + R <= a.n_rows; first += R)
      {
        std::size_t j = 0;
        for (; j + C <= x.n_rows; j += C)
          dot_tile<R, C>(a.rows(first, R), x.rows(j, C), y.rows(j, C).columns(first, R),
                         accumulate);
        for (; C > 1 && j < x.n_rows; ++j)
          dot_tile<R, 1>(a.rows(first, R), x.rows(j, 1), y.rows(j, 1).columns(first, R),
                         accumulate);
      }
    if constexpr (R > 1)
      dot_rows<R / 2, C>(a, x, y, accumulate, first);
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
    else if (matrix.column_stride == 1)
      dot_rows<8, 1>(matrix, {block.data, 1, length}, {result.data, 1, matrix.n_rows}, false);
    else
      multiply_row<8>({block.data, 1, length}, matrix.transposed(),
                      {result.data, 1, matrix.n_rows});
  }

  void
  multiply_rows_kernel(const ConstView &a, const ConstView &b, const View &result)
  {
    const std::size_t n_whole = a.n_rows > 1 ? b.n_columns - b.n_columns % (2 * lanes) : 0;
    if (n_whole > 0)
      multiply_lanes<tile_rows>(a, b.columns(0, n_whole), result, false);
    for (std::size_t i = 0; i < a.n_rows && n_whole < b.n_columns; ++i)
      multiply_row<8>(a.rows(i, 1), b, result.rows(i, 1), n_whole);
  }

  void
  multiply_in_single_kernel(const MatrixView<const float> &matrix,
                            const MatrixView<const float> &block,
                            const MatrixView<float>       &result)
  {
    constexpr std::size_t two_vectors = 2 * hn::MaxLanes(hn::ScalableTag<float>());
    if (lane_group % two_vectors == 0 || block.n_columns % two_vectors == 0)
      multiply_lanes<tile_rows, 2>(matrix, block, result, false);
    else
      multiply_lanes<tile_rows, 1>(matrix, block, result, false);
  }

  void
  add_dot_products_kernel(const ConstView &few, const ConstView &many, const View &result)
  {
    for (std::size_t k = 0; k < few.n_columns; k += piece_length)
      {
        const std::size_t length = std::min(piece_length, few.n_columns - k);
        dot_rows<4, tile_rows / 2>(many.columns(k, length), few.columns(k, length), result, true);
      }
  }

  void
  add_combinations_kernel(const ConstView &weights, const ConstView &many, const View &few)
  {
    // A patch of so many rows and columns stays in the first cache, and is easy to prefetch.
    constexpr std::size_t height = 16, width = 256;
    const std::size_t     n_whole = few.n_columns - few.n_columns % (2 * lanes);
    for (std::size_t k = 0; k < many.n_rows; k += height)
      {
        const ConstView a = weights.columns(k, std::min(height, many.n_rows - k));
        const ConstView b = many.rows(k, a.n_columns);
        for (std::size_t j = 0; j < n_whole; j += width)
          multiply_lanes<tile_rows>(a, b.columns(j, std::min(width, n_whole - j)),
                                    few.columns(j, width), true);
        for (std::size_t i = 0; i < few.n_rows; ++i)
          for (std::size_t j = n_whole; j < few.n_columns; ++j)
            multiply_tile<1, 1>(scalar_tag, a.rows(i, 1), b.columns(j, 1),
                                few.rows(i, 1).columns(j, 1), true);
      }
  }
} // namespace ersatz::HWY_NAMESPACE

HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ersatz
{
  HWY_EXPORT(multiply_block_kernel);
  HWY_EXPORT(multiply_rows_kernel);
  HWY_EXPORT(multiply_in_single_kernel);
  HWY_EXPORT(add_dot_products_kernel);
  HWY_EXPORT(add_combinations_kernel);

  void
  multiply_block(const ConstView &matrix, const ConstView &block, const View &result)
  {
    if (block.n_columns > 1 || matrix.column_stride != 1 || matrix.n_columns > few_numbers)
      return HWY_DYNAMIC_DISPATCH(multiply_block_kernel)(matrix, block, result);
    for (std::size_t i = 0; i < matrix.n_rows; ++i)
      result.data[i] = short_dot(&matrix(i, 0), block.data, matrix.n_columns);
  }

  void
  multiply_rows(const ConstView &a, const ConstView &b, const View &result)
  {
    HWY_DYNAMIC_DISPATCH(multiply_rows_kernel)(a, b, result);
  }

  void
  multiply_in_single(const MatrixView<const float> &matrix,
                     const MatrixView<const float> &block,
                     const MatrixView<float>       &result)
  {
    HWY_DYNAMIC_DISPATCH(multiply_in_single_kernel)(matrix, block, result);
  }

  void
  add_dot_products(const ConstView &few, const ConstView &many, const View &result)
  {
    HWY_DYNAMIC_DISPATCH(add_dot_products_kernel)(few, many, result);
  }

  void
  add_combinations(const ConstView &weights, const ConstView &many, const View &few)
  {
    HWY_DYNAMIC_DISPATCH(add_combinations_kernel)(weights, many, few);
  }
} // namespace ersatz
#endif
