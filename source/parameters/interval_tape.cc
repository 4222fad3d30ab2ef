#include "parameters/interval_tape.h"

#include <ersatz/base/exceptions.h>

#include <algorithm>

namespace ersatz::internal
{
  namespace
  {
    using O = Operation;

    constexpr IntervalArithmetic arithmetic;

    /// Whether the values of @p operation are whole numbers, between which it jumps.
    bool
    is_stepwise(Operation operation)
    {
      return operation == O::floor || (operation >= O::less && operation <= O::logical_or);
    }

    bool
    keeps_numbers_whole(Operation operation)
    {
      const auto operations = {O::add, O::subtract, O::multiply, O::negate, O::abs,
                               O::min, O::max,      O::choose,   O::select};
      return std::find(operations.begin(), operations.end(), operation) != operations.end();
    }
  } // namespace

  IntervalTape::IntervalTape(const Formula &formula,
                             std::size_t    n_parameters,
                             std::size_t    n_positions)
    : tape({formula})
    , first_position(n_parameters)
    , n_variables(n_parameters + n_positions)
    , values(tape.steps.size())
  {
    if (tape.n_parameters > n_parameters || tape.n_positions > n_positions)
      throw ExcInvalidInput(
        "A formula uses a parameter or a position that has no range. Give one for each.");
    for (const double constant : tape.constants)
      {
        values[gives_whole_numbers.size()] = arithmetic(constant);
        gives_whole_numbers.push_back(is_whole(constant));
      }
    for (std::size_t s = tape.constants.size(); s < tape.steps.size(); ++s)
      {
        const Tape::Step &step  = tape.steps[s];
        bool              whole = keeps_numbers_whole(step.operation);
        for (std::size_t k = 0; k < step.n_operands; ++k)
          whole = whole && gives_whole_numbers[tape.operand(step, k)];
        gives_whole_numbers.push_back(whole || is_stepwise(step.operation));
      }
  }

  std::size_t
  IntervalTape::variable_of(const Tape::Step &step) const
  {
    return step.a + (step.operation == O::position ? first_position : 0);
  }

  std::pair<std::size_t, std::size_t>
  IntervalTape::candidates(const Tape::Step &step) const
  {
    const Interval key  = values[step.a];
    const auto     pick = [&](double end) {
      return picked_operand(step.operation, end, step.n_operands);
    };
    if (step.operation == O::choose)
      return {pick(truth(key).upper), pick(truth(key).lower)};
    if (pick(key.lower) == 0 || pick(key.upper) == 0 ||
        !(is_point(key) || gives_whole_numbers[step.a]))
      return {0, 0};
    return {pick(key.lower), pick(key.upper)};
  }

  Interval
  IntervalTape::enclose_step(const Tape::Step &step, const Box &box) const
  {
    if (step.n_operands == 0)
      return box[variable_of(step)];
    if (step.operation == O::multiply && step.a == step.b)
      return square(values[step.a]);
    if (step.operation != O::choose && step.operation != O::select)
      return arithmetic(step.operation, values[step.a],
                        step.n_operands == 2 ? values[step.b] : Interval());

    const auto [first, last] = candidates(step);
    Interval all             = first > 0 ? values[tape.operand(step, first)] : undefined;
    for (std::size_t k = first + 1; k <= last; ++k)
      all = hull(all, values[tape.operand(step, k)]);
    return all;
  }

  Interval
  IntervalTape::enclose(const Box &box)
  {
    for (std::size_t s = tape.constants.size(); s < tape.steps.size(); ++s)
      values[s] = enclose_step(tape.steps[s], box);
    return values[tape.results[0]];
  }

  Interval
  IntervalTape::slope(std::size_t s, std::size_t k) const
  {
    const Tape::Step &step = tape.steps[s];
    const Interval    a = values[step.a], b = values[step.b];
    if (step.operation == O::choose || step.operation == O::select)
      {
        const auto [first, last] = candidates(step);
        if (k == 0)
          return first == last && first > 0 ? Interval() : undefined;
        return k < first || k > last ? Interval() : Interval{first == last ? 1. : 0., 1};
      }
    if (is_stepwise(step.operation))
      return is_point(values[s]) ? Interval() : undefined;
    if (!is_finite(values[s]))
      {
        const bool is_origin = is_finite(a) && is_finite(b);
        const bool is_blamed = is_origin ? step.operation != O::divide || k == 1 ||
                                             !is_undefined(arithmetic(O::divide, {0, 0}, b))
                                         : !is_finite(k == 0 ? a : b);
        return is_blamed ? undefined : Interval();
      }
    if (step.operation == O::atan2 && b.lower <= 0 && a.lower <= 0 && a.upper >= 0)
      return undefined;
    return partial_derivative(step.operation, k, a, b, values[s], arithmetic);
  }

  Box
  IntervalTape::gradient() const
  {
    const bool            is_bounded = is_finite(values[tape.results[0]]);
    Box                   slopes(n_variables);
    std::vector<Interval> adjoints(tape.steps.size());
    adjoints[tape.results[0]] = is_bounded ? arithmetic(1) : undefined;
    for (std::size_t s = tape.steps.size(); s-- > tape.constants.size();)
      {
        const Tape::Step &step = tape.steps[s];
        if (step.n_operands == 0)
          slopes[variable_of(step)] = adjoints[s];
        for (std::size_t k = 0; k < step.n_operands && !is_zero(adjoints[s]); ++k)
          if (const std::size_t operand = tape.operand(step, k); operand >= tape.constants.size())
            if (const Interval factor = slope(s, k); !is_zero(factor))
              adjoints[operand] =
                arithmetic(O::add, adjoints[operand], arithmetic(O::multiply, adjoints[s], factor));
      }
    return slopes;
  }
} // namespace ersatz::internal
