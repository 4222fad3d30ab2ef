#pragma once

#include <ersatz/system/dof_map.h>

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
   *
   * The templates take deal.II's Trilinos, PETSc and serial types, and are defined in deal_ii.h.
   * They copy what they are given, and their coefficients are formulas such as "2 * k[0]".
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

    /// For a DoFHandler and its closed AffineConstraints, whose values are fixed values with the
    /// coefficient 1. Of @p solver_options only the kind and the tolerance count.
    template <typename DoFHandler,
              typename Constraints,
              typename = typename DoFHandler::active_cell_iterator>
    AffineSystem(ParameterSpace       space,
                 const DoFHandler    &dof_handler,
                 const Constraints   &constraints,
                 const SolverOptions &solver_options = {});

    /// The same with the nodes' coordinates, which the basis file records, from a @p mapping.
    template <typename Mapping,
              typename DoFHandler,
              typename Constraints,
              typename = typename DoFHandler::active_cell_iterator>
    AffineSystem(ParameterSpace       space,
                 const Mapping       &mapping,
                 const DoFHandler    &dof_handler,
                 const Constraints   &constraints,
                 const SolverOptions &solver_options = {});

    ~AffineSystem() override;

    /// @throws ExcInvalidInput if @p matrix is not symmetric, or is condensed while some fixed
    /// value is not zero.
    template <typename MatrixType>
    void
    add_operator(std::string_view  coefficient,
                 const MatrixType &matrix,
                 Condensed         condensed = Condensed::detect);

    template <typename VectorType>
    void
    add_load(std::string_view coefficient, const VectorType &load);

    /// The values of @p constraints, which differ from the constructor's in nothing else.
    template <typename Constraints>
    void
    add_fixed_values(std::string_view coefficient, const Constraints &constraints);

    /// The dot product of the solution with @p functional.
    template <typename VectorType>
    void
    add_output(const std::string &name, const VectorType &functional);

    /// The same times @p coefficient. Terms of one name add up.
    template <typename VectorType>
    void
    add_output(const std::string &name, std::string_view coefficient, const VectorType &functional);

    /// The work of the loads, after all loads and fixed values. If these are zero, its error is
    /// the square of the energy error.
    void
    add_compliance(const std::string &name);

    /// @throws ExcInvalidInput unless the system was made from a DoFHandler.
    [[nodiscard]] const DofMap &
    dof_map() const;

    /// For a matrix that is known to be positive semi-definite, which is then not verified.
    void
    add_semidefinite_operator(const Formula &coefficient, const SparseMatrix &matrix);
    void
    add_operator(const Formula &coefficient, const SparseMatrix &matrix);
    void
    add_load(const Formula &coefficient, Vector load);

    /// Only the fixed entries of @p values count. If all are zero there is no lifting for them.
    void
    add_fixed_values(const Formula &coefficient, Vector values);
    void
    add_output(Output output);

    /// Adds to the linear output @p name, which may be new.
    void
    add_output_term(const std::string &name, const Formula &coefficient, const Vector &functional);

    /// Without this, X is the operator at the centre of the box, and the bound is found from it.
    void
    set_inner_product(const SparseMatrix &matrix, Coercivity coercivity);

    /// Bounds relative to inner_product(), in place of those that would be found.
    void
    set_coercivity(Coercivity coercivity);

    /// If the stated bounds are estimates, coercivity() first tries successive_constraints().
    void
    try_to_prove_coercivity();

    /// Errors are relative to the solution less the constant that makes its energy smallest.
    void
    ignore_constants();

    /// The terms only approximate the problem, to about this relative error of the solution.
    void
    set_interpolation_error(double error);

    [[nodiscard]] const std::vector<OperatorTerm> &
    operators() const;
    [[nodiscard]] bool
    is_known_semidefinite(std::size_t operator_index) const;
    [[nodiscard]] const std::vector<VectorTerm> &
    loads() const;
    [[nodiscard]] const std::vector<bool> &
    fixed() const;
    [[nodiscard]] const SolverOptions &
    solver_options() const;

    /// Gives the result of the computation that `name` and `data` describe, by calling `compute`
    /// or from what it remembers.
    using ResultFilter = std::function<Matrix(
      std::string_view name, const Vector &data, const std::function<Matrix()> &compute)>;

    /**
     * Unless they were stated, the least and greatest ratio of a coefficient to its value at the
     * centre if all are proved positive and all terms semi-definite; else successive_constraints().
     * The first call finds them, and its eigenproblems and factorisations go through @p filter.
     *
     * @throws ExcInvalidInput on all ranks if the operator is not symmetric or not coercive.
     */
    [[nodiscard]] const Coercivity &
    coercivity(const ResultFilter &filter = {});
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

    /// From now on every linear solve goes through @p filter, unless that is empty. Returns the one
    /// before.
    SolveFilter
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
    AffineSystem(ParameterSpace space, const DofMap &map, const SolverOptions &solver_options);

    [[nodiscard]] Formula
    parse(std::string_view coefficient) const;
    void
    import_operator(std::string_view coefficient, SparseRows rows, Condensed condensed);
    void
    import_fixed_values(std::string_view coefficient, const ConstraintRows &constraints);
    template <typename VectorType>
    [[nodiscard]] Vector
    import_functional(const VectorType &vector) const;

    const LinearSolver &
    riesz_solver();

    struct State;
    std::unique_ptr<State> state;
  };
} // namespace ersatz
