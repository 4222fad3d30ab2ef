#pragma once

#include <ersatz/system/dof_map.h>

#include <Epetra_Map.h>

namespace ersatz
{
  /// Numbers unknowns anew, rank after rank. All is collective.
  class Numbering
  {
  public:
    /// @p old_numbers are this rank's, in their new order.
    Numbering(const std::vector<std::uint32_t> &old_numbers, const Communicator &communicator);

    /// The new numbers of any old ones.
    /// @throws ExcInvalidInput on all ranks if no rank owns one.
    [[nodiscard]] std::vector<std::uint32_t>
    translate(std::vector<std::uint32_t> numbers) const;

    /// In the new numbers.
    std::shared_ptr<const Partition> partition;

  private:
    Epetra_Map                 old_map;
    std::vector<std::uint32_t> first_numbers;
  };

  /// For each owned unknown its first place in the list of all cells' unknowns, with the cells in
  /// the order of their names: the same on any number of ranks. Collective.
  [[nodiscard]] std::vector<std::uint64_t>
  keys_from_cells(const MeshUnknowns &unknowns);
} // namespace ersatz
