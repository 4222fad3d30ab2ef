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

    [[nodiscard]] Vector
    solve(const Vector &point);
    [[nodiscard]] Vector
    compute_outputs(const Vector &point, const Vector &solution);
    [[nodiscard]] const SparseMatrix &
    matrix_at(const Vector &point);

  private:
    /// A form of an output, assembled once if it separates.
    struct OutputPart
    {
      const Form                *form = nullptr;
      std::optional<std::size_t> separated;
    };

    void
    prepare_outputs();

    /// Each output's components and then its divisor.
    [[nodiscard]] Vector
    compute_parts(const Vector &point, const Vector &solution);
    [[nodiscard]] double
    compute_residual_tests(const OutputForm &output, const Vector &point, const Vector &solution);

    const DiscreteProblem        &problem;
    std::optional<Vector>         assembled_point;
    std::optional<SparseMatrix>   matrix;
    Vector                        load;
    std::unique_ptr<LinearSolver> solver;
    bool                          is_factored = false;

    std::vector<OutputPart> parts;
    std::vector<Output>     separated_parts;
  };
} // namespace ersatz::fem
