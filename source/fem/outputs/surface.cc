#include "fem/outputs/surface.h"

#include "fem/mesh/cell_shape.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

namespace ersatz::fem
{
  namespace
  {
    const CellShape &
    shape_with(unsigned int dimension, std::size_t n_nodes)
    {
      if (dimension == 2)
        return shape_of(n_nodes % 3 == 0 && n_nodes < 9 ? CellKind::triangle
                                                        : CellKind::quadrilateral);
      return shape_of(n_nodes == 4 || n_nodes == 10 ? CellKind::tetrahedron : CellKind::hexahedron);
    }

    /// The nodes of the face of @p cell on which the points of @p table lie, in the face's order.
    CellIndices
    nodes_of_face(const CellShape &cell, const ShapeTable &table)
    {
      VertexMask touched = 0;
      for (std::size_t point = 0; point < table.values.n_rows(); ++point)
        for (unsigned int v = 0; v < cell.n_vertices; ++v)
          touched |= std::abs(table.values(point, v)) > 1e-9 ? 1 << v : 0;
      CellIndices vertices =
        *std::find_if(cell.faces.begin(), cell.faces.end() - 1,
                      [&](const auto &face) { return mask_of(face) == touched; });
      if (vertices.size() == 4)
        std::swap(vertices[2], vertices[3]);
      if (table.values.n_columns() == cell.n_vertices)
        return vertices;

      CellIndices nodes;
      for (const VertexMask part : shape_of(cell.face_kind).nodes)
        {
          VertexMask in_cell = 0;
          for (std::size_t v = 0; v < vertices.size(); ++v)
            in_cell |= (part >> v & 1) << vertices[v];
          nodes.push_back(std::find(cell.nodes.begin(), cell.nodes.end(), in_cell) -
                          cell.nodes.begin());
        }
      return nodes;
    }

    /// The corners of the triangles that draw an element of @p table, as nodes of its cell.
    CellIndices
    corners_of(const ShapeTable &table, unsigned int dimension)
    {
      CellIndices nodes(table.values.n_columns());
      std::iota(nodes.begin(), nodes.end(), 0);
      if (dimension == 3)
        nodes = nodes_of_face(shape_with(3, nodes.size()), table);

      const CellShape  &polygon = shape_with(2, nodes.size());
      const CellIndices pattern =
        polygon.is_simplex() ? CellIndices{0, 1, 2} : CellIndices{0, 1, 3, 0, 3, 2};
      const std::vector<CellIndices> whole = {{0, 1, 2, 3}};
      CellIndices                    corners;
      for (const CellIndices &piece : nodes.size() == polygon.n_vertices ? whole : polygon.children)
        for (const std::uint8_t corner : pattern)
          corners.push_back(nodes[piece[corner]]);
      return corners;
    }

    Matrix
    gather_triangles(const Vector &corners, const Communicator &ranks)
    {
      const int        count = static_cast<int>(corners.size());
      std::vector<int> counts(ranks.size()), offsets(ranks.size() + 1);
      MPI_Gather(&count, 1, MPI_INT, counts.data(), 1, MPI_INT, 0, ranks.get());
      std::partial_sum(counts.begin(), counts.end(), offsets.begin() + 1);
      Matrix triangles(offsets.back() / 3, 3);
      MPI_Gatherv(corners.data(), count, MPI_DOUBLE, triangles.data(), counts.data(),
                  offsets.data(), MPI_DOUBLE, 0, ranks.get());
      return triangles;
    }
  } // namespace

  FieldSurface
  surface_of(const DiscreteProblem &problem)
  {
    const FunctionSpace  &space = problem.setting.space;
    const Discretization &mesh  = *space.mesh;
    const Vector          owned_keys(problem.layout.keys.begin(), problem.layout.keys.end());
    const Matrix          keys  = mesh.with_ghosts(owned_keys, space.n_components);
    const Tabulation     &table = space.dimension == 2 ? mesh.cells() : mesh.faces();

    std::map<std::uint32_t, CellIndices> by_shape;
    Vector                               corners;
    for (const Tabulation::Element &element : table.elements)
      if (element.owned && (space.dimension == 2 || element.on_boundary))
        {
          CellIndices &pattern = by_shape[element.shape];
          if (pattern.empty())
            pattern = corners_of(table.shapes[element.shape], space.dimension);
          for (const std::uint8_t node : pattern)
            corners.push_back(keys(mesh.cell_nodes(element.cell).nodes[node], 0));
        }

    FieldSurface surface;
    surface.triangles = gather_triangles(corners, problem.ranks());
    if (!problem.setting.problem.map.formulas.empty())
      {
        surface.shape = problem.setting.geometry.physical_point;
        surface.shape.resize(space.dimension);
      }
    return surface;
  }
} // namespace ersatz::fem
