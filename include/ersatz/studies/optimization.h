#pragma once

#include <ersatz/studies/study.h>

namespace ersatz
{
  /// What optimize() looks for. Of the distributions, only their intervals count.
  struct OptimizationOptions : StudyOptions
  {
    /// A formula of parameters and outputs.
    std::string objective;
    bool        maximize = false;

    /// Two such formulas with `<=`, `>=` or `==` between them.
    std::vector<std::string> constraints;

    unsigned int n_starts = 16;
  };

  /// A formula at the optimum.
  struct FormulaValue
  {
    std::string text;
    double      value = 0;

    /// How far the high-fidelity value can lie: a bound if `is_certified`, else an estimate.
    double error        = 0;
    bool   is_certified = false;
  };

  /// A constraint at the optimum. Its value is the excess of the side that should be the smaller.
  struct ConstraintValue : FormulaValue
  {
    /// An inequality holds wherever in their bounds the outputs lie. An equality holds for the
    /// surrogate, to a millionth of its usual size.
    bool holds = false;

    /// Whether it limits the optimum.
    bool is_active = false;
  };

  /// What optimize() found.
  struct Optimum
  {
    Method        method   = Method::reduced;
    std::uint64_t seed     = 0;
    bool          maximize = false;

    /// If not, `best` is the point that came nearest to meeting the constraints.
    bool   is_feasible = false;
    Vector best;
    Answer answer;

    FormulaValue                 objective;
    std::vector<ConstraintValue> constraints;

    /// The local searches, and how many of them ended at the best value.
    unsigned int n_starts   = 0;
    unsigned int n_agreeing = 0;

    /// A sentence for each reason to distrust the result.
    std::vector<std::string> warnings;
  };

  /**
   * The best parameters in the box, by sequential quadratic programming with exact derivatives from
   * several starts. The search is local: it does not prove that no point is better, or feasible.
   *
   * Inequalities leave room for the output bounds, by interval arithmetic. So where the outputs
   * are certified, they hold for the high-fidelity model too.
   *
   * @throws ExcInvalidInput for a formula that cannot be read or is nowhere finite, or an unknown
   * name. An infeasible problem is reported, not thrown.
   */
  [[nodiscard]] Optimum
  optimize(const Model &model, const OptimizationOptions &options);

  /// Tables for people.
  [[nodiscard]] std::string
  describe(const Model &model, const Optimum &result);

  /// One object, which make_report() takes too. What is infinite is null.
  [[nodiscard]] std::string
  describe_as_json(const Model &model, const Optimum &result);
} // namespace ersatz
