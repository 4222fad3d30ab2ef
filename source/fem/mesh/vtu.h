#pragma once

#include "fem/mesh/local_mesh.h"

namespace ersatz
{
  /// Discretization::write_vtu(). deal.II 9.4's DataOut would round the values to single precision.
  void
  write_vtu_file(const std::filesystem::path   &path,
                 const LocalMesh               &mesh,
                 const std::vector<NamedField> &fields,
                 const Matrix                  &node_points,
                 const Communicator            &ranks);
} // namespace ersatz
