#include "parameters/batch_kernel.h"

#include "base/strided_copy.h"
#include "parameters/operations.h"

#include <algorithm>
#include <numeric>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "parameters/batch_kernel.cc"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();

namespace ersatz::internal::HWY_NAMESPACE
{
  namespace
  {
    namespace hn = hwy::HWY_NAMESPACE;

    constexpr std::size_t max_lanes = 8;
    using Tag                       = hn::CappedTag<double, max_lanes>;
    using Vec                       = hn::Vec<Tag>;

    /// The values of a step in the rows of a tile: one each, or one for all.
    struct Values
    {
      const double *data;
      bool          is_shared;

      HWY_INLINE double
      operator[](std::size_t row) const
      {
        return data[is_shared ? 0 : row];
      }

      HWY_INLINE Vec
      load(std::size_t row) const
      {
        return is_shared ? hn::Set(Tag(), *data) : hn::LoadU(Tag(), data + row);
      }
    };

    struct Tile
    {
      const Tape      &tape;
      const BatchPlan &plan;
      const double    *shared;
      double          *registers;
      std::size_t      register_size;
      std::size_t      n_rows;

      HWY_INLINE double *
      register_of(std::size_t step) const
      {
        return registers + plan.registers[step - plan.first_step] * register_size;
      }

      HWY_INLINE Values
      values(std::size_t step) const
      {
        return step < plan.first_step ? Values{shared + step, true}
                                      : Values{register_of(step), false};
      }
    };

    /// What compute() does, for the operations that processors have instructions for.
    template <Operation operation>
    HWY_INLINE Vec
    compute_lanes(Vec a, Vec b)
    {
      const Vec zero = hn::Zero(Tag()), one = hn::Set(Tag(), 1);
      switch (operation)
        {
          case Operation::add:
            return hn::Add(a, b);
          case Operation::subtract:
            return hn::Sub(a, b);
          case Operation::multiply:
            return hn::Mul(a, b);
          case Operation::divide:
            return hn::Div(a, hn::Add(b, zero));
          case Operation::negate:
            return hn::Neg(a);
          case Operation::sqrt:
            return hn::Sqrt(a);
          case Operation::abs:
            return hn::Abs(a);
          case Operation::floor:
            return hn::Floor(a);
          case Operation::min:
            return hn::IfThenElse(hn::Or(hn::Lt(a, b), hn::IsNaN(a)), a, b);
          case Operation::max:
            return hn::IfThenElse(hn::Or(hn::Lt(b, a), hn::IsNaN(a)), a, b);
          case Operation::less:
            return hn::IfThenElseZero(hn::Lt(a, b), one);
          case Operation::less_equal:
            return hn::IfThenElseZero(hn::Le(a, b), one);
          case Operation::logical_and:
            return hn::IfThenZeroElse(hn::Or(hn::Eq(a, zero), hn::Eq(b, zero)), one);
          default:
            return hn::IfThenZeroElse(hn::And(hn::Eq(a, zero), hn::Eq(b, zero)), one);
        }
    }

    /// Runs @p operation in vectors if it is one of @p candidates, and tells whether it was.
    template <Operation candidate, Operation... candidates>
    HWY_INLINE bool
    run_in_lanes(Operation operation, Values a, Values b, std::size_t n_rows, double *target)
    {
      if (operation == candidate)
        {
          for (std::size_t i = 0; i < n_rows; i += hn::Lanes(Tag()))
            hn::StoreU(compute_lanes<candidate>(a.load(i), b.load(i)), Tag(), target + i);
          return true;
        }
      if constexpr (sizeof...(candidates) > 0)
        return run_in_lanes<candidates...>(operation, a, b, n_rows, target);
      return false;
    }

    HWY_INLINE void
    run_step(const Tile &tile, const Tape::Step &step, double *target)
    {
      using O                  = Operation;
      const Values      a      = tile.values(step.a);
      const Values      b      = tile.values(step.b);
      const std::size_t n_rows = tile.n_rows;
      if (step.operation == O::choose)
        {
          const Values if_true = tile.values(tile.tape.operand(step, 1));
          for (std::size_t i = 0; i < n_rows; i += hn::Lanes(Tag()))
            hn::StoreU(
              hn::IfThenElse(hn::Eq(a.load(i), hn::Zero(Tag())), b.load(i), if_true.load(i)), Tag(),
              target + i);
        }
      else if (step.operation == O::select)
        for (std::size_t i = 0; i < n_rows; ++i)
          {
            const std::size_t k = picked_operand(O::select, a[i], step.n_operands);
            target[i]           = k > 0 ? tile.values(tile.tape.operand(step, k))[i] : not_a_number;
          }
      else if (step.operation == O::log)
        // Every input of a network may need one.
        for (std::size_t i = 0; i < n_rows; ++i)
          target[i] = compute(O::log, a[i], 0);
      else if (!run_in_lanes<O::multiply, O::add, O::subtract, O::divide, O::negate, O::sqrt,
                             O::abs, O::floor, O::min, O::max, O::less, O::less_equal,
                             O::logical_and, O::logical_or>(step.operation, a, b, n_rows, target))
        for (std::size_t i = 0; i < n_rows; ++i)
          target[i] = compute(step.operation, a[i], b[i]);
    }

