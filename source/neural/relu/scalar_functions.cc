#include "neural/relu/scalar_functions.h"

#include "neural/relu/neumann_series.h"

#include <ersatz/parameters/formula_program.h>

#include <algorithm>
#include <queue>

namespace ersatz::relu
{
  namespace
  {
    /// Beyond this, rounding in the sum of the kinks would outweigh what more of them gain.
    constexpr std::size_t max_pieces = 1 << 17;

    /// A part of the range, and a bound of the interpolation's error on it.
    struct Piece
    {
      Interval range;
      double   error = 0;

      bool
      operator<(const Piece &other) const
      {
        return error < other.error;
      }
    };

    /// The knots in their order, and the largest error between them.
    std::pair<Vector, double>
    find_knots(const Formula &function, Interval range, double tolerance)
    {
      const Formula x         = Formula::parameter(0);
      const Formula curvature = derivative(derivative(function, x), x);
      const auto    piece     = [&](double lower, double upper) -> Piece {
        const double width = upper - lower;
        const double error = width * width / 8 * magnitude(enclose(curvature, {{lower, upper}}));
        return {{lower, upper}, std::isnan(error) ? HUGE_VAL : 1.001 * error};
      };
      std::priority_queue<Piece> pieces;
      pieces.push(piece(range.lower, range.upper));
      while (pieces.top().error > tolerance && pieces.size() < max_pieces)
        {
          const auto [lower, upper] = pieces.top().range;
          const double middle       = lower / 2 + upper / 2;
          if (!(lower < middle && middle < upper))
            break;
          pieces.pop();
          pieces.push(piece(lower, middle));
          pieces.push(piece(middle, upper));
        }

      const double error = pieces.top().error;
      Vector       knots = {range.upper};
      for (; !pieces.empty(); pieces.pop())
        knots.push_back(pieces.top().range.lower);
      std::sort(knots.begin(), knots.end());
      return {knots, error};
    }
  } // namespace

  Approximation
  reciprocal(Interval range, double tolerance)
  {
    // 1 / x = scale / (1 - a), where a = 1 - scale x is rounded by at most `slack`.
    const double scale   = 2 / (range.lower + range.upper);
    const double slack   = 8 * roundoff;
    const double largest = 1 / std::min(std::abs(range.lower), std::abs(range.upper));
    const double gap     = std::abs(scale) / largest - 2 * slack;
    if (!(gap > 0))
      return {identity(1), HUGE_VAL};

    const NeumannSeries series({1, 1, true, 1 - gap, tolerance, tolerance / gap});
    AffineMap           before(1), after(1);
    before.add_row({{0, -scale}}, 1);
    before.add_row({}, 1);
    after.add_row({{0, scale}});
    return {chain(after, chain(series.build(), before)),
            std::abs(scale) / gap * (series.share_of_tolerance() * tolerance + 2 * slack / gap)};
  }

  Approximation
  interpolant(const Formula &function, Interval range, double tolerance)
  {
    const double largest      = magnitude(enclose(function, {range}));
    const auto [knots, error] = find_knots(function, range, tolerance * largest);
    const Matrix values       = evaluate({function}, as_row(knots).transposed());

    AffineMap         ramps(1), total(knots.size() - 1);
    std::vector<Term> kinks;
    double            slope = 0, sizes = largest;
    for (std::size_t k = 0; k + 1 < knots.size(); ++k)
      {
        const double next_slope = (values(k + 1, 0) - values(k, 0)) / (knots[k + 1] - knots[k]);
        ramps.add_row({{0, 1}}, -knots[k]);
        kinks.push_back({k, next_slope - slope});
        sizes += std::abs(next_slope - slope) * (range.upper - knots[k]);
        slope = next_slope;
      }
    total.add_row(kinks, values(0, 0));
    return {Network({ramps, total}),
            error + static_cast<double>(knots.size() + 16) * roundoff * sizes};
  }
} // namespace ersatz::relu
