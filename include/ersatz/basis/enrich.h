#pragma once

#include <ersatz/basis/reduce.h>

namespace ersatz
{
  /**
   * Makes `reduction.model` answer @p points within `evaluation.tolerance`. Those that it misses
   * are solved in full, the worst first, and their solutions join the basis, until the reduced
   * solve meets the tolerance at the rest. The network stays as it is, and ignores the new vectors.
   *
   * Each round of solves projects the system afresh; the rounds double in size. Collective over
   * `reduction.ranks.all`.
   *
   * @return The answers of the full solves, by row. Their bounds come from their residuals.
   * @throws ExcInvalidInput if there is no tolerance or no reduced model.
   * @throws ExcInvalidPoint as Model::evaluate() does, before anything is changed.
   */
  [[nodiscard]] std::map<std::size_t, Answer>
  enrich(Reduction               &reduction,
         HighFidelityModel       &high_fidelity,
         ConstView                points,
         const EvaluationOptions &evaluation,
         const ReductionOptions  &options = {});
} // namespace ersatz
