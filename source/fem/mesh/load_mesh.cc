#include "fem/mesh/load_mesh.h"

#include <ersatz/base/exceptions.h>

#include "fem/mesh/gmsh_reader.h"

#include <fmt/core.h>

namespace ersatz
{
  namespace
  {
    /// Keeps the numbers of the unknowns, three to a node, within 32 bits.
    constexpr double n_max_nodes = 7e8;

    void
    check_size(const CoarseMesh &mesh, const NumberingOptions &options, unsigned int n_ranks)
    {
      const double n_cells =
        mesh.cells.size() * std::pow(2.0, double(mesh.dimension) * options.n_refinements);
      const unsigned int n_parts = options.is_aligned ? n_ranks : 1;
      const double       limit   = std::min(double(n_parts) * n_max_cells_per_rank,
                                            n_max_nodes / std::pow(options.degree, mesh.dimension));
      if (n_cells > limit)
        throw ExcInvalidInput(fmt::format(
          "{}: {} cells and {} refinements make {:.3g} cells, and the limit is {:.0f}. Lower "
          "Mesh/Refinements: each one multiplies the cells by {}.",
          mesh.origin, mesh.cells.size(), options.n_refinements, n_cells, limit,
          1U << mesh.dimension));
    }

    /// Also settles whether deal.II refines the mesh.
    CoarseMesh
    make_coarse_mesh(const InputMesh &input, NumberingOptions &options)
    {
      // A triangulation with manifolds is refined as it is, so its cells must stay as they are.
      const bool is_fixed = input.triangulation_with_manifolds.has_value();
      CoarseMesh mesh     = collect_cells(input.elements);
      if (!is_fixed)
        {
          mend_orientation(mesh);
          sort_cells_in_space(mesh);
        }
      connect_cells(mesh, input.elements);

      options.is_aligned = is_fixed;
      if (!is_fixed && options.n_refinements > 0 && align_edges(mesh))
        {
          options.is_aligned = true;
          connect_cells(mesh, input.elements);
        }
      drop_empty_groups(mesh);
      return mesh;
    }
  } // namespace

  InputMesh
  read_or_generate(const MeshSource &source)
  {
    if (!source.generator.empty() && source.file_contents.empty())
      return generate_mesh(source);
    if (source.file_name.empty() && source.file_contents.empty())
      throw ExcInvalidInput("There is no mesh. Set Mesh/File or Mesh/Generator.");
    return {read_gmsh(source.file_contents, source.file_name), {}};
  }

  LocalMesh
  load_mesh(const MeshSource &source, unsigned int degree, const Communicator &ranks)
  {
    if (degree != 1 && degree != 2)
      throw ExcInvalidInput(fmt::format("Mesh/Degree is {}. Set it to 1 or 2.", degree));

    NumberingOptions options = {degree, source.n_refinements};
    CoarseMesh       coarse;
    std::any         triangulation_with_manifolds;
    ranks.throw_together([&] {
      const InputMesh input        = read_or_generate(source);
      coarse                       = make_coarse_mesh(input, options);
      triangulation_with_manifolds = input.triangulation_with_manifolds;
      check_size(coarse, options, ranks.size());
    });

    NumberedCells numbered = number_nodes(coarse, triangulation_with_manifolds, options, ranks);
    LocalMesh     mesh;
    ranks.throw_together([&] { mesh = make_local_mesh(coarse, std::move(numbered), options); });
    return mesh;
  }
} // namespace ersatz
