#include <ersatz/base/exceptions.h>

#include "fem/physics/form_builder.h"

#include <algorithm>

namespace ersatz::fem
{
  namespace
  {
    /**
     * Under an affine map the strain of u is a fixed linear image of the mesh strain of J^T u. With
     * that unknown, energies of different shapes compare point by point, and Korn's constant is not
     * needed. It can be used where each support fixes components of J^T u too.
     */
    bool
    can_use_covariant_unknowns(const Setting &setting)
    {
      const unsigned int dimension = setting.space.dimension;
      for (const Entry &entry : setting.problem.displacement)
        {
          const std::vector<std::optional<Formula>> values = fixed_components(entry, dimension);
          for (unsigned int i = 0; i < dimension; ++i)
            for (unsigned int k = 0; k < dimension; ++k)
              if (!values[i] && values[k] && !setting.geometry.jacobian[i][k].is_zero())
                return false;
        }
      return setting.geometry.is_affine();
    }

    /// The energy density is bulk (tr e)^2 + 2 shear |dev e|^2, with the trace and the deviator of
    /// the problem's dimension. Unlike Lame's lambda, both are positive for every material.
    struct ElasticModuli
    {
      ElasticModuli(Physics physics, const Formula &young, const Formula &poisson)
        : shear(young / (2 * (1 + poisson)))
      {
        if (physics == Physics::plane_stress)
          bulk = young / (2 * (1 - poisson));
        else if (physics == Physics::plane_strain)
          bulk = shear / (1 - 2 * poisson);
        else
          bulk = young / (3 * (1 - 2 * poisson));
      }

      Formula shear;
      Formula bulk;
    };

    /// How much the shape changes the energy, beyond the volume and the moduli themselves.
    FormulaRange
    shape_distortion(const Setting &setting, const Domain &domain, const ElasticModuli &moduli)
    {
      const Geometry &geometry = setting.geometry;
      const Vector    center   = setting.problem.space.center();

      // The map mixes trace and deviator, so only the smaller of the two moduli can be counted on.
      const Formula ratio   = setting.space.dimension * moduli.bulk / (2 * moduli.shear);
      const Matrix  ratios  = domain.evaluate({call(Operation::min, ratio, 1 / ratio)}, center);
      double        balance = 1;
      for (std::size_t p = 0; p < ratios.size(); ++p)
        balance = std::min(balance, ratios(0, p));
      balance = setting.space.ranks().min(balance);

      const FormulaMatrix to_center =
        times(mapped(geometry.jacobian,
                     [&](const Formula &entry) { return at_parameters(entry, center); }),
              geometry.inverse_jacobian);
      const FormulaRange stretch = eigenvalue_range(times(transposed(to_center), to_center));
      const Formula      least   = call(Operation::max, stretch.lower, 0);
      return {balance * least * least, stretch.upper * stretch.upper / balance};
    }

    bool
    shape_varies(const Geometry &geometry)
    {
      for (const std::vector<Formula> &row : geometry.jacobian)
        for (const Formula &entry : row)
          if (entry.depends_on_parameters())
            return true;
      return false;
    }

