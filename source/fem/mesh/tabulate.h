#pragma once

#include "fem/mesh/local_mesh.h"

namespace ersatz
{
  /// These are the tabulations that Discretization describes.
  [[nodiscard]] Tabulation
  tabulate_cells(const LocalMesh &mesh);
  [[nodiscard]] Tabulation
  tabulate_faces(const LocalMesh &mesh);
  [[nodiscard]] Tabulation
  tabulate_cell_nodes(const LocalMesh &mesh);

  /// A point by its cell and its reference coordinates.
  struct CellPoint
  {
    std::uint32_t cell = 0;
    Coordinates   reference;
  };

  /// An element of one point, with @p weight, for each of @p points.
  [[nodiscard]] Tabulation
  tabulate_cell_points(const LocalMesh &mesh, const std::vector<CellPoint> &points, double weight);
} // namespace ersatz
