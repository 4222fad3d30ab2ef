#pragma once

#include <ersatz/system/affine_system.h>

namespace ersatz
{
  /// Numbers that tell terms apart as soon as they differ by more than rounding, as they must for
  /// kept projections. A Fingerprint is coarser: it tells whether vectors are of use.
  class TermPrints
  {
  public:
    /// Of the inner product, operator, loads and fixed values. Collective.
    [[nodiscard]] static TermPrints
    of_equation(AffineSystem &system);

    /// Of the outputs that can have dual norms. Collective.
    [[nodiscard]] static TermPrints
    of_outputs(const AffineSystem &system);

    [[nodiscard]] bool
    matches(const Vector &others) const;

    Vector values;

  private:
    /// A product with the probe, and the size that its rounding is relative to.
    struct Print
    {
      double value = 0;
      double scale = 0;
    };

    explicit TermPrints(const AffineSystem &system);

    /// Of a vector with the @p entries at the places @p index_of(k).
    template <typename Index>
    [[nodiscard]] Print
    print(const Vector &entries, const Vector &magnitudes, const Index &index_of) const;
    [[nodiscard]] Print
    print(const Vector &vector) const;
    [[nodiscard]] Print
    print(const SparseMatrix &matrix) const;

    void
    add(const Print &print);

    template <typename Terms, typename Printer>
    void
    add_sum(const Terms &terms, bool is_interpolated, const Printer &print_of);

    Communicator ranks;
    Matrix       probe;
    Vector       point;
    Vector       scales;
  };
} // namespace ersatz
