#include "studies/design_problem.h"

#include "studies/statistics.h"

#include <ersatz/base/dense_algebra.h>
#include <ersatz/parameters/interval.h>
#include <ersatz/parameters/sampling.h>

#include <fmt/core.h>

#include <set>

namespace ersatz::studies
{
  namespace
  {
    /// Of its usual size: how nearly an equality must hold, and an inequality to count as active.
    constexpr double equality_tolerance = 1e-6, activity_tolerance = 1e-4;

    bool
    is_comparison(const Formula &formula)
    {
      const Operation operation = formula.operation();
      return operation == Operation::less || operation == Operation::less_equal ||
             operation == Operation::equal;
    }

    /// The outputs in @p formula, which follow @p n_parameters parameters.
    std::set<std::size_t>
    outputs_in(const Formula &formula, std::size_t n_parameters)
    {
      std::set<std::size_t> outputs;
      visit(formula, [&](const Formula &node) {
        if (node.operation() == Operation::parameter && node.index() >= n_parameters)
          outputs.insert(node.index() - n_parameters);
        return true;
      });
      return outputs;
    }

    /// The spread of the middle half of the finite @p values or, failing that, any size at all.
    double
    usual_size(Vector values, const std::string &text)
    {
      values.erase(std::remove_if(values.begin(), values.end(),
                                  [](double value) { return !std::isfinite(value); }),
                   values.end());
      if (values.empty())
        throw ExcInvalidInput(fmt::format("\"{}\" is not finite at any point that was tried. Look "
                                          "for a division by zero, or a root or logarithm of a "
                                          "negative number.",
                                          text));
      std::sort(values.begin(), values.end());
      const double middle = values[values.size() / 2];
      for (const double size : {values[3 * values.size() / 4] - values[values.size() / 4],
                                values.back() - values.front(), std::abs(middle)})
        if (varies(size, middle))
          return size;
      return 1;
    }
  } // namespace

  DesignProblem::DesignProblem(const Subject &studied, const OptimizationOptions &options)
    : subject(studied)
  {
    Symbols symbols = subject.model.space().symbols();
    for (std::size_t k = 0; k < subject.n_outputs(); ++k)
      symbols.scalars.emplace(subject.model.output_names()[k],
                              Formula::parameter(subject.distributions.size() + k));
    const Formula objective = parse_formula(options.objective, symbols);
    functions.push_back({options.objective, options.maximize ? -objective : objective});
    for (const std::string &text : options.constraints)
      add_constraint(text, parse_formula(text, symbols));
    std::stable_partition(functions.begin(), functions.end(),
                          [](const Function &function) { return !function.is_equality; });
    if (n_equalities > subject.n_free())
      throw ExcInvalidInput(fmt::format("There are {} equalities for {} free parameter(s). Write "
                                        "some as inequalities, or leave them out.",
                                        n_equalities, subject.n_free()));

    std::vector<Formula> formulas;
    for (const Function &function : functions)
      formulas.push_back(function.formula);
    program = FormulaProgram(formulas);
    screen(options);
  }

  void
  DesignProblem::add_constraint(const std::string &text, const Formula &comparison)
  {
    const std::vector<Formula> &sides = comparison.operands();
    if (!is_comparison(comparison) || is_comparison(sides[0]) || is_comparison(sides[1]))
      throw ExcInvalidInput(fmt::format("\"{}\" is not a constraint. Write one comparison of "
                                        "parameters or outputs with <=, >= or ==, such as "
                                        "\"{} <= 1\".",
                                        text, subject.model.output_names()[0]));
    const bool is_equality = comparison.operation() == Operation::equal;
    functions.push_back({text, sides[0] - sides[1], is_equality});
    n_equalities += is_equality ? 1 : 0;
  }

  void
  DesignProblem::screen(const OptimizationOptions &options)
  {
    const Matrix places =
      sobol_points(unit_cube(subject.n_free()), std::max(512U, options.n_starts),
                   derive_seed(options.seed, "trial designs"));
    Matrix values(places.n_rows(), functions.size());
    program.evaluate(
      arguments_at(places, subject.answer(places, With::nothing, options.n_threads).outputs),
      values);
    for (std::size_t k = 0; k < functions.size(); ++k)
      {
        functions[k].scale = usual_size(column_of(values, k), functions[k].text);
        for (std::size_t i = 0; i < values.n_rows(); ++i)
          values(i, k) /= functions[k].scale;
      }
    const BoxProblem problem = plain();
    for (std::size_t i = 0; i < values.n_rows(); ++i)
      trial_points.push_back(problem.judge(row_of(places, i), row_of(values, i)));
  }

  const std::vector<Candidate> &
  DesignProblem::trials() const
  {
    return trial_points;
  }

  Matrix
  DesignProblem::arguments_at(ConstView fractions, const Matrix &outputs) const
  {
    Matrix columns(subject.points_at(fractions).view().transposed());
    columns.append_rows(outputs.view().transposed());
    return Matrix(columns.view().transposed());
  }

