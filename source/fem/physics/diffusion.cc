#include "fem/physics/form_builder.h"

#include <algorithm>

namespace ersatz::fem
{
  namespace
  {
    bool
    has_reaction(const Problem &problem)
    {
      return std::any_of(problem.reaction.begin(), problem.reaction.end(),
                         [](const Entry &entry) { return entry.formulas.front() != Formula(0); });
    }

    /// A temperature of the problem to measure the others from, so that its zero does not matter.
    Formula
    reference_temperature(const Problem &problem)
    {
      std::vector<Formula> candidates;
      for (const std::vector<Entry> *entries : {&problem.value, &problem.convection})
        for (const Entry &entry : *entries)
          if (entry.formulas.back() && !entry.formulas.back()->depends_on_position())
            candidates.push_back(*entry.formulas.back());
      if (candidates.empty() || has_reaction(problem))
        return 0;
      const auto constant =
        std::find_if(candidates.begin(), candidates.end(),
                     [](const Formula &candidate) { return candidate.is_constant(); });
      return constant != candidates.end() ? *constant : candidates.front();
    }

    FormulaMatrix
    conductivity_tensor(const FormBuilder &builder, const Entry &entry)
    {
      if (builder.setting.space.dimension == 2)
        {
          const std::vector<Formula> k = builder.formulas(entry, 3, "one, or kxx, kyy, kxy");
          return {{k[0], k[2]}, {k[2], k[1]}};
        }
      const std::vector<Formula> k =
        builder.formulas(entry, 6, "one, or kxx, kyy, kzz, kxy, kxz, kyz");
      return {{k[0], k[3], k[4]}, {k[3], k[1], k[5]}, {k[4], k[5], k[2]}};
    }

    /// Sylvester's criterion.
    void
    require_definite(FormBuilder         &builder,
                     const DomainPointer &domain,
                     FormulaMatrix        tensor,
                     const std::string   &origin)
    {
      const char *const subjects[] = {"the conductivity kxx", "the conductivity's kxx*kyy - kxy^2",
                                      "the conductivity's determinant"};
      while (!tensor.empty())
        {
          builder.require_positive(domain, determinant(tensor), false, subjects[tensor.size() - 1],
                                   origin);
          tensor.pop_back();
          for (std::vector<Formula> &row : tensor)
            row.pop_back();
        }
    }

    void
    add_conduction(FormBuilder &builder, const Entry &entry, const Selection &cells)
    {
      const Geometry     &geometry  = builder.setting.geometry;
      const unsigned int  dimension = builder.setting.space.dimension;
      const DomainPointer domain    = builder.setting.space.cells(cells);
      const bool          is_scalar = entry.formulas.size() == 1;
      const Formula       scalar    = is_scalar ? builder.formulas(entry, 1, "one")[0] : 1;
      const FormulaMatrix tensor =
        is_scalar ? identity(dimension) : conductivity_tensor(builder, entry);
      if (is_scalar)
        builder.require_positive(domain, scalar, false, "the conductivity", entry.origin);
      else
        require_definite(builder, domain, tensor, entry.origin);

      Material                     material = {cells, {}, {}};
      std::vector<QuantityProduct> products;
      for (unsigned int i = 0; i < dimension; ++i)
        {
          PointQuantity conducted;
          for (unsigned int j = 0; j < dimension; ++j)
            conducted = conducted + tensor[i][j] * builder.derivative(0, j);
          products.push_back({builder.derivative(0, i), conducted});
          material.response.push_back(-scalar * conducted);
        }

      Modulus &modulus = builder.add_operator(domain, scalar, products, entry.origin);
      if (!is_scalar || !geometry.is_identity())
        modulus.tensor = mapped(
          times(times(geometry.inverse_jacobian, tensor), transposed(geometry.inverse_jacobian)),
          [&](const Formula &part) { return scalar * geometry.volume * part; });
      material.stiffness = modulus.integrands;
      builder.form.materials.push_back(material);
    }

