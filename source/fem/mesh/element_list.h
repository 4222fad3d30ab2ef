#pragma once

#include "fem/mesh/cell_shape.h"

#include <map>
#include <string>

namespace ersatz
{
  /// Elements of one type that are in the same groups.
  struct ElementBlock
  {
    CellKind kind = CellKind::point;

    /// Each element has the first so many nodes of its CellShape.
    unsigned int n_nodes = 1;

    /// The numbers of the groups, rising.
    std::vector<int> groups;

    /// Indices into ElementList::points, one element after another.
    std::vector<std::uint32_t> nodes;

    /// The number by which the user knows each element.
    std::vector<std::uint64_t> labels;
  };

  /// A mesh as a file or a generator lists it: elements of any dimension, not yet checked.
  struct ElementList
  {
    /// How messages begin.
    std::string origin;

    std::vector<Coordinates>  points;
    std::vector<ElementBlock> blocks;

    /// By dimension and number.
    std::map<std::pair<unsigned int, int>, std::string> group_names;

    /// The highest of any element.
    [[nodiscard]] unsigned int
    dimension() const
    {
      unsigned int result = 0;
      for (const ElementBlock &block : blocks)
        if (!block.labels.empty() && shape_of(block.kind).dimension > result)
          result = shape_of(block.kind).dimension;
      return result;
    }
  };

  /// The most cells that one rank may hold.
  constexpr std::size_t n_max_cells_per_rank = 50'000'000;
} // namespace ersatz
