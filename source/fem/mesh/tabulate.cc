#include "fem/mesh/tabulate.h"

namespace ersatz
{
  namespace
  {
    /// Points of a reference cell.
    struct PointSet
    {
      QuadratureRule rule;

      /// Of a face: outward, and as long as the face is large against the rule's own cell.
      std::optional<Coordinates> normal;

      /// Whether the points may be corners of 180 degrees, where the cell's map has no inverse.
      bool may_be_singular = false;
    };

    /// Fills a Tabulation, element by element.
    class Tabulator
    {
    public:
      explicit Tabulator(const LocalMesh &local_mesh)
        : mesh(local_mesh)
      {}

      /// Announces @p element at the points that @p make_points gives. It is called once for each
      /// kind of cell and @p variant.
      template <typename Maker>
      void
      add(Tabulation::Element element, std::size_t variant, const Maker &make_points)
      {
        const LocalMesh::Cell &cell = mesh.cells[element.cell];
        const auto [entry, is_new]  = shape_indices.try_emplace({cell.kind, variant}, sets.size());
        if (is_new)
          add_shape(cell.kind, make_points(cell.kind));
        element.shape          = entry->second;
        element.cell_groups    = cell.groups;
        element.owned          = cell.owned;
        element.first_point    = n_points;
        element.first_jacobian = n_jacobians;
        element.is_affine      = is_affine(mesh.geometry_of(element.cell));
        n_points += sets[element.shape].rule.points.size();
        n_jacobians += element.is_affine ? 1 : sets[element.shape].rule.points.size();
        result.elements.push_back(element);
      }

      Tabulation
      finish(bool has_normals = false)
      {
        result.elements.shrink_to_fit();
        result.weights.resize(n_points);
        result.points            = Matrix(n_points, 3);
        result.inverse_jacobians = Matrix(n_jacobians, mesh.dimension * mesh.dimension);
        if (has_normals)
          result.normals = Matrix(n_points, 3);
        for (Tabulation::Element &element : result.elements)
          if (!fill(element))
            fill_from_inside(element);
        return std::move(result);
      }

    private:
      void
      add_shape(CellKind kind, PointSet set)
      {
        result.shapes.push_back(tabulate_shapes(kind, mesh.degree, set.rule.points));
        geometry_tables.push_back(tabulate_shapes(kind, mesh.geometry_degree, set.rule.points));
        sets.push_back(std::move(set));
      }

      /// Returns false if the cell's map is singular at one of the points.
      bool
      fill(const Tabulation::Element &element)
      {
        const CellGeometry geometry = mesh.geometry_of(element.cell);
        const ShapeTable  &table    = geometry_tables[element.shape];
        const PointSet    &set      = sets[element.shape];
        const bool         checks   = set.may_be_singular && !element.is_affine;
        const double       least =
          checks ? 1e-9 * std::pow(length(geometry.box().extent()), mesh.dimension) : 0;

        bool     is_regular = true;
        Jacobian jacobian;
        for (std::size_t q = 0; q < set.rule.points.size(); ++q)
          {
            if (q == 0 || !element.is_affine)
              {
                jacobian = geometry.jacobian(table, q);
                for (unsigned int d = 0; d < mesh.dimension; ++d)
                  std::copy_n(jacobian.inverse[d].begin(), mesh.dimension,
                              result.inverse_jacobians.row(element.first_jacobian + q) +
                                d * mesh.dimension);
              }
            is_regular = is_regular && (!checks || jacobian.determinant > least);
            store(element.first_point + q, geometry.point(table, q), jacobian, set.rule.weights[q],
                  set.normal);
          }
        return is_regular;
      }

      /// Moves the element's points a little towards the centre of its cell.
      void
      fill_from_inside(Tabulation::Element &element)
      {
        const CellKind   kind      = mesh.cells[element.cell].kind;
        const CellShape &shape     = shape_of(kind);
        const auto [entry, is_new] = moved_shapes.try_emplace(element.shape, sets.size());
        if (is_new)
          {
            const Coordinates centre =
              centre_of((1U << shape.n_vertices) - 1, shape.node_points.data());
            PointSet set = sets[element.shape];
            for (Coordinates &point : set.rule.points)
              for (unsigned int d = 0; d < 3; ++d)
                point[d] += 1e-6 * (centre[d] - point[d]);
            add_shape(kind, set);
          }
        element.shape = entry->second;
        fill(element);
      }

