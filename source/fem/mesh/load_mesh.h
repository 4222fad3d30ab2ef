#pragma once

#include "fem/mesh/generators.h"
#include "fem/mesh/local_mesh.h"

namespace ersatz
{
  /// Reads the file or runs the generator.
  [[nodiscard]] InputMesh
  read_or_generate(const MeshSource &source);

  /// All the steps from @p source to this rank's part of the mesh. Collective.
  /// @throws ExcInvalidInput on all ranks.
  [[nodiscard]] LocalMesh
  load_mesh(const MeshSource &source, unsigned int degree, const Communicator &ranks);
} // namespace ersatz
