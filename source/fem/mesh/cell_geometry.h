#pragma once

#include "fem/mesh/shape_functions.h"

#include <algorithm>
#include <cmath>

namespace ersatz
{
  [[nodiscard]] inline Coordinates
  difference(const Coordinates &a, const Coordinates &b)
  {
    return {a[0] - b[0], a[1] - b[1], a[2] - b[2]};
  }

  [[nodiscard]] inline Coordinates
  cross(const Coordinates &a, const Coordinates &b)
  {
    return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
  }

  [[nodiscard]] inline double
  dot(const Coordinates &a, const Coordinates &b)
  {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
  }

  [[nodiscard]] inline double
  length(const Coordinates &a)
  {
    return std::sqrt(dot(a, a));
  }

  /// A face of a reference cell: corner + s along + t across.
  struct FaceFrame
  {
    Coordinates corner;
    Coordinates along;
    Coordinates across;

    /// Outward, and as long as the parallelogram of the other two is large.
    Coordinates normal;
  };

  [[nodiscard]] inline FaceFrame
  frame_of(const CellShape &shape, const CellIndices &face)
  {
    const Coordinates &corner = shape.node_points[face[0]];
    const Coordinates  along  = difference(shape.node_points[face[1]], corner);
    const Coordinates  across = shape.dimension == 2
                                  ? Coordinates{0, 0, 1}
                                  : difference(shape.node_points[face.back()], corner);
    return {corner, along, across, cross(along, across)};
  }

  /// The smallest box along the axes around some points.
  struct Box
  {
    Coordinates lower = {HUGE_VAL, HUGE_VAL, HUGE_VAL};
    Coordinates upper = {-HUGE_VAL, -HUGE_VAL, -HUGE_VAL};

    void
    include(const Coordinates &point)
    {
      for (unsigned int d = 0; d < 3; ++d)
        {
          lower[d] = std::min(lower[d], point[d]);
          upper[d] = std::max(upper[d], point[d]);
        }
    }

    [[nodiscard]] Coordinates
    extent() const
    {
      return difference(upper, lower);
    }
  };

  /// The derivative of a cell's map at one point. A plane cell is given a thickness of 1.
  struct Jacobian
  {
    double determinant = 0;

    /// Row d is the gradient of reference coordinate d.
    std::array<Coordinates, 3> inverse;

    /// The gradient of a function whose gradient in the reference cell is @p reference.
    [[nodiscard]] Coordinates
    gradient(const Coordinates &reference) const
    {
      Coordinates result = {};
      for (unsigned int d = 0; d < 3; ++d)
        for (unsigned int j = 0; j < 3; ++j)
          result[j] += reference[d] * inverse[d][j];
      return result;
    }
  };

  /**
   * The map from the reference cell that interpolates the nodes of one cell. The tables are those
   * of tabulate_shapes() for the same kind and degree.
   *
   * None of deal.II 9.4's mappings takes given second-order nodes on every kind of cell.
   */
  struct CellGeometry
  {
    CellKind     kind   = CellKind::triangle;
    unsigned int degree = 1;

    std::array<Coordinates, n_max_cell_nodes> nodes;

    [[nodiscard]] Coordinates
    point(const ShapeTable &table, std::size_t q) const
    {
      Coordinates result = combine(table.values.row(q), table.values.n_columns());
      for (unsigned int j = 0; j < 3; ++j)
        result[j] += nodes[0][j];
      return result;
    }

    [[nodiscard]] Jacobian
    jacobian(const ShapeTable &table, std::size_t q) const
    {
      const std::size_t n         = table.values.n_columns();
      const double     *gradients = table.gradients.row(q);
      const Coordinates a         = combine(gradients, n);
      const Coordinates b         = combine(gradients + n, n);
      const Coordinates c =
        table.gradients.n_columns() > 2 * n ? combine(gradients + 2 * n, n) : Coordinates{0, 0, 1};

      Jacobian result    = {0, {cross(b, c), cross(c, a), cross(a, b)}};
      result.determinant = dot(a, result.inverse[0]);
      const double scale = 1 / result.determinant;
      for (Coordinates &row : result.inverse)
        for (double &entry : row)
          entry *= scale;
      return result;
    }

    [[nodiscard]] Box
    box() const
    {
      Box result;
      for (unsigned int n = 0, n_nodes = shape_of(kind).n_nodes(degree); n < n_nodes; ++n)
        result.include(nodes[n]);
      return result;
    }

  private:
    /// Taken from the first node, so that a small cell far from the origin loses no digits.
    [[nodiscard]] Coordinates
    combine(const double *factors, std::size_t n_nodes) const
    {
      Coordinates sum = {};
      for (std::size_t n = 1; n < n_nodes; ++n)
        for (unsigned int j = 0; j < 3; ++j)
          sum[j] += factors[n] * (nodes[n][j] - nodes[0][j]);
      return sum;
    }
  };

  enum class Orientation
  {
    positive,
    negative,

    /// Without area or volume.
    degenerate,

    /// Partly inside out.
    tangled
  };

  /// From the Jacobian at the quadrature points and the nodes. At a node it may be zero, as in a
  /// corner of 180 degrees.
  [[nodiscard]] Orientation
  orientation_of(const CellGeometry &cell);

  /// Whether the Jacobian is the same throughout the cell, up to the rounding of its nodes.
  [[nodiscard]] bool
  is_affine(const CellGeometry &cell);

  /// Child number @p child of @p cell, with exactly its parent's shape.
  [[nodiscard]] CellGeometry
  child_of(const CellGeometry &cell, unsigned int child);

  /// The same cell with its nodes of degree 2.
  void
  raise_degree(CellGeometry &cell);
} // namespace ersatz
