#pragma once

#include "fem/assembly/discrete_problem.h"

namespace ersatz::fem
{
  /// Assembles and solves the user's formulas as they stand, at one parameter point after another.
  /// All functions are collective, and refuse a point where the problem is ill posed.
  class ExactSolver
  {
  public:
    explicit ExactSolver(const DiscreteProblem &discrete_problem);

    /// Refuses a problem that is ill posed anywhere in its ranges. What this proves is not checked
    /// again at points inside them.
    void
    check_requirements_on_box();

    [[nodiscard]] Vector
    solve(const Vector &point);

    /// A solve with a matrix near the problem's, whose result is zero where fixed.
    using Inverse = std::function<Matrix(ConstView)>;

    /// @p guess, or zero if it is empty, with the right fixed values and corrected by @p inverse of
    /// its residual.
    [[nodiscard]] Vector
    refine(const Vector &point, const Vector &guess, const Inverse &inverse);

    [[nodiscard]] Vector
    compute_outputs(const Vector &point, const Vector &solution);
    [[nodiscard]] const SparseMatrix &
    matrix_at(const Vector &point);

  private:
    /// A form of an output, assembled once if it separates.
    struct OutputPart
    {
      FormProgram                program;
      std::optional<std::size_t> separated;
    };

    void
    check_requirements_at(const Vector &point);
    void
    prepare_outputs();

    /// Each output's components and then its divisor.
    [[nodiscard]] Vector
    compute_parts(const Vector &point, const Vector &solution);
    [[nodiscard]] double
    compute_residual_tests(const OutputForm &output, const Vector &point, const Vector &solution);

    const DiscreteProblem &problem;
    FormProgram            operator_program;
    FormProgram            load_program;
    FormProgram            fixed_values_program;

    /// For each requirement.
    std::vector<DomainProgram> requirement_programs;
    std::vector<bool>          is_proved_on_box;

    std::optional<Vector>         assembled_point;
    std::optional<SparseMatrix>   matrix;
    Vector                        load;
    std::unique_ptr<LinearSolver> solver;
    bool                          is_factored = false;

    std::vector<OutputPart> parts;
    std::vector<Output>     separated_parts;
  };
} // namespace ersatz::fem
