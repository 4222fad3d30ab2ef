#pragma once

#include <ersatz/system/affine_system.h>
#include <ersatz/system/matrix_sum.h>

namespace ersatz
{
  struct AffineSystem::State
  {
    ParameterSpace                   space;
    std::shared_ptr<const Partition> partition;
    std::vector<bool>                fixed;
    FieldLayout                      layout;
    SolverOptions                    solver_options;

    std::vector<OperatorTerm> operators;
    std::vector<bool>         known_semidefinite;
    std::vector<VectorTerm>   loads;

    /// Zero where not fixed.
    std::vector<VectorTerm> fixed_values;
    std::vector<Output>     outputs;
    bool                    ignores_constants    = false;
    double                  interpolation_error  = 0;
    bool                    has_added_compliance = false;
    bool                    wants_proof          = false;

    /// Where the terms come from a deal.II program; and a coefficient of a condensed matrix.
    std::optional<DofMap>      dof_map;
    std::optional<std::string> condensed_term;

    // The rest is made on first use.
    std::optional<MatrixSum>      sum;
    std::optional<SparseMatrix>   inner_product;
    std::optional<Coercivity>     coercivity;
    std::unique_ptr<LinearSolver> riesz_solver;
    std::vector<VectorTerm>       liftings;

    /// The operator at the point of the last solve.
    std::optional<SparseMatrix>   matrix;
    std::optional<Vector>         matrix_weights;
    bool                          is_factored = false;
    std::unique_ptr<LinearSolver> solver;

    SolveFilter filter;

    /// @throws ExcInvalidInput if one is not finite.
    [[nodiscard]] Vector
    weights_at(const std::vector<Formula> &coefficients, const Vector &point) const;

    const MatrixSum &
    operator_sum();

    const SparseMatrix &
    matrix_at(const Vector &point);

    const LinearSolver &
    solver_at(const Vector &point);

    /// @throws ExcInvalidInput if there are both condensed matrices and fixed values.
    void
    check_condensed_terms() const;

    /// @throws ExcInvalidInput if add_compliance() has taken the loads and fixed values as final.
    void
    check_no_compliance() const;

    /// @throws ExcInvalidInput on all ranks unless @p coefficient is of the parameters alone and
    /// the @p n_values numbers are finite.
    void
    check_term(const std::string &what,
               const Formula     &coefficient,
               const double      *values,
               std::size_t        n_values) const;

    /// The same for a vector, which must have an entry per owned unknown.
    void
    check_term(const std::string &what, const Formula &coefficient, const Vector &vector) const;
  };
} // namespace ersatz
