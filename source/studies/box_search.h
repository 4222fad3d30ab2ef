#pragma once

#include <ersatz/base/matrix.h>

#include <cmath>
#include <functional>

namespace ersatz::studies
{
  /// An objective, then inequalities g <= 0, then equalities h = 0: their values, and their
  /// gradients in a row each. All should vary by about 1.
  struct Linearization
  {
    Vector values;
    Matrix gradients;
  };

  /// A point of the unit cube with its merits.
  struct Candidate
  {
    Vector place;
    double objective = HUGE_VAL;

    /// By how much the worst constraint is missed; zero within the tolerance.
    double violation = HUGE_VAL;

    /// Whether this one is the better.
    [[nodiscard]] bool
    operator<(const Candidate &other) const
    {
      return std::pair(violation, objective) < std::pair(other.violation, other.objective);
    }
  };

  /// A smooth problem on the unit cube.
  struct BoxProblem
  {
    std::function<Linearization(const Vector &)> linearize;

    std::size_t n_inequalities = 0;
    std::size_t n_equalities   = 0;

    /// By how much a constraint may be missed.
    double tolerance = 1e-8;

    /// The search ends when its steps are shorter than this.
    double resolution = 1e-10;

    /// A step that lowers the objective by less ends the search too.
    double least_gain = 0;

    [[nodiscard]] Candidate
    judge(const Vector &place, const Vector &values) const;
  };

  /// The best point that a local search from @p start meets.
  [[nodiscard]] Candidate
  search_box(const BoxProblem &problem, const Vector &start);
} // namespace ersatz::studies
