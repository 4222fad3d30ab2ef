#pragma once

#include "reduced/problem_block.h"

#include <ersatz/reduced/reduced_model.h>

namespace ersatz
{
  struct ReducedModel::Prepared
  {
    explicit Prepared(const ReducedOperators &source);

    struct Output
    {
      TableEntry                     dual_norm;
      TableEntry                     rounding;
      std::optional<PreparedProblem> dual;
    };

    const ReducedOperators &operators;
    const FormulaProgram    operator_coefficients;

    /// The coercivity and the continuity bound.
    const FormulaProgram  stability;
    const PreparedProblem primal;

    std::vector<Output> outputs;
    FormulaProgram      sensitivities;
    bool                has_duals = false;
  };

  /// The reduced model at a block of points. It lives no longer than its workspace.
  class ReducedBlock
  {
  public:
    ReducedBlock(const ReducedModel &model,
                 const ConstView    &points,
                 BoundEffort         bound_effort,
                 Workspace          &memory);

    /// The liftings' coefficients, then the basis vectors'.
    [[nodiscard]] ConstView
    coefficients() const;

    [[nodiscard]] double
    coercivity(std::size_t lane);

    /// Takes any coefficients of the basis vectors. One of this and the two solves comes first.
    void
    assign(const ConstView &basis_coefficients);

    /// On the leading @p n_vectors. Only if @p for_derivatives may any be taken.
    void
    solve(std::size_t n_vectors, bool for_derivatives);

    /**
     * In single precision in the lanes where the relative error is shown to be within @p tolerance,
     * or within 1.1 times the bound of double precision, and the two answers are close. Else in
     * double.
     *
     * @return About how long that took, as a share of solve().
     */
    double
    solve_quickly(double tolerance);

    /// Computes each lane's certificate, which the bounds of outputs need.
    const Certificate *
    certify();

    /// An upper bound of the X'-norm of a linear @p output's functional.
    [[nodiscard]] double
    dual_norm(std::size_t output, std::size_t lane) const;

    /// The @p bounds of the compliance f(v), or of another linear @p output without correction.
    void
    bound_output(std::size_t output, bool is_compliance, double *bounds) const;

    /// Adds its dual correction to the @p values of an @p output that has a dual problem, and sets
    /// the @p bounds of the sum unless they are null.
    void
    correct(std::size_t output, double *values, double *bounds);

    /**
     * Adds to @p gradient the derivatives by the parameters that a function has through the
     * coefficients, given those by the coefficients; and the derivatives of the dual correction of
     * @p corrected_output.
     */
    void
    pull_back(const ConstView           &by_coefficients,
              std::optional<std::size_t> corrected_output,
              const View                &gradient);

    /// The derivatives of all coefficients by the first parameter, then by the second, and so on.
    [[nodiscard]] ConstView
    coefficient_slopes();

  private:
    class Acceptance;

    /// What the residual r of the answer v gives with the liftings and the basis vectors.
    struct TestedResidual
    {
      /// The sum of r(W)^2 over the basis vectors.
      PerLane<double> seen;

      /// r(v), f(v) and the squared norm of v.
      PerLane<double> defects;
      PerLane<double> works;
      PerLane<double> energies;
    };

    /// Unless @p with_basis, the residual is taken to vanish on the basis vectors.
    [[nodiscard]] TestedResidual
    test_residual(bool with_basis);

    /// Whether f(v) is a(u, v) in the norm that counts.
    [[nodiscard]] bool
    work_is_energy() const;

    ConstView
    stability();

    void
    need_products();

    /// The squared norm of v less the best constant, from its @p energies a(v, v).
    void
    remove_constants(PerLane<double> &energies) const;

    void
    pull_back_correction(std::size_t                   output,
                         const ProblemBlock::Adjoints &adjoints,
                         const View                   &gradient);

    const ReducedModel::Prepared &prepared;
    Workspace                    &workspace;
    const BoundEffort             effort;
    ProblemBlock                  primal;

    /// Whether the residual vanishes on the basis, up to rounding.
    bool is_galerkin  = false;
    bool has_products = false;

    ConstView             stability_bounds;
    ConstView             sensitivities;
    PerLane<ResidualNorm> residuals;
    Certificate          *certificates = nullptr;
  };
} // namespace ersatz
