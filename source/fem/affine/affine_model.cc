#include "fem/affine/affine_model.h"

#include <ersatz/base/exceptions.h>
#include <ersatz/parameters/formula_program.h>

#include "basis/request.h"
#include "fem/affine/partial_structure.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

namespace ersatz::fem
{
  namespace
  {
    /// An operator term costs a column of the residual per basis vector, and a load term just one.
    constexpr std::size_t n_max_operator_sites = 100, n_max_load_sites = 1000,
                          n_max_fixed_sites = 60;

    /// The estimate over the largest error at the trial points, so that it covers nearly all
    /// others.
    constexpr double safety_factor = 4;

    /// The share of the tolerance that interpolation may take.
    constexpr double tolerance_share = 0.25;

    std::string
    describe_obstacle(const Decomposition &decomposition)
    {
      return decomposition.origin +
             ": the formula is no sum of products of functions of the parameters and of the "
             "position, and " +
             decomposition.obstacle;
    }
  } // namespace

  /// The operator, the load and the fixed values.
  struct AffineModel::Parts
  {
    Decomposition operator_form;
    Decomposition load;
    Decomposition fixed_values;

    /// The one that cannot be decomposed, or else the least accurate; null if all are exact.
    [[nodiscard]] const Decomposition *
    worst() const
    {
      const Decomposition *result = nullptr;
      for (const Decomposition *part : {&operator_form, &load, &fixed_values})
        if (!part->obstacle.empty())
          return part;
        else if (!part->is_exact && (result == nullptr || part->error > result->error))
          result = part;
      return result;
    }
  };

  AffineModel::AffineModel(const DiscreteProblem &discrete_problem,
                           const ReferenceEnergy &reference,
                           ExactSolver           &exact,
                           double                 tolerance)
    : problem(discrete_problem)
  {
    reference_form = reference.form();
    inner_product  = problem.assembler().to_matrix(problem.central_matrix_entries(reference_form));

    build_with_interpolation(exact, tolerance);
    if (reason.empty())
      {
        affine->set_inner_product(*inner_product, reference.coercivity());
        if (affine->interpolation_error() == 0)
          affine->try_to_prove_coercivity();
        known_structure = affine->structure();
        add_outputs(tolerance / 100);
      }
    if (!reason.empty())
      {
        build_partial();
        add_outputs(tolerance / 10);
      }
  }

  AffineModel::Parts
  AffineModel::decompose_problem(double formula_tolerance) const
  {
    Parts      parts;
    const auto decompose_part = [&](const char *name, const Form &form, std::size_t n_max_sites) {
      const bool is_hopeless = parts.worst() != nullptr && !parts.worst()->obstacle.empty();
      return decompose(form, problem.parameters(),
                       {formula_tolerance, is_hopeless ? 0 : n_max_sites}, problem.ranks(),
                       problem.setting.space.notes.about(name));
    };
    parts.operator_form =
      decompose_part("operator", problem.weak.operator_form, n_max_operator_sites);
    parts.load = decompose_part("load", problem.weak.load, n_max_load_sites);
    parts.fixed_values =
      decompose_part("fixed values", problem.weak.fixed_values, n_max_fixed_sites);
    return parts;
  }

  void
  AffineModel::start_system(const Decomposition &fixed_values)
  {
    const FunctionSpace &space = problem.setting.space;
    affine =
      std::make_unique<AffineSystem>(problem.parameters(), space.partition, problem.weak.fixed,
                                     problem.layout, problem.solver_options);
    if (problem.weak.ignores_constants)
      affine->ignore_constants();
    const Form &form = problem.weak.fixed_values;
    for (const AffineTerm &term : fixed_values.terms)
      affine->add_fixed_values(term.coefficient,
                               assemble_vector(space, form, term.values(form)).vector);
  }

  void
  AffineModel::build_whole(const Parts &parts)
  {
    start_system(parts.fixed_values);
    const MatrixAssembler &assembler = problem.assembler();
    const WeakForm        &weak      = problem.weak;

    // A term often lies on a few ranks, so no rank waits for another until all are assembled.
    std::vector<SparseRows> rows;
    for (const AffineTerm &term : parts.operator_form.terms)
      rows.push_back(assembler.to_thin_rows(
        assembler.assemble(weak.operator_form, term.values(weak.operator_form))));
    for (std::size_t q = 0; q < rows.size(); ++q)
      affine->add_operator(
        parts.operator_form.terms[q].coefficient,
        SparseMatrix(problem.setting.space.partition, std::exchange(rows[q], {})));
    for (const AffineTerm &term : parts.load.terms)
      affine->add_load(
        term.coefficient,
        assemble_vector(problem.setting.space, weak.load, term.values(weak.load)).vector);
  }

