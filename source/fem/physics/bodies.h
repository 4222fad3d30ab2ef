#pragma once

#include "fem/physics/weak_form.h"

namespace ersatz::fem
{
  /// The connected parts of the mesh, and whether each is held. All functions are collective.
  class Bodies
  {
  public:
    Bodies(const Setting &problem_setting, const WeakForm &weak_form);

    /// The constants, or the translations and rotations, of the owned unknowns: a row each.
    [[nodiscard]] Matrix
    rigid_modes() const;

    /// What is free, and the remedy, if the fixed values and the reaction or convection of @p
    /// anchors at @p point do not hold every body.
    [[nodiscard]] std::optional<std::string>
    describe_freedom(const std::vector<const Modulus *> &anchors, const Vector &point) const;

  private:
    /// The rigid modes of @p body, a row each, at the components of the owned @p node.
    void
    modes_at(std::uint32_t node, std::size_t body, View modes) const;

    /// For each body a row: the Gram matrix of its modes on the unknowns that are @p held.
    [[nodiscard]] Matrix
    restraints(const std::vector<bool> &held) const;
    [[nodiscard]] std::string
    describe(std::size_t body, ConstView restraint) const;

    const Setting  &setting;
    const WeakForm &form;
    unsigned int    n_modes;

    std::vector<std::uint32_t> body_of_cell;

    /// A row per axis: the owned nodes' coordinates in which the unknowns move rigidly.
    Matrix coordinates;

    /// A row per body: the corners of its bounding box.
    Matrix lowest;
    Matrix highest;
  };
} // namespace ersatz::fem
