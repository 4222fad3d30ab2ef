#include "fem/physics/form_builder.h"

#include <ersatz/base/exceptions.h>

#include <fmt/core.h>

namespace ersatz::fem
{
  namespace
  {
    ExcInvalidInput
    wrong_count(const Entry &entry, const std::string &meaning)
    {
      return ExcInvalidInput(fmt::format("{}: an entry has {} formula{}. Give {}. Commas separate "
                                         "formulas, and the decimal mark is a point.",
                                         entry.origin, entry.formulas.size(),
                                         entry.formulas.size() == 1 ? "" : "s", meaning));
    }
  } // namespace

  Setting::Setting(const Problem      &stated_problem,
                   const Communicator &communicator,
                   const Notes        &notes)
    : problem(stated_problem)
    , space(problem, communicator, notes)
    , places(*space.mesh)
    , geometry(problem, space, places.all_cells())
  {
    problem.mesh.file_contents = {};
    for (const std::vector<Entry> *entries : {&problem.value, &problem.displacement})
      places.reserve_faces(*entries, Places::Use::supports);
    for (const std::vector<Entry> *entries :
         {&problem.flux, &problem.convection, &problem.traction, &problem.pressure})
      places.reserve_faces(*entries, Places::Use::faces);
  }

  WeakForm
  derive_weak_form(const Setting &setting)
  {
    return setting.problem.physics == Physics::diffusion ? derive_diffusion(setting)
                                                         : derive_elasticity(setting);
  }

  std::vector<std::optional<Formula>>
  fixed_components(const Entry &entry, unsigned int n_components)
  {
    if (entry.formulas.size() == 1)
      return std::vector<std::optional<Formula>>(n_components, entry.formulas[0]);
    if (entry.formulas.size() != n_components)
      throw wrong_count(
        entry,
        n_components == 1
          ? "one"
          : fmt::format("a formula or \"free\" for each of the {} components", n_components));
    return entry.formulas;
  }

  FormBuilder::FormBuilder(const Setting       &problem_setting,
                           const FormulaMatrix &transform,
                           const Formula       &offset)
    : setting(problem_setting)
  {
    form.transform = transform;
    form.offset    = offset;
    form.fixed.resize(setting.space.n_owned_dofs());
    for (unsigned int i = 0; i < setting.space.n_components; ++i)
      form.field.push_back(value(i) +
                           PointQuantity::of_slot(setting.space.constant_slot(), offset));
    if (!setting.geometry.is_identity())
      require_unfolded_map();
  }

  void
  FormBuilder::require_unfolded_map()
  {
    // A map folds first at the edge of a cell, which no Gauss point reaches.
    const DomainPointer nodes =
      setting.space.cell_nodes([](const Tabulation::Element &cell) { return cell.owned; });
    for (const DomainPointer &domain : {setting.space.cells(setting.places.all_cells()), nodes})
      {
        const Formula volume = domain->from_inside(setting.geometry.volume);
        form.requirements.push_back({volume, domain, false, setting.problem.map.origin,
                                     "the map folds the mesh: the ratio of volumes", volume,
                                     "it must be positive"});
      }
  }

  PointQuantity
  FormBuilder::value(unsigned int component) const
  {
    PointQuantity result;
    for (unsigned int k = 0; k < setting.space.n_components; ++k)
      result =
        result + PointQuantity::of_slot(setting.space.slot(k, 0), form.transform[component][k]);
    return result;
  }

  PointQuantity
  FormBuilder::derivative(unsigned int component, unsigned int axis) const
  {
    PointQuantity result;
    for (unsigned int k = 0; k < setting.space.n_components; ++k)
      for (unsigned int d = 0; d < setting.space.dimension; ++d)
        result = result + PointQuantity::of_slot(setting.space.slot(k, 1 + d),
                                                 form.transform[component][k] *
                                                   setting.geometry.inverse_jacobian[d][axis]);
    return result;
  }

