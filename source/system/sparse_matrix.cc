#include <ersatz/base/dense_algebra.h>
#include <ersatz/base/exceptions.h>
#include <ersatz/system/sparse_matrix.h>

#include "system/column_gather.h"
#include "system/epetra_maps.h"

#include <Epetra_CrsMatrix.h>
#include <fmt/core.h>

#include <algorithm>
#include <climits>

namespace ersatz
{
  namespace
  {
    void
    check_rows(const Partition &partition, const SparseRows &rows)
    {
      if (partition.n_dofs > INT_MAX || rows.columns.size() > INT_MAX)
        throw ExcInvalidInput(
          fmt::format("A matrix of {} rows has {} entries on one rank; the limit for both is {}. "
                      "Use more ranks or a coarser mesh.",
                      partition.n_dofs, rows.columns.size(), INT_MAX));

      bool sound = rows.starts.size() == partition.owned.size() + 1 && rows.starts.front() == 0 &&
                   std::is_sorted(rows.starts.begin(), rows.starts.end()) &&
                   rows.starts.back() == rows.columns.size() &&
                   rows.values.size() == rows.columns.size();
      for (std::size_t i = 0; sound && i < partition.owned.size(); ++i)
        for (std::size_t k = rows.starts[i]; sound && k < rows.starts[i + 1]; ++k)
          sound = rows.columns[k] < partition.n_dofs &&
                  (k == rows.starts[i] || rows.columns[k - 1] < rows.columns[k]);
      if (!sound)
        throw ExcInvalidInput(
          fmt::format("The rows of a matrix do not fit its partition. Give {} rows, each with "
                      "rising columns below {} and a value for each column.",
                      partition.owned.size(), partition.n_dofs));
    }

    std::vector<std::uint32_t>
    distinct_columns(const SparseRows &rows, std::size_t n_dofs)
    {
      std::vector<bool>          seen(n_dofs);
      std::vector<std::uint32_t> columns;
      for (const std::uint32_t column : rows.columns)
        if (!seen[column])
          {
            seen[column] = true;
            columns.push_back(column);
          }
      std::sort(columns.begin(), columns.end());
      return columns;
    }

    void
    add_products(const SparseEntries &matrix,
                 const ColumnGather  &columns,
                 ConstView            vectors,
                 double               factor,
                 View                 results,
                 Summation            summation)
    {
      add_products(
        {matrix.rows.size(), 1, matrix.starts, matrix.columns, matrix.values, matrix.rows.data()},
        columns.interleave(), vectors, factor, results, summation);
    }

    Epetra_CrsGraph
    make_graph(const Partition                  &partition,
               const SparseRows                 &rows,
               const std::vector<std::uint32_t> &occupied,
               const std::vector<std::uint32_t> &columns)
    {
      std::vector<std::uint32_t> global_rows;
      std::vector<int>           lengths;
      for (const std::uint32_t i : occupied)
        {
          global_rows.push_back(partition.owned[i]);
          lengths.push_back(static_cast<int>(rows.starts[i + 1] - rows.starts[i]));
        }
      const Epetra_Map row_map = map_of(global_rows, partition.communicator);
      Epetra_CrsGraph  graph(Copy, row_map, map_of(columns, partition.communicator), lengths.data(),
                             true);

      std::vector<int> local;
      for (std::size_t i = 0; i < occupied.size(); ++i)
        {
          local.clear();
          for (std::size_t k = rows.starts[occupied[i]]; k < rows.starts[occupied[i] + 1]; ++k)
            {
              const bool follows = !local.empty() && rows.columns[k] == rows.columns[k - 1] + 1;
              local.push_back(follows ? local.back() + 1
                                      : graph.ColMap().LID(static_cast<int>(rows.columns[k])));
            }
          graph.InsertMyIndices(static_cast<int>(i), lengths[i], local.data());
        }
      graph.FillComplete(map_of(partition), row_map);
      graph.OptimizeStorage();
      return graph;
    }
  } // namespace

  struct SparseMatrix::Pattern
  {
    std::shared_ptr<const Partition> partition;
    std::vector<std::uint32_t>       occupied_rows;
    Epetra_CrsGraph                  graph;
    ColumnGather                     columns;

