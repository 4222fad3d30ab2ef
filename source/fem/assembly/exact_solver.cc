#include "fem/assembly/exact_solver.h"

#include <ersatz/base/exceptions.h>
#include <ersatz/parameters/formula_program.h>

#include "fem/affine/separation.h"
#include "fem/outputs/site_outputs.h"
#include "fem/physics/requirements.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace ersatz::fem
{
  namespace
  {
    double
    dot(const Vector &a, const Vector &b, const Communicator &ranks)
    {
      return ranks.sum(std::inner_product(a.begin(), a.end(), b.begin(), 0.0));
    }

    /// Whether @p form is the same at both points, which spares its assembly.
    bool
    is_unchanged(const Form &form, const std::optional<Vector> &before, const Vector &now)
    {
      if (!before)
        return false;
      for (const Integrand &integrand : form)
        for (const unsigned int index : variables_of(integrand.formula, Operation::parameter))
          if ((*before)[index] != now[index])
            return false;
      return true;
    }
  } // namespace

  ExactSolver::ExactSolver(const DiscreteProblem &discrete_problem)
    : problem(discrete_problem)
  {}

  const SparseMatrix &
  ExactSolver::matrix_at(const Vector &point)
  {
    if (assembled_point == point)
      return *matrix;
    const std::optional<Vector> before = std::exchange(assembled_point, std::nullopt);
    for (const Requirement &requirement : problem.weak.requirements)
      check_at_point(requirement, point, problem.setting);
    if (!problem.is_supported)
      if (const std::optional<std::string> freedom =
            problem.bodies.describe_freedom(problem.anchors, point))
        throw ExcInvalidInput(
          problem.setting.problem.name +
          (point.empty() ? ": " : ": for " + problem.parameters().describe(point) + " ") +
          *freedom);

    if (!is_unchanged(problem.weak.operator_form, before, point))
      {
        Vector entries = problem.matrix_entries(problem.weak.operator_form, point);
        if (matrix)
          matrix->set_values(entries);
        else
          matrix = problem.assembler().to_matrix(std::move(entries));
        is_factored = false;
      }
    if (!is_unchanged(problem.weak.load, before, point))
      load = problem.vector(problem.weak.load, point).vector;
    assembled_point = point;
    return *matrix;
  }

  Vector
  ExactSolver::solve(const Vector &point)
  {
    const SparseMatrix &stiffness  = matrix_at(point);
    Vector              solution   = problem.vector(problem.weak.fixed_values, point).vector;
    Vector              right_side = load;
    if (!problem.weak.fixed_values.empty())
      stiffness.add_precise_product(as_row(solution), -1, as_row(right_side));

    if (!solver)
      solver = LinearSolver::create(*problem.setting.space.partition, problem.weak.fixed,
                                    problem.solver_options);
    if (!is_factored)
      solver->factor(stiffness);
    is_factored = true;

    const Matrix free_part = solver->solve(as_row(right_side));
    std::transform(solution.begin(), solution.end(), free_part.data(), solution.begin(),
                   std::plus<>());
    return solution;
  }

  void
  ExactSolver::prepare_outputs()
  {
    const auto add_part = [&](const Form &form) {
      OutputPart      &part       = parts.emplace_back(OutputPart{&form, std::nullopt});
      const Separation separation = separate(form, problem.parameters().center(), problem.ranks());
      if (!separation.inseparable.empty())
        return;
      part.separated = separated_parts.size();
      separated_parts.emplace_back().terms =
        assemble_terms(problem.setting.space, form, separation.terms);
    };
    for (const OutputForm &output : problem.outputs)
      {
        std::for_each(output.components.begin(), output.components.end(), add_part);
        add_part(output.divisor);
      }
  }

  Vector
  ExactSolver::compute_parts(const Vector &point, const Vector &solution)
  {
    if (parts.empty())
      prepare_outputs();
    const Vector sums = sum_output_terms(separated_parts, point, solution, problem.ranks());
    Vector       values;
    for (const auto &[form, separated] : parts)
      if (separated)
        values.push_back(sums[*separated]);
      else
        {
          const AssembledForm assembled = problem.vector(*form, point);
          values.push_back(dot(assembled.vector, solution, problem.ranks()) + assembled.constant);
        }
    return values;
  }

  double
  ExactSolver::compute_residual_tests(const OutputForm &output,
                                      const Vector     &point,
                                      const Vector     &solution)
  {
    if (output.residual_tests.empty())
      return 0;
    const SparseMatrix &stiffness = matrix_at(point);
    Vector              imbalance = load;
    stiffness.add_precise_product(as_row(solution), -1, as_row(imbalance));
    double sum = 0;
    for (const auto &[coefficient, test] : output.residual_tests)
      sum -= evaluate(coefficient, point) * dot(test, imbalance, problem.ranks());
    return sum;
  }

  Vector
  ExactSolver::compute_outputs(const Vector &point, const Vector &solution)
  {
    const Vector  values = compute_parts(point, solution);
    const double *next   = values.data();
    Vector        results;
    for (const OutputForm &output : problem.outputs)
      {
        const double *divisor = next + output.components.size();
        double        value   = 0;
        if (output.components.empty())
          value = compute_site_output(output, problem.setting.space, point, solution);
        else if (output.components.size() == 1)
          value = *next + compute_residual_tests(output, point, solution);
        else
          value = std::sqrt(std::inner_product(next, divisor, next, 0.0));
        results.push_back(output.divisor.empty() ? value : value / *divisor);
        next = divisor + 1;
      }
    return results;
  }
} // namespace ersatz::fem
