#include "fem/mesh/local_mesh.h"

#include <ersatz/base/exceptions.h>

#include <fmt/core.h>

namespace ersatz
{
  namespace
  {
    /// Where a refined cell lies in its coarse cell.
    struct Descendant
    {
      std::uint32_t ancestor = 0;
      CellGeometry  geometry;

      /// For each vertex, the smallest part of the ancestor that it is on.
      std::array<VertexMask, 8> supports = {1, 2, 4, 8, 16, 32, 64, 128};

      [[nodiscard]] VertexMask
      support_of(VertexMask part) const
      {
        VertexMask result = 0;
        for (unsigned int v = 0; v < supports.size(); ++v)
          if ((part >> v) & 1U)
            result |= supports[v];
        return result;
      }

      /// The vertices that are on @p part of the ancestor.
      [[nodiscard]] VertexMask
      vertices_on(VertexMask part) const
      {
        VertexMask result = 0;
        for (unsigned int v = 0; v < shape_of(geometry.kind).n_vertices; ++v)
          if (is_within(supports[v], part))
            result |= 1U << v;
        return result;
      }
    };

    Descendant
    descend(const CoarseMesh &coarse, std::uint64_t key, unsigned int n_refinements)
    {
      const auto ancestor = static_cast<std::uint32_t>(key >> (coarse.dimension * n_refinements));
      Descendant cell     = {ancestor, coarse.geometry_of(ancestor)};

      const CellShape &shape = shape_of(cell.geometry.kind);
      for (unsigned int level = n_refinements; level-- > 0;)
        {
          const unsigned int child = (key >> (coarse.dimension * level)) % shape.children.size();
          std::array<VertexMask, 8> supports = {};
          for (unsigned int v = 0; v < shape.n_vertices; ++v)
            supports[v] = cell.support_of(shape.nodes[shape.children[child][v]]);
          cell.supports = supports;
          cell.geometry = child_of(cell.geometry, child);
        }
      return cell;
    }

    /// The first of @p parts, from @p first on, that is not of a cell before @p cell.
    template <typename Part>
    std::size_t
    advance_to(const std::vector<Part> &parts, std::size_t first, std::uint32_t cell)
    {
      while (first < parts.size() && parts[first].cell < cell)
        ++first;
      return first;
    }

    class Inheritance
    {
    public:
      /// Hands the faces and marks of its ancestor on to the last cell of @p mesh.
      void
      pass_on(const CoarseMesh &coarse, const Descendant &cell, LocalMesh &mesh)
      {
        const auto index = static_cast<std::uint32_t>(mesh.cells.size() - 1);

        first_face = advance_to(coarse.faces, first_face, cell.ancestor);
        for (auto f = first_face, end = advance_to(coarse.faces, f, cell.ancestor + 1); f < end;
             ++f)
          {
            const CoarseMesh::Face &face = coarse.faces[f];
            const VertexMask        part = cell.vertices_on(face.part);
            for (const CellIndices &vertices : shape_of(cell.geometry.kind).faces)
              if (mask_of(vertices) == part)
                mesh.faces.push_back({index, face.groups, part, face.on_boundary});
          }

        first_mark = advance_to(coarse.marks, first_mark, cell.ancestor);
        for (auto m = first_mark, end = advance_to(coarse.marks, m, cell.ancestor + 1); m < end;
             ++m)
          if (const VertexMask part = cell.vertices_on(coarse.marks[m].part); part != 0)
            mesh.marks.push_back({index, coarse.marks[m].group, part});
      }

    private:
      std::size_t first_face = 0;
      std::size_t first_mark = 0;
    };

    /// Takes the global numbers in `cell_nodes` to local ones.
    void
    number_locally(LocalMesh &mesh, std::size_t first_owned)
    {
      const auto is_owned = [&](std::uint32_t node) {
        return node >= first_owned && node - first_owned < mesh.n_owned_nodes;
      };
      std::vector<std::uint32_t> ghosts;
      std::remove_copy_if(mesh.cell_nodes.begin(), mesh.cell_nodes.end(),
                          std::back_inserter(ghosts), is_owned);
      std::sort(ghosts.begin(), ghosts.end());
      ghosts.erase(std::unique(ghosts.begin(), ghosts.end()), ghosts.end());

      for (std::uint32_t &node : mesh.cell_nodes)
        node = is_owned(node)
                 ? node - first_owned
                 : mesh.n_owned_nodes +
                     (std::lower_bound(ghosts.begin(), ghosts.end(), node) - ghosts.begin());
      for (std::size_t node = 0; node < mesh.n_owned_nodes; ++node)
        mesh.global_nodes.push_back(first_owned + node);
      mesh.global_nodes.insert(mesh.global_nodes.end(), ghosts.begin(), ghosts.end());
    }

    void
    follow_manifolds(CellGeometry &geometry, const Coordinates *nodes, const std::string &origin)
    {
      geometry.degree = 2;
      std::copy_n(nodes, shape_of(geometry.kind).n_nodes(2), geometry.nodes.begin());
      if (orientation_of(geometry) != Orientation::positive)
        throw ExcInvalidInput(
          fmt::format("{}: the curved cell at ({:.6g}, {:.6g}, {:.6g}) is tangled. Ask for more "
                      "cells in Mesh/Arguments, or for more Mesh/Refinements.",
                      origin, nodes[0][0], nodes[0][1], nodes[0][2]));
    }

