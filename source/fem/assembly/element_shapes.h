#pragma once

#include <ersatz/base/exceptions.h>
#include <ersatz/fem/discretization.h>

#include <array>

namespace ersatz::fem
{
  /// The values of a cell's shape functions at one point, then their derivatives along each axis.
  template <unsigned int n_nodes>
  using PointShapes = std::array<std::array<double, n_nodes>, 4>;

  /// Those of point @p q of @p element. With a @p dimension of 0, the values alone.
  template <unsigned int n_nodes>
  void
  compute_shapes(const Tabulation          &table,
                 const Tabulation::Element &element,
                 std::size_t                q,
                 unsigned int               dimension,
                 PointShapes<n_nodes>      &shapes)
  {
    const ShapeTable &reference = table.shapes[element.shape];
    const double     *values    = reference.values.row(q);
    const double     *gradients = reference.gradients.row(q);
    const double     *inverse   = table.inverse_jacobian(element, q);
    for (unsigned int n = 0; n < n_nodes; ++n)
      shapes[0][n] = values[n];
    for (unsigned int j = 0; j < dimension; ++j)
      {
        std::array<double, n_nodes> derivative = {};
        for (unsigned int d = 0; d < dimension; ++d)
          for (unsigned int n = 0; n < n_nodes; ++n)
            derivative[n] += gradients[d * n_nodes + n] * inverse[d * dimension + j];
        shapes[1 + j] = derivative;
      }
  }

  /// Calls @p work with @p n_nodes as a compile-time constant, so that its loops are unrolled.
  template <typename Work>
  void
  with_n_nodes(unsigned int n_nodes, const Work &work)
  {
    switch (n_nodes)
      {
        case 3:
          return work(std::integral_constant<unsigned int, 3>());
        case 4:
          return work(std::integral_constant<unsigned int, 4>());
        case 6:
          return work(std::integral_constant<unsigned int, 6>());
        case 8:
          return work(std::integral_constant<unsigned int, 8>());
        case 9:
          return work(std::integral_constant<unsigned int, 9>());
        case 10:
          return work(std::integral_constant<unsigned int, 10>());
        case 27:
          return work(std::integral_constant<unsigned int, 27>());
        default:
          throw Exception("There is no kernel for cells of " + std::to_string(n_nodes) + " nodes.");
      }
  }
} // namespace ersatz::fem
