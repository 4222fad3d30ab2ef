#pragma once

#include "fem/physics/domain.h"

#include <array>

namespace ersatz::fem
{
  /// The points of some domains, one domain after another. Each has a number on its rank, and a
  /// place by which it is found again on any number of ranks.
  class JoinedPoints
  {
  public:
    /// The number of the domain, x, y and z, and the same a hair inside the point's cell.
    using Place = std::array<double, 7>;

    /// A point of some rank.
    struct Site
    {
      unsigned int rank  = 0;
      std::size_t  point = 0;
    };

    void
    add(const DomainPointer &domain);

    [[nodiscard]] std::size_t
    size() const;

    /// The number of the first point of a domain or, past the last one, size().
    [[nodiscard]] std::size_t
    start(std::size_t domain) const;

    [[nodiscard]] std::size_t
    domain_of(std::size_t point) const;

    [[nodiscard]] Place
    place_of(std::size_t point) const;

    /// The point that is nearest to the Place at @p place. Collective.
    [[nodiscard]] Site
    find(const double *place, const Communicator &ranks) const;

  private:
    std::vector<DomainPointer> domains;
    std::vector<std::size_t>   starts = {0};
  };
} // namespace ersatz::fem