  double
  AffineModel::error_at(const Vector &point, ExactSolver &exact)
  {
    Vector difference, solution;
    try
      {
        // A step of refinement with the interpolant's factor spares that of the exact matrix.
        difference = affine->solve(point);
        solution   = exact.refine(point, difference, [&](ConstView residual) {
          return affine->solve_homogeneous(point, residual);
        });
      }
    catch (const ExcSolverFailure &)
      {
        // A coarse interpolant of a positive coefficient need not be positive.
        return HUGE_VAL;
      }
    std::transform(difference.begin(), difference.end(), solution.begin(), difference.begin(),
                   std::minus<>());
    const auto [of_difference, of_solution] = energy_norms_of(
      {{1, exact.matrix_at(point)}}, {1}, problem.weak.ignores_constants, difference, solution);
    return of_solution > 0 ? of_difference / of_solution : 0;
  }

  double
  AffineModel::measure_error(ExactSolver &exact, const Notes &notes)
  {
    // The coefficients tell one interpolant from another.
    const Matrix         points       = trial_points(problem.parameters(), 4, 16);
    std::vector<Formula> coefficients = coefficients_of(affine->operators());
    for (const VectorTerm &load : affine->loads())
      coefficients.push_back(load.coefficient);
    const Matrix weights = evaluate(coefficients, points);

    double error = 0;
    for (std::size_t s = 0; s < points.n_rows(); ++s)
      {
        const double sum = std::accumulate(weights.row(s), weights.row(s + 1), 0.0);
        error = std::max(error, notes.recall(fmt::format("point {} with {:.6e}", s, sum), [&] {
          return Vector{error_at(row_of(points, s), exact)};
        })[0]);
        if (std::isinf(error))
          return 1;
      }
    return error;
  }

  void
  AffineModel::build_with_interpolation(ExactSolver &exact, double tolerance)
  {
    const double target = tolerance_share * tolerance;
    const Notes  notes =
      problem.setting.space.notes.about(fmt::format("interpolation for {}", tolerance));
    const Vector last_attempt      = notes.find("attempt").value_or(Vector{0, target / 2});
    double       formula_tolerance = last_attempt[1];
    for (auto attempt = static_cast<unsigned int>(last_attempt[0]);; ++attempt)
      {
        const Parts          parts = decompose_problem(formula_tolerance);
        const Decomposition *worst = parts.worst();
        if (worst != nullptr && !worst->obstacle.empty())
          {
            reason = describe_obstacle(*worst);
            return;
          }
        build_whole(parts);
        if (worst == nullptr)
          return;

        // A slender body or a high contrast magnifies the formulas' error, so only solves can tell.
        const double measured =
          measure_error(exact, notes.about(fmt::format("at {}", formula_tolerance)));
        const double error =
          std::max(safety_factor * measured, std::min(worst->error, formula_tolerance));
        if (error > target && worst->error <= formula_tolerance && attempt < 3)
          {
            formula_tolerance = std::max(1e-13, formula_tolerance * target / (3 * error));
            notes.put("attempt", {attempt + 1.0, formula_tolerance});
            continue;
          }
        if (error > std::max(tolerance, largest_useful_interpolation_error))
          reason = fmt::format("{}: the formula does not separate, and its interpolation leaves an "
                               "error of about {:.2g} in the solution",
                               worst->origin, error);
        else
          interpolation_note =
            fmt::format("{} operator and {} load terms; estimated error {:.2g}",
                        affine->operators().size(), affine->loads().size(), error);
        affine->set_interpolation_error(std::max(error, std::numeric_limits<double>::epsilon()));
        return;
      }
  }

  void
  AffineModel::build_partial()
  {
    Decomposition fixed_values =
      decompose(problem.weak.fixed_values, problem.parameters(), {1e-8, n_max_fixed_sites},
                problem.ranks(), problem.setting.space.notes.about("fixed values"));
    const bool has_liftings = fixed_values.obstacle.empty() && fixed_values.error <= 1e-8;
    if (!has_liftings)
      {
        // Then the basis has fixed values too, and X must be definite on those.
        fixed_values.terms.clear();
        Vector entries = problem.central_matrix_entries(reference_form);
        for (std::size_t dof = 0; dof < problem.weak.fixed.size(); ++dof)
          if (problem.weak.fixed[dof])
            entries[problem.assembler().diagonal_index(dof)] *= 1.01;
        inner_product->set_values(entries);
      }
    start_system(fixed_values);
    affine->add_operator(1, *inner_product);
    affine->set_inner_product(*inner_product, {1, 1, false});
    interpolation_note.clear();

    known_structure = find_partial_structure(problem, has_liftings);
  }
} // namespace ersatz::fem
