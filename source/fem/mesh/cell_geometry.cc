#include "fem/mesh/cell_geometry.h"

#include <limits>
#include <mutex>

namespace ersatz
{
  namespace
  {
    /// What is asked of every cell of one kind and degree.
    struct Tables
    {
      ShapeTable              inside;
      ShapeTable              at_nodes;
      std::vector<ShapeTable> at_child_nodes;
    };

    Tables
    make_tables(CellKind kind, unsigned int degree)
    {
      const CellShape &shape = shape_of(kind);
      Tables           tables;
      if (shape.is_simplex() && degree == 1)
        tables.inside = tabulate_shapes(kind, degree, {Coordinates{}});
      else
        {
          std::vector<Coordinates> points = quadrature_rule(kind, 1).points;
          if (degree == 2)
            for (const Coordinates &point : quadrature_rule(kind, 2).points)
              points.push_back(point);
          tables.inside = tabulate_shapes(kind, degree, points);

          points = shape.node_points;
          points.resize(shape.n_nodes(degree));
          tables.at_nodes = tabulate_shapes(kind, degree, points);
        }

      for (const CellIndices &child : shape.children)
        {
          std::vector<Coordinates> points;
          for (const std::uint8_t node : child)
            points.push_back(shape.node_points[node]);
          for (unsigned int n = shape.n_vertices; n < shape.n_nodes(degree); ++n)
            points.push_back(centre_of(shape.nodes[n], points.data()));
          tables.at_child_nodes.push_back(tabulate_shapes(kind, degree, points));
        }
      return tables;
    }

    const Tables &
    tables_for(const CellGeometry &cell)
    {
      static std::array<Tables, 2 * n_cell_kinds>         tables;
      static std::array<std::once_flag, 2 * n_cell_kinds> made;

      const unsigned int index = 2 * static_cast<unsigned int>(cell.kind) + cell.degree - 1;
      std::call_once(made[index], [&] { tables[index] = make_tables(cell.kind, cell.degree); });
      return tables[index];
    }

    /// Widens [@p least, @p greatest] by the determinants at the points of @p table.
    void
    include_determinants(const CellGeometry &cell,
                         const ShapeTable   &table,
                         double             &least,
                         double             &greatest)
    {
      for (std::size_t q = 0; q < table.values.n_rows(); ++q)
        {
          const double determinant = cell.jacobian(table, q).determinant;
          least                    = std::min(least, determinant);
          greatest                 = std::max(greatest, determinant);
        }
    }
  } // namespace

  Orientation
  orientation_of(const CellGeometry &cell)
  {
    const double size     = length(cell.box().extent());
    const double rounding = std::numeric_limits<double>::epsilon() * (size + length(cell.nodes[0]));
    const double zero = 8 * rounding * (shape_of(cell.kind).dimension == 2 ? size : size * size);

    const Tables &tables   = tables_for(cell);
    double        least    = HUGE_VAL;
    double        greatest = -HUGE_VAL;
    include_determinants(cell, tables.inside, least, greatest);
    const bool has_measure = least > zero || greatest < -zero;

    include_determinants(cell, tables.at_nodes, least, greatest);
    const double slack = zero + 1e-9 * (greatest - least);
    if (least < -slack && greatest > slack)
      return Orientation::tangled;
    if (!has_measure)
      return Orientation::degenerate;
    return greatest > -least ? Orientation::positive : Orientation::negative;
  }

  bool
  is_affine(const CellGeometry &cell)
  {
    const CellShape &shape = shape_of(cell.kind);
    if (shape.is_simplex() && cell.degree == 1)
      return true;

    std::array<Coordinates, 3> edges = {};
    for (unsigned int d = 0; d < shape.dimension; ++d)
      edges[d] = difference(cell.nodes[shape.is_simplex() ? d + 1 : 1U << d], cell.nodes[0]);
    for (unsigned int n = 3; n < shape.n_nodes(cell.degree); ++n)
      for (unsigned int j = 0; j < shape.dimension; ++j)
        {
          const Coordinates along = {edges[0][j], edges[1][j], edges[2][j]};
          const double      miss =
            cell.nodes[n][j] - cell.nodes[0][j] - dot(shape.node_points[n], along);
          const double scale = std::abs(cell.nodes[0][j]) + length(along);
          if (std::abs(miss) > 8 * std::numeric_limits<double>::epsilon() * scale)
            return false;
        }
    return true;
  }

  CellGeometry
  child_of(const CellGeometry &cell, unsigned int child)
  {
    const ShapeTable &table = tables_for(cell).at_child_nodes[child];
    CellGeometry      result;
    result.kind   = cell.kind;
    result.degree = cell.degree;
    for (std::size_t n = 0; n < table.values.n_rows(); ++n)
      result.nodes[n] = cell.point(table, n);
    return result;
  }

  void
  raise_degree(CellGeometry &cell)
  {
    const CellShape &shape = shape_of(cell.kind);
    for (unsigned int n = shape.n_nodes(cell.degree); n < shape.nodes.size(); ++n)
      cell.nodes[n] = centre_of(shape.nodes[n], cell.nodes.data());
    cell.degree = 2;
  }
} // namespace ersatz
