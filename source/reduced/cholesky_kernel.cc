#include "reduced/cholesky.h"
#include "reduced/simd_targets.h"
#include "reduced/small_solve.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "reduced/cholesky_kernel.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();

namespace ersatz::HWY_NAMESPACE
{
  namespace hn = hwy::HWY_NAMESPACE;

  /**
   * A left-looking Cholesky solve that assembles the matrix as it goes, four columns at a time in
   * registers. A vector holds one entry of several points if @p across_points, else one column's
   * entries in consecutive rows of a single point.
   *
   * The factor lies in panels of rows, each column by column, with inverses on its diagonal. Those
   * of the padding are zero, which makes its unknowns zero.
   *
   * SolveRounding counts the roundings of these operations, in this order.
   */
  template <typename Number, bool across_points>
  class Cholesky
  {
    using Packed = PackedOperator<Number>;
    using D      = hn::CappedTag<Number, across_points ? lane_group : Packed::panel_rows>;
    using V      = hn::Vec<D>;

    static constexpr D           d{};
    static constexpr std::size_t T           = Packed::tile_columns;
    static constexpr std::size_t vector_rows = across_points ? 1 : hn::MaxLanes(d);
    static constexpr std::size_t panel_rows  = across_points ? T : Packed::panel_rows;
    static constexpr std::size_t n_points    = across_points ? hn::MaxLanes(d) : 1;
    static constexpr std::size_t column_step = panel_rows * n_points;

    /// Sixteen accumulators where there are 32 registers, else eight.
    static constexpr std::size_t tile_vectors = HWY_MAX_BYTES >= 64 ? 4 : 2;

    /// Across points, a factor soon outgrows the caches, so its rows are read once for this many
    /// columns.
    static constexpr std::size_t band_width = across_points ? 4 * T : T;

  public:
    static void
    solve_block(const BlockSolver<Number> &job, const View &sides)
    {
      for (std::size_t lane = 0; lane < sides.n_columns; lane += n_points)
        Cholesky(job, lane).solve(job, sides, lane);
    }

  private:
    Cholesky(const BlockSolver<Number> &job, std::size_t lane)
      : packed(job.packed)
      , n_terms(job.triangle == nullptr ? job.theta.n_rows : 0)
      , size(job.size)
      , n_rows(hwy::RoundUpTo(size, std::max(T, vector_rows)))
      , factor(job.factors + lane * job.kept_size)
      , side(job.scratch)
      , halfway(side + n_rows * n_points)
      , theta(halfway + n_rows * n_points)
    {}

    void
    solve(const BlockSolver<Number> &job, const View &sides, std::size_t lane) const
    {
      for (std::size_t q = 0; q < n_terms; ++q)
        convert(&job.theta(q, lane), theta + q * n_points, packed.scales[q]);
      for (std::size_t i = 0; i < size; ++i)
        convert(&sides(i, lane), side + i * n_points);
      std::fill(side + size * n_points, halfway, Number(0));

      if (!across_points && job.triangle != nullptr && !job.factored)
        spread(job.triangle);

      const std::size_t n_columns = hwy::RoundUpTo(size, T);
      for (std::size_t first = 0; first < n_columns; first += band_width)
        {
          const std::size_t last = std::min(first + band_width, n_columns);
          if (!job.factored)
            factor_band(first, last);
          for (std::size_t j = first; j < last; j += T)
            substitute_forward(j);
        }
      std::fill(side, halfway, Number(0));
      for (std::size_t j = n_columns; j > 0; j -= T)
        substitute_back(j - T);

      for (std::size_t i = 0; i < size; ++i)
        convert(side + i * n_points, &sides(i, lane));
    }

    /// Puts a matrix that is summed already in the factor's place. No terms are then left to add.
    void
    spread(const double *triangle) const
    {
      std::fill(factor, at(hwy::RoundUpTo(size, panel_rows), 0), Number(0));
      for (std::size_t i = 0; i < size; ++i)
        for (Number *entry = at(i, 0), *last = at(i, i); entry <= last; entry += column_step)
          *entry = static_cast<Number>(*triangle++);
    }

