#pragma once

#include <ersatz/system/high_fidelity_model.h>

namespace ersatz
{
  /// Numbers that change with a problem, but with the number of ranks only by rounding.
  class Fingerprint
  {
  public:
    /// Collective.
    explicit Fingerprint(HighFidelityModel &high_fidelity);

    [[nodiscard]] const Vector &
    values() const;

    [[nodiscard]] bool
    matches(const Vector &others) const;

    /// Whether @p others are of the same ranges, unknowns and inner product, whatever their terms.
    [[nodiscard]] bool
    has_space_of(const Vector &others) const;

    /// Whether any term can stem from interpolation.
    [[nodiscard]] bool
    is_interpolated() const;

  private:
    /// A number, and the size that its rounding is relative to.
    struct Entry
    {
      double value = 0;
      double scale = 0;
    };

    void
    add(const Entry &entry);

    /// Adds the terms of one sum, given their @p coefficients and their products with a probe.
    void
    add_terms(const Vector &coefficients, const std::vector<Entry> &products);

    [[nodiscard]] bool
    starts_like(const Vector &others, std::size_t count) const;

    Vector      numbers;
    Vector      scales;
    std::size_t n_of_space   = 0;
    bool        interpolated = false;
  };
} // namespace ersatz
