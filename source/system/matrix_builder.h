#pragma once

#include <ersatz/system/sparse_matrix.h>

namespace ersatz
{
  /// An entry of a matrix or, with the column unused, of a vector.
  struct MatrixEntry
  {
    std::uint32_t row    = 0;
    std::uint32_t column = 0;
    double        value  = 0;
  };

  /// Hands each entry to the rank that owns its row, and returns this rank's, with rows by local
  /// number. The ranks own one stretch of @p partition after another. Collective.
  [[nodiscard]] std::vector<MatrixEntry>
  send_to_owners(std::vector<MatrixEntry> entries, const Partition &partition);

  /// Sums entries into the rows of any rank, for a partition as send_to_owners() wants it.
  class MatrixBuilder
  {
  public:
    explicit MatrixBuilder(const Partition &row_partition);

    /// Zeros are left out.
    void
    add(std::uint32_t row, std::uint32_t column, double value);

    /// Adds rows that this rank owns, or their transpose.
    void
    add(const SparseRows &owned_rows, bool transposed = false);

    /// The sum, after which the builder is spent. Collective.
    [[nodiscard]] SparseRows
    finish();

  private:
    void
    add_owned(std::size_t local_row, std::uint32_t column, double value);

    const Partition &partition;

    /// By local number, up to the last that has an entry; the columns rise.
    std::vector<std::vector<std::pair<std::uint32_t, double>>> rows;
    std::vector<MatrixEntry>                                   foreign;
  };
} // namespace ersatz
