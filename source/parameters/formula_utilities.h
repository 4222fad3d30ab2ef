#pragma once

#include <ersatz/parameters/formula.h>

#include <set>

namespace ersatz
{
  /// The indices of the parameters or positions, as @p kind says, that @p formula uses.
  [[nodiscard]] std::set<unsigned int>
  variables_of(const Formula &formula, Operation kind);

  /// The indices of the parameters that any of @p formulas uses.
  [[nodiscard]] std::set<unsigned int>
  parameters_of(const std::vector<Formula> &formulas);

  /// In one order, so that a b and b a are the same formula.
  [[nodiscard]] Formula
  ordered_product(const Formula &a, const Formula &b);
} // namespace ersatz
