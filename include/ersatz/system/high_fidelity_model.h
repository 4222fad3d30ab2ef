#pragma once

#include <ersatz/parameters/parameter_space.h>
#include <ersatz/reduced/outputs.h>
#include <ersatz/system/sparse_matrix.h>

#include <optional>
#include <set>

namespace ersatz
{
  /// coefficient(y) times a vector, of which each rank holds the entries that it owns.
  struct VectorTerm
  {
    Formula coefficient;
    Vector  vector;
  };

  /// coefficient(y) (functional . u + constant). Each rank holds the functional's non-zero entries
  /// that it owns, by local number; the constant is the same on all.
  struct FunctionalTerm
  {
    Formula                    coefficient;
    std::vector<std::uint32_t> indices;
    Vector                     values;
    double                     constant = 0;
  };

  /// The entries of @p functional that are not zero.
  [[nodiscard]] FunctionalTerm
  sparse_functional(const Formula &coefficient, const Vector &functional);

  /// An output of the high-fidelity model.
  struct Output
  {
    std::string         name;
    ReducedOutput::Kind kind = ReducedOutput::Kind::linear;

    /// Of a linear output or a compliance.
    std::vector<FunctionalTerm> terms;

    /// An estimate of the terms' relative error, if they are interpolated.
    double interpolation_error = 0;
  };

  /// The sum of each output's terms at @p point, the same on all ranks. Collective.
  [[nodiscard]] Vector
  sum_output_terms(const std::vector<Output> &outputs,
                   const Vector              &point,
                   const Vector              &solution,
                   const Communicator        &communicator);

  /// @p terms as a function of the coefficients of the rows of @p basis. Collective.
  [[nodiscard]] Quantity
  project_terms(const std::vector<FunctionalTerm> &terms,
                ConstView                          basis,
                const Communicator                &communicator);

  /// The coefficient of each of @p terms.
  template <typename Term>
  [[nodiscard]] std::vector<Formula>
  coefficients_of(const std::vector<Term> &terms)
  {
    std::vector<Formula> result;
    for (const Term &term : terms)
      result.push_back(term.coefficient);
    return result;
  }

  /// How an output depends on the loads: it is the sum of `weights` times linear functionals of the
  /// solution, and of `constants` times numbers. Those functionals and numbers depend only on the
  /// operator and on shape parameters.
  struct OutputStructure
  {
    std::vector<Formula> weights   = {1};
    std::vector<Formula> constants = {};

    /// Beside those of the SolutionStructure.
    std::set<unsigned int> shape_parameters = {};

    /// Whether it is c times as large if the operator and the loads are, as a force is.
    bool scales_with_operator = false;

    /// Whether it is a norm of such sums, and so only grows with the loads, without being linear.
    bool is_norm = false;
  };

  /// What is known of how the solution depends on the parameters, for the network to use.
  struct SolutionStructure
  {
    /// The operator depends on the parameters only through these.
    std::vector<Formula> operator_features;

    /// Whether the operator is a linear function of those.
    bool operator_is_linear = false;

    /// If known: for a given operator and given shape parameters, the solution is linear in these,
    /// the liftings' coefficients and `fixed_value_coefficients` together.
    std::optional<std::vector<Formula>> load_coefficients;

    /// Of fixed values that have no liftings.
    std::vector<Formula> fixed_value_coefficients = {};

    /// The indices of the parameters that change the shape of a load, such as its place.
    std::set<unsigned int> shape_parameters = {};

    /// One for each output, or none at all. They matter only for outputs that a network learns.
    std::vector<OutputStructure> outputs = {};
  };

  /// How unknowns are laid out in a basis file, and the physical field that they stand for.
  struct FieldLayout
  {
    /// Per owned unknown, below 2^53 and independent of the number of ranks. Files are in their
    /// order.
    std::vector<std::uint64_t> keys;

    /// Unknowns per node, one after another both here and in files.
    unsigned int n_components = 1;

    /// The coordinates of each owned node; may have no columns.
    Matrix nodes;

    /// The field at a node is transform(y) times its unknowns, plus offset(y). The transform is a
    /// square matrix by rows, or empty for the identity.
    std::vector<Formula> transform;
    Formula              offset;

    /// If some unknowns follow others, as at hanging nodes: the field's values are the unknowns
    /// plus this matrix times them. No column is one of its rows.
    std::optional<SparseMatrix> constraints = {};
  };

  /// Turns each row from unknowns into the values that they stand for, and back. Collective.
  void
  distribute_constraints(const FieldLayout &layout, View vectors);
  void
  undistribute_constraints(const FieldLayout &layout, View vectors);

  /// Parameter points and the coefficients of their approximate solutions, a row each.
  struct CoefficientSamples
  {
    Matrix points;
    Matrix coefficients;
  };

  class AffineSystem;

  /// The expensive model that a surrogate stands in for. All that computes is collective over
  /// partition().communicator, with the same arguments and the same exceptions on all its ranks.
  class HighFidelityModel
  {
  public:
    virtual ~HighFidelityModel() = default;

    [[nodiscard]] virtual const ParameterSpace &
    space() const = 0;
    [[nodiscard]] virtual const Partition &
    partition() const = 0;
    [[nodiscard]] virtual const FieldLayout &
    layout() const = 0;
    [[nodiscard]] virtual const std::vector<Output> &
    outputs() const = 0;
    [[nodiscard]] virtual SolutionStructure
    structure() const = 0;

    /// The solution, with its fixed values. It is exact: nothing is interpolated.
    [[nodiscard]] virtual Vector
    solve(const Vector &point) = 0;

    /// The outputs of any @p solution, the same on all ranks.
    [[nodiscard]] virtual Vector
    compute_outputs(const Vector &point, const Vector &solution) = 0;

    /// X, in which bases are orthonormal.
    [[nodiscard]] virtual const SparseMatrix &
    inner_product() = 0;

    /// The matrix of the H1 norm; null if it is not known.
    [[nodiscard]] virtual const SparseMatrix *
    h1_product()
    {
      return nullptr;
    }

    /// Vectors whose weighted sum has the fixed values, X-orthogonal to all that have none.
    [[nodiscard]] virtual const std::vector<VectorTerm> &
    liftings() = 0;

    /// The norms in which `error_bound` is stated, at @p point: the energy norm of @p error, and
    /// that of @p solution less the best constant where constants do not count. By default X's.
    [[nodiscard]] virtual std::pair<double, double>
    energy_norms(const Vector &point, const Vector &error, const Vector &solution);

    /// The problem as sums of fixed matrices and vectors, exact or interpolated; null if it has
    /// none.
    [[nodiscard]] virtual AffineSystem *
    affine_system()
    {
      return nullptr;
    }

    /// Must be positive at a point for the problem to be well posed there.
    [[nodiscard]] virtual Formula
    admissibility()
    {
      return 1;
    }

    /**
     * Output @p index on @p basis, whose rows are the liftings and then the basis vectors.
     * @p samples show where a maximum can lie. By default, the projection of the output's terms.
     */
    [[nodiscard]] virtual ReducedOutput
    project_output(std::size_t index, ConstView basis, const CoefficientSamples &samples);
  };
} // namespace ersatz
