#include "fem/mesh/node_numbering.h"

#include "fem/mesh/to_point.h"

#include <deal.II/distributed/shared_tria.h>
#include <deal.II/distributed/tria.h>
#include <deal.II/dofs/dof_accessor.h>
#include <deal.II/dofs/dof_handler.h>
#include <deal.II/fe/fe_q.h>
#include <deal.II/fe/fe_simplex_p.h>
#include <deal.II/fe/fe_values.h>
#include <deal.II/fe/mapping_q.h>
#include <deal.II/grid/grid_tools.h>
#include <deal.II/grid/manifold_lib.h>
#include <deal.II/hp/fe_collection.h>

#include <numeric>

namespace ersatz
{
  namespace
  {
    /// What a triangulation is created from.
    template <int dim>
    struct Topology
    {
      std::vector<dealii::Point<dim>>    vertices;
      std::vector<dealii::CellData<dim>> cells;
    };

    template <int dim>
    const CellShape &
    shape_with(unsigned int n_vertices)
    {
      if (n_vertices == dim + 1)
        return shape_of(dim == 2 ? CellKind::triangle : CellKind::tetrahedron);
      return shape_of(dim == 2 ? CellKind::quadrilateral : CellKind::hexahedron);
    }

    template <int dim>
    Topology<dim>
    topology_of(const CoarseMesh &mesh)
    {
      Topology<dim> topology;
      topology.cells.reserve(mesh.cells.size());
      std::vector<std::uint32_t> vertex_of_point(mesh.points.size(), UINT32_MAX);
      for (std::size_t c = 0; c < mesh.cells.size(); ++c)
        {
          auto &cell = topology.cells.emplace_back(shape_of(mesh.cells[c].kind).n_vertices);
          for (std::size_t v = 0; v < cell.vertices.size(); ++v)
            {
              const std::uint32_t point = mesh.nodes_of(c)[v];
              if (vertex_of_point[point] == UINT32_MAX)
                {
                  vertex_of_point[point] = topology.vertices.size();
                  topology.vertices.push_back(to_point<dim>(mesh.points[point]));
                }
              cell.vertices[v] = vertex_of_point[point];
            }
        }
      return topology;
    }

    template <int dim>
    void
    distribute_dofs(dealii::DoFHandler<dim> &dofs, unsigned int degree)
    {
      const std::vector<dealii::ReferenceCell> &kinds =
        dofs.get_triangulation().get_reference_cells();
      dealii::hp::FECollection<dim> elements;
      for (const dealii::ReferenceCell &kind : kinds)
        if (kind.is_simplex())
          elements.push_back(dealii::FE_SimplexP<dim>(degree));
        else
          elements.push_back(dealii::FE_Q<dim>(degree));
      if (kinds.size() > 1)
        for (const auto &cell : dofs.active_cell_iterators())
          if (cell->is_locally_owned())
            cell->set_active_fe_index(cell->reference_cell() == kinds[0] ? 0 : 1);
      dofs.distribute_dofs(elements);
    }

    /// One refinement of cells of any kind: the nodes of degree 2 become the vertices.
    template <int dim>
    Topology<dim>
    refine(const Topology<dim> &coarse)
    {
      dealii::Triangulation<dim> triangulation;
      triangulation.create_triangulation(coarse.vertices, coarse.cells, {});
      dealii::DoFHandler<dim> dofs(triangulation);
      distribute_dofs(dofs, 2);

      Topology<dim> fine;
      fine.vertices.resize(dofs.n_dofs());
      fine.cells.reserve(coarse.cells.size() << dim);
      std::vector<dealii::types::global_dof_index> nodes;
      for (const auto &cell : dofs.active_cell_iterators())
        {
          const CellShape &shape = shape_with<dim>(cell->n_vertices());
          nodes.resize(shape.nodes.size());
          cell->get_dof_indices(nodes);

          std::array<Coordinates, 8> corners = {};
          for (const unsigned int v : cell->vertex_indices())
            for (unsigned int d = 0; d < dim; ++d)
              corners[v][d] = cell->vertex(v)[d];
          for (std::size_t n = 0; n < nodes.size(); ++n)
            fine.vertices[nodes[n]] = to_point<dim>(centre_of(shape.nodes[n], corners.data()));

          for (const CellIndices &child : shape.children)
            {
              auto &vertices = fine.cells.emplace_back(child.size()).vertices;
              for (std::size_t v = 0; v < child.size(); ++v)
                vertices[v] = nodes[child[v]];
            }
        }
      return fine;
    }

