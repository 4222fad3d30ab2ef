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

  /// A symmetric, distributed Trilinos matrix. Copies share their entries.
  class SparseMatrix
  {
  public:
    /// Collective. Every entry of @p rows is kept, zero or not.
    SparseMatrix(const std::shared_ptr<const Partition> &partition, const SparseRows &rows);

    [[nodiscard]] const std::shared_ptr<const Partition> &
    partition() const;

    /// New values for the same pattern, in the order of the constructor's rows.
    void
    set_values(const Vector &values);

    /// The product with each row of @p vectors. Collective.
    [[nodiscard]] Matrix
    apply(ConstView vectors) const;

    /// The same with the absolute values of all entries, of matrix and vectors.
    [[nodiscard]] Matrix
    apply_absolute(ConstView vectors) const;

    [[nodiscard]] const Epetra_CrsMatrix &
    trilinos_matrix() const;

  private:
    struct Storage;
    std::shared_ptr<Storage> storage;
  };

  /// The dot product of each row of @p a with each row of @p b, summed over the ranks.
  [[nodiscard]] Matrix
  dot_products(ConstView a, ConstView b, const Communicator &communicator);
} // namespace ersatz
