#include "system/column_gather.h"

#include "system/epetra_maps.h"

#include <Epetra_Import.h>
#include <Epetra_MultiVector.h>

#include <algorithm>

namespace ersatz
{
  ColumnGather::ColumnGather(const Partition &partition, const std::vector<std::uint32_t> &columns)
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
      import = std::make_shared<Epetra_Import>(map_of(ghosts, partition.communicator), owners);
  }

  Interleave
  ColumnGather::interleave() const
  {
    return [this](ConstView vectors, std::size_t width) {
      const Matrix ghosts = fetch_ghosts(vectors);
      Matrix       result(sources.size(), width);
      for (std::size_t j = 0; j < sources.size(); ++j)
        for (std::size_t v = 0; v < vectors.n_rows; ++v)
          result(j, v) = sources[j] >= 0 ? vectors(v, sources[j]) : ghosts(v, ~sources[j]);
      return result;
    };
  }

  Matrix
  ColumnGather::fetch_ghosts(ConstView vectors) const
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

  void
  ColumnGather::add_to_owners(ConstView sums, View vectors) const
  {
    const int n_vectors = static_cast<int>(vectors.n_rows);
    for (int v = 0; v < n_vectors; ++v)
      for (std::size_t j = 0; j < sources.size(); ++j)
        if (sources[j] >= 0)
          vectors(v, sources[j]) += sums(v, j);
    if (!import)
      return;

    Epetra_MultiVector ghosts(import->TargetMap(), n_vectors);
    for (int v = 0; v < n_vectors; ++v)
      for (std::size_t j = 0; j < sources.size(); ++j)
        if (sources[j] < 0)
          ghosts[v][~sources[j]] = sums(v, j);
    Epetra_MultiVector received(import->SourceMap(), n_vectors);
    received.Export(ghosts, *import, Add);
    for (int v = 0; v < n_vectors; ++v)
      for (std::size_t i = 0; i < vectors.n_columns; ++i)
        vectors(v, i) += received[v][i];
  }
} // namespace ersatz
