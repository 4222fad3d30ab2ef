#include "system/product_kernel.h"

#include "reduced/simd_targets.h"

#include <algorithm>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "system/product_kernel.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();

namespace ersatz::HWY_NAMESPACE
{
  namespace
  {
    namespace hn = hwy::HWY_NAMESPACE;

    /// Running sums for @p width vectors side by side.
    template <Summation summation, std::size_t width>
    struct Sums
    {
      using Tag                            = hn::CappedTag<double, width>;
      static constexpr std::size_t n_lanes = hn::MaxLanes(Tag());

      HWY_INLINE
      Sums()
      {
        ERSATZ_UNROLLED_FOR (std::size_t p = 0; p < width / n_lanes; ++p)
          parts[p] = hn::Zero(Tag());
      }

      HWY_INLINE void
      add(double entry, const double *x)
      {
        const auto entries = hn::Set(Tag(), entry);
        ERSATZ_UNROLLED_FOR (std::size_t p = 0; p < width / n_lanes; ++p)
          {
            const auto values = hn::LoadU(Tag(), x + p * n_lanes);
            parts[p]          = summation == Summation::absolute
                                  ? hn::Add(hn::Abs(hn::Mul(entries, values)), parts[p])
                                  : hn::MulAdd(entries, values, parts[p]);
          }
      }

      HWY_INLINE void
      add_to(double factor, double *results, std::size_t stride, std::size_t count) const
      {
        double sums[width];
        ERSATZ_UNROLLED_FOR (std::size_t p = 0; p < width / n_lanes; ++p)
          hn::StoreU(parts[p], Tag(), sums + p * n_lanes);
        for (std::size_t v = 0; v < count; ++v)
          results[v * stride] += factor * sums[v];
      }

      hn::Vec<Tag> parts[width / n_lanes];
    };

    /// There is no SIMD for extended precision.
    template <std::size_t width>
    struct Sums<Summation::precise, width>
    {
      HWY_INLINE void
      add(long double entry, const double *x)
      {
        ERSATZ_UNROLLED_FOR (std::size_t v = 0; v < width; ++v)
          sums[v] += entry * x[v];
      }

      HWY_INLINE void
      add_to(double factor, double *results, std::size_t stride, std::size_t count) const
      {
        for (std::size_t v = 0; v < count; ++v)
          results[v * stride] = static_cast<double>(results[v * stride] + factor * sums[v]);
      }

      long double sums[width] = {};
    };

    template <typename Entry, Summation summation, std::size_t height, std::size_t width = 8>
    void
    add_groups(const RowGroups &matrix, const Matrix &block, double factor, View results)
    {
      if constexpr (width > 1)
        if (block.n_columns() < width)
          return add_groups<Entry, summation, height, width / 2>(matrix, block, factor, results);

      // A single running sum would wait for each addition before the next.
      constexpr bool is_narrow =
        summation == Summation::plain && width <= hn::MaxLanes(hn::ScalableTag<double>());
      constexpr std::size_t n_chains = is_narrow ? (height == 1 ? 3 : 2) : 1;

      const Entry  *values = std::get<const Entry *>(matrix.values);
      const double *x      = block.data();
      for (std::size_t g = 0; g < matrix.n_groups; ++g)
        {
          Sums<summation, width> sums[n_chains][height];
          const auto             add = [&](std::size_t k, std::size_t chain) HWY_ATTR {
            ERSATZ_UNROLLED_FOR (std::size_t r = 0; r < height; ++r)
              sums[chain][r].add(values[k * height + r], x + width * matrix.columns[k]);
          };
          const std::size_t end = matrix.starts[g + 1];
          std::size_t       k   = matrix.starts[g];
          for (; k + n_chains <= end; k += n_chains)
            ERSATZ_UNROLLED_FOR (std::size_t chain = 0; chain < n_chains; ++chain)
              add(k + chain, chain);
          for (; k < end; ++k)
            add(k, 0);

          const std::size_t first = matrix.rows != nullptr ? matrix.rows[g] : g * height;
          ERSATZ_UNROLLED_FOR (std::size_t r = 0; r < height; ++r)
            {
              if constexpr (is_narrow)
                ERSATZ_UNROLLED_FOR (std::size_t chain = 1; chain < n_chains; ++chain)
                  sums[0][r].parts[0] = hn::Add(sums[0][r].parts[0], sums[chain][r].parts[0]);
              sums[0][r].add_to(factor, &results(0, first + r), results.row_stride, results.n_rows);
            }
        }
    }
  } // namespace

  void
  add_block_product(
    const RowGroups &matrix, const Matrix &block, double factor, View results, Summation summation)
  {
    if (summation == Summation::precise)
      add_groups<double, Summation::precise, 1, 4>(matrix, block, factor, results);
    else if (summation == Summation::absolute)
      add_groups<double, Summation::absolute, 1>(matrix, block, factor, results);
    else if (std::holds_alternative<const double *>(matrix.values))
      add_groups<double, Summation::plain, 1>(matrix, block, factor, results);
    else if (matrix.height == 1)
      add_groups<float, Summation::plain, 1>(matrix, block, factor, results);
    else if (matrix.height == 2)
      add_groups<float, Summation::plain, 2>(matrix, block, factor, results);
    else
      add_groups<float, Summation::plain, 3>(matrix, block, factor, results);
  }
} // namespace ersatz::HWY_NAMESPACE

HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ersatz
{
  HWY_EXPORT(add_block_product);

  void
  add_products(const RowGroups  &matrix,
               const Interleave &interleave,
               ConstView         vectors,
               double            factor,
               View              results,
               Summation         summation)
  {
    std::size_t width = summation == Summation::precise ? 4 : 8;
    for (std::size_t first = 0; first < vectors.n_rows; first += width)
      {
        const std::size_t count = std::min(width, vectors.n_rows - first);
        while (width / 2 >= count)
          width /= 2;
        const Matrix block = interleave(vectors.rows(first, count), width);
        HWY_DYNAMIC_DISPATCH(add_block_product)
        (matrix, block, factor, results.rows(first, count), summation);
      }
  }
} // namespace ersatz
#endif
