#pragma once

#include "studies/subject.h"

#include <ersatz/studies/explanation.h>

namespace ersatz::studies
{
  /// Why @p model does not allow @p technique, with the remedy; empty if it does.
  [[nodiscard]] std::string
  obstacle_to(Technique technique, const Model &model);

  /**
   * The relevances by one of the two propagation rules, at the fractions @p place of @p subject.
   *
   * Parameters reach an output through the layers, and past them: loads are factors, and fixed
   * values have liftings. Formulas have no units to propagate through, so their change from
   * the root point is shared out by integrated gradients, which conserves it. That point is chosen
   * among @p quantiles, which has a column of equally likely fractions for each parameter.
   */
  [[nodiscard]] Relevance
  propagate_relevance(Technique      technique,
                      const Subject &subject,
                      std::size_t    output,
                      const Vector  &place,
                      ConstView      quantiles);
} // namespace ersatz::studies