    static std::shared_ptr<const Pattern>
    create(const std::shared_ptr<const Partition> &partition, const SparseRows &rows)
    {
      partition->communicator.throw_together([&] { check_rows(*partition, rows); });
      std::vector<std::uint32_t> occupied;
      for (std::size_t i = 0; i < partition->owned.size(); ++i)
        if (rows.starts[i + 1] > rows.starts[i])
          occupied.push_back(i);
      const std::vector<std::uint32_t> columns = distinct_columns(rows, partition->n_dofs);
      return std::shared_ptr<const Pattern>(
        new Pattern{partition, occupied, make_graph(*partition, rows, occupied, columns),
                    ColumnGather(*partition, columns)});
    }
  };

  SparseMatrix::SparseMatrix(const std::shared_ptr<const Partition> &partition,
                             const SparseRows                       &rows)
    : SparseMatrix(Pattern::create(partition, rows))
  {
    set_values(rows.values);
  }

  SparseMatrix::SparseMatrix(std::shared_ptr<const Pattern> shared_pattern)
    : pattern(std::move(shared_pattern))
    , matrix(std::make_shared<Epetra_CrsMatrix>(Copy, pattern->graph))
  {
    matrix->FillComplete(matrix->DomainMap(), matrix->RangeMap());
  }

  SparseMatrix
  SparseMatrix::zeros_like() const
  {
    return SparseMatrix(pattern);
  }

  const std::shared_ptr<const Partition> &
  SparseMatrix::partition() const
  {
    return pattern->partition;
  }

  SparseEntries
  SparseMatrix::entries() const
  {
    int    *starts  = nullptr;
    int    *columns = nullptr;
    double *data    = nullptr;
    matrix->ExtractCrsDataPointers(starts, columns, data);
    return {pattern->occupied_rows,
            starts,
            columns,
            matrix->ColMap().MyGlobalElements(),
            data,
            static_cast<std::size_t>(matrix->NumMyNonzeros())};
  }

  double *
  SparseMatrix::values()
  {
    return const_cast<double *>(entries().values);
  }

  void
  SparseMatrix::set_values(const Vector &new_values)
  {
    if (new_values.size() != entries().n_entries)
      throw ExcInvalidInput(fmt::format("A matrix of {} entries was given {} values.",
                                        entries().n_entries, new_values.size()));
    std::copy(new_values.begin(), new_values.end(), values());
  }

  Vector
  SparseMatrix::diagonal() const
  {
    const SparseEntries all   = entries();
    const auto         &owned = partition()->owned;
    Vector              result(owned.size());
    for (std::size_t i = 0; i < all.rows.size(); ++i)
      {
        const int  row   = static_cast<int>(owned[all.rows[i]]);
        const int *end   = all.columns + all.starts[i + 1];
        const int *found = std::partition_point(all.columns + all.starts[i], end, [&](int column) {
          return all.global_columns[column] < row;
        });
        if (found != end && all.global_columns[*found] == row)
          result[all.rows[i]] = all.values[found - all.columns];
      }
    return result;
  }

  Matrix
  SparseMatrix::apply(ConstView vectors) const
  {
    Matrix results(vectors.n_rows, partition()->owned.size());
    add_product(vectors, 1, results);
    return results;
  }

  Matrix
  SparseMatrix::apply_absolute(ConstView vectors) const
  {
    Matrix results(vectors.n_rows, partition()->owned.size());
    add_products(entries(), pattern->columns, vectors, 1, results, Summation::absolute);
    return results;
  }

  void
  SparseMatrix::add_product(ConstView vectors, double factor, View results) const
  {
    add_products(entries(), pattern->columns, vectors, factor, results, Summation::plain);
  }

  void
  SparseMatrix::add_precise_product(ConstView vectors, double factor, View results) const
  {
    add_products(entries(), pattern->columns, vectors, factor, results, Summation::precise);
  }

  const Epetra_CrsMatrix &
  SparseMatrix::trilinos_matrix() const
  {
    return *matrix;
  }

  Matrix
  dot_products(ConstView a, ConstView b, const Communicator &communicator)
  {
    Matrix result(a.n_rows, b.n_rows);
    if (a.n_columns > 0)
      multiply(a, b.transposed(), result);
    communicator.sum(result.data(), result.size());
    return result;
  }
} // namespace ersatz
