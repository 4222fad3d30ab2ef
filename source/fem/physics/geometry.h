#pragma once

#include "fem/physics/form.h"
#include "fem/physics/formula_tools.h"

namespace ersatz::fem
{
  /// The map from the mesh to the physical shape, and what pulls integrals back through it. All are
  /// formulas in the parameters and the mesh point.
  class Geometry
  {
  public:
    Geometry(const Problem &problem, const FunctionSpace &space, const Selection &all_cells);

    [[nodiscard]] bool
    is_identity() const;

    /// Whether the Jacobian is the same everywhere.
    [[nodiscard]] bool
    is_affine() const;

    /// @p formula, which is in physical coordinates, as a function of the mesh point.
    [[nodiscard]] Formula
    pulled_back(const Formula &formula) const;

    /// The physical size of an element of @p domain over its size in the mesh.
    [[nodiscard]] Formula
    measure(const Domain &domain) const;

    /// The physical unit normal of the faces of @p domain, times measure().
    [[nodiscard]] std::vector<Formula>
    scaled_normal(const Domain &domain) const;

    std::vector<Formula> physical_point;

    /// d(physical coordinate i)/d(mesh coordinate j), and its inverse.
    FormulaMatrix jacobian;
    FormulaMatrix inverse_jacobian;

    /// The determinant, with the sign that makes it positive unless the map folds.
    Formula volume;

  private:
    /// -1 for a map that mirrors.
    double orientation = 1;
  };
} // namespace ersatz::fem