    template <typename From, typename To>
    static HWY_INLINE void
    convert(const From *HWY_RESTRICT from, To *HWY_RESTRICT to, double scale = 1)
    {
      for (std::size_t point = 0; point < n_points; ++point)
        to[point] = static_cast<To>(scale * from[point]);
    }

    /// One entry of each point, in all the lanes of that point.
    static HWY_INLINE V
    load_entry(const Number *entry)
    {
      return across_points ? hn::Load(d, entry) : hn::Set(d, *entry);
    }

    static HWY_INLINE void
    store_entry(V value, Number *entry)
    {
      if constexpr (across_points)
        hn::Store(value, d, entry);
      else
        *entry = hn::GetLane(value);
    }

    HWY_INLINE Number *
    at(std::size_t i, std::size_t j) const
    {
      const std::size_t panel = i / panel_rows;
      return factor + (panel_rows * panel * (panel + 1) / 2 + j) * column_step +
             i % panel_rows * n_points;
    }

    /// R vectors from row @p i on of the columns from @p j on, less what earlier columns take.
    template <std::size_t R>
    HWY_INLINE void
    assemble(std::size_t i, std::size_t j, V (&tile)[R][T]) const
    {
      // Across points, a tile never leaves its panel, so its rows are at fixed distances.
      const Number *terms[R], *rows[R];
      ERSATZ_UNROLLED_FOR (std::size_t r = 0; r < R; ++r)
        {
          const std::size_t row = across_points ? i : i + r * vector_rows;
          terms[r] = packed.entries.get() + packed.offset(row, j) + (across_points ? r : 0);
          rows[r]  = at(row, 0) + (across_points ? r * n_points : 0);
          ERSATZ_UNROLLED_FOR (std::size_t c = 0; c < T; ++c)
            tile[r][c] = across_points || n_terms > 0
                           ? hn::Zero(d)
                           : hn::Load(d, rows[r] + (j + c) * column_step);
        }
      for (std::size_t q = 0; q < n_terms; ++q)
        {
          const V coefficient = load_entry(theta + q * n_points);
          ERSATZ_UNROLLED_FOR (std::size_t r = 0; r < R; ++r)
            ERSATZ_UNROLLED_FOR (std::size_t c = 0; c < T; ++c)
              {
                const Number *term = terms[r] + (q * T + c) * Packed::panel_rows;
                tile[r][c] = hn::MulAdd(across_points ? hn::Set(d, *term) : hn::Load(d, term),
                                        coefficient, tile[r][c]);
              }
        }
      const Number *pivot_rows = at(j, 0);
      for (std::size_t k = 0; k < j * column_step; k += column_step)
        {
          V left[R];
          ERSATZ_UNROLLED_FOR (std::size_t r = 0; r < R; ++r)
            left[r] = hn::Load(d, rows[r] + k);
          ERSATZ_UNROLLED_FOR (std::size_t c = 0; c < T; ++c)
            {
              const V right = load_entry(pivot_rows + k + c * n_points);
              ERSATZ_UNROLLED_FOR (std::size_t r = 0; r < R; ++r)
                tile[r][c] = hn::NegMulAdd(left[r], right, tile[r][c]);
            }
        }
    }

    /// Solves with the factor's diagonal tile, which starts at @p pivot.
    static HWY_INLINE void
    divide(const Number *pivot, V (&row)[T])
    {
      ERSATZ_UNROLLED_FOR (std::size_t c = 0; c < T; ++c)
        {
          ERSATZ_UNROLLED_FOR (std::size_t k = 0; k < c; ++k)
            row[c] =
              hn::NegMulAdd(row[k], load_entry(pivot + k * column_step + c * n_points), row[c]);
          row[c] = hn::Mul(row[c], load_entry(pivot + c * (column_step + n_points)));
        }
    }

