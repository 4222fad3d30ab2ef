#pragma once

#include <ersatz/parameters/formula.h>

#include <cmath>
#include <limits>

namespace ersatz::internal
{
  inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

  /// Whether @p operation can have @p n_operands operands.
  inline bool
  accepts(Operation operation, std::size_t n_operands)
  {
    switch (operation)
      {
        case Operation::constant:
        case Operation::parameter:
        case Operation::position:
          return n_operands == 0;
        case Operation::negate:
        case Operation::sin:
        case Operation::cos:
        case Operation::tan:
        case Operation::tanh:
        case Operation::exp:
        case Operation::log:
        case Operation::sqrt:
        case Operation::abs:
        case Operation::floor:
          return n_operands == 1;
        case Operation::choose:
          return n_operands == 3;
        case Operation::select:
          return n_operands >= 2;
        default:
          return n_operands == 2;
      }
  }

  inline bool
  is_whole(double number)
  {
    return std::floor(number) == number;
  }

  /// The operand that a choice or a selection among @p n_operands - 1 gives if its operand 0 is
  /// @p key; 0 if there is none.
  inline std::size_t
  picked_operand(Operation operation, double key, std::size_t n_operands)
  {
    if (operation == Operation::choose)
      return key != 0 ? 1 : 2;
    if (!(key >= 0 && key < static_cast<double>(n_operands - 1)))
      return 0;
    const auto index = static_cast<std::int64_t>(key);
    return static_cast<double>(index) == key ? index + 1 : 0;
  }

  /// The meaning of the operations with one operand (which ignore @p b) or two. Adding 0 turns -0
  /// into 0 where its sign would show: neither users nor intervals tell the two apart.
  [[gnu::always_inline]] inline double
  compute(Operation operation, double a, double b)
  {
    switch (operation)
      {
        case Operation::add:
          return a + b;
        case Operation::subtract:
          return a - b;
        case Operation::multiply:
          return a * b;
        case Operation::divide:
          return a / (b + 0.);
        case Operation::negate:
          return -a;
        case Operation::power:
          return std::pow(a + 0., b);
        case Operation::sin:
          return std::sin(a);
        case Operation::cos:
          return std::cos(a);
        case Operation::tan:
          return std::tan(a);
        case Operation::tanh:
          return std::tanh(a);
        case Operation::exp:
          return std::exp(a);
        case Operation::log:
          return std::log(a);
        case Operation::sqrt:
          return std::sqrt(a);
        case Operation::abs:
          return std::abs(a);
        case Operation::floor:
          return std::floor(a);
        case Operation::min:
          return a < b || std::isnan(a) ? a : b;
        case Operation::max:
          return b < a || std::isnan(a) ? a : b;
        case Operation::atan2:
          return std::atan2(a + 0., b + 0.);
        case Operation::less:
          return a < b;
        case Operation::less_equal:
          return a <= b;
        case Operation::equal:
          return a == b;
        case Operation::not_equal:
          return a != b;
        case Operation::logical_and:
          return a != 0 && b != 0;
        case Operation::logical_or:
          return a != 0 || b != 0;
        default:
          return not_a_number;
      }
  }

  /**
   * The derivative of @p result = compute(@p operation, @p a, @p b) by operand @p k, with jumps
   * counted as flat. @p f does what compute() does for numbers, intervals or formulas.
   */
  template <typename Number, typename Arithmetic>
  Number
  partial_derivative(Operation         operation,
                     std::size_t       k,
                     const Number     &a,
                     const Number     &b,
                     const Number     &result,
                     const Arithmetic &f)
  {
    using O           = Operation;
    const Number zero = f(0.), one = f(1.);
    const auto   square = [&](const Number &x) { return f(O::power, x, f(2.)); };
    switch (operation)
      {
        case O::add:
          return one;
        case O::subtract:
          return k == 0 ? one : f(-1.);
        case O::multiply:
          return k == 0 ? b : a;
        case O::divide:
          return f(O::divide, k == 0 ? one : f(O::negate, result), b);
        case O::negate:
          return f(-1.);
        case O::power:
          // 0^b does not change with b: the logarithm is taken of 1 there.
          return k == 0 ? f(O::multiply, b, f(O::power, a, f(O::subtract, b, one)))
                        : f(O::multiply, result, f(O::log, f(O::add, a, f(O::equal, a, zero))));
        case O::sin:
          return f(O::cos, a);
        case O::cos:
          return f(O::negate, f(O::sin, a));
        case O::tan:
          return f(O::add, one, square(result));
        case O::tanh:
          return f(O::subtract, one, square(result));
        case O::exp:
          return result;
        case O::log:
          return f(O::divide, one, a);
        case O::sqrt:
          return f(O::divide, f(0.5), result);
        case O::abs:
          return f(O::subtract, f(O::less, zero, a), f(O::less, a, zero));
        case O::min:
          return k == 0 ? f(O::less, a, b) : f(O::less_equal, b, a);
        case O::max:
          return k == 0 ? f(O::less, b, a) : f(O::less_equal, a, b);
        case O::atan2:
          return f(O::divide, k == 0 ? b : f(O::negate, a), f(O::add, square(a), square(b)));
        default:
          return zero;
      }
  }
} // namespace ersatz::internal
