#include "fem/physics/joined_points.h"

#include <algorithm>
#include <cmath>

namespace ersatz::fem
{
  namespace
  {
    constexpr std::size_t n_coordinates = std::tuple_size_v<JoinedPoints::Place> - 1;

    /// One coordinate of the places of all points of @p domain.
    const double *
    coordinates(const Domain &domain, std::size_t index)
    {
      return domain.variables.row(index < 3 ? index : domain.first_inner_variable + index - 3);
    }
  } // namespace

  void
  JoinedPoints::add(const DomainPointer &domain)
  {
    domains.push_back(domain);
    starts.push_back(size() + domain->n_points());
  }

  std::size_t
  JoinedPoints::size() const
  {
    return starts.back();
  }

  std::size_t
  JoinedPoints::start(std::size_t domain) const
  {
    return starts[domain];
  }

  std::size_t
  JoinedPoints::domain_of(std::size_t point) const
  {
    return std::upper_bound(starts.begin(), starts.end(), point) - starts.begin() - 1;
  }

  JoinedPoints::Place
  JoinedPoints::place_of(std::size_t point) const
  {
    const std::size_t domain = domain_of(point);
    Place             place  = {static_cast<double>(domain)};
    for (std::size_t c = 0; c < n_coordinates; ++c)
      place[1 + c] = coordinates(*domains[domain], c)[point - starts[domain]];
    return place;
  }

  JoinedPoints::Site
  JoinedPoints::find(const double *place, const Communicator &ranks) const
  {
    const auto    index  = static_cast<std::size_t>(place[0]);
    const Domain &domain = *domains.at(index);
    Vector        distances(domain.n_points());
    for (std::size_t c = 0; c < n_coordinates; ++c)
      {
        const double *values = coordinates(domain, c);
        for (std::size_t p = 0; p < distances.size(); ++p)
          distances[p] += std::abs(values[p] - place[1 + c]);
      }
    const auto nearest = std::min_element(distances.begin(), distances.end());
    return {ranks.rank_of_max(distances.empty() ? -HUGE_VAL : -*nearest),
            starts[index] + (nearest - distances.begin())};
  }
} // namespace ersatz::fem
