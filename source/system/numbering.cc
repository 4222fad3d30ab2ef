#include "system/numbering.h"

#include <ersatz/base/exceptions.h>

#include "system/epetra_maps.h"
#include "system/matrix_builder.h"

#include <algorithm>
#include <numeric>

namespace ersatz
{
  namespace
  {
    /// The place of each owned cell among all cells, by name. Rank 0 sorts the names.
    std::vector<std::uint64_t>
    cell_numbers(const MeshUnknowns &unknowns)
    {
      const Communicator &ranks   = unknowns.partition.communicator;
      const int           n_owned = static_cast<int>(unknowns.cell_names.size());
      std::vector<int>    counts(ranks.size());
      std::vector<int>    offsets(ranks.size() + 1);
      MPI_Gather(&n_owned, 1, MPI_INT, counts.data(), 1, MPI_INT, 0, ranks.get());
      std::partial_sum(counts.begin(), counts.end(), offsets.begin() + 1);

      MPI_Datatype name_type = MPI_DATATYPE_NULL;
      MPI_Type_contiguous(3, MPI_UINT64_T, &name_type);
      MPI_Type_commit(&name_type);
      decltype(unknowns.cell_names) names(offsets.back());
      MPI_Gatherv(unknowns.cell_names.data(), n_owned, name_type, names.data(), counts.data(),
                  offsets.data(), name_type, 0, ranks.get());
      MPI_Type_free(&name_type);

      auto sorted = names;
      std::sort(sorted.begin(), sorted.end());
      std::vector<std::uint64_t> places;
      for (const auto &name : names)
        places.push_back(std::lower_bound(sorted.begin(), sorted.end(), name) - sorted.begin());

      std::vector<std::uint64_t> result(n_owned);
      MPI_Scatterv(places.data(), counts.data(), offsets.data(), MPI_UINT64_T, result.data(),
                   n_owned, MPI_UINT64_T, 0, ranks.get());
      return result;
    }
  } // namespace

  Numbering::Numbering(const std::vector<std::uint32_t> &old_numbers,
                       const Communicator               &communicator)
    : old_map(map_of(old_numbers, communicator))
    , first_numbers(1, 0)
  {
    for (const double count : communicator.all_gather({static_cast<double>(old_numbers.size())}))
      first_numbers.push_back(first_numbers.back() + static_cast<std::uint32_t>(count));
    std::vector<std::uint32_t> owned(old_numbers.size());
    std::iota(owned.begin(), owned.end(), first_numbers[communicator.rank()]);
    partition = std::make_shared<Partition>(Partition{communicator, first_numbers.back(), owned});
  }

  std::vector<std::uint32_t>
  Numbering::translate(std::vector<std::uint32_t> numbers) const
  {
    std::vector<std::size_t> foreign_places;
    std::vector<int>         foreign;
    for (std::size_t k = 0; k < numbers.size(); ++k)
      if (const int local = old_map.LID(static_cast<int>(numbers[k])); local >= 0)
        numbers[k] = partition->owned[local];
      else
        {
          foreign_places.push_back(k);
          foreign.push_back(static_cast<int>(numbers[k]));
        }
    std::sort(foreign.begin(), foreign.end());
    foreign.erase(std::unique(foreign.begin(), foreign.end()), foreign.end());

    const auto [owners, locals] = find_owners(old_map, foreign);
    if (partition->communicator.max(std::count(owners.begin(), owners.end(), -1)) > 0)
      throw ExcInvalidInput(
        "A matrix or a constraint refers to an unknown that the DoFHandler does "
        "not have. Make them again after the last change of the mesh.");
    for (const std::size_t k : foreign_places)
      {
        const auto j =
          std::lower_bound(foreign.begin(), foreign.end(), static_cast<int>(numbers[k])) -
          foreign.begin();
        numbers[k] = first_numbers[owners[j]] + locals[j];
      }
    return numbers;
  }

  std::vector<std::uint64_t>
  keys_from_cells(const MeshUnknowns &unknowns)
  {
    const Communicator              &ranks = unknowns.partition.communicator;
    const Numbering                  numbering(unknowns.partition.owned, ranks);
    const std::vector<std::uint32_t> dofs   = numbering.translate(unknowns.cell_dofs);
    const std::vector<std::uint64_t> cells  = cell_numbers(unknowns);
    const std::vector<std::size_t>  &starts = unknowns.cell_starts;

    std::size_t stride = 0;
    for (std::size_t c = 0; c < cells.size(); ++c)
      stride = std::max(stride, starts[c + 1] - starts[c]);
    stride = static_cast<std::size_t>(ranks.max(stride));

    std::vector<MatrixEntry> places;
    for (std::size_t c = 0; c < cells.size(); ++c)
      for (std::size_t k = starts[c]; k < starts[c + 1]; ++k)
        places.push_back({dofs[k], 0, static_cast<double>(cells[c] * stride + k - starts[c])});
    std::vector<std::uint64_t> keys(unknowns.partition.owned.size(), UINT64_MAX);
    for (const MatrixEntry &place : send_to_owners(std::move(places), *numbering.partition))
      keys[place.row] = std::min(keys[place.row], static_cast<std::uint64_t>(place.value));
    return keys;
  }
} // namespace ersatz
