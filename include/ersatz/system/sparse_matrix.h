#pragma once

#include <ersatz/system/communicator.h>

#include <cstdint>
#include <memory>

class Epetra_CrsMatrix;

namespace ersatz
{
  /// The rows that a rank owns, in compressed form, with global column numbers in rising order.
  struct SparseRows
  {
    std::vector<std::size_t>   starts = {0};
    std::vector<std::uint32_t> columns;
    Vector                     values;
  };

  /// How the unknowns are shared out. A vector is the owned entries alone, in the order of `owned`.
  struct Partition
  {
    Communicator communicator;
    std::size_t  n_dofs = 0;

    /// Global numbers, rising.
    std::vector<std::uint32_t> owned;
  };

  /// A rank's part of a SparseMatrix, in place. Rows without entries are left out.
  struct SparseEntries
  {
    /// The local number of each row that is kept.
    const std::vector<std::uint32_t> &rows;

    /// Row rows[i] has the entries from starts[i] to before starts[i + 1].
    const int *starts;

    /// Per entry, an index into `global_columns`, which rise.
    const int    *columns;
    const int    *global_columns;
    const double *values;
    std::size_t   n_entries;
  };

  /**
   * A symmetric, distributed Trilinos matrix. Copies share their entries. Memory, and the time of
   * add_product(), grow with the entries and not with the rows that have none.
   */
  class SparseMatrix
  {
  public:
    /// Collective. Every entry of @p rows is kept, zero or not.
    /// @throws ExcInvalidInput if @p rows do not fit the partition, or Trilinos' 32-bit indices.
    SparseMatrix(const std::shared_ptr<const Partition> &partition, const SparseRows &rows);

    /// A matrix of zeros that shares this one's pattern. Collective.
    [[nodiscard]] SparseMatrix
    zeros_like() const;

    [[nodiscard]] const std::shared_ptr<const Partition> &
    partition() const;

    [[nodiscard]] SparseEntries
    entries() const;

    /// The values of entries(), to be changed.
    [[nodiscard]] double *
    values();

    /// New values for the same pattern, in the order of the constructor's rows.
    void
    set_values(const Vector &values);

    /// An entry per owned unknown.
    [[nodiscard]] Vector
    diagonal() const;

    /// The product with each row of @p vectors. Collective.
    [[nodiscard]] Matrix
    apply(ConstView vectors) const;

    /// The same with the absolute values of all entries, of matrix and vectors.
    [[nodiscard]] Matrix
    apply_absolute(ConstView vectors) const;

    /// Adds @p factor times the product with each row of @p vectors to that row of @p results.
    void
    add_product(ConstView vectors, double factor, View results) const;

    /// The same, summed in extended precision: for residuals, which cancel.
    void
    add_precise_product(ConstView vectors, double factor, View results) const;

    /// Its row and range maps hold the rows that have entries.
    [[nodiscard]] const Epetra_CrsMatrix &
    trilinos_matrix() const;

  private:
    struct Pattern;
    explicit SparseMatrix(std::shared_ptr<const Pattern> shared_pattern);

    std::shared_ptr<const Pattern>    pattern;
    std::shared_ptr<Epetra_CrsMatrix> matrix;
  };

  /// The dot product of each row of @p a with each row of @p b, summed over the ranks.
  [[nodiscard]] Matrix
  dot_products(ConstView a, ConstView b, const Communicator &communicator);
} // namespace ersatz
