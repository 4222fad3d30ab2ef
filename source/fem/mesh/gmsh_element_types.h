#pragma once

#include "fem/mesh/cell_shape.h"
#include "fem/mesh/gmsh_scanner.h"

namespace ersatz
{
  struct GmshElementType
  {
    CellKind kind = CellKind::point;

    /// For each node in Gmsh's order, which node of the CellShape it is.
    CellIndices places;
  };

  /// The element type that Gmsh calls @p number. Others than ours are refused through @p scanner,
  /// with the command that converts them.
  [[nodiscard]] const GmshElementType &
  gmsh_element_type(int number, const GmshScanner &scanner);
} // namespace ersatz