      void
      store(std::size_t                       row,
            const Coordinates                &point,
            const Jacobian                   &jacobian,
            double                            weight,
            const std::optional<Coordinates> &reference_normal)
      {
        std::copy(point.begin(), point.end(), result.points.row(row));
        result.weights[row] = weight * jacobian.determinant;
        if (reference_normal)
          {
            // Nanson's formula.
            const Coordinates normal = jacobian.gradient(*reference_normal);
            result.weights[row] *= length(normal);
            for (unsigned int j = 0; j < 3; ++j)
              result.normals(row, j) = normal[j] / length(normal);
          }
      }

      const LocalMesh        &mesh;
      Tabulation              result;
      std::size_t             n_points    = 0;
      std::size_t             n_jacobians = 0;
      std::vector<PointSet>   sets;
      std::vector<ShapeTable> geometry_tables;

      std::map<std::pair<CellKind, std::size_t>, std::uint32_t> shape_indices;
      std::map<std::uint32_t, std::uint32_t>                    moved_shapes;
    };

    PointSet
    points_on_face(CellKind kind, VertexMask part, unsigned int degree)
    {
      const CellShape   &shape = shape_of(kind);
      const CellIndices &face  = *std::find_if(shape.faces.begin(), shape.faces.end(),
                                               [&](const auto &f) { return mask_of(f) == part; });

      const auto [corner, along, across, normal] = frame_of(shape, face);

      PointSet set = {quadrature_rule(shape.face_kind, degree), normal};
      for (Coordinates &point : set.rule.points)
        {
          const Coordinates on_face = point;
          for (unsigned int d = 0; d < 3; ++d)
            point[d] = corner[d] + on_face[0] * along[d] + on_face[1] * across[d];
        }
      return set;
    }
  } // namespace

  Tabulation
  tabulate_cells(const LocalMesh &mesh)
  {
    Tabulator tabulator(mesh);
    for (std::uint32_t cell = 0; cell < mesh.cells.size(); ++cell)
      tabulator.add({cell}, 0, [&](CellKind kind) {
        // The rule of degree 1 would miss the volume of a curved simplex.
        const bool is_raised = shape_of(kind).is_simplex() && mesh.geometry_degree == 2;
        return PointSet{quadrature_rule(kind, is_raised ? 2 : mesh.degree), {}};
      });
    return tabulator.finish();
  }

  Tabulation
  tabulate_faces(const LocalMesh &mesh)
  {
    Tabulator tabulator(mesh);
    for (const LocalMesh::Face &face : mesh.faces)
      {
        Tabulation::Element element = {face.cell};
        element.face_groups         = face.groups;
        element.on_boundary         = face.on_boundary;
        tabulator.add(element, face.part, [&](CellKind kind) {
          return points_on_face(kind, face.part, std::max(mesh.degree, mesh.geometry_degree));
        });
      }
    return tabulator.finish(true);
  }

  Tabulation
  tabulate_cell_nodes(const LocalMesh &mesh)
  {
    Tabulator tabulator(mesh);
    for (std::uint32_t cell = 0; cell < mesh.cells.size(); ++cell)
      tabulator.add({cell}, 0, [&](CellKind kind) {
        const std::size_t n_nodes = shape_of(kind).n_nodes(mesh.degree);
        const double volume = !shape_of(kind).is_simplex() ? 1 : mesh.dimension == 2 ? 0.5 : 1. / 6;
        PointSet set = {{shape_of(kind).node_points, Vector(n_nodes, volume / n_nodes)}, {}, true};
        set.rule.points.resize(n_nodes);
        return set;
      });
    return tabulator.finish();
  }

  Tabulation
  tabulate_cell_points(const LocalMesh &mesh, const std::vector<CellPoint> &points, double weight)
  {
    Tabulator tabulator(mesh);
    for (std::size_t p = 0; p < points.size(); ++p)
      tabulator.add({points[p].cell}, p, [&](CellKind) {
        return PointSet{{{points[p].reference}, {1}}, {}, true};
      });
    Tabulation result = tabulator.finish();
    result.weights.assign(points.size(), weight);
    return result;
  }
} // namespace ersatz
