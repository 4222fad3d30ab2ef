#include "fem/affine/polynomial.h"

#include <cmath>
#include <unordered_map>

namespace ersatz::fem
{
  std::optional<int>
  whole_exponent(const Formula &power)
  {
    const Formula &exponent = power.operands()[1];
    if (!exponent.is_constant() || std::abs(exponent.value()) > 16 ||
        exponent.value() != std::floor(exponent.value()))
      return std::nullopt;
    return static_cast<int>(exponent.value());
  }

  Polynomial::Polynomial(double value)
  {
    if (value != 0)
      factors[{}] = value;
  }

  Polynomial
  Polynomial::atom(const Formula &formula)
  {
    Polynomial result;
    result.factors[{{formula, 1}}] = 1;
    return result;
  }

  Polynomial
  Polynomial::from_formula(const Formula &formula)
  {
    std::unordered_map<Formula, Polynomial>          known;
    const std::function<Polynomial(const Formula &)> convert = [&](const Formula &node) {
      if (const auto found = known.find(node); found != known.end())
        return found->second;
      const auto operand = [&](std::size_t i) { return convert(node.operands()[i]); };

      Polynomial result;
      switch (node.operation())
        {
          case Operation::constant:
            result = node.value();
            break;
          case Operation::add:
            result = operand(0) += operand(1);
            break;
          case Operation::subtract:
            result = operand(0) += operand(1).scaled(-1);
            break;
          case Operation::negate:
            result = operand(0).scaled(-1);
            break;
          case Operation::multiply:
            result = operand(0) * operand(1);
            break;
          case Operation::divide:
            result = operand(0) * operand(1).power(-1);
            break;
          case Operation::power:
            result = whole_exponent(node) ? operand(0).power(*whole_exponent(node)) : atom(node);
            break;
          default:
            result = atom(node);
        }
      return known[node] = result;
    };
    return convert(formula);
  }

  Formula
  Polynomial::to_formula() const
  {
    std::vector<Formula> summands = {0};
    for (const auto &[product, factor] : factors)
      {
        Formula numerator = factor, denominator = 1;
        for (const auto &[base, exponent] : product)
          {
            Formula &side = exponent > 0 ? numerator : denominator;
            side          = side * (std::abs(exponent) == 1
                                      ? base
                                      : Formula::apply(Operation::power, {base, std::fabs(exponent)}));
          }
        summands.push_back(numerator / denominator);
      }
    return fold(Operation::add, summands);
  }

  bool
  Polynomial::is_zero() const
  {
    return factors.empty();
  }

  bool
  Polynomial::is_constant() const
  {
    return is_zero() || factors.rbegin()->first.empty();
  }

  double
  Polynomial::leading_factor() const
  {
    return is_zero() ? 0 : factors.rbegin()->second;
  }

  Polynomial
  Polynomial::direction() const
  {
    const int  n_kept_bits = 46;
    Polynomial result      = *this;
    for (auto &[product, factor] : result.factors)
      {
        int          exponent = 0;
        const double mantissa = std::frexp(factor / leading_factor(), &exponent);
        factor = std::ldexp(std::round(std::ldexp(mantissa, n_kept_bits)), exponent - n_kept_bits);
      }
    return result;
  }

  std::vector<Polynomial>
  Polynomial::summands() const
  {
    std::vector<Polynomial> result;
    for (const auto &summand : factors)
      result.emplace_back().factors.insert(summand);
    return result;
  }

  Polynomial
  Polynomial::scaled(double factor) const
  {
    if (factor == 0)
      return {};
    Polynomial result = *this;
    for (auto &summand : result.factors)
      summand.second *= factor;
    return result;
  }

  std::pair<Polynomial::Product, double>
  Polynomial::as_product() const
  {
    if (is_zero())
      return {{}, 0};
    if (factors.size() == 1)
      return *factors.begin();
    return {{{scaled(1 / leading_factor()).to_formula(), 1}}, leading_factor()};
  }

  Polynomial
  Polynomial::power(int exponent) const
  {
    auto [product, factor] = as_product();
    if (exponent == 0 || product.empty())
      return std::pow(factor, exponent);
    for (auto &base : product)
      base.second *= exponent;
    Polynomial result;
    result.factors[product] = std::pow(factor, exponent);
    return result;
  }

  Polynomial &
  Polynomial::operator+=(const Polynomial &other)
  {
    for (const auto &[product, factor] : other.factors)
      if ((factors[product] += factor) == 0)
        factors.erase(product);
    return *this;
  }

  Polynomial
  Polynomial::operator*(const Polynomial &other) const
  {
    if (is_constant())
      return other.scaled(leading_factor());
    if (other.is_constant())
      return scaled(other.leading_factor());

    auto [product, factor]                   = as_product();
    const auto [other_product, other_factor] = other.as_product();
    for (const auto &[base, exponent] : other_product)
      if ((product[base] += exponent) == 0)
        product.erase(base);
    Polynomial result;
    result.factors[product] = factor * other_factor;
    return result;
  }

  bool
  Polynomial::operator<(const Polynomial &other) const
  {
    return factors < other.factors;
  }
} // namespace ersatz::fem
