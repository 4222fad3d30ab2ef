#include <ersatz/base/exceptions.h>

#include "fem/mesh/coarse_mesh.h"
#include "fem/mesh/vertex_keys.h"

#include <boost/pending/disjoint_sets.hpp>
#include <fmt/core.h>

#include <bitset>

namespace ersatz
{
  namespace
  {
    /// A face as one cell, or one element of the list, sees it.
    struct FaceSide
    {
      VertexKey<4> key;

      /// The cell, or for an element its block.
      std::uint32_t owner;

      /// Which face of the cell; 0 for an element.
      VertexMask part;

      /// Which of its two sides the normal is on.
      bool sense;
    };

    /// Whether @p cycle goes on from its lowest vertex to the lower of that one's neighbours.
    bool
    sense_of(const std::uint32_t *vertices, const CellIndices &cycle)
    {
      const std::size_t n = cycle.size();
      if (n == 2)
        return vertices[cycle[0]] < vertices[cycle[1]];
      std::size_t lowest = 0;
      for (std::size_t v = 1; v < n; ++v)
        if (vertices[cycle[v]] < vertices[cycle[lowest]])
          lowest = v;
      return vertices[cycle[lowest + 1 < n ? lowest + 1 : 0]] <
             vertices[cycle[(lowest > 0 ? lowest : n) - 1]];
    }

    template <typename Taker>
    void
    list_face_sides(const CoarseMesh &mesh, const ElementList &list, const Taker &take)
    {
      for (std::uint32_t cell = 0; cell < mesh.cells.size(); ++cell)
        for (const CellIndices &face : shape_of(mesh.cells[cell].kind).faces)
          {
            const VertexMask part = mask_of(face);
            take({key_of<4>(mesh.nodes_of(cell), part), cell, part,
                  sense_of(mesh.nodes_of(cell), face)});
          }

      for (std::uint32_t b = 0; b < list.blocks.size(); ++b)
        {
          const ElementBlock &block = list.blocks[b];
          const CellShape    &shape = shape_of(block.kind);
          if (shape.dimension + 1 != mesh.dimension || block.groups.empty())
            continue;
          CellIndices cycle = {0, 1, 3, 2};
          if (shape.is_simplex())
            cycle = shape.dimension == 1 ? CellIndices{0, 1} : CellIndices{0, 1, 2};
          for (std::size_t first = 0; first < block.nodes.size(); first += block.n_nodes)
            take({key_of<4>(&block.nodes[first], mask_of(cycle)), b, 0,
                  sense_of(&block.nodes[first], cycle)});
        }
    }

    /// The cells [@p first, @p last) share a face. Two of them on one side of it overlap.
    void
    refuse_overlap(const CoarseMesh &mesh, const FaceSide *first, const FaceSide *last)
    {
      if (last - first < 2 || (last - first == 2 && first[0].sense != first[1].sense))
        return;
      const FaceSide    &a     = first[0].sense == first[1].sense ? first[0] : first[2];
      const FaceSide    &b     = a.sense == first[1].sense ? first[1] : first[0];
      const auto         pair  = std::minmax(mesh.cells[a.owner].label, mesh.cells[b.owner].label);
      const Coordinates &point = mesh.points[a.key[0]];
      throw ExcInvalidInput(fmt::format(
        "{}: elements {} and {} overlap at ({:.6g}, {:.6g}, {:.6g}): they lie on the same side of "
        "the face that they share, so one is inverted or two parts of the geometry cover each "
        "other. Mesh it again, after joining such parts with BooleanFragments.",
        mesh.origin, pair.first, pair.second, point[0], point[1], point[2]));
    }

    /// The side from which a tagged interior face is listed, so that all normals of a group agree:
    /// that of the lower region, or within one region that which the element's own normal leaves.
    const FaceSide &
    chosen_side(const CoarseMesh &mesh, const FaceSide *sides, const FaceSide &element)
    {
      const GroupSet &a = mesh.group_sets[mesh.cells[sides[0].owner].groups];
      const GroupSet &b = mesh.group_sets[mesh.cells[sides[1].owner].groups];
      return (a == b ? sides[0].sense == element.sense : a < b) ? sides[0] : sides[1];
    }