    constexpr std::uint64_t no_key = UINT64_MAX;

    /// A node has its key and its point from the first cell that it is in. That cell is local for
    /// every owned node, so neither depends on the number of ranks.
    void
    place_nodes(LocalMesh &mesh, std::size_t cell, std::uint64_t cell_key, CellGeometry &geometry)
    {
      if (mesh.n_curved_nodes > 0)
        std::copy_n(geometry.nodes.begin(), shape_of(geometry.kind).n_nodes(2),
                    &mesh.curved_nodes[cell * mesh.n_curved_nodes]);
      if (mesh.degree == 2)
        raise_degree(geometry);
      const NodeRange range = mesh.nodes_of(cell);
      for (unsigned int n = 0; n < range.n_nodes; ++n)
        if (mesh.node_keys[range.nodes[n]] == no_key)
          {
            mesh.node_keys[range.nodes[n]] = cell_key * n_max_cell_nodes + n;
            std::copy_n(geometry.nodes[n].begin(), 3, mesh.node_points.row(range.nodes[n]));
          }
    }

    LocalMesh
    start_local_mesh(const CoarseMesh       &coarse,
                     NumberedCells          &numbered,
                     const NumberingOptions &options)
    {
      LocalMesh mesh;
      mesh.dimension       = coarse.dimension;
      mesh.degree          = options.degree;
      mesh.geometry_degree = numbered.curved_nodes.empty() ? coarse.geometry_degree : 2;
      mesh.groups          = coarse.groups;
      mesh.group_sets      = coarse.group_sets;
      mesh.n_global_cells  = coarse.cells.size() << (coarse.dimension * options.n_refinements);
      mesh.n_global_nodes  = numbered.n_global_nodes;
      mesh.n_owned_nodes   = numbered.n_owned;
      mesh.cell_nodes      = std::move(numbered.nodes);
      number_locally(mesh, numbered.first_owned);

      mesh.node_keys.assign(mesh.global_nodes.size(), no_key);
      mesh.node_points = Matrix(mesh.global_nodes.size(), 3);
      mesh.cells.reserve(numbered.keys.size());
      if (mesh.geometry_degree > mesh.degree)
        for (const CoarseMesh::Cell &cell : coarse.cells)
          mesh.n_curved_nodes = std::max(mesh.n_curved_nodes, shape_of(cell.kind).n_nodes(2));
      mesh.curved_nodes.resize(numbered.keys.size() * mesh.n_curved_nodes);
      return mesh;
    }
  } // namespace

  NodeRange
  LocalMesh::nodes_of(std::size_t cell) const
  {
    return {cell_nodes.data() + cells[cell].first_node, shape_of(cells[cell].kind).n_nodes(degree)};
  }

  CellGeometry
  LocalMesh::geometry_of(std::size_t cell) const
  {
    CellGeometry geometry;
    geometry.kind              = cells[cell].kind;
    geometry.degree            = geometry_degree;
    const unsigned int n_nodes = shape_of(geometry.kind).n_nodes(geometry_degree);
    for (unsigned int n = 0; n < n_nodes; ++n)
      if (n_curved_nodes > 0)
        geometry.nodes[n] = curved_nodes[cell * n_curved_nodes + n];
      else
        std::copy_n(node_points.row(cell_nodes[cells[cell].first_node + n]), 3,
                    geometry.nodes[n].begin());
    return geometry;
  }

  void
  LocalMesh::append_owned_nodes(std::size_t                 cell,
                                VertexMask                  part,
                                std::vector<std::uint32_t> &nodes) const
  {
    const NodeRange range = nodes_of(cell);
    for (unsigned int n = 0; n < range.n_nodes; ++n)
      if (is_within(shape_of(cells[cell].kind).nodes[n], part) && range.nodes[n] < n_owned_nodes)
        nodes.push_back(range.nodes[n]);
  }

  LocalMesh
  make_local_mesh(const CoarseMesh &coarse, NumberedCells numbered, const NumberingOptions &options)
  {
    LocalMesh     mesh = start_local_mesh(coarse, numbered, options);
    Inheritance   inheritance;
    std::uint32_t first_node = 0;
    for (std::size_t c = 0; c < numbered.keys.size(); ++c)
      {
        Descendant              cell     = descend(coarse, numbered.keys[c], options.n_refinements);
        const CoarseMesh::Cell &ancestor = coarse.cells[cell.ancestor];
        const CellShape        &shape    = shape_of(ancestor.kind);
        mesh.cells.push_back(
          {first_node, ancestor.groups, ancestor.body, ancestor.kind, numbered.is_owned[c]});
        first_node += shape.n_nodes(mesh.degree);

        inheritance.pass_on(coarse, cell, mesh);
        if (!numbered.curved_nodes.empty())
          follow_manifolds(cell.geometry, &numbered.curved_nodes[c * shape.n_nodes(2)],
                           coarse.origin);
        place_nodes(mesh, c, numbered.keys[c], cell.geometry);
      }
    mesh.node_keys.resize(mesh.n_owned_nodes);
    return mesh;
  }
} // namespace ersatz
