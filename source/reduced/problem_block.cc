#include "reduced/problem_block.h"

#include "reduced/block_algebra.h"

#include <cmath>

namespace ersatz
{
  namespace
  {
    std::vector<Formula>
    joined(std::vector<Formula> first, const std::vector<Formula> &second)
    {
      first.insert(first.end(), second.begin(), second.end());
      return first;
    }
  } // namespace

  PreparedProblem::PreparedProblem(const ProjectedProblem     &projected,
                                   const std::vector<Formula> &lifting_coefficients,
                                   const Vector               &lifting_sizes,
                                   std::size_t                 n_operator_terms)
    : residual(projected.residual)
    , n_terms(n_operator_terms)
    , n_loads(projected.load_coefficients.size())
    , n_liftings(lifting_coefficients.size())
    , basis_size(projected.terms.n_rows() - n_liftings)
    , terms(projected.terms.view().columns(0, n_loads + n_terms * (n_liftings + basis_size)))
    , load_terms(terms.rows(n_liftings, basis_size).columns(0, n_loads + n_liftings * n_terms))
    , data(joined(projected.load_coefficients, lifting_coefficients))
    , packed(basis_terms(), n_terms)
    , sizes(lifting_sizes)
  {
    sizes.resize(terms.n_rows, 1);
  }

  ConstView
  PreparedProblem::basis_terms() const
  {
    return terms.rows(n_liftings, basis_size)
      .columns(n_loads + n_liftings * n_terms, basis_size * n_terms);
  }

  ProblemBlock::ProblemBlock(const PreparedProblem &prepared,
                             const ConstView       &point_block,
                             const ConstView       &operator_coefficients,
                             Workspace             &memory)
    : problem(prepared)
    , points(point_block)
    , theta(operator_coefficients)
    , coefficients(memory.block(prepared.terms.n_rows))
    , products(memory.block(prepared.terms.n_columns))
    , workspace(memory)
  {
    const ConstView data     = evaluate_block(problem.data, points, workspace);
    const ConstView liftings = data.rows(problem.n_loads, problem.n_liftings);
    copy_block(data.rows(0, problem.n_loads), products);
    copy_block(liftings, coefficients);
    if (liftings.n_rows > 0)
      form_products(theta, liftings,
                    products.rows(problem.n_loads, liftings.n_rows * theta.n_rows));
  }

  View
  ProblemBlock::basis_coefficients() const
  {
    return coefficients.rows(problem.n_liftings, problem.basis_size);
  }

  void
  ProblemBlock::assemble_load(const View &load) const
  {
    multiply_block(problem.load_terms, products, load);
  }

  void
  ProblemBlock::solve(std::size_t n_vectors, bool for_derivatives)
  {
    assemble_load(basis_coefficients());
    solver.emplace(problem.packed, theta, n_vectors, for_derivatives, workspace);
    solver->solve(basis_coefficients());
  }

  void
  ProblemBlock::solve_in_single()
  {
    assemble_load(basis_coefficients());
    BlockSolver<float>(problem.packed_in_single.get(problem.basis_terms(), problem.n_terms), theta,
                       problem.basis_size, false, workspace)
      .solve(basis_coefficients());
  }

  void
  ProblemBlock::form_all_products()
  {
    const std::size_t count = problem.basis_size * problem.n_terms;
    form_products(theta, basis_coefficients(), products.rows(products.n_rows - count, count));
  }

  PerLane<ResidualNorm>
  ProblemBlock::residual_norms(const PerLane<double> &seen, BoundEffort effort) const
  {
    const ResidualFactor &factor = problem.residual;
    const PerLane<double> sizes  = sum_of_squares(factor.weights, products);
    const PerLane<double> sums =
      sum_residual_rows(factor, problem.residual_in_single, products, sizes, seen, effort);
    const PerLane<double> rounding = sum_of_magnitudes(factor.rounding, products);
    PerLane<ResidualNorm> norms;
    for (std::size_t lane = 0; lane < workspace.width; ++lane)
      {
        const double size      = std::sqrt(sizes[lane]);
        const double allowance = rounding[lane] + factor.truncation * size;
        norms[lane]            = {sums[lane] + allowance, allowance + factor.tails.back() * size,
                                  rounding[lane]};
      }
    return norms;
  }

  ProblemBlock::Adjoints
  ProblemBlock::make_adjoints(const View &theta_adjoints, Workspace &memory) const
  {
    const View data = memory.zeros(problem.n_loads + coefficients.n_rows);
    return {data, data.rows(problem.n_loads, coefficients.n_rows), theta_adjoints};
  }

  void
  ProblemBlock::pull_back_products(const ConstView &matrix,
                                   const ConstView &weights,
                                   const Adjoints  &adjoints) const
  {
    Workspace  memory(workspace.width);
    const View by_products = memory.block(products.n_rows);
    multiply_block(matrix.transposed(), weights, by_products);
    add_block(by_products.rows(0, problem.n_loads), adjoints.data);
    pull_back_form_products(theta, coefficients,
                            by_products.rows(problem.n_loads, products.n_rows - problem.n_loads),
                            adjoints.theta, adjoints.coefficients);
  }

  void
  ProblemBlock::pull_back_solve(const Adjoints &adjoints, const View &gradient)
  {
    Workspace  memory(workspace.width);
    const View multipliers = memory.block(problem.basis_size);
    copy_block(adjoints.coefficients.rows(problem.n_liftings, problem.basis_size), multipliers);
    solver->solve(multipliers);
    pull_back_products(problem.terms.rows(problem.n_liftings, problem.basis_size), multipliers,
                       adjoints);
    add_pull_back(problem.data, points, adjoints.data.rows(0, problem.data.n_results()), gradient);
  }

  void
  ProblemBlock::push_forward(const ConstView &theta_slopes,
                             const ConstView &data_slopes,
                             const View      &slopes)
  {
    // The Galerkin equations stay true, so the solution's change makes up for that of the rest.
    Workspace       memory(workspace.width);
    const ConstView lifting_slopes = data_slopes.rows(problem.n_loads, problem.n_liftings);
    const View      changes        = memory.block(products.n_rows);
    const View      of_operator = changes.rows(problem.n_loads, changes.n_rows - problem.n_loads);
    const View      of_liftings = memory.block(problem.n_liftings * problem.n_terms);
    copy_block(data_slopes.rows(0, problem.n_loads), changes);
    form_products(theta_slopes, coefficients, of_operator);
    form_products(theta, lifting_slopes, of_liftings);
    add_block(of_liftings, of_operator);

    const View on_basis = slopes.rows(problem.n_liftings, problem.basis_size);
    copy_block(lifting_slopes, slopes);
    multiply_block(problem.terms.rows(problem.n_liftings, problem.basis_size), changes, on_basis);
    solver->solve(on_basis);
  }
} // namespace ersatz