  Linearization
  DesignProblem::linearize(const Vector &place) const
  {
    const Values      answer    = subject.answer(as_row(place), With::gradients);
    const Matrix      arguments = arguments_at(as_row(place), answer.outputs);
    const std::size_t count = functions.size(), n_parameters = subject.distributions.size();

    Linearization result = {Vector(count), Matrix(count, place.size())};
    Matrix        weights(count, count), by_arguments(count, arguments.n_columns());
    program.evaluate(arguments, as_row(result.values));
    for (std::size_t k = 0; k < count; ++k)
      result.values[k] *= weights(k, k) = 1 / functions[k].scale;
    program.pull_back({arguments.data(), count, arguments.n_columns(), 0}, weights, by_arguments);

    for (std::size_t k = 0; k < count; ++k)
      for (std::size_t j = 0; j < place.size(); ++j)
        result.gradients(k, j) =
          by_arguments(k, subject.free[j]) * subject.distribution(j).slope_at(place[j]);
    multiply(by_arguments.view().columns(n_parameters, subject.n_outputs()),
             {answer.gradients.data(), subject.n_outputs(), place.size()}, result.gradients, 1, 1);
    return result;
  }

  Matrix
  DesignProblem::errors_at(ConstView fractions) const
  {
    const Values      answers      = subject.answer(fractions, With::bounds);
    const Matrix      arguments    = arguments_at(fractions, answers.outputs);
    const std::size_t n_parameters = subject.distributions.size();
    Matrix            errors(fractions.n_rows, functions.size());
    program.evaluate(arguments, errors);
    for (std::size_t i = 0; i < fractions.n_rows; ++i)
      {
        std::vector<Interval> box;
        for (std::size_t j = 0; j < arguments.n_columns(); ++j)
          {
            const double bound = j < n_parameters ? 0 : answers.bounds(i, j - n_parameters);
            box.push_back({arguments(i, j) - bound, arguments(i, j) + bound});
          }
        for (std::size_t k = 0; k < functions.size(); ++k)
          {
            const double   value = errors(i, k);
            const Interval range = outputs_in(functions[k].formula, n_parameters).empty()
                                     ? Interval{value, value}
                                     : enclose(functions[k].formula, box);
            errors(i, k)         = std::isfinite(range.upper - range.lower)
                                     ? std::max(range.upper - value, value - range.lower)
                                     : HUGE_VAL;
          }
      }
    return errors;
  }

  BoxProblem
  DesignProblem::plain() const
  {
    BoxProblem problem;
    problem.linearize      = [this](const Vector &place) { return linearize(place); };
    problem.n_equalities   = n_equalities;
    problem.n_inequalities = functions.size() - 1 - n_equalities;

    // A network computes in single precision.
    if (subject.evaluation.method == Method::network)
      problem.tolerance = problem.resolution = equality_tolerance / 2;
    return problem;
  }

  BoxProblem
  DesignProblem::guarded(double slack) const
  {
    BoxProblem problem = plain();
    problem.tolerance  = std::min(slack, equality_tolerance) / 2;

    // Bounds have no derivatives. They are small terms, so differences serve.
    problem.linearize = [this, slack](const Vector &place) {
      const double step = subject.evaluation.method == Method::network ? 1e-3 : 1e-6;
      Matrix       places(ConstView{place.data(), 1 + place.size(), place.size(), 0});
      for (std::size_t j = 0; j < place.size(); ++j)
        places(1 + j, j) += place[j] < 0.5 ? step : -step;
      const Matrix  errors = errors_at(places);
      Linearization result = linearize(place);
      for (std::size_t k = 1; k < functions.size() - n_equalities; ++k)
        {
          result.values[k] += errors(0, k) / functions[k].scale + slack;
          for (std::size_t j = 0; j < place.size(); ++j)
            result.gradients(k, j) += (errors(1 + j, k) - errors(0, k)) /
                                      (functions[k].scale * (places(1 + j, j) - place[j]));
        }
      return result;
    };
    return problem;
  }

  Optimum
  DesignProblem::assess(const Vector &place) const
  {
    Optimum result;
    result.best         = row_of(subject.points_at(as_row(place)), 0);
    result.answer       = subject.model.evaluate(result.best, subject.evaluation);
    const Matrix errors = errors_at(as_row(place));
    Vector       values(functions.size());
    program.evaluate(arguments_at(as_row(place), Matrix(as_row(result.answer.outputs))),
                     as_row(values));

    result.is_feasible = std::isfinite(values[0]);
    for (std::size_t k = 0; k < functions.size(); ++k)
      {
        const Function &function = functions[k];
        FormulaValue    value    = {function.text, values[k], errors(0, k), true};
        for (const std::size_t output : outputs_in(function.formula, result.best.size()))
          value.is_certified &= subject.model.is_certified(output);
        if (k == 0)
          {
            result.objective = value;
            continue;
          }
        const double worst =
          function.is_equality ? std::abs(value.value) : value.value + value.error;
        const bool holds =
          worst <= (function.is_equality ? equality_tolerance * function.scale : 0);
        result.constraints.push_back({value, holds, worst > -activity_tolerance * function.scale});
        result.is_feasible &= holds;
      }
    return result;
  }
} // namespace ersatz::studies
