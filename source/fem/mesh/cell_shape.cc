#include "fem/mesh/cell_shape.h"

#include <algorithm>

namespace ersatz
{
  namespace
  {
    std::vector<CellIndices>
    parse_parts(std::string_view parts)
    {
      std::vector<CellIndices> result(parts.empty() ? 0 : 1);
      for (const char letter : parts)
        if (letter == ' ')
          result.emplace_back();
        else
          result.back().push_back(letter - '0');
      return result;
    }

    std::uint8_t
    node_at(const CellShape &shape, VertexMask part)
    {
      return std::find(shape.nodes.begin(), shape.nodes.end(), part) - shape.nodes.begin();
    }

    /// Vertex v of child c is the centre of the smallest part that touches vertices c and v.
    std::vector<CellIndices>
    children_of_hypercube(const CellShape &shape)
    {
      std::vector<CellIndices> children(shape.n_vertices);
      for (unsigned int c = 0; c < shape.n_vertices; ++c)
        for (unsigned int v = 0; v < shape.n_vertices; ++v)
          {
            VertexMask part = 0;
            for (unsigned int w = 0; w < shape.n_vertices; ++w)
              if (is_within(w ^ c, v ^ c))
                part |= 1U << w;
            children[c].push_back(node_at(shape, part));
          }
      return children;
    }

    CellShape
    make_shape(unsigned int                         dimension,
               CellKind                             face_kind,
               std::string_view                     nodes,
               std::string_view                     faces,
               std::string_view                     mirror_image,
               const std::vector<std::string_view> &simplex_children = {})
    {
      CellShape shape;
      shape.dimension    = dimension;
      shape.face_kind    = face_kind;
      shape.faces        = parse_parts(faces);
      shape.mirror_image = parse_parts(mirror_image).front();
      shape.n_vertices   = shape.mirror_image.size();

      std::vector<Coordinates> vertices(shape.n_vertices, Coordinates{});
      for (unsigned int v = 0; v < shape.n_vertices; ++v)
        for (unsigned int d = 0; d < dimension; ++d)
          vertices[v][d] = shape.is_simplex() ? v == d + 1 : (v >> d) & 1U;
      for (const CellIndices &part : parse_parts(nodes))
        {
          shape.nodes.push_back(mask_of(part));
          shape.node_points.push_back(centre_of(mask_of(part), vertices.data()));
        }

      for (const std::string_view child : simplex_children)
        shape.children.push_back(shape.nodes_at(child));
      if (!shape.is_simplex())
        shape.children = children_of_hypercube(shape);
      return shape;
    }
  } // namespace

  CellIndices
  CellShape::nodes_at(std::string_view parts) const
  {
    CellIndices result;
    for (const CellIndices &part : parse_parts(parts))
      result.push_back(node_at(*this, mask_of(part)));
    return result;
  }

  CellIndices
  CellShape::nodes_after_turn(const CellIndices &vertices) const
  {
    CellIndices result;
    for (const VertexMask part : nodes)
      {
        VertexMask old_part = 0;
        for (unsigned int v = 0; v < n_vertices; ++v)
          old_part |= ((part >> v) & 1U) << vertices[v];
        result.push_back(node_at(*this, old_part));
      }
    return result;
  }

  const CellShape &
  shape_of(CellKind kind)
  {
    // A tetrahedron's children are Freudenthal's, which do not degenerate however often they are
    // refined, in an order of vertices that keeps the orientation.
    static const std::array<CellShape, n_cell_kinds> shapes = {
      make_shape(0, CellKind::point, "0", "", "0"),
      make_shape(1, CellKind::point, "0 1 01", "0 1", "10"),
      make_shape(2, CellKind::line, "0 1 2 01 12 20", "01 12 20", "021",
                 {"0 01 02", "01 1 12", "02 12 2", "12 02 01"}),
      make_shape(2, CellKind::line, "0 1 2 3 02 13 01 23 0123", "20 13 01 32", "0213"),
      make_shape(3, CellKind::triangle, "0 1 2 3 01 12 20 03 13 23", "021 013 032 123", "2103",
                 {"0 01 02 03", "01 1 12 13", "02 12 2 23", "03 13 23 3", "01 02 03 13",
                  "12 02 01 13", "02 03 13 23", "13 12 02 23"}),
      make_shape(3, CellKind::quadrilateral,
                 "0 1 2 3 4 5 6 7 02 13 01 23 46 57 45 67 04 15 26 37 "
                 "0246 1357 0145 2367 0123 4567 01234567",
                 "0462 1375 0154 2673 0231 4576", "45670123")};
    return shapes[static_cast<unsigned int>(kind)];
  }

  VertexMask
  mask_of(const CellIndices &vertices)
  {
    VertexMask mask = 0;
    for (const std::uint8_t vertex : vertices)
      mask |= 1U << vertex;
    return mask;
  }

  Coordinates
  centre_of(VertexMask part, const Coordinates *vertices)
  {
    Coordinates  sum   = {};
    unsigned int count = 0;
    for (unsigned int v = 0; (part >> v) != 0; ++v)
      if ((part >> v) & 1U)
        {
          for (unsigned int d = 0; d < 3; ++d)
            sum[d] += vertices[v][d];
          ++count;
        }
    return {sum[0] / count, sum[1] / count, sum[2] / count};
  }
} // namespace ersatz
