#pragma once

#include <ersatz/system/linear_solver.h>

namespace ersatz
{
  /// One library's way to solve, for one pattern and one set of fixed unknowns. All is collective.
  class SolverBackend
  {
  public:
    virtual ~SolverBackend() = default;

    /// Returns false if @p matrix is found not to be positive definite.
    [[nodiscard]] virtual bool
    factor(const SparseMatrix &matrix) = 0;

    /// From loads to solutions, a row each. Both are zero where fixed.
    virtual void
    solve_in_place(Matrix &vectors) = 0;
  };

  /// A Cholesky factorisation. Its constructor orders and analyses the pattern.
  class DirectBackend : public SolverBackend
  {
  public:
    /// The floating-point operations of one factor(), the same on all ranks.
    [[nodiscard]] virtual double
    n_operations() const = 0;
  };

  /// For one rank only.
  [[nodiscard]] std::unique_ptr<DirectBackend>
  make_cholmod_backend(const SparseMatrix &pattern, const std::vector<bool> &fixed);

  [[nodiscard]] std::unique_ptr<DirectBackend>
  make_mumps_backend(const SparseMatrix &pattern, const std::vector<bool> &fixed);

  /// Its LinearSolver::name(), and how many loads share each pass over the matrices.
  inline constexpr const char *multigrid_name    = "CG with ML";
  inline constexpr std::size_t n_multigrid_loads = 8;

  [[nodiscard]] std::unique_ptr<SolverBackend>
  make_multigrid_backend(const SparseMatrix      &pattern,
                         const std::vector<bool> &fixed,
                         const SolverOptions     &options);

  /// For each of the matrix's SparseEntries::global_columns, whether it is fixed. Collective.
  [[nodiscard]] std::vector<bool>
  fixed_columns(const SparseMatrix &matrix, const std::vector<bool> &fixed);

  /// Sets the entries that are @p fixed to zero in each row.
  void
  zero_fixed(const std::vector<bool> &fixed, View vectors);

  /// The dot product of each row of @p a with the same row of @p b, summed over the ranks.
  /// The entries of a row must lie side by side.
  [[nodiscard]] Vector
  row_dot_products(ConstView a, ConstView b, const Communicator &communicator);
} // namespace ersatz
