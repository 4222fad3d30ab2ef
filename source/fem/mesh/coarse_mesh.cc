#include "fem/mesh/coarse_mesh.h"

#include <ersatz/base/exceptions.h>

#include "fem/mesh/vertex_keys.h"

#include <fmt/core.h>

#include <set>

namespace ersatz
{
  namespace
  {
    struct ListedCell
    {
      VertexKey<8>  key;
      std::uint32_t block;
      std::uint32_t index;
    };

    std::vector<MeshGroup>
    list_groups(const ElementList &list)
    {
      std::set<std::pair<unsigned int, int>> keys;
      for (const ElementBlock &block : list.blocks)
        for (const int number : block.groups)
          keys.emplace(shape_of(block.kind).dimension, number);

      std::vector<MeshGroup> groups;
      for (const auto &key : keys)
        {
          const auto named = list.group_names.find(key);
          groups.push_back(
            {key.first, key.second, named == list.group_names.end() ? "" : named->second});
        }
      return groups;
    }

    /// Whether the nodes of a second-order element are off those of its straight form.
    bool
    is_curved(const ElementList &list, const ElementBlock &block, std::size_t index)
    {
      const std::uint32_t *nodes = block.nodes.data() + index * block.n_nodes;
      CellGeometry         straight;
      straight.kind = block.kind;
      for (unsigned int v = 0; v < shape_of(block.kind).n_vertices; ++v)
        straight.nodes[v] = list.points[nodes[v]];
      const double tolerance = 1e-10 * length(straight.box().extent());
      raise_degree(straight);
      for (unsigned int n = 0; n < block.n_nodes; ++n)
        if (length(difference(straight.nodes[n], list.points[nodes[n]])) > tolerance)
          return true;
      return false;
    }

    unsigned int
    find_geometry_degree(const ElementList &list, unsigned int dimension)
    {
      for (const ElementBlock &block : list.blocks)
        if (const CellShape &shape = shape_of(block.kind);
            shape.dimension == dimension && block.n_nodes > shape.n_vertices)
          for (std::size_t index = 0; index < block.labels.size(); ++index)
            if (is_curved(list, block, index))
              return 2;
      return 1;
    }

    /// Where a cell that has only the first @p n_given of its @p nodes puts the centre of @p part.
    Coordinates
    missing_node(const CoarseMesh    &mesh,
                 const CellShape     &shape,
                 const std::uint32_t *nodes,
                 unsigned int         n_given,
                 VertexMask           part)
    {
      // The serendipity functions at the centre of a face or a hexahedron.
      const double vertex_weight = -0.25;
      const double edge_weight   = part == 0xFF ? 0.25 : 0.5;

      Coordinates sum   = {};
      double      total = 0;
      for (unsigned int n = 0; n < n_given; ++n)
        if (is_within(shape.nodes[n], part))
          {
            const double weight = n < shape.n_vertices ? vertex_weight : edge_weight;
            for (unsigned int d = 0; d < 3; ++d)
              sum[d] += weight * mesh.points[nodes[n]][d];
            total += weight;
          }
      return {sum[0] / total, sum[1] / total, sum[2] / total};
    }

    void
    append_cell(CoarseMesh         &mesh,
                const ElementBlock &block,
                std::size_t         index,
                std::uint32_t       groups)
    {
      const CellShape     &shape = shape_of(block.kind);
      const std::uint32_t *nodes = block.nodes.data() + index * block.n_nodes;
      mesh.cells.push_back({block.labels[index], static_cast<std::uint32_t>(mesh.nodes.size()),
                            groups, 0, block.kind});
      for (unsigned int n = 0; n < shape.n_nodes(mesh.geometry_degree); ++n)
        if (n < block.n_nodes)
          mesh.nodes.push_back(nodes[n]);
        else
          {
            mesh.nodes.push_back(mesh.points.size());
            mesh.points.push_back(missing_node(mesh, shape, nodes, block.n_nodes, shape.nodes[n]));
          }
    }