    /// Each rank holds all cells, and owns a run of them.
    template <int dim>
    std::unique_ptr<dealii::Triangulation<dim>>
    make_shared_triangulation(const Communicator &ranks)
    {
      using Shared          = dealii::parallel::shared::Triangulation<dim>;
      const bool has_ghosts = true;
      auto triangulation = std::make_unique<Shared>(ranks.get(), dealii::Triangulation<dim>::none,
                                                    has_ghosts, Shared::partition_custom_signal);
      triangulation->signals.create.connect([mesh = triangulation.get(), n_ranks = ranks.size()] {
        for (const auto &cell : mesh->active_cell_iterators())
          cell->set_subdomain_id(std::uint64_t(cell->index()) * n_ranks / mesh->n_active_cells());
      });
      return triangulation;
    }

    template <int dim>
    std::unique_ptr<dealii::Triangulation<dim>>
    make_triangulation(const NumberingOptions &options, const Communicator &ranks)
    {
      if (ranks.size() == 1)
        return std::make_unique<dealii::Triangulation<dim>>();
      if (options.is_aligned && options.n_refinements > 0)
        return std::make_unique<dealii::parallel::distributed::Triangulation<dim>>(ranks.get());
      return make_shared_triangulation<dim>(ranks);
    }

    /// A plain copy of a transfinite manifold would go on looking at the original's cells.
    template <int dim>
    void
    copy_with_manifolds(const dealii::Triangulation<dim> &original,
                        dealii::Triangulation<dim>       &copy)
    {
      using Transfinite = dealii::TransfiniteInterpolationManifold<dim>;
      copy.copy_triangulation(original);
      for (const dealii::types::manifold_id id : original.get_manifold_ids())
        if (dynamic_cast<const Transfinite *>(&original.get_manifold(id)) != nullptr)
          {
            copy.set_manifold(id, dealii::FlatManifold<dim>());
            Transfinite manifold;
            manifold.initialize(copy);
            copy.set_manifold(id, manifold);
          }
    }

    /// Copies what is needed of the cells, so that the triangulation can go.
    template <int dim>
    class CellCollector
    {
    public:
      CellCollector(const dealii::DoFHandler<dim> &dofs, bool has_manifolds)
        : mapping(2)
        , element(2)
      {
        if (has_manifolds)
          curved_nodes.emplace(mapping, element,
                               dealii::Quadrature<dim>(element.get_unit_support_points()),
                               dealii::update_quadrature_points);
        for (const auto &cell : dofs.cell_iterators_on_level(0))
          collect(cell, cell->index());

        const dealii::IndexSet &owned = dofs.locally_owned_dofs();
        result.n_global_nodes         = dofs.n_dofs();
        result.n_owned                = owned.n_elements();
        result.first_owned            = result.n_owned > 0 ? *owned.begin() : 0;
      }

      NumberedCells result;

    private:
      void
      collect(const typename dealii::DoFHandler<dim>::cell_iterator &cell, std::uint64_t key)
      {
        for (unsigned int child = 0; child < cell->n_children(); ++child)
          collect(cell->child(child), (key << dim) + child);
        if (cell->has_children() || cell->is_artificial())
          return;

        result.keys.push_back(key);
        result.is_owned.push_back(cell->is_locally_owned());
        nodes.resize(cell->get_fe().n_dofs_per_cell());
        cell->get_dof_indices(nodes);
        result.nodes.insert(result.nodes.end(), nodes.begin(), nodes.end());
        if (curved_nodes)
          {
            curved_nodes->reinit(typename dealii::Triangulation<dim>::cell_iterator(cell));
            for (const dealii::Point<dim> &p : curved_nodes->get_quadrature_points())
              result.curved_nodes.push_back({p[0], p[1], dim == 3 ? p[dim - 1] : 0});
          }
      }

