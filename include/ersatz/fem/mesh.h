#pragma once

#include <ersatz/base/matrix.h>

#include <cstdint>
#include <string>
#include <string_view>

namespace ersatz
{
  /// A physical group of a Gmsh file, or a material or boundary id of a generated mesh.
  struct MeshGroup
  {
    unsigned int dimension = 0;
    int          number    = 0;

    /// May be empty.
    std::string name;
  };

  /// Where a mesh comes from: the bytes of a Gmsh file, or else a deal.II generator.
  struct MeshSource
  {
    /// For messages.
    std::string file_name;
    std::string file_contents;

    std::string  generator;
    std::string  arguments;
    unsigned int dimension = 2;

    unsigned int n_refinements = 0;
  };
} // namespace ersatz
