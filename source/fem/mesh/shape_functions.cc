#include "fem/mesh/shape_functions.h"

#include <deal.II/base/quadrature_lib.h>
#include <deal.II/fe/fe_q.h>
#include <deal.II/fe/fe_simplex_p.h>

namespace ersatz
{
  namespace
  {
    template <int dim, template <int, int> class Element>
    ShapeTable
    tabulate(unsigned int degree, const std::vector<Coordinates> &points)
    {
      static const Element<dim, dim> linear(1);
      static const Element<dim, dim> quadratic(2);
      const Element<dim, dim>       &element = degree == 1 ? linear : quadratic;

      const unsigned int n_nodes = element.n_dofs_per_cell();
      ShapeTable table = {Matrix(points.size(), n_nodes), Matrix(points.size(), dim * n_nodes)};
      for (std::size_t q = 0; q < points.size(); ++q)
        {
          dealii::Point<dim> point;
          for (unsigned int d = 0; d < dim; ++d)
            point[d] = points[q][d];
          for (unsigned int n = 0; n < n_nodes; ++n)
            {
              table.values(q, n)                    = element.shape_value(n, point);
              const dealii::Tensor<1, dim> gradient = element.shape_grad(n, point);
              for (unsigned int d = 0; d < dim; ++d)
                table.gradients(q, d * n_nodes + n) = gradient[d];
            }
        }
      return table;
    }

    template <int dim>
    QuadratureRule
    to_rule(const dealii::Quadrature<dim> &quadrature)
    {
      QuadratureRule rule = {std::vector<Coordinates>(quadrature.size(), Coordinates{}),
                             quadrature.get_weights()};
      for (unsigned int q = 0; q < quadrature.size(); ++q)
        for (unsigned int d = 0; d < dim; ++d)
          rule.points[q][d] = quadrature.point(q)[d];
      return rule;
    }
  } // namespace

  ShapeTable
  tabulate_shapes(CellKind kind, unsigned int degree, const std::vector<Coordinates> &points)
  {
    switch (kind)
      {
        case CellKind::triangle:
          return tabulate<2, dealii::FE_SimplexP>(degree, points);
        case CellKind::quadrilateral:
          return tabulate<2, dealii::FE_Q>(degree, points);
        case CellKind::tetrahedron:
          return tabulate<3, dealii::FE_SimplexP>(degree, points);
        default:
          return tabulate<3, dealii::FE_Q>(degree, points);
      }
  }

  QuadratureRule
  quadrature_rule(CellKind kind, unsigned int degree)
  {
    // QGaussSimplex has more points, and they depend on the order of a cell's vertices.
    const bool odd_order = false;
    switch (kind)
      {
        case CellKind::triangle:
          return to_rule(dealii::QWitherdenVincentSimplex<2>(degree, odd_order));
        case CellKind::tetrahedron:
          return to_rule(dealii::QWitherdenVincentSimplex<3>(degree, odd_order));
        case CellKind::quadrilateral:
          return to_rule(dealii::QGauss<2>(degree + 1));
        case CellKind::hexahedron:
          return to_rule(dealii::QGauss<3>(degree + 1));
        default:
          return to_rule(dealii::QGauss<1>(degree + 1));
      }
  }
} // namespace ersatz
