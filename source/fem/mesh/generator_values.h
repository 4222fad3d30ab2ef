#pragma once

#include "fem/mesh/generator_arguments.h"
#include "fem/mesh/to_point.h"

#include <set>

/// The arguments that several generators have, checked and in deal.II's types.
namespace ersatz::generators
{
  using Arguments = const GeneratorArguments &;

  template <int dim>
  dealii::Point<dim>
  point(Arguments a, const std::string &name)
  {
    return to_point<dim>(a.point(name));
  }

  template <int dim>
  std::vector<dealii::Point<dim>>
  points(Arguments a, const std::string &name, std::size_t n)
  {
    const std::string what = std::to_string(n) + " points with \";\" between them";
    a.require(a.lists(name).size() == n, name, what);
    std::vector<dealii::Point<dim>> result;
    for (const Vector &row : a.lists(name))
      {
        a.require(row.size() == dim, name, what);
        result.push_back(to_point<dim>(row));
      }
    return result;
  }

  template <int dim>
  dealii::Point<dim>
  opposite_corner(Arguments a)
  {
    for (unsigned int d = 0; d < dim; ++d)
      a.require(a.point("p1")[d] != a.point("p2")[d], "p2", "unlike p1 in every coordinate");
    return point<dim>(a, "p2");
  }

  /// One count per direction, each of which stands for @p n_cells_each cells along it.
  template <int dim>
  std::vector<unsigned int>
  counts(Arguments a, const std::string &name, double n_cells_each = 1)
  {
    const std::vector<int> values  = a.integers(name, dim, 1);
    double                 n_cells = 1;
    for (const int value : values)
      n_cells *= value * n_cells_each;
    a.limit_cells(n_cells);
    return {values.begin(), values.end()};
  }

  /// A count that gives @p factor times its @p power cells.
  inline unsigned int
  count(Arguments a, const std::string &name, unsigned int least, double factor, int power = 1)
  {
    a.limit_cells(factor * std::pow(a.count(name, least), power));
    return a.count(name, least);
  }

  inline double
  right(Arguments a)
  {
    return a.above("right", a.number("left"));
  }

  inline double
  outer_radius(Arguments a)
  {
    // By default a shell has about so many cells around.
    const double radius = a.above("outer_radius", a.above("inner_radius"));
    a.limit_cells(2 * M_PI * radius / (radius - a.above("inner_radius")));
    return radius;
  }

  template <int dim>
  unsigned int
  n_shell_cells(Arguments a)
  {
    const unsigned int n = a.count("n_cells", 0);
    if (dim == 2)
      a.require(n == 0 || n >= 3, "n_cells", "0 or at least 3");
    else
      a.require(std::set<unsigned int>{0, 6, 12, 24, 48, 96, 192, 384}.count(n) > 0, "n_cells",
                "0, 6, 12, 24, 48, 96, 192 or 384");
    return n;
  }
} // namespace ersatz::generators
