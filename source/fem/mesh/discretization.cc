#include <ersatz/fem/discretization.h>

#include "fem/mesh/load_mesh.h"
#include "fem/mesh/point_search.h"
#include "fem/mesh/vtu.h"

#include <Epetra_Import.h>
#include <Epetra_Map.h>
#include <Epetra_MpiComm.h>
#include <Epetra_MultiVector.h>

namespace ersatz
{
  namespace
  {
    std::vector<std::uint32_t>
    sorted_without_repeats(std::vector<std::uint32_t> nodes)
    {
      std::sort(nodes.begin(), nodes.end());
      nodes.erase(std::unique(nodes.begin(), nodes.end()), nodes.end());
      return nodes;
    }

    Epetra_Import
    make_ghost_import(const LocalMesh &mesh, const Communicator &ranks)
    {
      const Epetra_MpiComm   communicator(ranks.get());
      const std::vector<int> ghosts(mesh.global_nodes.begin() + mesh.n_owned_nodes,
                                    mesh.global_nodes.end());
      return {Epetra_Map(-1, static_cast<int>(ghosts.size()), ghosts.data(), 0, communicator),
              Epetra_Map(-1, static_cast<int>(mesh.n_owned_nodes), 0, communicator)};
    }

    class LagrangeDiscretization final : public Discretization
    {
    public:
      LagrangeDiscretization(LocalMesh local_mesh, const Communicator &all_ranks)
        : mesh(std::move(local_mesh))
        , ranks(all_ranks)
      {}

      unsigned int
      dimension() const override
      {
        return mesh.dimension;
      }

      const Communicator &
      communicator() const override
      {
        return ranks;
      }

      const std::vector<MeshGroup> &
      groups() const override
      {
        return mesh.groups;
      }

      const std::vector<GroupSet> &
      group_sets() const override
      {
        return mesh.group_sets;
      }

      std::size_t
      n_global_cells() const override
      {
        return mesh.n_global_cells;
      }

      std::size_t
      n_global_nodes() const override
      {
        return mesh.n_global_nodes;
      }

      std::size_t
      n_owned_nodes() const override
      {
        return mesh.n_owned_nodes;
      }

      const std::vector<std::uint32_t> &
      global_nodes() const override
      {
        return mesh.global_nodes;
      }

      const std::vector<std::uint64_t> &
      node_keys() const override
      {
        return mesh.node_keys;
      }

      const Matrix &
      node_points() const override
      {
        return mesh.node_points;
      }

      NodeRange
      cell_nodes(std::uint32_t cell) const override
      {
        return mesh.nodes_of(cell);
      }

      std::vector<std::uint32_t>
      nodes_on_group(unsigned int group) const override
      {
        std::vector<std::uint32_t> nodes;
        for (const LocalMesh::Face &face : mesh.faces)
          if (const GroupSet &set = mesh.group_sets[face.groups];
              std::binary_search(set.begin(), set.end(), group))
            mesh.append_owned_nodes(face.cell, face.part, nodes);
        for (const CoarseMesh::Mark &mark : mesh.marks)
          if (mark.group == group)
            mesh.append_owned_nodes(mark.cell, mark.part, nodes);
        return sorted_without_repeats(std::move(nodes));
      }

      std::vector<std::uint32_t>
      nodes_on_boundary(unsigned int group_set) const override
      {
        std::vector<std::uint32_t> nodes;
        for (const LocalMesh::Face &face : mesh.faces)
          if (face.on_boundary && face.groups == group_set)
            mesh.append_owned_nodes(face.cell, face.part, nodes);
        return sorted_without_repeats(std::move(nodes));
      }

      std::vector<std::uint32_t>
      bodies() const override
      {
        std::vector<std::uint32_t> result;
        result.reserve(mesh.cells.size());
        for (const LocalMesh::Cell &cell : mesh.cells)
          result.push_back(cell.body);
        return result;
      }

      const Tabulation &
      cells() const override
      {
        if (!cell_tabulation)
          cell_tabulation = tabulate_cells(mesh);
        return *cell_tabulation;
      }

      const Tabulation &
      faces() const override
      {
        if (!face_tabulation)
          face_tabulation = tabulate_faces(mesh);
        return *face_tabulation;
      }

      Tabulation
      tabulate_nodes() const override
      {
        return tabulate_cell_nodes(mesh);
      }

      std::optional<Tabulation>
      tabulate_point(const Vector &point) const override
      {
        if (!search)
          search.emplace(mesh, faces());
        Coordinates coordinates = {};
        std::copy_n(point.begin(), std::min<std::size_t>(point.size(), mesh.dimension),
                    coordinates.begin());
        return search->tabulate(coordinates, ranks);
      }

      Matrix
      with_ghosts(const Vector &owned_values, unsigned int n_components) const override
      {
        Matrix result(mesh.global_nodes.size(), n_components);
        std::copy(owned_values.begin(), owned_values.end(), result.data());
        if (ranks.size() == 1 || n_components == 0)
          return result;

        if (!ghost_import)
          ghost_import.emplace(make_ghost_import(mesh, ranks));
        const int          width = static_cast<int>(n_components);
        Epetra_MultiVector owned(ghost_import->SourceMap(), width);
        Epetra_MultiVector ghosts(ghost_import->TargetMap(), width);
        for (int j = 0; j < width; ++j)
          for (std::size_t node = 0; node < mesh.n_owned_nodes; ++node)
            owned[j][node] = result(node, j);
        ghosts.Import(owned, *ghost_import, Insert);
        for (int j = 0; j < width; ++j)
          for (std::size_t node = mesh.n_owned_nodes; node < result.n_rows(); ++node)
            result(node, j) = ghosts[j][node - mesh.n_owned_nodes];
        return result;
      }

      void
      write_vtu(const std::filesystem::path   &path,
                const std::vector<NamedField> &fields,
                const Matrix                  &shape) const override
      {
        write_vtu_file(path, mesh, fields, shape.n_rows() > 0 ? shape : mesh.node_points, ranks);
      }

    private:
      LocalMesh    mesh;
      Communicator ranks;

      // Each is made when it is first needed: drawing a field needs none of the first three.
      mutable std::optional<Tabulation>    cell_tabulation;
      mutable std::optional<Tabulation>    face_tabulation;
      mutable std::optional<PointSearch>   search;
      mutable std::optional<Epetra_Import> ghost_import;
    };
  } // namespace

  std::unique_ptr<Discretization>
  Discretization::create(const MeshSource   &source,
                         unsigned int        degree,
                         const Communicator &communicator)
  {
    return std::make_unique<LagrangeDiscretization>(load_mesh(source, degree, communicator),
                                                    communicator);
  }

  std::pair<unsigned int, double>
  Discretization::estimate_size(const MeshSource &source, unsigned int degree)
  {
    const ElementList  list      = read_or_generate(source).elements;
    const unsigned int dimension = list.dimension();

    // A large mesh has a vertex for each hypercube, for two triangles or for six tetrahedra.
    double n_vertices = 0;
    for (const ElementBlock &block : list.blocks)
      if (const CellShape &shape = shape_of(block.kind); shape.dimension == dimension)
        n_vertices += block.labels.size() / (!shape.is_simplex() ? 1. : dimension == 2 ? 2. : 6.);
    return {dimension,
            n_vertices * std::pow(degree * std::pow(2.0, source.n_refinements), dimension)};
  }
} // namespace ersatz
