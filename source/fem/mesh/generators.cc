#include "fem/mesh/generators.h"

#include <ersatz/base/exceptions.h>
#include <ersatz/base/text.h>

#include "fem/mesh/generator_table.h"

#include <fmt/core.h>

#include <sstream>

namespace ersatz
{
  namespace
  {
    /// Adds a cell or a face to the block of its group. A generator makes one kind of each.
    template <typename Iterator>
    void
    add_element(std::map<int, ElementBlock> &blocks, int group, const Iterator &part)
    {
      ElementBlock &block = blocks[group];
      if (block.labels.empty())
        {
          const bool is_simplex = part->reference_cell().is_simplex();
          const auto dimension  = part->reference_cell().get_dimension();
          block.kind            = dimension == 1 ? CellKind::line
                                  : dimension == 2
                                    ? (is_simplex ? CellKind::triangle : CellKind::quadrilateral)
                                    : (is_simplex ? CellKind::tetrahedron : CellKind::hexahedron);
          block.n_nodes         = part->n_vertices();
          block.groups          = {group};
        }
      block.labels.push_back(part->index() + 1);
      for (const unsigned int v : part->vertex_indices())
        block.nodes.push_back(part->vertex_index(v));
    }

    template <int dim>
    ElementList
    list_elements(const dealii::Triangulation<dim> &triangulation)
    {
      ElementList list;
      for (const dealii::Point<dim> &vertex : triangulation.get_vertices())
        list.points.push_back({vertex[0], vertex[1], dim == 3 ? vertex[dim - 1] : 0});

      std::map<int, ElementBlock> cells;
      std::map<int, ElementBlock> faces;
      for (const auto &cell : triangulation.active_cell_iterators())
        {
          add_element(cells, cell->material_id(), cell);
          for (const auto &face : cell->face_iterators())
            if (face->at_boundary())
              add_element(faces, face->boundary_id(), face);
        }
      for (auto *blocks : {&cells, &faces})
        for (auto &[group, block] : *blocks)
          list.blocks.push_back(std::move(block));
      return list;
    }

    template <int dim>
    generators::Generator<dim>
    find_generator(const std::string &name)
    {
      std::vector<std::string> names;
      for (const auto &[known, generator] : generators::make_table<dim>())
        {
          if (lower_case(known) == lower_case(name))
            return generator;
          names.push_back(known);
        }
      throw ExcInvalidInput(
        fmt::format("Mesh/Generator: there is no generator \"{}\" for Mesh/Dimension = {}.{}", name,
                    dim, suggest_names(name, names)));
    }

    /// The explanation alone, without source lines or a stack trace.
    std::string
    explanation_of(const dealii::ExceptionBase &error)
    {
      std::ostringstream text;
      error.print_info(text);
      return std::string(trim(text.str()));
    }

    template <int dim>
    InputMesh
    generate(const MeshSource &source)
    {
      const generators::Generator<dim> generator = find_generator<dim>(source.generator);
      const GeneratorArguments arguments(source.generator, generator.signature, source.arguments,
                                         dim);
      const auto               triangulation = std::make_shared<dealii::Triangulation<dim>>();
      try
        {
          generator.create(*triangulation, arguments);
        }
      catch (const dealii::ExceptionBase &error)
        {
          arguments.refuse("deal.II makes no mesh of these: " + explanation_of(error));
        }
      if (triangulation->n_active_cells() == 0)
        arguments.refuse("deal.II makes no mesh of these");

      InputMesh mesh       = {list_elements(*triangulation), {}};
      mesh.elements.origin = "Mesh/Generator " + source.generator;
      if (triangulation->get_manifold_ids().front() != dealii::numbers::flat_manifold_id)
        mesh.triangulation_with_manifolds = triangulation;
      return mesh;
    }
  } // namespace

  InputMesh
  generate_mesh(const MeshSource &source)
  {
    if (source.dimension != 2 && source.dimension != 3)
      throw ExcInvalidInput(
        fmt::format("Mesh/Dimension is {}. Set it to 2 or 3.", source.dimension));
    return source.dimension == 2 ? generate<2>(source) : generate<3>(source);
  }
} // namespace ersatz
