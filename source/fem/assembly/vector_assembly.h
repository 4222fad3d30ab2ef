#pragma once

#include <ersatz/parameters/formula_program.h>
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

  /// Writes the @p slots but the constant one, a row each, of a function at the points of one
  /// @p item of @p domain; at a node, only its values. @p nodal_values has a row per local node.
  void
  compute_slots(const FunctionSpace &space,
                const Domain        &domain,
                std::size_t          item,
                const Matrix        &nodal_values,
                View                 slots);

  /// @p quantity for a PointProgram: the slots are position variables after those of @p domain.
  [[nodiscard]] Formula
  with_slot_variables(const PointQuantity &quantity,
                      const FunctionSpace &space,
                      const Domain        &domain);

  /// Formulas in the slots of a function at the points of a domain, for one function after another.
  class PointProgram
  {
  public:
    PointProgram(const FunctionSpace        &function_space,
                 const Domain               &points,
                 const std::vector<Formula> &formulas);

    /// Writes a row of @p results per formula, at the parameters @p point.
    void
    evaluate(const Vector &point, const Matrix &nodal_values, View results);

  private:
    const FunctionSpace &space;
    const Domain        &domain;
    FormulaProgram       program;

    /// The position variables and then the slots, for a few points at a time.
    Matrix variables;
  };

  /// @p quantities of a function at the parameters @p point, a row each.
  [[nodiscard]] Matrix
  compute_quantities(const FunctionSpace              &space,
                     const Domain                     &domain,
                     const std::vector<PointQuantity> &quantities,
                     const Vector                     &point,
                     const Matrix                     &nodal_values);
} // namespace ersatz::fem
