#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

namespace ersatz
{
  /// x, y and z, the last 0 in 2D.
  using Coordinates = std::array<double, 3>;

  enum class CellKind : std::uint8_t
  {
    point,
    line,
    triangle,
    quadrilateral,
    tetrahedron,
    hexahedron
  };

  constexpr unsigned int n_cell_kinds     = 6;
  constexpr unsigned int n_max_cell_nodes = 27;

  /// A vertex, edge, face or the inside of a cell: bit v says whether it touches vertex v.
  using VertexMask = std::uint8_t;

  /// Numbers of vertices or nodes within one cell.
  using CellIndices = std::vector<std::uint8_t>;

  /// The topology of a reference cell, with deal.II's numbering of vertices, nodes and children.
  struct CellShape
  {
    unsigned int dimension  = 0;
    unsigned int n_vertices = 0;
    CellKind     face_kind  = CellKind::point;

    /// What each node of degree 2 is the centre of. The vertices come first.
    std::vector<VertexMask>  nodes;
    std::vector<Coordinates> node_points;

    /// The vertices of each face, anticlockwise as seen from outside.
    std::vector<CellIndices> faces;

    /// For each child, the nodes that are its vertices.
    std::vector<CellIndices> children;

    /// The vertices in an order that turns the cell inside out.
    CellIndices mirror_image;

    [[nodiscard]] bool
    is_simplex() const
    {
      return n_vertices == dimension + 1;
    }

    [[nodiscard]] unsigned int
    n_nodes(unsigned int degree) const
    {
      return degree == 1 ? n_vertices : nodes.size();
    }

    /// The nodes at the centres of @p parts, such as "0 1 01" for two vertices and their edge.
    [[nodiscard]] CellIndices
    nodes_at(std::string_view parts) const;

    /// The old number of each node, if vertex v is the one that was @p vertices[v].
    [[nodiscard]] CellIndices
    nodes_after_turn(const CellIndices &vertices) const;
  };

  [[nodiscard]] const CellShape &
  shape_of(CellKind kind);

  [[nodiscard]] VertexMask
  mask_of(const CellIndices &vertices);

  [[nodiscard]] inline bool
  is_within(VertexMask part, VertexMask whole)
  {
    return (part & ~whole) == 0;
  }

  /// The mean of those of a cell's @p vertices that @p part touches.
  [[nodiscard]] Coordinates
  centre_of(VertexMask part, const Coordinates *vertices);
} // namespace ersatz
