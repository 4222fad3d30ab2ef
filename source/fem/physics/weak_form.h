#pragma once

#include "fem/physics/geometry.h"
#include "fem/physics/places.h"

namespace ersatz::fem
{
  /// A coefficient of the operator: a number, or a symmetric tensor, that weighs a part of the
  /// energy which is never negative.
  struct Modulus
  {
    FormulaMatrix tensor;

    /// That part of the operator.
    Form integrands;

    /// Whether it weighs the function itself and not its derivatives. Then it may be zero.
    bool is_zero_order = false;

    /// Encloses how the shape changes that part of the energy, against the centre of the box.
    FormulaRange distortion = {1, 1};

    /// Whether the distortion is a proved enclosure.
    bool is_exact = true;

    [[nodiscard]] const DomainPointer &
    domain() const
    {
      return integrands.front().domain;
    }
  };

  /// What a well-posed problem needs: that a formula be positive on a domain.
  struct Requirement
  {
    Formula       formula;
    DomainPointer domain;
    bool          allows_zero = false;

    /// The message is "origin: subject is shown at … for …; rule".
    std::string origin;
    std::string subject;
    Formula     shown;
    std::string rule;
  };

  /// Cells with one constitutive law.
  struct Material
  {
    Selection cells;

    /// The heat flux; or the stresses xx, yy, zz, xy and, in 3D, xz and yz.
    std::vector<PointQuantity> response;

    /// Its part of the operator, without any reaction.
    Form stiffness;
  };

  /// Faces on which some components are fixed.
  struct Support
  {
    FaceSelection     faces;
    std::vector<bool> components;
  };

  /// Heat that leaves through faces, per physical area.
  struct HeatOutflow
  {
    FaceSelection faces;
    PointQuantity density;
  };

  /// Heat that is supplied in cells, per physical volume.
  struct HeatSupply
  {
    Selection     cells;
    PointQuantity density;
  };

  /// A problem on the mesh, for unknowns u such that the physical field is transform u + offset.
  struct WeakForm
  {
    Form operator_form;
    Form load;

    /// Sums over nodes, each fixed unknown in at most one.
    Form              fixed_values;
    std::vector<bool> fixed;

    /// The work of the loads on the physical field.
    Form work;

    FormulaMatrix transform;
    Formula       offset;

    /// The physical field's components.
    std::vector<PointQuantity> field;

    /// Whether errors are measured against the solution less a constant.
    bool ignores_constants = false;

    /// They add up to the operator.
    std::vector<Modulus>     moduli;
    std::vector<Requirement> requirements;
    std::vector<Material>    materials;
    std::vector<Support>     supports;
    std::vector<HeatOutflow> outflows;
    std::vector<HeatSupply>  supplies;
  };

  /// What a problem is stated on.
  struct Setting
  {
    Setting(const Problem &stated_problem, const Communicator &communicator, const Notes &notes);

    Problem       problem;
    FunctionSpace space;
    Places        places;
    Geometry      geometry;
  };

  /// @throws ExcInvalidInput if an entry does not fit the mesh.
  [[nodiscard]] WeakForm
  derive_weak_form(const Setting &setting);
} // namespace ersatz::fem