      const dealii::MappingQ<dim>                  mapping;
      const dealii::FE_Q<dim>                      element;
      std::optional<dealii::FEValues<dim>>         curved_nodes;
      std::vector<dealii::types::global_dof_index> nodes;
    };

    /// On one rank the nodes of degree 1 are the vertices, and a triangulation, which costs more
    /// than all the rest of the set-up, would tell nothing new.
    template <int dim>
    NumberedCells
    number_vertices(const Topology<dim> &topology)
    {
      NumberedCells result;
      result.keys.resize(topology.cells.size());
      std::iota(result.keys.begin(), result.keys.end(), 0);
      result.is_owned.assign(topology.cells.size(), true);
      for (const dealii::CellData<dim> &cell : topology.cells)
        result.nodes.insert(result.nodes.end(), cell.vertices.begin(), cell.vertices.end());
      result.n_global_nodes = result.n_owned = topology.vertices.size();
      return result;
    }

    template <int dim>
    NumberedCells
    number(const CoarseMesh       &mesh,
           const std::any         &generated,
           const NumberingOptions &options,
           const Communicator     &ranks)
    {
      const auto triangulation = make_triangulation<dim>(options, ranks);
      if (generated.has_value())
        copy_with_manifolds(*std::any_cast<std::shared_ptr<dealii::Triangulation<dim>>>(generated),
                            *triangulation);
      else
        {
          Topology<dim> topology = topology_of<dim>(mesh);
          for (unsigned int r = 0; r < options.n_refinements && !options.is_aligned; ++r)
            topology = refine(topology);
          if (ranks.size() == 1 && options.degree == 1 && !options.is_aligned)
            return number_vertices(topology);
          triangulation->create_triangulation(topology.vertices, topology.cells, {});
        }
      if (options.is_aligned)
        triangulation->refine_global(options.n_refinements);

      dealii::DoFHandler<dim> dofs(*triangulation);
      distribute_dofs(dofs, options.degree);
      return std::move(CellCollector<dim>(dofs, generated.has_value()).result);
    }

    template <int dim>
    bool
    align(CoarseMesh &mesh)
    {
      const std::vector<dealii::CellData<dim>> before = topology_of<dim>(mesh).cells;
      std::vector<dealii::CellData<dim>>       after  = before;
      try
        {
          dealii::GridTools::consistently_order_cells(after);
        }
      catch (const dealii::ExcMeshNotOrientable &)
        {
          return false;
        }
      for (std::size_t cell = 0; cell < after.size(); ++cell)
        if (const auto &old = before[cell].vertices; after[cell].vertices != old)
          {
            CellIndices order;
            for (const unsigned int vertex : after[cell].vertices)
              order.push_back(std::find(old.begin(), old.end(), vertex) - old.begin());
            mesh.turn_cell(cell, order);
          }
      return true;
    }
  } // namespace

  bool
  align_edges(CoarseMesh &mesh)
  {
    if (std::any_of(mesh.cells.begin(), mesh.cells.end(),
                    [](const CoarseMesh::Cell &cell) { return shape_of(cell.kind).is_simplex(); }))
      return false;
    return mesh.dimension == 2 ? align<2>(mesh) : align<3>(mesh);
  }

  NumberedCells
  number_nodes(const CoarseMesh       &mesh,
               const std::any         &triangulation_with_manifolds,
               const NumberingOptions &options,
               const Communicator     &ranks)
  {
    return mesh.dimension == 2 ? number<2>(mesh, triangulation_with_manifolds, options, ranks)
                               : number<3>(mesh, triangulation_with_manifolds, options, ranks);
  }
} // namespace ersatz
