#include "system/decoupled_matrix.h"

#include "system/epetra_maps.h"
#include "system/solver_backend.h"

#include <Epetra_MultiVector.h>

#include <algorithm>
#include <numeric>

namespace ersatz
{
  DecoupledMatrix::DecoupledMatrix(const SparseMatrix      &whole,
                                   const std::vector<bool> &fixed_unknowns)
    : Epetra_BasicRowMatrix(Epetra_MpiComm(whole.partition()->communicator.get()))
    , matrix(whole)
    , entries(matrix.entries())
    , fixed(fixed_unknowns)
    , diagonal(matrix.diagonal())
    , stored_rows(fixed.size())
    , lengths(fixed.size(), 1)
  {
    const Epetra_Map row_map = map_of(*matrix.partition());
    SetMaps(row_map, number_columns(row_map));
    std::replace_if(
      diagonal.begin(), diagonal.end(), [](double value) { return value <= 0; }, 1.);
    for (std::size_t i = 0; i < entries.rows.size(); ++i)
      if (const std::uint32_t row = entries.rows[i]; !fixed[row])
        {
          stored_rows[row] = static_cast<int>(i);
          lengths[row]     = static_cast<int>(std::count_if(
                entries.columns + entries.starts[i], entries.columns + entries.starts[i + 1],
                [&](int column) { return column_numbers[column] >= 0; }));
        }
    ComputeStructureConstants();
  }

  Epetra_Map
  DecoupledMatrix::number_columns(const Epetra_Map &row_map)
  {
    const std::vector<bool> column_is_fixed = fixed_columns(matrix, fixed);
    std::vector<int>        ghosts;
    std::vector<int>        ghost_columns;
    column_numbers.assign(column_is_fixed.size(), -1);
    for (std::size_t j = 0; j < column_numbers.size(); ++j)
      if (!column_is_fixed[j])
        {
          column_numbers[j] = row_map.LID(entries.global_columns[j]);
          if (column_numbers[j] < 0)
            {
              ghosts.push_back(entries.global_columns[j]);
              ghost_columns.push_back(static_cast<int>(j));
            }
        }

    // ML receives the ghosts of one rank after another.
    const std::vector<int> owners = find_owners(row_map, ghosts).ranks;
    std::vector<int>       order(ghosts.size());
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(),
                     [&](int a, int b) { return owners[a] < owners[b]; });

    std::vector<std::uint32_t> all = matrix.partition()->owned;
    for (const int g : order)
      {
        column_numbers[ghost_columns[g]] = static_cast<int>(all.size());
        all.push_back(ghosts[g]);
      }
    return map_of(all, matrix.partition()->communicator);
  }

  int
  DecoupledMatrix::NumMyRowEntries(int row, int &n_entries) const
  {
    n_entries = lengths[row];
    return 0;
  }

  int
  DecoupledMatrix::ExtractMyRowCopy(
    int row, int capacity, int &n_entries, double *values, int *columns) const
  {
    n_entries = lengths[row];
    if (capacity < n_entries)
      return -2;
    if (fixed[row])
      {
        *values  = diagonal[row];
        *columns = row;
        return 0;
      }
    const int end = entries.starts[stored_rows[row] + 1];
    for (int k = entries.starts[stored_rows[row]]; k < end; ++k)
      if (const int column = column_numbers[entries.columns[k]]; column >= 0)
        {
          *values++  = entries.values[k];
          *columns++ = column;
        }
    return 0;
  }

  int
  DecoupledMatrix::Multiply(bool,
                            const Epetra_MultiVector &vectors,
                            Epetra_MultiVector       &results) const
  {
    for (int v = 0; v < vectors.NumVectors(); ++v)
      {
        const double *given  = vectors[v];
        double       *result = results[v];
        Vector        free_part(given, given + fixed.size());
        zero_fixed(fixed, as_row(free_part));
        const Matrix product = matrix.apply(as_row(free_part));
        for (std::size_t i = 0; i < fixed.size(); ++i)
          result[i] = fixed[i] ? diagonal[i] * given[i] : product(0, i);
      }
    return 0;
  }

  int
  DecoupledMatrix::ExtractMyEntryView(int, double *&, int &, int &)
  {
    return -1;
  }

  int
  DecoupledMatrix::ExtractMyEntryView(int, const double *&, int &, int &) const
  {
    return -1;
  }
} // namespace ersatz