    void
    run_tile(const Tile &tile, ConstView inputs, View results)
    {
      const Tape &tape        = tile.tape;
      auto        next_result = tile.plan.result_order.begin();
      for (std::size_t s = tile.plan.first_step;; ++s)
        {
          // A result leaves at once, so that its register can be used again.
          for (; next_result != tile.plan.result_order.end() && tape.results[*next_result] < s;
               ++next_result)
            {
              const Values values = tile.values(tape.results[*next_result]);
              copy_strided(values.data, values.is_shared ? 0 : 1, tile.n_rows,
                           &results(0, *next_result), results.row_stride);
            }
          if (s == tape.steps.size())
            return;
          const Tape::Step &step = tape.steps[s];
          if (step.n_operands == 0)
            copy_strided(&inputs(0, step.a), inputs.row_stride, tile.n_rows, tile.register_of(s),
                         1);
          else
            run_step(tile, step, tile.register_of(s));
        }
    }
  } // namespace

  void
  run_tiles(
    const Tape &tape, const BatchPlan &plan, const double *shared, ConstView inputs, View results)
  {
    struct alignas(max_lanes * sizeof(double)) Line
    {
      double lanes[max_lanes];
    };

    thread_local std::vector<Line> lines;

    // The registers of a tile should fit in the first-level cache.
    constexpr std::size_t n_cached_lines = 384;
    const std::size_t     n_lines_each =
      std::clamp<std::size_t>(n_cached_lines / (plan.n_registers + 1), 2, 32);
    const std::size_t tile_size = n_lines_each * max_lanes;
    if (lines.size() <= plan.n_registers * n_lines_each)
      lines.resize(plan.n_registers * n_lines_each + 1);

    for (std::size_t first = 0; first < inputs.n_rows; first += tile_size)
      {
        const std::size_t n_rows = std::min(tile_size, inputs.n_rows - first);
        run_tile({tape, plan, shared, reinterpret_cast<double *>(lines.data()), tile_size, n_rows},
                 inputs.rows(first, n_rows), results.rows(first, n_rows));
      }
  }
} // namespace ersatz::internal::HWY_NAMESPACE

HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ersatz::internal
{
  HWY_EXPORT(run_tiles);

  BatchPlan::BatchPlan(const Tape &tape)
    : first_step(tape.n_positions > 0 ? tape.first_position_step : tape.constants.size())
    , result_order(tape.results.size())
  {
    std::vector<std::size_t> n_uses_left(tape.steps.size());
    for (const std::uint32_t operand : tape.operands)
      ++n_uses_left[operand];

    std::vector<std::uint32_t> free_registers;
    for (std::size_t s = first_step; s < tape.steps.size(); ++s)
      {
        // Rows do not mix, so a step may overwrite an operand that it is the last to use.
        for (std::size_t k = 0; k < tape.steps[s].n_operands; ++k)
          if (const std::size_t operand = tape.operand(tape.steps[s], k);
              --n_uses_left[operand] == 0 && operand >= first_step)
            free_registers.push_back(registers[operand - first_step]);
        if (free_registers.empty())
          free_registers.push_back(n_registers++);
        registers.push_back(free_registers.back());
        if (n_uses_left[s] > 0)
          free_registers.pop_back();
      }

    std::iota(result_order.begin(), result_order.end(), 0);
    std::sort(result_order.begin(), result_order.end(),
              [&](std::uint32_t i, std::uint32_t j) { return tape.results[i] < tape.results[j]; });
  }

  void
  run_batch(
    const Tape &tape, const BatchPlan &plan, const double *shared, ConstView inputs, View results)
  {
    HWY_DYNAMIC_DISPATCH(run_tiles)(tape, plan, shared, inputs, results);
  }
} // namespace ersatz::internal
#endif
