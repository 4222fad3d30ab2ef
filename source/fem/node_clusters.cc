#include "fem/node_clusters.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <map>
#include <numeric>

namespace ersatz::internal
{
  namespace
  {
    using Point = std::array<double, 3>;

    /// The weight in a cube and its first moments, by the cube's place in the grid.
    using Cubes = std::map<Point, std::array<double, 4>>;

    Cubes
    fill_cubes(const WeightedPoints &nodes,
               const Point          &origin,
               double                edge,
               const Communicator   &communicator)
    {
      // Odd offsets keep the nodes of regular meshes off the faces, where rounding would place
      // them.
      const Point offsets = {std::sqrt(2e-7), std::sqrt(3e-7), std::sqrt(5e-7)};
      Cubes       own;
      for (std::size_t i = 0; i < nodes.weights.size(); ++i)
        {
          Point place;
          for (unsigned int d = 0; d < 3; ++d)
            place[d] = std::floor((nodes.points(i, d) - origin[d]) / edge + offsets[d]);
          std::array<double, 4> &sums = own[place];
          for (unsigned int d = 0; d < 3; ++d)
            sums[d] += nodes.weights[i] * nodes.points(i, d);
          sums[3] += nodes.weights[i];
        }

      Vector records;
      for (const auto &[place, sums] : own)
        {
          records.insert(records.end(), place.begin(), place.end());
          records.insert(records.end(), sums.begin(), sums.end());
        }
      records = communicator.all_gather(records);
      Cubes all;
      for (auto record = records.begin(); record != records.end(); record += 7)
        {
          std::array<double, 4> &sums = all[{record[0], record[1], record[2]}];
          std::transform(sums.begin(), sums.end(), record + 3, sums.begin(), std::plus<>());
        }
      return all;
    }

    /// The lowest corner and the longest edge of the box around all ranks' @p points.
    std::pair<Point, double>
    bounding_cube(const Matrix &points, const Communicator &communicator)
    {
      Point  corner;
      double size = 0;
      for (unsigned int d = 0; d < 3; ++d)
        {
          double lowest = std::numeric_limits<double>::max(), highest = -lowest;
          for (std::size_t i = 0; i < points.n_rows(); ++i)
            {
              lowest  = std::min(lowest, points(i, d));
              highest = std::max(highest, points(i, d));
            }
          corner[d] = communicator.min(lowest);
          size      = std::max(size, communicator.max(highest) - corner[d]);
        }
      return {corner, size};
    }
  } // namespace

  // The mass matrix's diagonal, scaled cell by cell: its row sums are not positive for quadratic
  // simplices.
  Vector
  lumped_shares(const Discretization &discretization)
  {
    const Tabulation &cells = discretization.cells();
    Vector            shares(discretization.n_owned_nodes()), diagonal;
    for (const Tabulation::Element &element : cells.elements)
      {
        const Matrix   &shapes  = cells.shapes[element.shape].values;
        const NodeRange nodes   = discretization.cell_nodes(element.cell);
        double          measure = 0;
        diagonal.assign(nodes.n_nodes, 0);
        for (std::size_t q = 0; q < shapes.n_rows(); ++q)
          {
            const double weight = cells.weights[element.first_point + q];
            measure += weight;
            for (unsigned int n = 0; n < nodes.n_nodes; ++n)
              diagonal[n] += weight * shapes(q, n) * shapes(q, n);
          }
        const double scale = measure / std::accumulate(diagonal.begin(), diagonal.end(), 0.);
        for (unsigned int n = 0; n < nodes.n_nodes; ++n)
          if (nodes.nodes[n] < shares.size())
            shares[nodes.nodes[n]] += scale * diagonal[n];
      }
    const double total =
      discretization.communicator().sum(std::accumulate(shares.begin(), shares.end(), 0.));
    for (double &share : shares)
      share /= total;
    return shares;
  }

  WeightedPoints
  cluster(const WeightedPoints &nodes, std::size_t n_clusters, const Communicator &communicator)
  {
    const auto [origin, size] = bounding_cube(nodes.points, communicator);
    const double finest_edge  = 1e-9 * size;
    double edge  = communicator.sum(nodes.weights.size()) <= n_clusters ? finest_edge : size / 4;
    Cubes  cubes = fill_cubes(nodes, origin, edge, communicator);
    while (cubes.size() < n_clusters && edge > finest_edge)
      {
        // In a solid, this step leads just past the number wanted; in a plate or a rod, short of
        // it.
        edge *= std::cbrt(cubes.size() / (1.1 * n_clusters));
        cubes = fill_cubes(nodes, origin, edge, communicator);
      }

    WeightedPoints clusters{Matrix(cubes.size(), 3), {}};
    for (const auto &[place, sums] : cubes)
      {
        for (unsigned int d = 0; d < 3; ++d)
          clusters.points(clusters.weights.size(), d) = sums[d] / sums[3];
        clusters.weights.push_back(sums[3]);
      }
    return clusters;
  }
} // namespace ersatz::internal