    void
    add_material(FormBuilder     &builder,
                 const Selection &cells,
                 const Entry     &young_entry,
                 const Entry     &poisson_entry)
    {
      const Setting      &setting   = builder.setting;
      const unsigned int  dimension = setting.space.dimension;
      const DomainPointer domain    = setting.space.cells(cells);
      const Formula       young     = builder.formulas(young_entry, 1, "one")[0];
      const Formula       poisson   = builder.formulas(poisson_entry, 1, "one")[0];
      builder.require_positive(domain, young, false, "Young's modulus", young_entry.origin);
      for (const Formula &margin : {0.5 - poisson, 1 + poisson})
        builder.form.requirements.push_back({margin, domain, false, poisson_entry.origin,
                                             "Poisson's ratio", poisson,
                                             "it must be above -1 and below 0.5"});

      const ElasticModuli moduli(setting.problem.physics, young, poisson);
      const auto          strain = [&](unsigned int i, unsigned int j) {
        return i == j ? builder.derivative(i, i)
                               : 0.5 * (builder.derivative(i, j) + builder.derivative(j, i));
      };
      PointQuantity trace;
      for (unsigned int i = 0; i < dimension; ++i)
        trace = trace + strain(i, i);
      std::vector<QuantityProduct> deviatoric = {{trace, -2.0 / dimension * trace}};
      for (unsigned int i = 0; i < dimension; ++i)
        for (unsigned int j = 0; j <= i; ++j)
          deviatoric.push_back({strain(i, j), (i == j ? 2 : 4) * strain(i, j)});

      Material   material = {cells, {}, {}};
      const auto add_part = [&](const Formula                      &coefficient,
                                const std::vector<QuantityProduct> &products) {
        Modulus &modulus = builder.add_operator(domain, coefficient, products, young_entry.origin);
        if (shape_varies(setting.geometry))
          {
            modulus.distortion = shape_distortion(setting, *domain, moduli);
            modulus.is_exact   = can_use_covariant_unknowns(setting);
          }
        material.stiffness.insert(material.stiffness.end(), modulus.integrands.begin(),
                                  modulus.integrands.end());
      };
      add_part(moduli.bulk, {{trace, trace}});
      add_part(moduli.shear, deviatoric);

      for (unsigned int i = 0; i < dimension; ++i)
        material.response.push_back(moduli.bulk * trace +
                                    2 * moduli.shear * (strain(i, i) - 1.0 / dimension * trace));
      if (dimension == 2)
        material.response.push_back(
          (setting.problem.physics == Physics::plane_strain ? 2 * poisson * moduli.bulk : 0) *
          trace);
      for (unsigned int i = 0; i < dimension; ++i)
        for (unsigned int j = i + 1; j < dimension; ++j)
          material.response.push_back(2 * moduli.shear * strain(i, j));
      builder.form.materials.push_back(material);
    }

    void
    add_materials(FormBuilder &builder)
    {
      const auto &[problem, space, places, geometry] = builder.setting;
      const std::vector<int> young =
        places.entry_per_set(problem.young_modulus, problem.name, "Material/Young modulus");
      const std::vector<int> poisson =
        places.entry_per_set(problem.poisson_ratio, problem.name, "Material/Poisson ratio");
      for (std::size_t y = 0; y < problem.young_modulus.size(); ++y)
        for (std::size_t p = 0; p < problem.poisson_ratio.size(); ++p)
          if (const Selection cells =
                intersection(sets_of_entry(young, y), sets_of_entry(poisson, p));
              any_of(cells))
            add_material(builder, cells, problem.young_modulus[y], problem.poisson_ratio[p]);
    }

    void
    add_force(FormBuilder &builder, const DomainPointer &domain, const Entry &entry)
    {
      const unsigned int   dimension = builder.setting.space.dimension;
      std::vector<Formula> density   = builder.formulas(
          entry, dimension, "one for each of the " + std::to_string(dimension) + " components");
      for (Formula &component : density)
        component = component * builder.setting.geometry.measure(*domain);
      builder.add_load(domain, density, entry.origin);
    }

    void
    add_pressure(FormBuilder &builder, const Entry &entry)
    {
      const FunctionSpace &space  = builder.setting.space;
      const DomainPointer  domain = space.faces(builder.faces_of(entry));
      if (space.has_interior_faces(*domain))
        throw ExcInvalidInput(entry.origin +
                              ": some of these faces lie inside the body, where a pressure has no "
                              "side to push from. Give them a Traction instead.");
      const Formula        pressure = builder.formulas(entry, 1, "one")[0];
      std::vector<Formula> density;
      for (const Formula &normal : builder.setting.geometry.scaled_normal(*domain))
        density.push_back(-pressure * normal);
      builder.add_load(domain, density, entry.origin);
    }
  } // namespace

  WeakForm
  derive_elasticity(const Setting &setting)
  {
    const auto &[problem, space, places, geometry] = setting;
    FormBuilder builder(setting,
                        can_use_covariant_unknowns(setting) ? transposed(geometry.inverse_jacobian)
                                                            : identity(space.dimension),
                        0);
    add_materials(builder);

    const std::vector<Selection> cells = places.cells_of(problem.body_force, true);
    for (std::size_t e = 0; e < cells.size(); ++e)
      add_force(builder, space.cells(cells[e]), problem.body_force[e]);
    for (const Entry &entry : problem.traction)
      add_force(builder, space.faces(builder.faces_of(entry)), entry);
    for (const Entry &entry : problem.pressure)
      add_pressure(builder, entry);
    builder.fix_values(problem.displacement);
    return std::move(builder.form);
  }
} // namespace ersatz::fem
