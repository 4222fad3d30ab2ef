#include "parameters/interval_arithmetic.h"

#include <boost/math/constants/constants.hpp>

#include <algorithm>

namespace ersatz::internal
{
  namespace
  {
    using boost::math::double_constants::pi;
    using O = Operation;

    bool
    contains(Interval a, double value)
    {
      return a.lower <= value && value <= a.upper;
    }

    /// For operations that are monotone in each operand.
    Interval
    hull_of_corners(Operation operation, Interval a, Interval b)
    {
      const auto corner = [&](double x, double y) {
        const double value = compute(operation, x, y);
        return Interval{value, value};
      };
      const Interval edge = hull(corner(a.lower, b.lower), corner(a.upper, b.lower));
      return is_point(b) ? edge
                         : hull(edge, hull(corner(a.lower, b.upper), corner(a.upper, b.upper)));
    }

    /// Allows for library functions, which are accurate to an ulp or two but need not be monotone.
    /// They do not cross 0 and 1, where their values are exact.
    Interval
    widen(Interval a)
    {
      const auto margin = [](double end) {
        const bool is_exact = std::abs(end) == 1 || std::isinf(end);
        return is_exact ? 0 : 4 * std::numeric_limits<double>::epsilon() * std::abs(end);
      };
      return {a.lower - margin(a.lower), a.upper + margin(a.upper)};
    }

    /// Whether @p a may hold @p phase plus a multiple of @p period.
    bool
    reaches(Interval a, double phase, double period)
    {
      const Interval turns = widen({(a.lower - phase) / period, (a.upper - phase) / period});
      const double   slack = std::numeric_limits<double>::epsilon();
      return std::ceil(turns.lower - slack) <= turns.upper + slack;
    }

    Interval
    wave(Operation operation, Interval a)
    {
      if (!is_finite(a))
        return undefined;
      const double   crest = operation == O::sin ? pi / 2 : 0;
      const Interval ends  = widen(hull_of_corners(operation, a, {}));
      return {reaches(a, crest + pi, 2 * pi) ? -1 : std::max(-1., ends.lower),
              reaches(a, crest, 2 * pi) ? 1 : std::min(1., ends.upper)};
    }

    Interval
    magnitude(Interval a)
    {
      const Interval ends = hull_of_corners(O::abs, a, {});
      return {contains(a, 0) ? 0 : ends.lower, ends.upper};
    }

    Interval
    product(Interval a, Interval b)
    {
      if ((contains(a, 0) && !is_finite(b)) || (contains(b, 0) && !is_finite(a)))
        return undefined;
      return hull_of_corners(O::multiply, a, b);
    }

    Interval
    quotient(Interval a, Interval b)
    {
      // 1/h is [1/5, inf] for h in [0, 5], so that resistances in series have a finite sum.
      const bool is_one_sided = b.lower == 0 && !contains(a, 0);
      return contains(b, 0) && !is_one_sided ? undefined : hull_of_corners(O::divide, a, b);
    }

    Interval
    power(Interval a, Interval b)
    {
      if (a.lower >= 0)
        return widen(hull_of_corners(O::power, a, b));
      if (!is_point(b) || !is_whole(b.lower) || (b.lower < 0 && contains(a, 0)))
        return undefined;
      return widen(hull_of_corners(O::power, is_whole(b.lower / 2) ? magnitude(a) : a, b));
    }

    Interval
    angle(Interval y, Interval x)
    {
      if (contains(y, 0) && x.lower <= 0)
        return {-pi, pi};
      return widen(hull_of_corners(O::atan2, y, x));
    }

    Interval
    comparison(Operation operation, Interval a, Interval b)
    {
      if (is_undefined(a) || is_undefined(b))
        return {0, 1};
      if (operation == O::less || operation == O::less_equal)
        return hull_of_corners(operation, a, b);
      if (a.upper < b.lower || b.upper < a.lower)
        return IntervalArithmetic()(operation == O::not_equal);
      return {0, 1};
    }
  } // namespace

  Interval
  hull(Interval a, Interval b)
  {
    if (is_undefined(a) || is_undefined(b))
      return undefined;
    return {std::min(a.lower, b.lower), std::max(a.upper, b.upper)};
  }

  Interval
  truth(Interval a)
  {
    return {a.lower > 0 || a.upper < 0 ? 1. : 0., is_zero(a) ? 0. : 1.};
  }

  Interval
  square(Interval a)
  {
    if (is_undefined(a))
      return undefined;
    const Interval size = magnitude(a);
    return {size.lower * size.lower, size.upper * size.upper};
  }

  Interval
  IntervalArithmetic::operator()(Operation operation, Interval a, Interval b) const
  {
    if (is_point(a) && is_point(b))
      return (*this)(compute(operation, a.lower, b.lower));
    if (operation == O::logical_and || operation == O::logical_or)
      return hull_of_corners(operation, truth(a), truth(b));
    if (operation >= O::less && operation <= O::not_equal)
      return comparison(operation, a, b);
    if (is_undefined(a) || is_undefined(b))
      return undefined;

    switch (operation)
      {
        case O::multiply:
          return product(a, b);
        case O::divide:
          return quotient(a, b);
        case O::power:
          return power(a, b);
        case O::sin:
        case O::cos:
          return wave(operation, a);
        case O::tan:
          return reaches(a, pi / 2, pi) ? undefined : widen(hull_of_corners(operation, a, {}));
        case O::tanh:
        case O::exp:
        case O::log:
          return widen(hull_of_corners(operation, a, {}));
        case O::abs:
          return magnitude(a);
        case O::atan2:
          return angle(a, b);
        default:
          return hull_of_corners(operation, a, b);
      }
  }
} // namespace ersatz::internal