    void
    add_zero_order(FormBuilder         &builder,
                   const DomainPointer &domain,
                   const Formula       &coefficient,
                   const std::string   &subject,
                   const std::string   &origin)
    {
      if (coefficient.is_zero())
        return;
      builder.require_positive(domain, coefficient, true, subject, origin);
      builder.add_operator(domain, coefficient, {{builder.value(0), builder.value(0)}}, origin)
        .is_zero_order = true;
    }

    PointQuantity
    known(const FormBuilder &builder, const Formula &formula)
    {
      return PointQuantity::of_slot(builder.setting.space.constant_slot(), formula);
    }

    void
    add_materials(FormBuilder &builder)
    {
      const auto &[problem, space, places, geometry] = builder.setting;
      const std::vector<int> entry_of =
        places.entry_per_set(problem.conductivity, problem.name, "Material/Conductivity");
      for (std::size_t e = 0; e < problem.conductivity.size(); ++e)
        if (const Selection cells = sets_of_entry(entry_of, e); any_of(cells))
          add_conduction(builder, problem.conductivity[e], cells);

      const std::vector<Selection> cells = places.cells_of(problem.reaction, true);
      for (std::size_t e = 0; e < cells.size(); ++e)
        {
          const Formula reaction = builder.formulas(problem.reaction[e], 1, "one")[0];
          add_zero_order(builder, space.cells(cells[e]), reaction, "the reaction",
                         problem.reaction[e].origin);
          builder.form.supplies.push_back({cells[e], -reaction * builder.form.field[0]});
        }
    }

    void
    add_sources(FormBuilder &builder)
    {
      const auto &[problem, space, places, geometry] = builder.setting;
      const std::vector<Selection> cells             = places.cells_of(problem.source, true);
      for (std::size_t e = 0; e < cells.size(); ++e)
        {
          const Formula source = builder.formulas(problem.source[e], 1, "one")[0];
          builder.add_load(space.cells(cells[e]), {source * geometry.volume},
                           problem.source[e].origin);
          builder.form.supplies.push_back({cells[e], known(builder, source)});
        }
      for (const Entry &entry : problem.flux)
        {
          const Formula       flux   = builder.formulas(entry, 1, "one")[0];
          const DomainPointer domain = space.faces(builder.faces_of(entry));
          builder.add_load(domain, {flux * geometry.measure(*domain)}, entry.origin);
          builder.form.outflows.push_back({builder.faces_of(entry), known(builder, -flux)});
        }
    }

    void
    add_convection(FormBuilder &builder, const Entry &entry)
    {
      const std::vector<Formula> formulas = builder.formulas(entry, 2, "two: h, u_ambient");
      const Formula             &h = formulas[0], &ambient = formulas[1];
      const Formula excess = ambient == builder.form.offset ? 0 : ambient - builder.form.offset;
      const DomainPointer domain = builder.setting.space.faces(builder.faces_of(entry));
      const Formula       area   = builder.setting.geometry.measure(*domain);

      add_zero_order(builder, domain, h, "the heat transfer coefficient", entry.origin);
      add_linear(builder.form.load, domain, h * excess * area * builder.value(0), entry.origin);
      add_linear(builder.form.work, domain, h * ambient * area * builder.form.field[0],
                 entry.origin);
      builder.form.outflows.push_back(
        {builder.faces_of(entry), h * (builder.value(0) - known(builder, excess))});
    }
  } // namespace

  WeakForm
  derive_diffusion(const Setting &setting)
  {
    FormBuilder builder(setting, identity(1), reference_temperature(setting.problem));
    builder.form.ignores_constants = !has_reaction(setting.problem);
    add_materials(builder);
    add_sources(builder);
    for (const Entry &entry : setting.problem.convection)
      add_convection(builder, entry);
    builder.fix_values(setting.problem.value);
    return std::move(builder.form);
  }
} // namespace ersatz::fem
