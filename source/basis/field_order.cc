#include "basis/field_order.h"

#include <algorithm>
#include <numeric>

namespace ersatz
{
  FieldOrder::FieldOrder(const FieldLayout &layout, const Communicator &communicator)
    : ranks(communicator)
    , n_owned(static_cast<int>(layout.keys.size()))
    , n_unknowns(static_cast<std::size_t>(ranks.sum(n_owned)))
    , counts(ranks.size())
    , offsets(ranks.size() + 1)
  {
    MPI_Gather(&n_owned, 1, MPI_INT, counts.data(), 1, MPI_INT, 0, ranks.get());
    std::partial_sum(counts.begin(), counts.end(), offsets.begin() + 1);
    std::vector<std::uint64_t> keys(offsets.back());
    MPI_Gatherv(layout.keys.data(), n_owned, MPI_UINT64_T, keys.data(), counts.data(),
                offsets.data(), MPI_UINT64_T, 0, ranks.get());

    std::vector<std::uint32_t> sorted(keys.size());
    std::iota(sorted.begin(), sorted.end(), 0);
    std::stable_sort(sorted.begin(), sorted.end(),
                     [&](std::uint32_t a, std::uint32_t b) { return keys[a] < keys[b]; });
    places.resize(sorted.size());
    for (std::size_t place = 0; place < sorted.size(); ++place)
      places[sorted[place]] = place;
  }

  std::size_t
  FieldOrder::size() const
  {
    return n_unknowns;
  }

  void
  FieldOrder::gather(const double *owned, double *whole) const
  {
    Vector by_rank(places.size());
    MPI_Gatherv(owned, n_owned, MPI_DOUBLE, by_rank.data(), counts.data(), offsets.data(),
                MPI_DOUBLE, 0, ranks.get());
    for (std::size_t i = 0; i < places.size(); ++i)
      whole[places[i]] = by_rank[i];
  }

  void
  FieldOrder::scatter(const double *whole, double *owned) const
  {
    Vector by_rank(places.size());
    for (std::size_t i = 0; i < places.size(); ++i)
      by_rank[i] = whole[places[i]];
    MPI_Scatterv(by_rank.data(), counts.data(), offsets.data(), MPI_DOUBLE, owned, n_owned,
                 MPI_DOUBLE, 0, ranks.get());
  }
} // namespace ersatz
