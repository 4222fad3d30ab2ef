#pragma once

#include <ersatz/system/sparse_matrix.h>

#include <Epetra_BasicRowMatrix.h>

namespace ersatz
{
  /// A matrix as ML wants it, without a copy of its entries: every row is present, the fixed ones
  /// are coupled to nothing, and the owned columns come first.
  class DecoupledMatrix : public Epetra_BasicRowMatrix
  {
  public:
    /// Collective. @p fixed_unknowns must outlive this object.
    DecoupledMatrix(const SparseMatrix &whole, const std::vector<bool> &fixed_unknowns);

    int
    NumMyRowEntries(int row, int &n_entries) const override;
    int
    ExtractMyRowCopy(
      int row, int capacity, int &n_entries, double *values, int *columns) const override;
    int
    Multiply(bool                      transposed,
             const Epetra_MultiVector &vectors,
             Epetra_MultiVector       &results) const override;

    /// ML does not ask for single entries; these return an error.
    int
    ExtractMyEntryView(int, double *&, int &, int &) override;
    int
    ExtractMyEntryView(int, const double *&, int &, int &) const override;

  private:
    /// Sets `column_numbers`, and returns the map of those numbers.
    Epetra_Map
    number_columns(const Epetra_Map &row_map);

    SparseMatrix             matrix;
    SparseEntries            entries;
    const std::vector<bool> &fixed;

    /// Positive at the fixed unknowns.
    Vector diagonal;

    /// Per owned row, its place in `entries` and the number of its entries that count.
    std::vector<int> stored_rows;
    std::vector<int> lengths;

    /// ML's number for each column of `entries`; -1 for a fixed one.
    std::vector<int> column_numbers;
  };
} // namespace ersatz
