#pragma once

#include <ersatz/base/exceptions.h>
#include <ersatz/system/sparse_matrix.h>

namespace ersatz
{
  /// How to solve, and what a solver can use of the problem.
  struct SolverOptions
  {
    enum class Kind
    {
      /// By the number of unknowns, the dimension and the cost of a factorisation.
      automatic,
      direct,
      multigrid
    };

    Kind         kind      = Kind::automatic;
    unsigned int dimension = 3;

    /// Unknowns per node, numbered one after another.
    unsigned int n_components = 1;

    /// The constants or rigid-body modes, a row each; may be empty.
    Matrix near_null_space;

    /// Of the iteration's relative error in the energy norm.
    double tolerance = 1e-12;
  };

  /// The translations and rotations, a row each, of nodes with a row of 2 or 3 coordinates each.
  /// Collective.
  [[nodiscard]] Matrix
  rigid_body_modes(ConstView nodes, const Communicator &communicator);

  /// A solver found its matrix not to be positive definite.
  class ExcNotPositiveDefinite : public ExcSolverFailure
  {
  public:
    using ExcSolverFailure::ExcSolverFailure;
  };

  /// Solves symmetric positive definite systems of one pattern, with some unknowns fixed at zero.
  /// All functions are collective.
  class LinearSolver
  {
  public:
    virtual ~LinearSolver() = default;

    /// @p fixed has an entry per owned unknown.
    [[nodiscard]] static std::unique_ptr<LinearSolver>
    create(const Partition         &partition,
           const std::vector<bool> &fixed,
           const SolverOptions     &options);

    /**
     * Prepares for @p matrix, less its fixed rows and columns. Later calls, with matrices of the
     * same pattern, reuse the analysis. The solver shares the matrix's entries: after a change to
     * them, factor again.
     *
     * @throws ExcNotPositiveDefinite if the matrix is found not to be positive definite.
     */
    virtual void
    factor(const SparseMatrix &matrix) = 0;

    /// A solution for each row. The fixed entries are ignored in @p loads and zero in the result.
    /// Where ill-conditioning has cost digits, iterative refinement wins them back.
    [[nodiscard]] virtual Matrix
    solve(ConstView loads) const = 0;

    /// Such as "CHOLMOD". An automatic choice is final after the first factor().
    [[nodiscard]] virtual std::string
    name() const = 0;
  };
} // namespace ersatz
