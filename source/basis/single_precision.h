#pragma once

#include <ersatz/reduced/reduced_model.h>

namespace ersatz
{
  /**
   * ReducedOperators::single_precision_limit, from the errors of single precision at @p samples.
   * They must stay below a tenth of @p tolerance or, if that is zero, of the model's smaller
   * bounds. It is zero if that fails often, or if there is little time to save. @p operators are
   * left as they were.
   */
  [[nodiscard]] double
  find_single_precision_limit(const std::shared_ptr<ReducedOperators> &operators,
                              ConstView                                samples,
                              double                                   tolerance);
} // namespace ersatz
