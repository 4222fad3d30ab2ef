#pragma once

#include "fem/mesh/node_numbering.h"

namespace ersatz
{
  /// A rank's part of the refined mesh and the ghosts around it, in plain arrays. The numbers of
  /// cells and nodes are those that Discretization describes.
  struct LocalMesh
  {
    struct Cell
    {
      /// Index into `cell_nodes`.
      std::uint32_t first_node = 0;
      std::uint32_t groups     = 0;
      std::uint32_t body       = 0;
      CellKind      kind       = CellKind::triangle;
      bool          owned      = true;
    };

    using Face = CoarseMesh::Face;

    unsigned int dimension       = 2;
    unsigned int degree          = 1;
    unsigned int geometry_degree = 1;

    std::vector<MeshGroup> groups;
    std::vector<GroupSet>  group_sets;

    std::size_t n_global_cells = 0;
    std::size_t n_global_nodes = 0;
    std::size_t n_owned_nodes  = 0;

    /// Those that are near in number are near in space.
    std::vector<Cell>          cells;
    std::vector<std::uint32_t> cell_nodes;

    /// In the order of their cells.
    std::vector<Face>             faces;
    std::vector<CoarseMesh::Mark> marks;

    std::vector<std::uint32_t> global_nodes;
    std::vector<std::uint64_t> node_keys;
    Matrix                     node_points;

    /// Where the geometry has more nodes than the elements: `n_curved_nodes` places for each cell.
    std::vector<Coordinates> curved_nodes;
    unsigned int             n_curved_nodes = 0;

    [[nodiscard]] NodeRange
    nodes_of(std::size_t cell) const;

    [[nodiscard]] CellGeometry
    geometry_of(std::size_t cell) const;

    /// Appends the owned nodes on @p part of @p cell to @p nodes.
    void
    append_owned_nodes(std::size_t cell, VertexMask part, std::vector<std::uint32_t> &nodes) const;
  };

  /// Gives each of the @p numbered cells the shape and the groups of its ancestor in @p coarse.
  /// @throws ExcInvalidInput, on this rank alone, if a generator's manifolds tangle a cell.
  [[nodiscard]] LocalMesh
  make_local_mesh(const CoarseMesh       &coarse,
                  NumberedCells           numbered,
                  const NumberingOptions &options);
} // namespace ersatz
