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

  /// Per index, the rank that has it in a map (-1 for none) and its local number there.
  struct Owners
  {
    std::vector<int> ranks;
    std::vector<int> local_numbers;
  };

  /// Collective.
  [[nodiscard]] inline Owners
  find_owners(const Epetra_Map &map, const std::vector<int> &indices)
  {
    // Given a null pointer on one rank, Epetra would send shorter messages than the others expect.
    Owners owners = {std::vector<int>(indices.size() + 1), std::vector<int>(indices.size() + 1)};
    map.RemoteIDList(static_cast<int>(indices.size()), indices.data(), owners.ranks.data(),
                     owners.local_numbers.data());
    owners.ranks.pop_back();
    owners.local_numbers.pop_back();
    return owners;
  }
} // namespace ersatz
