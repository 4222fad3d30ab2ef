#pragma once

#include <ersatz/system/high_fidelity_model.h>

namespace ersatz
{
  /// Moves single vectors between their ranks and rank 0, where they are whole and in the order of
  /// FieldLayout::keys, as files have them. All functions are collective.
  class FieldOrder
  {
  public:
    FieldOrder(const FieldLayout &layout, const Communicator &communicator);

    /// The length of a whole vector.
    [[nodiscard]] std::size_t
    size() const;

    /// @p whole is used on rank 0 alone.
    void
    gather(const double *owned, double *whole) const;
    void
    scatter(const double *whole, double *owned) const;

  private:
    Communicator ranks;
    int          n_owned;
    std::size_t  n_unknowns;

    // On rank 0: each rank's share, and the place in the file of each entry as it arrives.
    std::vector<int>           counts;
    std::vector<int>           offsets;
    std::vector<std::uint32_t> places;
  };
} // namespace ersatz
