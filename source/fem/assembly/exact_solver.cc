#include "fem/assembly/exact_solver.h"

#include <ersatz/base/exceptions.h>
#include <ersatz/parameters/formula_program.h>

#include "fem/affine/separation.h"
#include "fem/outputs/site_outputs.h"
#include "fem/physics/requirements.h"
#include "parameters/box.h"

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
    , operator_program(problem.weak.operator_form)
    , load_program(problem.weak.load)
    , fixed_values_program(problem.weak.fixed_values)
    , is_proved_on_box(problem.weak.requirements.size())
  {
    for (const Requirement &requirement : problem.weak.requirements)
      requirement_programs.emplace_back(requirement.domain, std::vector{requirement.formula});
  }

  void
  ExactSolver::check_requirements_on_box()
  {
    for (std::size_t r = 0; r < is_proved_on_box.size(); ++r)
      is_proved_on_box[r] =
        check_on_box(problem.weak.requirements[r], problem.setting,
                     problem.setting.space.notes.about("requirement " + std::to_string(r)));
  }

  void
  ExactSolver::check_requirements_at(const Vector &point)
  {
    for (std::size_t r = 0; r < is_proved_on_box.size(); ++r)
      if (!is_proved_on_box[r] || !lies_in_box(problem.parameters(), as_row(point)))
        check_at_point(problem.weak.requirements[r], requirement_programs[r], point,
                       problem.setting);
  }

  const SparseMatrix &
  ExactSolver::matrix_at(const Vector &point)
  {
    if (assembled_point == point)
      return *matrix;
    const std::optional<Vector> before = std::exchange(assembled_point, std::nullopt);
    check_requirements_at(point);
    if (!problem.is_supported)
      if (const std::optional<std::string> freedom =
            problem.bodies.describe_freedom(problem.anchors, point))
        throw ExcInvalidInput(
          problem.setting.problem.name +
          (point.empty() ? ": " : ": for " + problem.parameters().describe(point) + " ") +
          *freedom);

    if (!is_unchanged(problem.weak.operator_form, before, point))
      {
        Vector entries = problem.matrix_entries(operator_program, point);
        if (matrix)
          matrix->set_values(entries);
        else
          matrix = problem.assembler().to_matrix(std::move(entries));
        is_factored = false;
      }
    if (!is_unchanged(problem.weak.load, before, point))
      load = problem.vector(load_program, point).vector;
    assembled_point = point;
    return *matrix;
  }

  Vector
  ExactSolver::refine(const Vector &point, const Vector &guess, const Inverse &inverse)
  {
    const SparseMatrix &stiffness = matrix_at(point);
    Vector              solution  = problem.vector(fixed_values_program, point).vector;
    for (std::size_t dof = 0; dof < guess.size(); ++dof)
      if (!problem.weak.fixed[dof])
        solution[dof] = guess[dof];
    Vector residual = load;
    if (!problem.weak.fixed_values.empty() || problem.ranks().max(guess.size()) > 0)
      stiffness.add_precise_product(as_row(solution), -1, as_row(residual));

    const Matrix free_part = inverse(as_row(residual));
    std::transform(solution.begin(), solution.end(), free_part.data(), solution.begin(),
                   std::plus<>());
    return solution;
  }

  Vector
  ExactSolver::solve(const Vector &point)
  {
    return refine(point, {}, [&](ConstView residual) {
      if (!solver)
        solver = LinearSolver::create(*problem.setting.space.partition, problem.weak.fixed,
                                      problem.solver_options);
      if (!is_factored)
        solver->factor(*matrix);
      is_factored = true;
      return solver->solve(residual);
    });
  }

  void
  ExactSolver::prepare_outputs()
  {
    const auto add_part = [&](const Form &form) {
      OutputPart      &part       = parts.emplace_back(OutputPart{FormProgram(form), std::nullopt});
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
    for (auto &[program, separated] : parts)
      if (separated)
        values.push_back(sums[*separated]);
      else
        {
          const AssembledForm assembled = problem.vector(program, point);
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
