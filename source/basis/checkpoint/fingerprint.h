#pragma once

#include <ersatz/system/affine_system.h>

namespace ersatz
{
  /// Numbers that change with a problem, but with the number of ranks only by rounding.
  class Fingerprint
  {
  public:
    /// Relative differences up to this leave a problem the same, so that its vectors are of use.
    static constexpr double same_problem = 1e-7;

    /// Up to this they are rounding, so that projections are too.
    static constexpr double same_terms = 1e-13;

    /// Of the ranges, inner product, operator, loads and fixed values. Collective.
    [[nodiscard]] static Fingerprint
    of_equation(HighFidelityModel &high_fidelity);

    /// Of the outputs that can have dual norms. Collective.
    [[nodiscard]] static Fingerprint
    of_outputs(const AffineSystem &system);

    [[nodiscard]] Vector
    values() const;

    [[nodiscard]] bool
    matches(const Vector &others, double tolerance) const;

    /// Whether @p others are of the same ranges, unknowns and inner product, whatever their terms.
    [[nodiscard]] bool
    has_space_of(const Vector &others) const;

    /// Whether any term of the equation can stem from interpolation.
    [[nodiscard]] bool
    is_interpolated() const;

  private:
    struct Entry
    {
      double value = 0;

      /// The size that its rounding is relative to, and how large that can be.
      double scale = 0;
      double noise = 0;
    };

    class Probe;

    /// Adds the @p terms of one sum, whose coefficients are taken at @p point.
    template <typename Terms, typename Printer>
    void
    add_sum(const Terms &terms, const Vector &point, bool as_a_whole, const Printer &entry_of);

    [[nodiscard]] bool
    starts_like(const Vector &others, std::size_t count, double tolerance) const;

    std::vector<Entry> entries;
    std::size_t        n_of_space   = 0;
    bool               interpolated = false;
  };
} // namespace ersatz
