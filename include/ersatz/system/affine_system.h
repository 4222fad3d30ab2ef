#pragma once

#include <ersatz/system/high_fidelity_model.h>
#include <ersatz/system/linear_solver.h>

namespace ersatz
{
  /// coefficient(y) times a matrix to which no constraints were applied.
  struct OperatorTerm
  {
    Formula      coefficient;
    SparseMatrix matrix;
  };

  /// HighFidelityModel::energy_norms() for the sum of @p terms with these @p weights.
  [[nodiscard]] std::pair<double, double>
  energy_norms_of(const std::vector<OperatorTerm> &terms,
                  const Vector                    &weights,
                  bool                             ignores_constants,
                  const Vector                    &error,
                  const Vector                    &solution);

  /// A lower bound alpha(y) of a(v, v; y) / (v, v)_X over all v that are zero where fixed.
  struct Coercivity
  {
    Formula lower;

    /// An upper bound of the same ratio.
    Formula upper;

    /// Whether they are proved, and not estimates.
    bool proved = true;
  };

  /**
   * The problem sum_q theta_q(y) A_q u = sum_j phi_j(y) f_j in the rows that are not fixed, with
   * u = sum_l psi_l(y) g_l in those that are. The system owns the constraints and the lifting.
   *
   * All terms are added before the first solve, by all ranks together. A term that is not finite,
   * or a coefficient that is not at the point of a solve, is refused with ExcInvalidInput.
   */
  class AffineSystem : public HighFidelityModel
  {
  public:
    /// @p fixed has an entry per owned unknown.
    AffineSystem(ParameterSpace                   space,
                 std::shared_ptr<const Partition> partition,
                 std::vector<bool>                fixed,
                 FieldLayout                      layout,
                 SolverOptions                    solver_options);
    ~AffineSystem() override;

    void
    add_operator(const Formula &coefficient, const SparseMatrix &matrix);
    void
    add_load(const Formula &coefficient, Vector load);

    /// Only the fixed entries of @p values count. If all are zero there is no lifting for them.
    void
    add_fixed_values(const Formula &coefficient, Vector values);
    void
    add_output(Output output);

    /// Without this, X is the operator at the centre of the box, and the bound is found from it.
    void
    set_inner_product(const SparseMatrix &matrix, Coercivity coercivity);

    /// Errors are relative to the solution less the constant that makes its energy smallest.
    void
    ignore_constants();

    /// The terms only approximate the problem, to about this relative error of the solution.
    void
    set_interpolation_error(double error);

    [[nodiscard]] const std::vector<OperatorTerm> &
    operators() const;
    [[nodiscard]] const std::vector<VectorTerm> &
    loads() const;
    [[nodiscard]] const std::vector<bool> &
    fixed() const;
    [[nodiscard]] const SolverOptions &
    solver_options() const;
    [[nodiscard]] const Coercivity &
    coercivity();
    [[nodiscard]] bool
    ignores_constants() const;
    [[nodiscard]] double
    interpolation_error() const;

    /// A(y)^-1 times each row, zero where fixed. The last point's factorisation is kept.
    [[nodiscard]] Matrix
    solve_homogeneous(const Vector &point, ConstView right_sides);

    /// The Riesz representer X^-1 f of each row, zero where fixed. X is factored once.
    [[nodiscard]] Matrix
    riesz_representers(ConstView functionals);

    /// Gives a solution for each row of `loads`, by calling `solve` or from what it remembers.
    using SolveFilter = std::function<Matrix(
      const SparseMatrix &matrix, ConstView loads, const std::function<Matrix(ConstView)> &solve)>;

    /// From now on every linear solve goes through @p filter, unless that is empty.
    void
    set_solve_filter(SolveFilter filter);

    /// Such as "CHOLMOD".
    [[nodiscard]] std::string
    solver_name();

    [[nodiscard]] const ParameterSpace &
    space() const override;
    [[nodiscard]] const Partition &
    partition() const override;
    [[nodiscard]] const FieldLayout &
    layout() const override;
    [[nodiscard]] const std::vector<Output> &
    outputs() const override;
    [[nodiscard]] SolutionStructure
    structure() const override;
    [[nodiscard]] Vector
    solve(const Vector &point) override;
    [[nodiscard]] Vector
    compute_outputs(const Vector &point, const Vector &solution) override;
    [[nodiscard]] const SparseMatrix &
    inner_product() override;
    [[nodiscard]] const std::vector<VectorTerm> &
    liftings() override;
    [[nodiscard]] std::pair<double, double>
    energy_norms(const Vector &point, const Vector &error, const Vector &solution) override;
    [[nodiscard]] AffineSystem *
    affine_system() override;

  private:
    const LinearSolver &
    riesz_solver();

    struct State;
    std::unique_ptr<State> state;
  };
} // namespace ersatz
