#include "fem/physics/geometry.h"

#include <ersatz/base/exceptions.h>

#include <fmt/core.h>

#include <numeric>

namespace ersatz::fem
{
  Geometry::Geometry(const Problem &problem, const FunctionSpace &space, const Selection &all_cells)
  {
    const std::vector<std::optional<Formula>> &map = problem.map.formulas;
    if (!map.empty() && map.size() != space.dimension)
      throw ExcInvalidInput(
        fmt::format("{}: there are {} formulas, but the mesh is {}D. Give one for each coordinate.",
                    problem.map.origin, map.size(), space.dimension));

    for (unsigned int i = 0; i < space.dimension; ++i)
      {
        physical_point.push_back(map.empty() ? Formula::position(i) : map[i].value());
        for (const unsigned int variable : variables_of(physical_point[i], Operation::position))
          if (variable >= position::first_mode)
            throw ExcInvalidInput(fmt::format(
              "{}: a map cannot use a random field. Write it in x, y, z and the parameters.",
              problem.map.origin));
        jacobian.emplace_back();
        for (unsigned int j = 0; j < space.dimension; ++j)
          jacobian[i].push_back(derivative(physical_point[i], Formula::position(j)));
      }
    inverse_jacobian = inverse(jacobian);
    volume           = determinant(jacobian);

    if (!map.empty())
      {
        const Matrix values = space.cells(all_cells)->evaluate({volume}, problem.space.center());
        if (space.ranks().sum(std::accumulate(values.data(), values.data() + values.size(), 0.0)) <
            0)
          orientation = -1;
        volume = orientation * volume;
      }
  }

  bool
  Geometry::is_identity() const
  {
    return jacobian == identity(jacobian.size());
  }

  bool
  Geometry::is_affine() const
  {
    for (const std::vector<Formula> &row : jacobian)
      for (const Formula &entry : row)
        if (entry.depends_on_position())
          return false;
    return true;
  }

  Formula
  Geometry::pulled_back(const Formula &formula) const
  {
    return substitute(formula, [&](const Formula &node) -> std::optional<Formula> {
      if (node.operation() == Operation::position && node.index() < physical_point.size())
        return physical_point[node.index()];
      return std::nullopt;
    });
  }

  std::vector<Formula>
  Geometry::scaled_normal(const Domain &domain) const
  {
    // Nanson's formula.
    std::vector<Formula> result;
    for (const std::vector<Formula> &row : cofactors(jacobian))
      {
        Formula entry;
        for (unsigned int j = 0; j < row.size(); ++j)
          entry = entry + row[j] * Formula::position(position::first_normal + j);
        result.push_back(orientation * domain.from_inside(entry));
      }
    return result;
  }

  Formula
  Geometry::measure(const Domain &domain) const
  {
    if (is_identity() || domain.kind == Domain::Kind::points)
      return 1;
    if (domain.kind == Domain::Kind::cells)
      return volume;
    Formula squares;
    for (const Formula &entry : scaled_normal(domain))
      squares = squares + entry * entry;
    return call(Operation::sqrt, squares);
  }
} // namespace ersatz::fem
