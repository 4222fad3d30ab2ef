#include "reduced/problem_block.h"

#include "reduced/block_algebra.h"

#include <algorithm>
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

    /// How many rows of a factor with @p n_rows are taken between two looks at the tail.
    std::size_t
    stage_length(std::size_t n_rows)
    {
      return 8 * (1 + n_rows / 256);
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
  ProblemBlock::form_all_products()
  {
    const std::size_t count = problem.basis_size * problem.n_terms;
    form_products(theta, basis_coefficients(), products.rows(products.n_rows - count, count));
  }

  PerLane<ResidualNorm>
  ProblemBlock::residual_norms(PerLane<double> seen, double slack) const
  {
    const ResidualFactor &factor = problem.residual;
    const ConstView       rows   = factor.rows.view().columns(0, products.n_rows);
    const PerLane<double> sizes  = sum_of_squares(factor.weights, products);

    Workspace       memory(workspace.width);
    const View      stage = memory.block(stage_length(rows.n_rows));
    PerLane<double> squares;
    PerLane<bool>   done{};
    for (std::size_t first = 0;;)
      {
        const double tail     = factor.tails[first] * factor.tails[first];
        bool         all_done = true;
        for (std::size_t lane = 0; lane < memory.width; ++lane)
          {
            squares[lane] = done[lane] ? squares[lane] : seen[lane] + tail * sizes[lane];
            done[lane] |= tail * sizes[lane] <= slack * seen[lane];
            all_done &= done[lane];
          }
        if (all_done || first == rows.n_rows)
          break;
        const View part = stage.rows(0, std::min(stage.n_rows, rows.n_rows - first));
        multiply_block(rows.rows(first, part.n_rows), products, part);
        const PerLane<double> added = sum_of_products(part, part);
        for (std::size_t lane = 0; lane < memory.width; ++lane)
          seen[lane] += added[lane];
        first += part.n_rows;
      }

    const PerLane<double> rounding = sum_of_magnitudes(factor.rounding, products);
    PerLane<ResidualNorm> norms;
    for (std::size_t lane = 0; lane < memory.width; ++lane)
      {
        const double size      = std::sqrt(sizes[lane]);
        const double allowance = rounding[lane] + factor.truncation * size;
        norms[lane] = {std::sqrt(squares[lane]) + allowance, allowance + factor.tails.back() * size,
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
} // namespace ersatz