    void
    find_faces_and_bodies(CoarseMesh &mesh, const ElementList &list)
    {
      boost::disjoint_sets_with_storage<> bodies(mesh.cells.size());

      const auto list_sides = [&](const auto &take) { list_face_sides(mesh, list, take); };
      visit_equal_keys<FaceSide>(mesh.points.size(), list_sides, [&](auto first, auto last) {
        FaceSide *elements = std::partition(first, last, [](auto &side) { return side.part != 0; });
        refuse_overlap(mesh, first, elements);
        const bool is_interior = elements - first == 2;
        if (is_interior)
          bodies.union_set(first[0].owner, first[1].owner);
        if (elements == first || (is_interior && elements == last))
          return;

        std::sort(elements, last, [](auto &a, auto &b) { return a.owner < b.owner; });
        GroupSet set;
        for (const FaceSide *element = elements; element != last; ++element)
          for (const unsigned int group : mesh.groups_of(list.blocks[element->owner]))
            set.push_back(group);
        const FaceSide &side = is_interior ? chosen_side(mesh, first, *elements) : *first;
        mesh.faces.push_back({side.owner, mesh.index_of_group_set(set), side.part, !is_interior});
      });
      std::sort(mesh.faces.begin(), mesh.faces.end(), [](const auto &a, const auto &b) {
        return std::tie(a.cell, a.part) < std::tie(b.cell, b.part);
      });

      std::vector<std::uint32_t> body_of_root(mesh.cells.size(), UINT32_MAX);
      std::uint32_t              n_bodies = 0;
      for (std::size_t cell = 0; cell < mesh.cells.size(); ++cell)
        {
          std::uint32_t &body = body_of_root[bodies.find_set(cell)];
          if (body == UINT32_MAX)
            body = n_bodies++;
          mesh.cells[cell].body = body;
        }
    }

    void
    find_marks(CoarseMesh &mesh, const ElementList &list)
    {
      std::multimap<VertexKey<2>, const ElementBlock *> wanted;
      std::vector<bool>                                 is_touched(mesh.points.size(), false);
      for (const ElementBlock &block : list.blocks)
        if (const CellShape &shape = shape_of(block.kind);
            shape.dimension + 1 < mesh.dimension && !block.groups.empty())
          for (std::size_t first = 0; first < block.nodes.size(); first += block.n_nodes)
            {
              wanted.emplace(key_of<2>(&block.nodes[first], shape.nodes.back()), &block);
              is_touched[block.nodes[first]] = true;
            }

      for (std::uint32_t cell = 0; cell < mesh.cells.size() && !wanted.empty(); ++cell)
        {
          const CellShape     &shape    = shape_of(mesh.cells[cell].kind);
          const std::uint32_t *vertices = mesh.nodes_of(cell);
          if (std::none_of(vertices, vertices + shape.n_vertices,
                           [&](std::uint32_t vertex) { return is_touched[vertex]; }))
            continue;
          for (const VertexMask part : shape.nodes)
            if (std::bitset<8>(part).count() <= 2)
              {
                const auto [first, last] = wanted.equal_range(key_of<2>(vertices, part));
                for (auto entry = first; entry != last; ++entry)
                  for (const unsigned int group : mesh.groups_of(*entry->second))
                    mesh.marks.push_back({cell, group, part});
                wanted.erase(first, last);
              }
        }
    }
  } // namespace

  void
  connect_cells(CoarseMesh &mesh, const ElementList &list)
  {
    mesh.faces.clear();
    mesh.marks.clear();
    find_faces_and_bodies(mesh, list);
    find_marks(mesh, list);
  }
} // namespace ersatz
