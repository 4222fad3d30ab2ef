#include <ersatz/base/exceptions.h>
#include <ersatz/parameters/formula_program.h>
#include <ersatz/system/affine_system.h>

#include "system/affine_system_state.h"
#include "system/solver_backend.h"
#include "system/spectra.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

namespace ersatz
{
  namespace
  {
    void
    add_terms(const std::vector<VectorTerm> &terms, const Vector &weights, Vector &sum)
    {
      for (std::size_t t = 0; t < terms.size(); ++t)
        for (std::size_t i = 0; i < sum.size(); ++i)
          sum[i] += weights[t] * terms[t].vector[i];
    }

    Vector
    energies_of(const std::vector<OperatorTerm> &terms,
                const Vector                    &weights,
                const Matrix                    &vectors,
                Matrix                          &products)
    {
      products = Matrix(vectors.n_rows(), vectors.n_columns());
      for (std::size_t q = 0; q < terms.size(); ++q)
        terms[q].matrix.add_product(vectors, weights[q], products);
      return row_dot_products(vectors, products, terms.front().matrix.partition()->communicator);
    }

    /// The c that minimises the energy of @p solution - c. Where constants have no energy, any
    /// would do, and the mean cancels least.
    double
    best_constant(const std::vector<OperatorTerm> &terms,
                  const Vector                    &weights,
                  const Vector                    &solution)
    {
      const Partition &partition = *terms.front().matrix.partition();
      const Matrix     ones(1, solution.size(), 1.);
      Matrix           products;
      const double     energy = energies_of(terms, weights, ones, products)[0];

      double uncancelled = 0;
      for (std::size_t q = 0; q < terms.size(); ++q)
        {
          const SparseEntries entries = terms[q].matrix.entries();
          for (std::size_t k = 0; k < entries.n_entries; ++k)
            uncancelled += std::abs(weights[q] * entries.values[k]);
        }
      const double noise =
        4 * std::numeric_limits<double>::epsilon() * partition.communicator.sum(uncancelled);
      if (energy > noise)
        return dot_products(products, as_row(solution), partition.communicator)(0, 0) / energy;
      return partition.communicator.sum(std::accumulate(solution.begin(), solution.end(), 0.)) /
             static_cast<double>(partition.n_dofs);
    }
  } // namespace

  Vector
  AffineSystem::State::weights_at(const std::vector<Formula> &coefficients,
                                  const Vector               &point) const
  {
    if (point.size() != space.size())
      throw ExcInvalidInput(fmt::format("The point has {} values, but there are {} parameters.",
                                        point.size(), space.size()));
    const Matrix weights = evaluate(coefficients, as_row(point));
    for (std::size_t t = 0; t < coefficients.size(); ++t)
      if (!std::isfinite(weights(0, t)))
        throw ExcInvalidInput(fmt::format(
          "The coefficient {} is {} at {}. Change it, or the parameters' ranges.",
          to_string(coefficients[t], space.symbols()), weights(0, t), space.describe(point)));
    return {weights.data(), weights.data() + weights.size()};
  }

  const MatrixSum &
  AffineSystem::State::operator_sum()
  {
    if (operators.empty())
      throw ExcInvalidInput("The system has no matrix. Call add_operator() first.");
    if (!sum)
      {
        // The inner product usually has the whole pattern, which is then not stored twice.
        std::vector<SparseMatrix> matrices = matrices_of(operators);
        if (inner_product)
          matrices.push_back(*inner_product);
        sum.emplace(std::move(matrices));
      }
    return *sum;
  }

  const SparseMatrix &
  AffineSystem::State::matrix_at(const Vector &point)
  {
    const Vector weights = weights_at(coefficients_of(operators), point);
    if (matrix_weights == weights)
      return *matrix;

    is_factored = false;
    if (matrix)
      operator_sum().update(weights, *matrix);
    else
      matrix = operator_sum().make(weights);
    matrix_weights = weights;
    return *matrix;
  }

  const LinearSolver &
  AffineSystem::State::solver_at(const Vector &point)
  {
    matrix_at(point);
    if (is_factored)
      return *solver;
    if (!solver)
      solver = LinearSolver::create(*partition, fixed, solver_options);
    try
      {
        solver->factor(*matrix);
      }
    catch (const ExcNotPositiveDefinite &failure)
      {
        throw ExcNotPositiveDefinite(
          fmt::format("At {}: {}", space.describe(point), failure.what()));
      }
    is_factored = true;
    return *solver;
  }

