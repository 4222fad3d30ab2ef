#pragma once

#include "studies/box_search.h"
#include "studies/subject.h"

#include <ersatz/parameters/formula_program.h>
#include <ersatz/studies/optimization.h>

namespace ersatz::studies
{
  /// An objective and constraints as functions of the fractions, each divided by its usual size.
  class DesignProblem
  {
  public:
    /// @throws ExcInvalidInput if a formula cannot be read, or is finite at no trial point.
    DesignProblem(const Subject &studied, const OptimizationOptions &options);

    /// Points that are spread over the box, with their merits.
    [[nodiscard]] const std::vector<Candidate> &
    trials() const;

    /// The problem as the surrogate sees it.
    [[nodiscard]] BoxProblem
    plain() const;

    /// The problem whose inequalities leave room for the output bounds, and @p slack beyond.
    [[nodiscard]] BoxProblem
    guarded(double slack) const;

    /// The point at @p place with its answer, formulas and feasibility.
    [[nodiscard]] Optimum
    assess(const Vector &place) const;

  private:
    /// In the parameters and then the outputs.
    struct Function
    {
      std::string text;
      Formula     formula;
      bool        is_equality = false;
      double      scale       = 1;
    };

    void
    add_constraint(const std::string &text, const Formula &comparison);
    void
    screen(const OptimizationOptions &options);

    [[nodiscard]] Matrix
    arguments_at(ConstView fractions, const Matrix &outputs) const;

    [[nodiscard]] Linearization
    linearize(const Vector &place) const;

    /// How far each function can lie from its value, at each row of @p fractions.
    [[nodiscard]] Matrix
    errors_at(ConstView fractions) const;

    const Subject &subject;

    /// The objective, the inequalities, the equalities.
    std::vector<Function>  functions;
    std::size_t            n_equalities = 0;
    FormulaProgram         program;
    std::vector<Candidate> trial_points;
  };
} // namespace ersatz::studies
