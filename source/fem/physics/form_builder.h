#pragma once

#include "fem/physics/weak_form.h"

namespace ersatz::fem
{
  /// The steps towards a WeakForm that all physics share.
  class FormBuilder
  {
  public:
    /// The physical field is @p transform times the unknowns, plus @p offset.
    FormBuilder(const Setting       &problem_setting,
                const FormulaMatrix &transform,
                const Formula       &offset);

    /// A component of the physical field, without the offset.
    [[nodiscard]] PointQuantity
    value(unsigned int component) const;

    /// Its derivative along a physical axis.
    [[nodiscard]] PointQuantity
    derivative(unsigned int component, unsigned int axis) const;

    /// The formulas of @p entry as functions of the mesh point.
    /// @throws ExcInvalidInput unless there are @p n_formulas, saying that they are @p meaning.
    [[nodiscard]] std::vector<Formula>
    formulas(const Entry &entry, std::size_t n_formulas, const std::string &meaning) const;

    [[nodiscard]] FaceSelection
    faces_of(const Entry &entry) const;

    /// Adds to the operator the integral of @p coefficient times @p products over the physical
    /// image of @p domain.
    Modulus &
    add_operator(const DomainPointer                &domain,
                 const Formula                      &coefficient,
                 const std::vector<QuantityProduct> &products,
                 const std::string                  &origin);

    /// Adds a load of @p density per unit of mesh measure, a formula per component.
    void
    add_load(const DomainPointer        &domain,
             const std::vector<Formula> &density,
             const std::string          &origin);

    /// Fixes the physical field as @p entries say; where they overlap, the last named one counts.
    void
    fix_values(const std::vector<Entry> &entries);

    void
    require_positive(const DomainPointer &domain,
                     const Formula       &coefficient,
                     bool                 allows_zero,
                     const std::string   &subject,
                     const std::string   &origin);

    const Setting &setting;
    WeakForm       form;

  private:
    void
    require_unfolded_map();
  };

  [[nodiscard]] WeakForm
  derive_diffusion(const Setting &setting);
  [[nodiscard]] WeakForm
  derive_elasticity(const Setting &setting);

  /// The formula of each of @p n_components in @p entry, where one formula stands for all.
  [[nodiscard]] std::vector<std::optional<Formula>>
  fixed_components(const Entry &entry, unsigned int n_components);
} // namespace ersatz::fem
