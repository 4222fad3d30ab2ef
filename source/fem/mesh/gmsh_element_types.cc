#include "fem/mesh/gmsh_element_types.h"

#include <fmt/core.h>

#include <map>
#include <set>

namespace ersatz
{
  namespace
  {
    std::map<int, GmshElementType>
    make_types()
    {
      std::map<int, GmshElementType> types;

      // The types of one kind differ only in how many of the nodes they have.
      const auto add = [&](CellKind kind, std::string_view nodes,
                           const std::map<int, unsigned int> &n_nodes_of_type) {
        for (const auto &[number, n_nodes] : n_nodes_of_type)
          {
            types[number] = {kind, shape_of(kind).nodes_at(nodes)};
            types[number].places.resize(n_nodes);
          }
      };
      add(CellKind::point, "0", {{15, 1}});
      add(CellKind::line, "0 1 01", {{1, 2}, {8, 3}});
      add(CellKind::triangle, "0 1 2 01 12 20", {{2, 3}, {9, 6}});
      add(CellKind::quadrilateral, "0 1 3 2 01 13 32 20 0123", {{3, 4}, {16, 8}, {10, 9}});
      add(CellKind::tetrahedron, "0 1 2 3 01 12 20 03 23 13", {{4, 4}, {11, 10}});
      add(CellKind::hexahedron,
          "0 1 3 2 4 5 7 6 01 02 04 13 15 32 37 26 45 46 57 76 "
          "0123 0145 0246 1357 2367 4567 01234567",
          {{5, 8}, {17, 20}, {12, 27}});
      return types;
    }

    [[noreturn]] void
    refuse_type(int number, const GmshScanner &scanner)
    {
      const std::set<int> prisms   = {6, 13, 18};
      const std::set<int> pyramids = {7, 14, 19};
      if (prisms.count(number) + pyramids.count(number) > 0)
        scanner.refuse(fmt::format(
          "the mesh has {}, which are not supported. Mesh the geometry with tetrahedra or "
          "hexahedra alone, or split every cell into hexahedra:\n  {}",
          prisms.count(number) > 0 ? "prisms" : "pyramids",
          scanner.gmsh_command("-setnumber Mesh.SubdivisionAlgorithm 2 "
                               "-setnumber Mesh.SecondOrderLinear 1 -3")));
      scanner.refuse(fmt::format(
        "element type {} is not supported: cells must be triangles, quadrilaterals, tetrahedra or "
        "hexahedra of order 1 or 2. If the order is higher, mesh the geometry again with -order 2, "
        "or lower the order of this file:\n  {}",
        number, scanner.gmsh_command("-order 2 -3")));
    }
  } // namespace

  const GmshElementType &
  gmsh_element_type(int number, const GmshScanner &scanner)
  {
    static const std::map<int, GmshElementType> types = make_types();

    const auto found = types.find(number);
    if (found == types.end())
      refuse_type(number, scanner);
    return found->second;
  }
} // namespace ersatz
