#pragma once

#include <ersatz/system/sparse_matrix.h>

#include <Epetra_Map.h>
#include <Epetra_MpiComm.h>

namespace ersatz
{
  /// The map in which this rank has @p indices. Collective.
  [[nodiscard]] inline Epetra_Map
  map_of(const std::vector<std::uint32_t> &indices, const Communicator &communicator)
  {
    return {-1, static_cast<int>(indices.size()), reinterpret_cast<const int *>(indices.data()), 0,
            Epetra_MpiComm(communicator.get())};
  }

  /// Collective. Where the ranks own one stretch after another, the map stores no numbers.
  [[nodiscard]] inline Epetra_Map
  map_of(const Partition &partition)
  {
    const auto      &owned = partition.owned;
    const Epetra_Map linear(-1, static_cast<int>(owned.size()), 0,
                            Epetra_MpiComm(partition.communicator.get()));
    const bool fits = owned.empty() || (static_cast<int>(owned.front()) == linear.MinMyGID() &&
                                        static_cast<int>(owned.back()) == linear.MaxMyGID());
    return partition.communicator.min(fits ? 1 : 0) > 0 ? linear
                                                        : map_of(owned, partition.communicator);
  }
} // namespace ersatz
