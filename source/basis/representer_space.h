#pragma once

#include <ersatz/system/affine_system.h>

namespace ersatz
{
  /// An X-orthonormal basis of the Riesz representers of a growing set of functionals. All
  /// functions are collective.
  class RepresenterSpace
  {
  public:
    explicit RepresenterSpace(AffineSystem &affine_system);

    /// Representers in the basis, a row each.
    struct Expansion
    {
      Matrix coordinates;

      /// The X-norm of each representer, and an upper bound of that of the part left out.
      Vector norms;
      Vector losses;
    };

    /**
     * Extends the basis by the representers of @p functionals, in matrix products. Of number k, a
     * part of about the larger of @p relative_losses[k] times its norm and @p absolute_losses[k]
     * may be left out.
     */
    [[nodiscard]] Expansion
    add(const Matrix &functionals, const Vector &relative_losses, const Vector &absolute_losses);

    /// The X-products of @p vectors with the basis.
    [[nodiscard]] Matrix
    coordinates(ConstView vectors) const;

    [[nodiscard]] std::size_t
    size() const;

    [[nodiscard]] ConstView
    vectors() const;

    /// Takes back the next @p earlier_vectors of a space that had the same ones so far.
    void
    append(ConstView earlier_vectors);

  private:
    AffineSystem &system;
    Matrix        basis;
  };
} // namespace ersatz
