#pragma once

#include "basis/reductor.h"

#include <ersatz/basis/reduce.h>

namespace ersatz
{
  /// Whether an output's bound comes from the norm of its functional, and so gains from a dual.
  [[nodiscard]] bool
  is_bounded_by_duality(const Output &output, const ReducedOperators &operators);

  /// The terms of @p output as vectors.
  [[nodiscard]] std::vector<VectorTerm>
  functional_vectors(const Output &output, std::size_t n_owned);

  /// What the outputs' bounds need, without dual problems. Costs a Riesz solve for each term.
  /// @p basis holds the liftings and basis vectors of @p operators.
  [[nodiscard]] std::vector<OutputSensitivity>
  find_sensitivities(const ReductionContext &context,
                     const ReducedOperators &operators,
                     const Matrix           &basis);

  /// The dual problems of the outputs of @p primal, where @p options want one and it would help.
  /// @p primal_key is that of its Reductor.
  [[nodiscard]] std::vector<std::optional<DualProblem>>
  find_dual_problems(const ReductionContext &context,
                     const ReducedModel     &primal,
                     RecordKey               primal_key,
                     const Matrix           &basis,
                     const ReductionOptions &options);
} // namespace ersatz
