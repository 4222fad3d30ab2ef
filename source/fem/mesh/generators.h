#pragma once

#include <ersatz/fem/mesh.h>

#include "fem/mesh/element_list.h"

#include <any>

namespace ersatz
{
  /// An unrefined mesh from a file or a generator.
  struct InputMesh
  {
    ElementList elements;

    /// If a generator attached manifolds: a std::shared_ptr to its dealii::Triangulation, whose
    /// cells are labelled by their index from 1 on. Empty otherwise.
    std::any triangulation_with_manifolds;
  };

  /// Runs one of deal.II's generators. Material and boundary ids become groups.
  /// @throws ExcInvalidInput for an unknown name or unfit arguments.
  [[nodiscard]] InputMesh
  generate_mesh(const MeshSource &source);
} // namespace ersatz
