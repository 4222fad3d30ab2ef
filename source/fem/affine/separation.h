#pragma once

#include "fem/physics/form.h"

namespace ersatz::fem
{
  /// A function of the parameters, and the functions of the position that it multiplies.
  struct AffineTerm
  {
    /// Values at some of the points of one integrand.
    struct Piece
    {
      std::size_t integrand = 0;

      /// Empty for all points.
      std::vector<std::uint32_t> points;
      Vector                     values;
    };

    Formula            coefficient;
    std::vector<Piece> pieces;

    /// The pieces, laid out for the assembly of @p form.
    [[nodiscard]] FormValues
    values(const Form &form) const;
  };

  /// The terms of those integrands that separate exactly, and which ones do not.
  struct Separation
  {
    std::vector<AffineTerm>  terms;
    std::vector<std::size_t> inseparable;
  };

  /**
   * Writes the formulas of @p form as sums of products theta(y) g(x), with as few different theta
   * as can be recognised, none of them negative at @p center. Collective: all ranks get the same
   * theta.
   */
  [[nodiscard]] Separation
  separate(const Form &form, const Vector &center, const Communicator &ranks);
} // namespace ersatz::fem
