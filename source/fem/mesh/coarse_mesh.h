#pragma once

#include "fem/mesh/cell_geometry.h"
#include "fem/mesh/element_list.h"

namespace ersatz
{
  /// The mesh before any refinement, checked. Every rank holds it while the mesh is set up.
  struct CoarseMesh
  {
    struct Cell
    {
      std::uint64_t label = 0;

      /// Index into `nodes`.
      std::uint32_t first_node = 0;

      /// Index into `group_sets`.
      std::uint32_t groups = 0;
      std::uint32_t body   = 0;
      CellKind      kind   = CellKind::triangle;
    };

    /// A boundary face or a tagged interior face, seen from one cell.
    struct Face
    {
      std::uint32_t cell        = 0;
      std::uint32_t groups      = 0;
      VertexMask    part        = 0;
      bool          on_boundary = false;
    };

    /// A tagged vertex, or a tagged edge in 3D, seen from one cell.
    struct Mark
    {
      std::uint32_t cell  = 0;
      unsigned int  group = 0;
      VertexMask    part  = 0;
    };

    std::string  origin;
    unsigned int dimension = 2;

    /// 2 if any cell is curved.
    unsigned int geometry_degree = 1;

    /// Not all of them are in use.
    std::vector<Coordinates> points;

    /// Indices into `points`: for each cell its nodes of the geometry's degree.
    std::vector<std::uint32_t> nodes;

    std::vector<Cell> cells;

    /// In the order of their cells.
    std::vector<Face> faces;
    std::vector<Mark> marks;

    /// Until drop_empty_groups(), all that the ElementList has.
    std::vector<MeshGroup> groups;
    std::vector<GroupSet>  group_sets = {{}};

    [[nodiscard]] const std::uint32_t *
    nodes_of(std::size_t cell) const
    {
      return nodes.data() + cells[cell].first_node;
    }

    [[nodiscard]] CellGeometry
    geometry_of(std::size_t cell) const;

    /// Makes the vertex that was @p vertices[v] vertex v of @p cell.
    void
    turn_cell(std::size_t cell, const CellIndices &vertices);

    /// Indices into `groups`.
    [[nodiscard]] GroupSet
    groups_of(const ElementBlock &block) const;

    /// The index in `group_sets` of the groups in @p set, which may be in any order and repeated.
    [[nodiscard]] std::uint32_t
    index_of_group_set(GroupSet set);

  private:
    std::map<GroupSet, std::uint32_t> group_set_indices = {{GroupSet(), 0}};
  };

  /// The elements of the highest dimension in @p list, each once, in the order of their labels.
  /// @throws ExcInvalidInput if there are none, too many, or 2D ones outside a plane z = constant.
  [[nodiscard]] CoarseMesh
  collect_cells(const ElementList &list);

  /// Turns cells of negative orientation. @throws ExcInvalidInput for degenerate and tangled ones.
  void
  mend_orientation(CoarseMesh &mesh);

  /// Puts the cells in an order in which those that are near in number are near in space.
  void
  sort_cells_in_space(CoarseMesh &mesh);

  /// Finds the faces, marks and bodies of @p mesh. Elements of @p list that are no part of any cell
  /// are left out. @throws ExcInvalidInput if cells overlap at a face.
  void
  connect_cells(CoarseMesh &mesh, const ElementList &list);

  /// The last step: keeps the groups that have a cell, face or mark.
  void
  drop_empty_groups(CoarseMesh &mesh);
} // namespace ersatz
