#include "system/solver_backend.h"

#include <Epetra_CrsMatrix.h>
#include <Epetra_Import.h>
#include <Epetra_IntVector.h>

#include <numeric>

namespace ersatz
{
  std::vector<bool>
  fixed_columns(const SparseMatrix &matrix, const std::vector<bool> &fixed)
  {
    const Epetra_CrsMatrix &trilinos = matrix.trilinos_matrix();
    if (trilinos.Importer() == nullptr)
      return fixed;
    Epetra_IntVector owned(trilinos.DomainMap());
    Epetra_IntVector columns(trilinos.ColMap());
    std::copy(fixed.begin(), fixed.end(), owned.Values());
    columns.Import(owned, *trilinos.Importer(), Insert);
    return std::vector<bool>(columns.Values(), columns.Values() + columns.MyLength());
  }

  void
  zero_fixed(const std::vector<bool> &fixed, View vectors)
  {
    for (std::size_t i = 0; i < fixed.size(); ++i)
      if (fixed[i])
        for (std::size_t v = 0; v < vectors.n_rows; ++v)
          vectors(v, i) = 0;
  }

  Vector
  row_dot_products(ConstView a, ConstView b, const Communicator &communicator)
  {
    Vector result(a.n_rows);
    for (std::size_t v = 0; v < a.n_rows; ++v)
      {
        const double *row = a.rows(v, 1).data;
        result[v]         = std::transform_reduce(row, row + a.n_columns, b.rows(v, 1).data, 0.);
      }
    communicator.sum(result.data(), result.size());
    return result;
  }
} // namespace ersatz