    /// Format 2.2 lists a cell once for each of its groups.
    void
    append_each_cell_once(CoarseMesh &mesh, const ElementList &list)
    {
      const auto list_cells = [&](const auto &take) {
        for (std::uint32_t b = 0; b < list.blocks.size(); ++b)
          {
            const ElementBlock &block = list.blocks[b];
            const CellShape    &shape = shape_of(block.kind);
            const unsigned int  whole = (1U << shape.n_vertices) - 1;
            if (shape.dimension == mesh.dimension)
              for (std::uint32_t i = 0; i < block.labels.size(); ++i)
                take({key_of<8>(&block.nodes[std::size_t(i) * block.n_nodes], whole), b, i});
          }
      };

      std::vector<std::uint32_t> set_of_block(list.blocks.size(), UINT32_MAX);
      visit_equal_keys<ListedCell>(list.points.size(), list_cells, [&](auto first, auto last) {
        std::uint32_t groups = set_of_block[first->block];
        if (groups == UINT32_MAX || last - first > 1)
          {
            GroupSet set;
            for (auto copy = first; copy != last; ++copy)
              for (const unsigned int group : mesh.groups_of(list.blocks[copy->block]))
                set.push_back(group);
            groups = mesh.index_of_group_set(set);
            if (last - first == 1)
              set_of_block[first->block] = groups;
          }
        append_cell(mesh, list.blocks[first->block], first->index, groups);
      });
    }

    void
    flatten(CoarseMesh &mesh)
    {
      Box box;
      for (const std::uint32_t node : mesh.nodes)
        box.include(mesh.points[node]);
      if (box.extent()[2] > 1e-9 * length(box.extent()))
        throw ExcInvalidInput(fmt::format(
          "{}: the mesh has only surface cells, and they are not in a plane z = constant: z runs "
          "from {} to {}. For a solid, mesh with gmsh -3 and put the volumes in a Physical Volume; "
          "for a plane problem, draw it in the x-y plane.",
          mesh.origin, box.lower[2], box.upper[2]));
      for (Coordinates &point : mesh.points)
        point[2] = 0;
    }

    struct CellCentre
    {
      std::array<float, 3> point;
      std::uint32_t        cell;
    };

    /// Halves the cells across their longest extent, again and again. The result is unique.
    void
    bisect(CellCentre *first, CellCentre *last)
    {
      if (last - first < 2)
        return;
      Box box;
      for (const CellCentre *centre = first; centre != last; ++centre)
        box.include({centre->point[0], centre->point[1], centre->point[2]});
      const Coordinates extent = box.extent();
      const auto        axis   = std::max_element(extent.begin(), extent.end()) - extent.begin();

      CellCentre *middle = first + (last - first) / 2;
      std::nth_element(first, middle, last, [axis](const CellCentre &a, const CellCentre &b) {
        return std::tie(a.point[axis], a.cell) < std::tie(b.point[axis], b.cell);
      });
      bisect(first, middle);
      bisect(middle, last);
    }
  } // namespace

  CellGeometry
  CoarseMesh::geometry_of(std::size_t cell) const
  {
    CellGeometry geometry;
    geometry.kind              = cells[cell].kind;
    geometry.degree            = geometry_degree;
    const unsigned int n_nodes = shape_of(geometry.kind).n_nodes(geometry_degree);
    for (unsigned int n = 0; n < n_nodes; ++n)
      geometry.nodes[n] = points[nodes_of(cell)[n]];
    return geometry;
  }

  void
  CoarseMesh::turn_cell(std::size_t cell, const CellIndices &vertices)
  {
    const CellShape                 &shape = shape_of(cells[cell].kind);
    const CellIndices                order = shape.nodes_after_turn(vertices);
    const std::vector<std::uint32_t> old(nodes_of(cell),
                                         nodes_of(cell) + shape.n_nodes(geometry_degree));
    for (std::size_t n = 0; n < old.size(); ++n)
      nodes[cells[cell].first_node + n] = old[order[n]];
  }

  GroupSet
  CoarseMesh::groups_of(const ElementBlock &block) const
  {
    const auto is_before = [](const MeshGroup &a, const MeshGroup &b) {
      return std::tie(a.dimension, a.number) < std::tie(b.dimension, b.number);
    };
    GroupSet set;
    for (const int number : block.groups)
      {
        const MeshGroup group = {shape_of(block.kind).dimension, number, {}};
        set.push_back(std::lower_bound(groups.begin(), groups.end(), group, is_before) -
                      groups.begin());
      }
    return set;
  }

  std::uint32_t
  CoarseMesh::index_of_group_set(GroupSet set)
  {
    std::sort(set.begin(), set.end());
    set.erase(std::unique(set.begin(), set.end()), set.end());
    const auto [entry, is_new] = group_set_indices.try_emplace(set, group_sets.size());
    if (is_new)
      group_sets.push_back(set);
    return entry->second;
  }

