#pragma once

#include "reduced/cholesky.h"
#include "reduced/formula_table.h"
#include "reduced/residual_sum.h"
#include "reduced/solve_rounding.h"

#include <ersatz/reduced/reduced_operators.h>

namespace ersatz
{
  /// A primal or dual problem, laid out for the kernels.
  struct PreparedProblem
  {
    PreparedProblem(const ProjectedProblem     &projected,
                    const std::vector<Formula> &lifting_coefficients,
                    const Vector               &lifting_sizes,
                    std::size_t                 n_operator_terms);

    /// The operator terms between the basis vectors, as PackedOperator takes them.
    [[nodiscard]] ConstView
    basis_terms() const;

    const ResidualFactor &residual;
    const std::size_t     n_terms;
    const std::size_t     n_loads;
    const std::size_t     n_liftings;
    const std::size_t     basis_size;
    const ConstView       terms;

    /// The part of the terms that takes the loads' and liftings' products to the right-hand side.
    const ConstView load_terms;

    /// The loads' coefficients, then the liftings'.
    const FormulaProgram         data;
    const PackedOperator<double> packed;

    MadeOnDemand<PackedOperator<float>> packed_in_single;
    MadeOnDemand<SolveRounding>         solve_rounding;
    MadeOnDemand<SingleFactor>          residual_in_single;

    /// What each coefficient counts for in Certificate::size.
    Vector sizes;
  };

  /// The X'-norm of a residual.
  struct ResidualNorm
  {
    double upper_bound;

    /// The part of the bound that stays for an exact solution, and the part of that which is not
    /// due to cutting the factor.
    double floor;
    double rounding;
  };

  /// An approximate solution of one problem at a block of points.
  class ProblemBlock
  {
  public:
    /// Sets the liftings' coefficients. The basis vectors' are for solve() or the caller to set.
    ProblemBlock(const PreparedProblem &prepared,
                 const ConstView       &point_block,
                 const ConstView       &operator_coefficients,
                 Workspace             &memory);

    [[nodiscard]] View
    basis_coefficients() const;

    /// The right-hand side of the Galerkin system.
    void
    assemble_load(const View &load) const;

    /// On the leading @p n_vectors. Only if @p for_derivatives may any be taken.
    void
    solve(std::size_t n_vectors, bool for_derivatives);

    /// On all vectors, for a block of more than one lane.
    void
    solve_in_single();

    /// Forms the products z, which all that follows reads. The coefficients are then final.
    void
    form_all_products();

    /// @p seen is the squared norm of the residual tested with the basis vectors.
    [[nodiscard]] PerLane<ResidualNorm>
    residual_norms(const PerLane<double> &seen, BoundEffort effort) const;

    /// The derivatives of some function by the loads' and then all other coefficients, and by the
    /// operator's coefficients.
    struct Adjoints
    {
      View data;
      View coefficients;
      View theta;
    };

    /// Zeros, but for the given @p theta_adjoints.
    [[nodiscard]] Adjoints
    make_adjoints(const View &theta_adjoints, Workspace &memory) const;

    /// Adds the derivatives of weights . (matrix z).
    void
    pull_back_products(const ConstView &matrix,
                       const ConstView &weights,
                       const Adjoints  &adjoints) const;

    /// Carries the derivatives by the basis vectors' coefficients back through the solve, and adds
    /// to @p gradient what then comes through the loads and liftings.
    void
    pull_back_solve(const Adjoints &adjoints, const View &gradient);

    /// The derivatives of all coefficients by one parameter, from those of the operator's
    /// coefficients and of PreparedProblem::data.
    void
    push_forward(const ConstView &theta_slopes, const ConstView &data_slopes, const View &slopes);

    const PreparedProblem &problem;
    const ConstView        points;
    const ConstView        theta;
    const View             coefficients;
    const View             products;

  private:
    Workspace                         &workspace;
    std::optional<BlockSolver<double>> solver;
  };
} // namespace ersatz
