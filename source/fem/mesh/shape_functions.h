#pragma once

#include <ersatz/fem/discretization.h>

#include "fem/mesh/cell_shape.h"

namespace ersatz
{
  /// deal.II's FE_Q or FE_SimplexP of @p degree at @p points of the reference cell.
  [[nodiscard]] ShapeTable
  tabulate_shapes(CellKind kind, unsigned int degree, const std::vector<Coordinates> &points);

  struct QuadratureRule
  {
    std::vector<Coordinates> points;
    Vector                   weights;
  };

  /// For elements of @p degree: Gauss's rule with degree + 1 points per direction, or on simplices
  /// a symmetric rule with positive weights that is exact for twice the degree.
  [[nodiscard]] QuadratureRule
  quadrature_rule(CellKind kind, unsigned int degree);
} // namespace ersatz
