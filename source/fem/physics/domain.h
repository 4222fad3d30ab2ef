#pragma once

#include <ersatz/fem/discretization.h>
#include <ersatz/parameters/formula.h>

namespace ersatz::fem
{
  /// Points at which formulas are evaluated: those of some elements of a tabulation, or owned
  /// nodes.
  struct Domain
  {
    /// What the points' weights measure.
    enum class Kind
    {
      cells,
      faces,
      points
    };

    Kind kind = Kind::points;

    /// Null for nodes.
    std::shared_ptr<const Tabulation> table;

    /// The elements or the nodes.
    std::vector<std::uint32_t> items;

    /// The first point of each item, and then the number of points.
    std::vector<std::uint32_t> starts = {0};

    /// A row per position variable, a column per point.
    Matrix variables;

    /// Where points can lie on the edge of a cell, the variables from this one on are x, y and z a
    /// hair inside it. Otherwise 0.
    unsigned int first_inner_variable = 0;

    [[nodiscard]] std::size_t
    n_points() const;
    [[nodiscard]] Vector
    position(std::size_t point) const;

    /// @p formula with each jump taken from inside the point's cell, as suits a material.
    [[nodiscard]] Formula
    from_inside(const Formula &formula) const;

    /// The same for array indices alone, so that `k[floor(3*x)]` is defined at x = 1.
    [[nodiscard]] Formula
    with_inner_indices(const Formula &formula) const;

    /// A row per formula, at the parameters @p point.
    [[nodiscard]] Matrix
    evaluate(const std::vector<Formula> &formulas, const Vector &point) const;
  };

  using DomainPointer = std::shared_ptr<const Domain>;

  /// A row per formula and a column per column of @p variables.
  [[nodiscard]] Matrix
  evaluate_at(const std::vector<Formula> &formulas, const Vector &point, ConstView variables);

  /// Such as `(0.5, 0.25)`.
  [[nodiscard]] std::string
  describe_position(const Vector &position, unsigned int dimension);
} // namespace ersatz::fem
