#pragma once

#include "fem/mesh/coarse_mesh.h"

#include <any>

namespace ersatz
{
  /// A rank's cells and their ghosts in the refined mesh, as deal.II's DoFHandler numbered them.
  struct NumberedCells
  {
    /// Rising: the coarse cell's index, followed by `dimension` bits per refinement that say which
    /// child it is.
    std::vector<std::uint64_t> keys;
    std::vector<bool>          is_owned;

    /// Global numbers, one cell after another.
    std::vector<std::uint32_t> nodes;

    /// If the mesh has manifolds, the points of each cell's nodes of degree 2.
    std::vector<Coordinates> curved_nodes;

    std::size_t n_global_nodes = 0;
    std::size_t first_owned    = 0;
    std::size_t n_owned        = 0;
  };

  struct NumberingOptions
  {
    unsigned int degree        = 1;
    unsigned int n_refinements = 0;

    /// Whether deal.II can refine the mesh. Then no rank holds all of the result.
    bool is_aligned = false;
  };

  /// Turns quadrilaterals or hexahedra so that all cells of an edge agree on its direction, as
  /// deal.II needs to refine them. Returns false, with nothing changed, where that cannot be done.
  [[nodiscard]] bool
  align_edges(CoarseMesh &mesh);

  /// Refines, partitions and numbers @p mesh, which is made from @p triangulation_with_manifolds
  /// if that is not empty. Collective.
  [[nodiscard]] NumberedCells
  number_nodes(const CoarseMesh       &mesh,
               const std::any         &triangulation_with_manifolds,
               const NumberingOptions &options,
               const Communicator     &ranks);
} // namespace ersatz