    /// Rows @p first to @p last of the columns from @p j on, in tiles of R vectors and then of
    /// fewer. Without a @p pivot they are left undivided.
    template <std::size_t R>
    HWY_INLINE void
    eliminate(std::size_t first, std::size_t last, std::size_t j, const Number *pivot) const
    {
      for (; first + R * vector_rows <= last; first += R * vector_rows)
        {
          V tile[R][T];
          assemble(first, j, tile);
          ERSATZ_UNROLLED_FOR (std::size_t r = 0; r < R; ++r)
            {
              if (pivot != nullptr)
                divide(pivot, tile[r]);
              Number *target =
                across_points ? at(first, j) + r * n_points : at(first + r * vector_rows, j);
              ERSATZ_UNROLLED_FOR (std::size_t c = 0; c < T; ++c)
                hn::Store(tile[r][c], d, target + c * column_step);
            }
        }
      if constexpr (R > 1 && !across_points)
        eliminate<R / 2>(first, last, j, pivot);
    }

    /// Factors the diagonal tile at column @p j in place, with the rows that share its vectors.
    HWY_INLINE void
    factor_diagonal(std::size_t j) const
    {
      Number *const pivot = at(j, j);
      V             tile[T][T];
      ERSATZ_UNROLLED_FOR (std::size_t c = 0; c < T; ++c)
        ERSATZ_UNROLLED_FOR (std::size_t r = c; r < T; ++r)
          tile[r][c] = load_entry(pivot + c * column_step + r * n_points);

      // The next column waits only for a division; the square root follows in its shadow.
      ERSATZ_UNROLLED_FOR (std::size_t c = 0; c < T; ++c)
        {
          const V inverse = j + c < size ? hn::Div(hn::Set(d, 1), tile[c][c]) : hn::Zero(d);
          ERSATZ_UNROLLED_FOR (std::size_t k = c + 1; k < T; ++k)
            ERSATZ_UNROLLED_FOR (std::size_t r = k; r < T; ++r)
              tile[r][k] = hn::NegMulAdd(hn::Mul(tile[r][c], tile[k][c]), inverse, tile[r][k]);
          tile[c][c] = hn::Sqrt(inverse);
          ERSATZ_UNROLLED_FOR (std::size_t r = c + 1; r < T; ++r)
            tile[r][c] = hn::Mul(tile[r][c], tile[c][c]);
        }
      const auto store_pivot = [&]() HWY_ATTR {
        ERSATZ_UNROLLED_FOR (std::size_t c = 0; c < T; ++c)
          ERSATZ_UNROLLED_FOR (std::size_t r = c; r < T; ++r)
            store_entry(tile[r][c], pivot + c * column_step + r * n_points);
      };
      store_pivot();
      if (vector_rows > T && j % vector_rows == 0)
        {
          V below[T];
          ERSATZ_UNROLLED_FOR (std::size_t c = 0; c < T; ++c)
            below[c] = hn::Load(d, pivot + c * column_step);
          divide(pivot, below);
          ERSATZ_UNROLLED_FOR (std::size_t c = 0; c < T; ++c)
            hn::Store(below[c], d, pivot + c * column_step);
          store_pivot();
        }
    }

    /// Factors the columns from @p first to @p last.
    void
    factor_band(std::size_t first, std::size_t last) const
    {
      const std::size_t end = across_points ? last : n_rows;
      for (std::size_t j = first; j < last; j += T)
        {
          const std::size_t top = j - j % vector_rows, below = top + std::max(T, vector_rows);
          eliminate<tile_vectors>(top, below, j, nullptr);
          factor_diagonal(j);
          eliminate<tile_vectors>(below, end, j, at(j, j));
        }
      for (std::size_t i = end; i < n_rows; i += T)
        for (std::size_t j = first; j < last; j += T)
          eliminate<tile_vectors>(i, i + T, j, at(j, j));
    }

    /// The first row of the vector that holds the row below the diagonal tile at column @p j.
    static std::size_t
    first_below(std::size_t j)
    {
      return (j + T) / vector_rows * vector_rows;
    }

    /// Calls @p visit(i, the entry in row i and column @p j) for the vectors below the diagonal.
    /// The last come first, so that the large leading unknowns go through few additions.
    template <typename Visit>
    HWY_INLINE void
    for_rows_below(std::size_t j, const Visit &visit) const
    {
      constexpr std::size_t step = std::max(T, vector_rows);
      for (std::size_t end = n_rows; end > first_below(j); end -= step)
        {
          const Number *entries = at(end - step, j);
          ERSATZ_UNROLLED_FOR (std::size_t back = vector_rows; back <= step; back += vector_rows)
            visit(end - back, entries + (step - back) * n_points);
        }
    }

