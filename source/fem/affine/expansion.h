#pragma once

#include "fem/affine/polynomial.h"

namespace ersatz::fem
{
  /// A function of the parameters times a function of the position.
  struct SeparatedProduct
  {
    Polynomial of_parameters;
    Formula    of_position;
  };

  using Expansion = std::vector<SeparatedProduct>;

  /**
   * @p formula as a short sum of separated products, by identities that hold wherever the formula
   * is finite; nothing if they lead to none.
   */
  [[nodiscard]] std::optional<Expansion>
  expand(const Formula &formula);
} // namespace ersatz::fem
