#pragma once

#include <ersatz/system/high_fidelity_model.h>

#include "fem/affine/separation.h"

namespace ersatz::fem
{
  /// A linear form as entries for the owned unknowns, and its constant part, the same on all ranks.
  struct AssembledForm
  {
    Vector vector;
    double constant = 0;

    /// @p coefficient times this, without the zeros.
    [[nodiscard]] FunctionalTerm
    to_term(const Formula &coefficient) const;
  };

  /// Collective.
  [[nodiscard]] AssembledForm
  assemble_vector(const FunctionSpace &space, const Form &form, const FormValues &values);

  /// Each of @p terms of the linear @p form. Collective.
  [[nodiscard]] std::vector<FunctionalTerm>
  assemble_terms(const FunctionSpace           &space,
                 const Form                    &form,
                 const std::vector<AffineTerm> &terms);

  /// The slots but the constant one, a row each, of a function at the points of @p domain.
  /// @p nodal_values has a row per local node.
  [[nodiscard]] Matrix
  compute_slots(const FunctionSpace &space, const Domain &domain, const Matrix &nodal_values);

  /// @p quantities of that function at the parameters @p point, a row each.
  [[nodiscard]] Matrix
  compute_quantities(const FunctionSpace              &space,
                     const Domain                     &domain,
                     const std::vector<PointQuantity> &quantities,
                     const Vector                     &point,
                     const Matrix                     &nodal_values);
} // namespace ersatz::fem