    HWY_INLINE void
    substitute_forward(std::size_t j) const
    {
      V solved[T];
      ERSATZ_UNROLLED_FOR (std::size_t c = 0; c < T; ++c)
        solved[c] = load_entry(side + (j + c) * n_points);
      divide(at(j, j), solved);
      ERSATZ_UNROLLED_FOR (std::size_t c = 0; c < T; ++c)
        store_entry(solved[c], halfway + (j + c) * n_points);
      Number *const rests = side;
      for_rows_below(j, [&](std::size_t i, const Number *entries) HWY_ATTR {
        V rest = hn::Load(d, rests + i * n_points);
        ERSATZ_UNROLLED_FOR (std::size_t c = 0; c < T; ++c)
          rest = hn::NegMulAdd(hn::Load(d, entries + c * column_step), solved[c], rest);
        hn::Store(rest, d, rests + i * n_points);
      });
    }

    /// The solution grows in `side`, which is still zero in the rows from @p j up.
    HWY_INLINE void
    substitute_back(std::size_t j) const
    {
      V sums[T];
      ERSATZ_UNROLLED_FOR (std::size_t c = 0; c < T; ++c)
        sums[c] = hn::Zero(d);
      for_rows_below(j, [&](std::size_t i, const Number *entries) HWY_ATTR {
        const V known = hn::Load(d, side + i * n_points);
        ERSATZ_UNROLLED_FOR (std::size_t c = 0; c < T; ++c)
          sums[c] = hn::MulAdd(hn::Load(d, entries + c * column_step), known, sums[c]);
      });
      const Number *pivot = at(j, j);
      V             solved[T];
      ERSATZ_UNROLLED_FOR (std::size_t step = 1; step <= T; ++step)
        {
          const std::size_t c      = T - step;
          const Number     *column = pivot + c * column_step;
          V                 rest   = hn::Sub(load_entry(halfway + (j + c) * n_points),
                           across_points ? sums[c] : hn::SumOfLanes(d, sums[c]));
          ERSATZ_UNROLLED_FOR (std::size_t r = T - 1; r > c; --r)
            rest = hn::NegMulAdd(load_entry(column + r * n_points), solved[r], rest);
          solved[c] = hn::Mul(rest, load_entry(column + c * n_points));
          store_entry(solved[c], side + (j + c) * n_points);
        }
    }

    const Packed     &packed;
    const std::size_t n_terms;
    const std::size_t size;
    const std::size_t n_rows;
    Number *const     factor;
    Number *const     side;
    Number *const     halfway;
    Number *const     theta;
  };

  void
  solve_in_double(const BlockSolver<double> &job, const View &sides)
  {
    if (sides.n_columns == 1)
      Cholesky<double, false>::solve_block(job, sides);
    else
      Cholesky<double, true>::solve_block(job, sides);
  }

  void
  solve_in_single(const BlockSolver<float> &job, const View &sides)
  {
    Cholesky<float, true>::solve_block(job, sides);
  }

  bool
  fuses_products()
  {
    return HWY_NATIVE_FMA != 0;
  }
} // namespace ersatz::HWY_NAMESPACE

HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ersatz
{
  HWY_EXPORT(solve_in_double);
  HWY_EXPORT(solve_in_single);
  HWY_EXPORT(fuses_products);

  bool
  cholesky_fuses_products()
  {
    return HWY_DYNAMIC_DISPATCH(fuses_products)();
  }

  template <typename Number>
  void
  BlockSolver<Number>::solve(const View &sides)
  {
    if constexpr (std::is_same_v<Number, float>)
      HWY_DYNAMIC_DISPATCH(solve_in_single)(*this, sides);
    else if (is_small())
      solve_small(*this, sides);
    else
      HWY_DYNAMIC_DISPATCH(solve_in_double)(*this, sides);
    factored = true;
    std::fill(sides.data + size * sides.n_columns, sides.data + sides.n_rows * sides.n_columns,
              0.0);
  }

  template void
  BlockSolver<double>::solve(const View &);
  template void
  BlockSolver<float>::solve(const View &);
} // namespace ersatz
#endif