  const LinearSolver &
  AffineSystem::riesz_solver()
  {
    if (!state->riesz_solver)
      {
        auto solver = LinearSolver::create(partition(), state->fixed, state->solver_options);
        try
          {
            solver->factor(inner_product());
          }
        catch (const ExcNotPositiveDefinite &failure)
          {
            throw ExcInvalidInput(fmt::format("The operator is not coercive at {}. {}",
                                              space().describe(space().center()), failure.what()));
          }
        state->riesz_solver = std::move(solver);
      }
    return *state->riesz_solver;
  }

  Matrix
  AffineSystem::solve_homogeneous(const Vector &point, ConstView right_sides)
  {
    const auto solve = [&](ConstView loads) { return state->solver_at(point).solve(loads); };
    return state->filter ? state->filter(state->matrix_at(point), right_sides, solve)
                         : solve(right_sides);
  }

  Matrix
  AffineSystem::riesz_representers(ConstView functionals)
  {
    const auto solve = [&](ConstView loads) { return riesz_solver().solve(loads); };
    return state->filter ? state->filter(inner_product(), functionals, solve) : solve(functionals);
  }

  AffineSystem::SolveFilter
  AffineSystem::set_solve_filter(SolveFilter filter)
  {
    return std::exchange(state->filter, std::move(filter));
  }

  std::string
  AffineSystem::solver_name()
  {
    return state->solver ? state->solver->name() : riesz_solver().name();
  }

  Vector
  AffineSystem::solve(const Vector &point)
  {
    Vector solution(state->fixed.size());
    Vector load(solution.size());
    add_terms(state->fixed_values, state->weights_at(coefficients_of(state->fixed_values), point),
              solution);
    add_terms(state->loads, state->weights_at(coefficients_of(state->loads), point), load);

    if (!state->fixed_values.empty())
      state->matrix_at(point).add_precise_product(as_row(solution), -1, as_row(load));
    const Matrix free_part = solve_homogeneous(point, as_row(load));
    for (std::size_t i = 0; i < solution.size(); ++i)
      solution[i] += free_part(0, i);
    return solution;
  }

  Vector
  AffineSystem::compute_outputs(const Vector &point, const Vector &solution)
  {
    return sum_output_terms(state->outputs, point, solution, partition().communicator);
  }

  const SparseMatrix &
  AffineSystem::inner_product()
  {
    if (!state->inner_product)
      state->inner_product = state->operator_sum().make(
        state->weights_at(coefficients_of(state->operators), state->space.center()));
    return *state->inner_product;
  }

  const Coercivity &
  AffineSystem::coercivity(const ResultFilter &filter)
  {
    if (!state->coercivity)
      state->coercivity = find_coercivity(*this, filter);
    else if (state->wants_proof && !state->coercivity->proved)
      state->coercivity = try_successive_constraints(*this, filter).value_or(*state->coercivity);
    state->wants_proof = false;
    return *state->coercivity;
  }

  const std::vector<VectorTerm> &
  AffineSystem::liftings()
  {
    if (state->liftings.size() == state->fixed_values.size())
      return state->liftings;

    Matrix values(0, state->fixed.size());
    for (const VectorTerm &term : state->fixed_values)
      values.append_rows(as_row(term.vector));
    Matrix loads(values.n_rows(), values.n_columns());
    inner_product().add_precise_product(values, -1, loads);
    const Matrix free_parts = riesz_representers(loads);

    state->liftings = state->fixed_values;
    for (std::size_t l = 0; l < values.n_rows(); ++l)
      for (std::size_t i = 0; i < values.n_columns(); ++i)
        state->liftings[l].vector[i] += free_parts(l, i);
    return state->liftings;
  }

  std::pair<double, double>
  AffineSystem::energy_norms(const Vector &point, const Vector &error, const Vector &solution)
  {
    state->operator_sum();
    return energy_norms_of(state->operators,
                           state->weights_at(coefficients_of(state->operators), point),
                           state->ignores_constants, error, solution);
  }

  std::pair<double, double>
  energy_norms_of(const std::vector<OperatorTerm> &terms,
                  const Vector                    &weights,
                  bool                             ignores_constants,
                  const Vector                    &error,
                  const Vector                    &solution)
  {
    Matrix both(as_row(error));
    both.append_rows(as_row(solution));
    if (ignores_constants)
      {
        const double constant = best_constant(terms, weights, solution);
        for (std::size_t i = 0; i < solution.size(); ++i)
          both(1, i) -= constant;
      }
    Matrix       products;
    const Vector squares = energies_of(terms, weights, both, products);
    return {std::sqrt(std::max(squares[0], 0.)), std::sqrt(std::max(squares[1], 0.))};
  }
} // namespace ersatz
