#include <ersatz/base/dense_algebra.h>
#include <ersatz/base/exceptions.h>
#include <ersatz/system/sparse_matrix.h>

#include "system/epetra_maps.h"

#include <Epetra_CrsMatrix.h>
#include <Epetra_Import.h>
#include <Epetra_MultiVector.h>
#include <fmt/core.h>

#include <algorithm>
#include <climits>
#include <cmath>
#include <optional>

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

    /// Fetches the entries of vectors that a matrix's columns stand for.
    class ColumnGather
    {
    public:
      ColumnGather(const Partition &partition, const std::vector<std::uint32_t> &columns)
      {
        const Epetra_Map           owners = map_of(partition);
        std::vector<std::uint32_t> ghosts;
        for (const std::uint32_t column : columns)
          {
            const int local = owners.LID(static_cast<int>(column));
            sources.push_back(local >= 0 ? local : ~static_cast<int>(ghosts.size()));
            if (local < 0)
              ghosts.push_back(column);
          }
        if (partition.communicator.max(ghosts.size()) > 0)
          import.emplace(map_of(ghosts, partition.communicator), owners);
      }

      /// A row per column of the matrix, holding that entry of each of @p vectors. Collective.
      void
      gather(ConstView vectors, Matrix &result) const
      {
        const Matrix ghosts = fetch_ghosts(vectors);
        for (std::size_t j = 0; j < sources.size(); ++j)
          for (std::size_t v = 0; v < vectors.n_rows; ++v)
            result(j, v) = sources[j] >= 0 ? vectors(v, sources[j]) : ghosts(v, ~sources[j]);
      }

      [[nodiscard]] std::size_t
      n_columns() const
      {
        return sources.size();
      }

    private:
      [[nodiscard]] Matrix
      fetch_ghosts(ConstView vectors) const
      {
        if (!import)
          return {};
        const int          n_vectors = static_cast<int>(vectors.n_rows);
        Epetra_MultiVector owned(import->SourceMap(), n_vectors, false);
        for (int v = 0; v < n_vectors; ++v)
          for (int k = 0; k < import->NumExportIDs(); ++k)
            owned[v][import->ExportLIDs()[k]] = vectors(v, import->ExportLIDs()[k]);

        Epetra_MultiVector ghosts(import->TargetMap(), n_vectors, false);
        ghosts.Import(owned, *import, Insert);
        Matrix result(n_vectors, ghosts.MyLength());
        for (int v = 0; v < n_vectors; ++v)
          std::copy_n(ghosts[v], ghosts.MyLength(), result.row(v));
        return result;
      }

      /// Per column its local number or, with all bits flipped, its number among the ghosts.
      std::vector<int>             sources;
      std::optional<Epetra_Import> import;
    };

    /// One pass over the matrix serves up to @p width vectors, which lie side by side for SIMD.
    template <std::size_t width, typename Sum, bool absolute>
    void
    add_block_product(const SparseEntries &matrix,
                      const ColumnGather  &columns,
                      ConstView            vectors,
                      double               factor,
                      View                 results)
    {
      Matrix block(columns.n_columns(), width);
      columns.gather(vectors, block);
      const double *gathered = block.data();
      for (std::size_t i = 0; i < matrix.rows.size(); ++i)
        {
          Sum sums[width] = {};
          for (int k = matrix.starts[i]; k < matrix.starts[i + 1]; ++k)
            {
              const double *x     = gathered + width * matrix.columns[k];
              const Sum     entry = matrix.values[k];
#pragma GCC unroll 8
              for (std::size_t v = 0; v < width; ++v)
                sums[v] += absolute ? std::abs(entry * x[v]) : entry * x[v];
            }
          for (std::size_t v = 0; v < vectors.n_rows; ++v)
            results(v, matrix.rows[i]) += factor * sums[v];
        }
    }

    template <typename Sum, bool absolute, std::size_t width = 8>
    void
    add_products(const SparseEntries &matrix,
                 const ColumnGather  &columns,
                 ConstView            vectors,
                 double               factor,
                 View                 results)
    {
      std::size_t first = 0;
      while (vectors.n_rows - first > width / 2)
        {
          const std::size_t count = std::min(width, vectors.n_rows - first);
          add_block_product<width, Sum, absolute>(matrix, columns, vectors.rows(first, count),
                                                  factor, results.rows(first, count));
          first += count;
        }
      if constexpr (width > 1)
        add_products<Sum, absolute, width / 2>(matrix, columns,
                                               vectors.rows(first, vectors.n_rows - first), factor,
                                               results.rows(first, vectors.n_rows - first));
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
            local.push_back(graph.ColMap().LID(static_cast<int>(rows.columns[k])));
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
      for (int k = all.starts[i]; k < all.starts[i + 1]; ++k)
        if (all.global_columns[all.columns[k]] == static_cast<int>(owned[all.rows[i]]))
          result[all.rows[i]] = all.values[k];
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
    add_products<double, true>(entries(), pattern->columns, vectors, 1, results);
    return results;
  }

  void
  SparseMatrix::add_product(ConstView vectors, double factor, View results) const
  {
    add_products<double, false>(entries(), pattern->columns, vectors, factor, results);
  }

  void
  SparseMatrix::add_precise_product(ConstView vectors, double factor, View results) const
  {
    add_products<long double, false, 4>(entries(), pattern->columns, vectors, factor, results);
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
