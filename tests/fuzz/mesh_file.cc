#include <ersatz/base/exceptions.h>

#include "fem/mesh/coarse_mesh.h"
#include "fem/mesh/gmsh_reader.h"

#include <cstdlib>

namespace
{
  using namespace ersatz;

  bool
  is_sound(const CoarseMesh &mesh)
  {
    bool sound = !mesh.faces.empty();
    for (std::size_t cell = 0; cell < mesh.cells.size(); ++cell)
      sound = sound && orientation_of(mesh.geometry_of(cell)) != Orientation::negative &&
              mesh.cells[cell].groups < mesh.group_sets.size();
    for (const CoarseMesh::Face &face : mesh.faces)
      sound = sound && face.cell < mesh.cells.size() && face.groups < mesh.group_sets.size();
    for (const CoarseMesh::Mark &mark : mesh.marks)
      sound = sound && mark.cell < mesh.cells.size() && mark.group < mesh.groups.size();
    for (const GroupSet &set : mesh.group_sets)
      sound = sound && (set.empty() || set.back() < mesh.groups.size());
    return sound;
  }
} // namespace

extern "C" int
LLVMFuzzerTestOneInput(const std::uint8_t *bytes, std::size_t n_bytes)
try
  {
    const ElementList list =
      read_gmsh({reinterpret_cast<const char *>(bytes), n_bytes}, "fuzz.msh");
    CoarseMesh mesh = collect_cells(list);
    mend_orientation(mesh);
    sort_cells_in_space(mesh);
    connect_cells(mesh, list);
    drop_empty_groups(mesh);
    if (!is_sound(mesh))
      std::abort();
    return 0;
  }

catch (const ExcInvalidInput &)
  {
    return 0;
  }
