#include "studies/design_problem.h"
#include "studies/statistics.h"

#include <ersatz/base/threads.h>

namespace ersatz
{
  using namespace studies;

  namespace
  {
    /// Every second start is one of the best trials; the others keep the starts spread.
    std::vector<Vector>
    choose_starts(const std::vector<Candidate> &trials, std::size_t n_starts)
    {
      const std::vector<std::size_t> order = rising_order(trials);
      std::vector<Vector>            starts;
      for (std::size_t i = 0; i < n_starts; ++i)
        starts.push_back(trials[i % 2 == 0 ? order[i / 2] : i / 2].place);
      return starts;
    }

    /// The problem of least squares in what the constraints of @p problem miss.
    BoxProblem
    violation_of(const BoxProblem &problem)
    {
      BoxProblem result;
      result.resolution = problem.resolution;
      result.linearize  = [problem](const Vector &place) {
        const auto [values, gradients] = problem.linearize(place);
        Linearization sum              = {{0}, Matrix(1, place.size())};
        for (std::size_t k = 1; k < values.size(); ++k)
          if (k > problem.n_inequalities || !(values[k] <= 0))
            {
              sum.values[0] += values[k] * values[k] / 2;
              for (std::size_t j = 0; j < place.size(); ++j)
                sum.gradients(0, j) += values[k] * gradients(k, j);
            }
        return sum;
      };
      return result;
    }

    /// A search that, if it ends outside the constraints, heads for them alone and starts again.
    Candidate
    search(const BoxProblem &problem, const Vector &start)
    {
      Candidate found = search_box(problem, start);
      if (found.violation == 0)
        return found;
      return std::min(found,
                      search_box(problem, search_box(violation_of(problem), found.place).place));
    }

    /// The best point near @p found that is feasible whatever the surrogate's error.
    Candidate
    make_safe(const DesignProblem &design, Candidate found)
    {
      for (double slack = 1e-9; !design.assess(found.place).is_feasible; slack *= 30)
        {
          // What misses by far will not come right through more slack.
          if (slack > 1e-4 || (slack > 1e-9 && found.violation > 1e-4))
            {
              found.violation = std::max(found.violation, slack);
              return found;
            }
          found = search(design.guarded(slack), found.place);
        }
      found.violation = 0;
      return found;
    }

    bool
    are_near(const Vector &a, const Vector &b)
    {
      return std::equal(a.begin(), a.end(), b.begin(),
                        [](double x, double y) { return std::abs(x - y) < 1e-3; });
    }

    /// Makes the local optima @p found, the best first, safe for as long as one could still win.
    Candidate
    best_safe(const DesignProblem &design, const std::vector<Candidate> &found)
    {
      if (found[0].violation > 0)
        return found[0];
      Candidate best = make_safe(design, found[0]);
      for (std::size_t i = 1; i < found.size() && found[i].violation == 0; ++i)
        if ((best.violation > 0 || found[i].objective < best.objective - 1e-6) &&
            !are_near(found[i].place, found[i - 1].place))
          best = std::min(best, make_safe(design, found[i]));
      return best;
    }

    void
    add_warnings(bool is_feasible_for_surrogate, Optimum &result)
    {
      if (!result.is_feasible)
        result.warnings.emplace_back(
          is_feasible_for_surrogate
            ? "The problem is infeasible as far as this surrogate can tell: the constraints can be "
              "met, but not with room for its error. Use a more accurate method or model."
            : "The problem is infeasible: no search found a point that meets the constraints. "
              "Relax one that fails, or widen the ranges.");
      else if (result.n_agreeing == 1 && result.n_starts > 1)
        result.warnings.emplace_back(
          "Only one search reached this optimum, so there may be a better one. Try more starts.");
      for (const ConstraintValue &constraint : result.constraints)
        if (result.is_feasible && constraint.is_active && !constraint.is_certified)
          result.warnings.push_back("The room left in \"" + constraint.text +
                                    "\" is an estimate. Confirm the design by a full solve.");
    }
  } // namespace

  Optimum
  optimize(const Model &model, const OptimizationOptions &options)
  {
    const Subject subject(model, options);
    check_option("number of starts", options.n_starts, 1, 100000);
    check_option("number of constraints", options.constraints.size(), 0, 2000);
    report(options.progress, {"Search", 0, ""});
    const DesignProblem       design(subject, options);
    const std::vector<Vector> starts = choose_starts(design.trials(), options.n_starts);

    std::vector<Candidate> found(starts.size());
    for_each_chunk(starts.size(), 1, options.n_threads, [&](std::size_t i, std::size_t) {
      found[i] = search(design.plain(), starts[i]);
    });
    std::stable_sort(found.begin(), found.end());

    Optimum result  = design.assess(best_safe(design, found).place);
    result.method   = *subject.evaluation.method;
    result.seed     = options.seed;
    result.maximize = options.maximize;
    result.n_starts = options.n_starts;
    if (options.maximize)
      result.objective.value = -result.objective.value;
    for (const Candidate &candidate : found)
      result.n_agreeing +=
        candidate.violation == 0 && candidate.objective < found[0].objective + 1e-4;
    add_warnings(found[0].violation == 0, result);
    return result;
  }
} // namespace ersatz
