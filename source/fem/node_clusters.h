#pragma once

#include <ersatz/fem/discretization.h>

namespace ersatz::internal
{
  /// A quadrature rule for the mesh, with weights that add up to 1 over all ranks.
  struct WeightedPoints
  {
    /// A row per point: x, y, z.
    Matrix points;
    Vector weights;
  };

  /// For each owned node its positive share of the mesh's measure. Collective.
  [[nodiscard]] Vector
  lumped_shares(const Discretization &discretization);

  /**
   * The centroids and weights of about @p n_clusters groups of all ranks' @p nodes, or the nodes
   * themselves if they are fewer. The groups are the cubes of a grid, so they do not depend on
   * which rank has which node. Collective; every rank gets them all.
   */
  [[nodiscard]] WeightedPoints
  cluster(const WeightedPoints &nodes, std::size_t n_clusters, const Communicator &communicator);
} // namespace ersatz::internal