  CoarseMesh
  collect_cells(const ElementList &list)
  {
    CoarseMesh mesh;
    mesh.origin    = list.origin;
    mesh.dimension = list.dimension();
    if (mesh.dimension < 2)
      throw ExcInvalidInput(fmt::format(
        "{}: the mesh has no triangles, quadrilaterals, tetrahedra or hexahedra. Mesh with gmsh -2 "
        "or -3. Once there is any physical group, Gmsh saves only what is in one: add a Physical "
        "Surface or Physical Volume for the domain.",
        list.origin));

    mesh.points          = list.points;
    mesh.groups          = list_groups(list);
    mesh.geometry_degree = find_geometry_degree(list, mesh.dimension);
    append_each_cell_once(mesh, list);
    std::stable_sort(mesh.cells.begin(), mesh.cells.end(),
                     [](const auto &a, const auto &b) { return a.label < b.label; });
    if (mesh.dimension == 2)
      flatten(mesh);
    return mesh;
  }

  void
  mend_orientation(CoarseMesh &mesh)
  {
    for (std::size_t cell = 0; cell < mesh.cells.size(); ++cell)
      {
        const CellShape   &shape       = shape_of(mesh.cells[cell].kind);
        const CellGeometry geometry    = mesh.geometry_of(cell);
        const Orientation  orientation = orientation_of(geometry);
        const auto         key = key_of<8>(mesh.nodes_of(cell), (1U << shape.n_vertices) - 1);
        const auto         end = key.begin() + shape.n_vertices;

        const char *fault = nullptr;
        if (std::adjacent_find(key.begin(), end) != end)
          fault = "is degenerate: it has the same node at two corners. Mesh the geometry again";
        else if (orientation == Orientation::degenerate)
          fault = "is degenerate: it has no area or volume. Mesh the geometry again";
        else if (orientation == Orientation::tangled)
          fault = "is tangled: part of it is inverted. Mesh more finely there, or for second-order "
                  "cells with gmsh -optimize_ho";
        if (fault != nullptr)
          throw ExcInvalidInput(fmt::format(
            "{}: element {}, at ({:.6g}, {:.6g}, {:.6g}), {}.", mesh.origin, mesh.cells[cell].label,
            geometry.nodes[0][0], geometry.nodes[0][1], geometry.nodes[0][2], fault));
        if (orientation == Orientation::negative)
          mesh.turn_cell(cell, shape.mirror_image);
      }
  }

  void
  sort_cells_in_space(CoarseMesh &mesh)
  {
    Box whole;
    for (const std::uint32_t node : mesh.nodes)
      whole.include(mesh.points[node]);
    const double scale = 1 / length(whole.extent());

    std::vector<CellCentre> centres(mesh.cells.size());
    for (std::uint32_t cell = 0; cell < centres.size(); ++cell)
      {
        const Box box      = mesh.geometry_of(cell).box();
        centres[cell].cell = cell;
        for (unsigned int d = 0; d < 3; ++d)
          centres[cell].point[d] =
            static_cast<float>(scale * ((box.lower[d] + box.upper[d]) / 2 - whole.lower[d]));
      }
    bisect(centres.data(), centres.data() + centres.size());

    // The nodes follow their cells, which keeps all later work in the cache.
    std::vector<CoarseMesh::Cell> cells;
    std::vector<std::uint32_t>    nodes;
    cells.reserve(mesh.cells.size());
    nodes.reserve(mesh.nodes.size());
    for (const CellCentre &centre : centres)
      {
        CoarseMesh::Cell &cell = cells.emplace_back(mesh.cells[centre.cell]);
        cell.first_node        = nodes.size();
        nodes.insert(nodes.end(), mesh.nodes_of(centre.cell),
                     mesh.nodes_of(centre.cell) +
                       shape_of(cell.kind).n_nodes(mesh.geometry_degree));
      }
    mesh.cells = std::move(cells);
    mesh.nodes = std::move(nodes);
  }

  void
  drop_empty_groups(CoarseMesh &mesh)
  {
    std::vector<bool> is_used(mesh.groups.size(), false);
    for (const GroupSet &set : mesh.group_sets)
      for (const unsigned int group : set)
        is_used[group] = true;
    for (const CoarseMesh::Mark &mark : mesh.marks)
      is_used[mark.group] = true;

    std::vector<MeshGroup>    kept;
    std::vector<unsigned int> new_index;
    for (std::size_t group = 0; group < mesh.groups.size(); ++group)
      {
        new_index.push_back(kept.size());
        if (is_used[group])
          kept.push_back(mesh.groups[group]);
      }
    mesh.groups = std::move(kept);
    for (GroupSet &set : mesh.group_sets)
      for (unsigned int &group : set)
        group = new_index[group];
    for (CoarseMesh::Mark &mark : mesh.marks)
      mark.group = new_index[mark.group];
  }
} // namespace ersatz
