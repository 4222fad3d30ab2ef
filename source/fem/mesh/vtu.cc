#include "fem/mesh/vtu.h"

#include "fem/mesh/parallel_text_file.h"

#include <fmt/core.h>

#include <charconv>

namespace ersatz
{
  namespace
  {
    struct VtkCell
    {
      /// For degrees 1 and 2.
      std::array<unsigned int, 2> types;

      /// The nodes of the CellShape in VTK's order.
      CellIndices order;
    };

    const VtkCell &
    vtk_cell(CellKind kind)
    {
      const auto entry = [](CellKind k, unsigned int linear, unsigned int quadratic,
                            const char *nodes) {
        return std::pair(k, VtkCell{{linear, quadratic}, shape_of(k).nodes_at(nodes)});
      };
      static const std::map<CellKind, VtkCell> cells = {
        entry(CellKind::triangle, 5, 22, "0 1 2 01 12 20"),
        entry(CellKind::quadrilateral, 9, 28, "0 1 3 2 01 13 32 20 0123"),
        entry(CellKind::tetrahedron, 10, 24, "0 1 2 3 01 12 20 03 13 23"),
        entry(CellKind::hexahedron, 12, 29,
              "0 1 3 2 4 5 7 6 01 13 32 20 45 57 76 64 04 15 37 26 "
              "0246 1357 0145 2367 0123 4567 01234567")};
      return cells.at(kind);
    }

    /// In the fewest digits that read back exactly.
    template <typename Number>
    void
    append_number(std::string &text, Number number)
    {
      char digits[32];
      text.append(digits, std::to_chars(digits, std::end(digits), number).ptr);
      text += ' ';
    }

    std::string
    escape_xml(const std::string &text)
    {
      std::string result;
      for (const char letter : text)
        result += std::string_view("<>&\"").find(letter) == std::string::npos
                    ? std::string(1, letter)
                    : fmt::format("&#{};", int(letter));
      return result;
    }

    class VtuWriter
    {
    public:
      /// If @p splits_cells, every cell has points of its own, so that values may jump.
      VtuWriter(const std::filesystem::path &path,
                const LocalMesh             &local_mesh,
                bool                         splits_cells,
                const Communicator          &communicator)
        : file(path, communicator)
        , mesh(local_mesh)
        , ranks(communicator)
        , is_split(splits_cells)
      {
        for (std::uint32_t cell = 0; cell < mesh.cells.size(); ++cell)
          if (mesh.cells[cell].owned)
            {
              cells.push_back(cell);
              n_cell_nodes += mesh.nodes_of(cell).n_nodes;
            }
        first_cell_node = sum_before(n_cell_nodes, ranks);
      }

      void
      write(const std::vector<NamedField> &fields, const Matrix &node_points)
      {
        const auto n_points =
          is_split ? static_cast<std::size_t>(ranks.sum(n_cell_nodes)) : mesh.n_global_nodes;
        file.append_once(
          fmt::format("<?xml version=\"1.0\"?>\n"
                      "<VTKFile type=\"UnstructuredGrid\" version=\"0.1\">\n"
                      "<UnstructuredGrid>\n"
                      "<Piece NumberOfPoints=\"{}\" NumberOfCells=\"{}\">\n<Points>\n",
                      n_points, mesh.n_global_cells));
        write_point_data("points", node_points, false);
        file.append_once("</Points>\n<Cells>\n");
        write_cells();
        file.append_once("</Cells>\n<PointData>\n");
        for (const NamedField &field : fields)
          write_point_data(field.name, field.values, field.per_cell_node);
        file.append_once("</PointData>\n<CellData>\n");
        write_cell_data("Int32", "region", [&](std::string &text, std::uint32_t cell) {
          const GroupSet &groups = mesh.group_sets[mesh.cells[cell].groups];
          append_number(text, groups.empty() ? 0 : mesh.groups[groups.front()].number);
        });
        file.append_once("</CellData>\n</Piece>\n</UnstructuredGrid>\n</VTKFile>\n");
        file.commit();
      }

    private:
      void
      write_array(const char        *type,
                  const std::string &name,
                  std::size_t        n_components,
                  const std::string &text)
      {
        file.append_once(fmt::format(
          "<DataArray type=\"{}\" Name=\"{}\"{} format=\"ascii\">\n", type, escape_xml(name),
          n_components > 1 ? fmt::format(" NumberOfComponents=\"{}\"", n_components) : ""));
        file.append(text);
        file.append_once("</DataArray>\n");
      }

      void
      write_point_data(const std::string &name, const Matrix &values, bool per_cell_node)
      {
        // VTK's vectors have three components. A rank without rows need not know the width.
        const auto        n_columns    = static_cast<std::size_t>(ranks.max(values.n_columns()));
        const std::size_t n_components = n_columns == mesh.dimension ? 3 : n_columns;

        std::string text;
        const auto  append_row = [&](std::size_t row) {
          for (std::size_t j = 0; j < n_components; ++j)
            append_number(text, j < n_columns ? values(row, j) : 0.0);
          text.back() = '\n';
        };
        if (is_split)
          for (const std::uint32_t cell : cells)
            for (unsigned int n = 0; n < mesh.nodes_of(cell).n_nodes; ++n)
              append_row(per_cell_node ? mesh.cells[cell].first_node + n
                                       : mesh.nodes_of(cell).nodes[n]);
        else
          for (std::size_t node = 0; node < mesh.n_owned_nodes; ++node)
            append_row(node);
        write_array("Float64", name, n_components, text);
      }

      template <typename Appender>
      void
      write_cell_data(const char *type, const std::string &name, const Appender &append_cell)
      {
        std::string text;
        for (const std::uint32_t cell : cells)
          {
            append_cell(text, cell);
            text.back() = '\n';
          }
        write_array(type, name, 1, text);
      }

      void
      write_cells()
      {
        std::uint64_t offset = first_cell_node;
        write_cell_data("Int64", "connectivity", [&](std::string &text, std::uint32_t cell) {
          const NodeRange    range = mesh.nodes_of(cell);
          const CellIndices &order = vtk_cell(mesh.cells[cell].kind).order;
          for (unsigned int n = 0; n < range.n_nodes; ++n)
            append_number(text,
                          is_split ? offset + order[n] : mesh.global_nodes[range.nodes[order[n]]]);
          offset += range.n_nodes;
        });
        offset = first_cell_node;
        write_cell_data("Int64", "offsets", [&](std::string &text, std::uint32_t cell) {
          offset += mesh.nodes_of(cell).n_nodes;
          append_number(text, offset);
        });
        write_cell_data("UInt8", "types", [&](std::string &text, std::uint32_t cell) {
          append_number(text, vtk_cell(mesh.cells[cell].kind).types[mesh.degree - 1]);
        });
      }

      ParallelTextFile           file;
      const LocalMesh           &mesh;
      const Communicator        &ranks;
      bool                       is_split;
      std::vector<std::uint32_t> cells;
      std::uint64_t              n_cell_nodes    = 0;
      std::uint64_t              first_cell_node = 0;
    };
  } // namespace

  void
  write_vtu_file(const std::filesystem::path   &path,
                 const LocalMesh               &mesh,
                 const std::vector<NamedField> &fields,
                 const Matrix                  &node_points,
                 const Communicator            &ranks)
  {
    const bool has_jumps = std::any_of(fields.begin(), fields.end(),
                                       [](const NamedField &field) { return field.per_cell_node; });
    VtuWriter(path, mesh, has_jumps, ranks).write(fields, node_points);
  }
} // namespace ersatz