  std::vector<Formula>
  FormBuilder::formulas(const Entry       &entry,
                        std::size_t        n_formulas,
                        const std::string &meaning) const
  {
    if (entry.formulas.size() != n_formulas)
      throw wrong_count(entry, meaning);
    std::vector<Formula> result;
    for (const std::optional<Formula> &formula : entry.formulas)
      {
        if (!formula)
          throw ExcInvalidInput(fmt::format(
            "{}: only a displacement can be \"free\". Write 0 for no load.", entry.origin));
        result.push_back(setting.geometry.pulled_back(*formula));
      }
    return result;
  }

  FaceSelection
  FormBuilder::faces_of(const Entry &entry) const
  {
    return setting.places.faces_of(entry.where, Places::Use::faces, entry.origin);
  }

  Modulus &
  FormBuilder::add_operator(const DomainPointer                &domain,
                            const Formula                      &coefficient,
                            const std::vector<QuantityProduct> &products,
                            const std::string                  &origin)
  {
    const Formula weight =
      domain->with_inner_indices(coefficient * setting.geometry.measure(*domain));
    Modulus &modulus = form.moduli.emplace_back();
    modulus.tensor   = {{weight}};
    add_bilinear(modulus.integrands, domain, weight, products, origin);
    form.operator_form.insert(form.operator_form.end(), modulus.integrands.begin(),
                              modulus.integrands.end());
    return modulus;
  }

  void
  FormBuilder::add_load(const DomainPointer        &domain,
                        const std::vector<Formula> &density,
                        const std::string          &origin)
  {
    PointQuantity load, work;
    for (unsigned int i = 0; i < density.size(); ++i)
      {
        load = load + density[i] * value(i);
        work = work + density[i] * form.field[i];
      }
    add_linear(form.load, domain, load, origin);
    add_linear(form.work, domain, work, origin);
  }

  void
  FormBuilder::fix_values(const std::vector<Entry> &entries)
  {
    std::vector<const Entry *> by_priority;
    for (const bool named : {true, false})
      for (auto entry = entries.rbegin(); entry != entries.rend(); ++entry)
        if (entry->where.names.empty() != named)
          by_priority.push_back(&*entry);

    const FunctionSpace &space       = setting.space;
    const FormulaMatrix  to_unknowns = inverse(form.transform);
    for (const Entry *entry : by_priority)
      {
        const std::vector<std::optional<Formula>> values =
          fixed_components(*entry, space.n_components);
        const std::vector<std::uint32_t> nodes =
          setting.places.nodes_of(entry->where, entry->origin);
        Support &support = form.supports.emplace_back();
        support.faces = setting.places.faces_of(entry->where, Places::Use::supports, entry->origin);
        for (unsigned int k = 0; k < space.n_components; ++k)
          {
            support.components.push_back(values[k].has_value());
            if (!values[k])
              continue;
            std::vector<std::uint32_t> newly_fixed;
            for (const std::uint32_t node : nodes)
              if (!form.fixed[node * space.n_components + k])
                {
                  form.fixed[node * space.n_components + k] = true;
                  newly_fixed.push_back(node);
                }
            Formula unknown;
            for (unsigned int i = 0; i < space.n_components; ++i)
              if (values[i] && *values[i] != form.offset)
                unknown = unknown + to_unknowns[k][i] *
                                      (setting.geometry.pulled_back(*values[i]) - form.offset);
            if (!unknown.is_zero())
              add_linear(form.fixed_values, space.nodes(newly_fixed),
                         PointQuantity::of_slot(space.slot(k, 0), unknown), entry->origin);
          }
      }
  }

  void
  FormBuilder::require_positive(const DomainPointer &domain,
                                const Formula       &coefficient,
                                bool                 allows_zero,
                                const std::string   &subject,
                                const std::string   &origin)
  {
    const Formula formula = domain->with_inner_indices(coefficient);
    form.requirements.push_back({formula, domain, allows_zero, origin, subject, formula,
                                 allows_zero ? "it must not be negative" : "it must be positive"});
  }
} // namespace ersatz::fem
