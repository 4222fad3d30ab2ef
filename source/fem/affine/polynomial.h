#pragma once

#include <ersatz/parameters/formula.h>

#include <map>

namespace ersatz::fem
{
  /**
   * A formula in the parameters as a sum of products of whole powers of atoms: a form in which
   * equal and proportional formulas can be recognised. A sum that is a factor becomes an atom and
   * is not multiplied out, so that it can cancel and loses no digits.
   */
  class Polynomial
  {
  public:
    Polynomial(double value = 0);

    [[nodiscard]] static Polynomial
    from_formula(const Formula &formula);
    [[nodiscard]] Formula
    to_formula() const;

    [[nodiscard]] bool
    is_zero() const;
    [[nodiscard]] bool
    is_constant() const;

    /// The factor of the first product. Proportional polynomials differ by its ratio.
    [[nodiscard]] double
    leading_factor() const;

    /// This over its leading factor, without the last few bits, which rounding decides.
    [[nodiscard]] Polynomial
    direction() const;

    [[nodiscard]] std::vector<Polynomial>
    summands() const;
    [[nodiscard]] Polynomial
    power(int exponent) const;

    Polynomial &
    operator+=(const Polynomial &other);
    [[nodiscard]] Polynomial
    operator*(const Polynomial &other) const;
    [[nodiscard]] bool
    operator<(const Polynomial &other) const;

  private:
    using Product = std::map<Formula, int>;

    [[nodiscard]] static Polynomial
    atom(const Formula &formula);
    [[nodiscard]] Polynomial
    scaled(double factor) const;
    [[nodiscard]] std::pair<Product, double>
    as_product() const;

    std::map<Product, double> factors;
  };

  /// The exponent of a power, if it is a small whole number.
  [[nodiscard]] std::optional<int>
  whole_exponent(const Formula &power);
} // namespace ersatz::fem
