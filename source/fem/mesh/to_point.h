#pragma once

#include <deal.II/base/point.h>

namespace ersatz
{
  /// The first @p dim of @p coordinates.
  template <int dim, typename Numbers>
  dealii::Point<dim>
  to_point(const Numbers &coordinates)
  {
    dealii::Point<dim> point;
    for (unsigned int d = 0; d < dim; ++d)
      point[d] = coordinates[d];
    return point;
  }
} // namespace ersatz
