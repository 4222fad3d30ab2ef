#include "basis/hidden_points.h"

#include <ersatz/parameters/formula_program.h>
#include <ersatz/parameters/interval.h>
#include <ersatz/parameters/sampling.h>

#include <algorithm>
#include <cmath>

namespace ersatz
{
  namespace
  {
    constexpr std::size_t n_max_boxes = 400, n_points_per_find = 16, n_max_points = 1024;

    /// Points where @p formula exceeds @p limit, each higher than the one before.
    std::vector<Vector>
    points_above(const Formula &formula, double limit, const std::vector<Interval> &box)
    {
      std::vector<Vector> points;
      double              ceiling = enclose(formula, box).upper, reached = limit;
      for (unsigned int step = 0; step < 6 && std::isfinite(limit) && !(ceiling <= limit); ++step)
        {
          const SignSearch search = find_violation(limit - formula, box, {}, true, n_max_boxes);
          if (search.point && std::isfinite(search.value))
            {
              points.push_back(*search.point);
              reached = limit - search.value;
            }
          else if (points.empty())
            break;
          else
            ceiling = limit;
          limit = (reached + ceiling) / 2;
        }
      return points;
    }

    /// What is far above the @p sampled values: by their width or, if they are all negative, half
    /// way to zero.
    double
    far_above(const Interval &sampled)
    {
      const double far =
        sampled.upper + (sampled.upper - sampled.lower) + 1e-3 * std::abs(sampled.upper);
      return sampled.upper < 0 ? std::min(far, sampled.upper / 2) : far;
    }

    /// @p samples, with the parameters that @p formula uses taken from @p point.
    Matrix
    pinned(ConstView samples, const Formula &formula, const Vector &point)
    {
      Matrix result(samples);
      visit(formula, [&](const Formula &node) {
        for (std::size_t i = 0; node.operation() == Operation::parameter && i < samples.n_rows; ++i)
          result(i, node.index()) = point[node.index()];
        return true;
      });
      return result;
    }
  } // namespace

  Matrix
  hidden_points(const ReducedOperators &operators, const ParameterSpace &space, std::uint64_t seed)
  {
    // An interpolant's coefficients were themselves chosen on samples.
    Matrix result(0, space.size());
    if (operators.interpolation_error > 0)
      return result;

    std::vector<Formula> coefficients = operators.operator_coefficients;
    for (const auto *more : {&operators.primal.load_coefficients, &operators.lifting_coefficients})
      coefficients.insert(coefficients.end(), more->begin(), more->end());
    seed           = derive_seed(seed, "hidden points");
    Matrix samples = sobol_points(space, 256, seed);
    samples.append_rows(corner_points(space, 64, seed));
    const Matrix                values(evaluate(coefficients, samples).view().transposed());
    const std::vector<Interval> box = box_of(space);

    for (std::size_t c = 0; c < coefficients.size() && result.n_rows() < n_max_points; ++c)
      {
        const auto [least, greatest] = std::minmax_element(values.row(c), values.row(c + 1));
        for (const auto &[formula, sampled] :
             {std::pair(coefficients[c], Interval{*least, *greatest}),
              std::pair(-coefficients[c], Interval{-*greatest, -*least})})
          for (const Vector &point : points_above(formula, far_above(sampled), box))
            result.append_rows(pinned(samples.view().rows(0, n_points_per_find), formula, point));
      }
    return result;
  }
} // namespace ersatz
