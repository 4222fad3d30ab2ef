#include "fem/affine/expansion.h"

#include "fem/physics/formula_tools.h"

#include <unordered_map>

namespace ersatz::fem
{
  namespace
  {
    /// No reduced model could afford more.
    constexpr std::size_t n_max_products = 4096;

    struct NotSeparable
    {
    };

    /// Joins the products that share one factor or the other.
    Expansion
    merged(const Expansion &products)
    {
      std::map<Formula, Polynomial> by_position;
      for (const auto &[of_parameters, of_position] : products)
        if (of_position.is_constant())
          by_position[1] += of_parameters * of_position.value();
        else
          by_position[of_position] += of_parameters;

      std::map<Polynomial, Expansion> by_direction;
      for (const auto &[of_position, of_parameters] : by_position)
        if (!of_parameters.is_zero())
          by_direction[of_parameters.direction()].push_back({of_parameters, of_position});

      Expansion result;
      for (const auto &[direction, proportional] : by_direction)
        {
          const Polynomial    &first = proportional.front().of_parameters;
          std::vector<Formula> summands;
          for (const auto &[of_parameters, of_position] : proportional)
            summands.push_back(of_parameters.leading_factor() / first.leading_factor() *
                               of_position);
          result.push_back({first, fold(Operation::add, summands)});
        }
      if (result.size() > n_max_products)
        throw NotSeparable();
      return result;
    }

    Expansion
    sum(Expansion a, const Expansion &b)
    {
      a.insert(a.end(), b.begin(), b.end());
      return merged(a);
    }

    Expansion
    product(const Expansion &a, const Expansion &b)
    {
      if (a.size() * b.size() > 4 * n_max_products)
        throw NotSeparable();
      Expansion result;
      for (const SeparatedProduct &left : a)
        for (const SeparatedProduct &right : b)
          result.push_back(
            {left.of_parameters * right.of_parameters, left.of_position * right.of_position});
      return merged(result);
    }

    Expansion
    one_product(const Formula &of_parameters, const Formula &of_position)
    {
      return merged({{Polynomial::from_formula(of_parameters), of_position}});
    }

    SeparatedProduct
    only_product(const Expansion &products)
    {
      if (products.size() > 1)
        throw NotSeparable();
      return products.empty() ? SeparatedProduct() : products.front();
    }

    Expansion
    whole_power(const Expansion &base, int exponent)
    {
      if (exponent < 0)
        {
          const SeparatedProduct only = only_product(base);
          return {{only.of_parameters.power(exponent),
                   call(Operation::power, only.of_position, exponent)}};
        }
      Expansion result = {{1, 1}};
      for (int i = 0; i < exponent; ++i)
        result = product(result, base);
      return result;
    }

    /// |a(y)| and |b(x)| of the argument a(y) b(x).
    std::pair<Formula, Formula>
    magnitudes(const Expansion &argument)
    {
      const SeparatedProduct only = only_product(argument);
      return {call(Operation::abs, only.of_parameters.to_formula()),
              call(Operation::abs, only.of_position)};
    }

    /// a(y) and b(x) of the argument a(y) + b(x).
    std::pair<Formula, Formula>
    summands(const Expansion &argument)
    {
      Formula a, b;
      for (const auto &[of_parameters, of_position] : argument)
        if (of_position.is_constant())
          a = a + of_parameters.to_formula() * of_position;
        else if (of_parameters.is_constant())
          b = b + of_parameters.to_formula() * of_position;
        else
          throw NotSeparable();
      return {a, b};
    }

    Expansion
    expand_function(Operation function, const Expansion &argument)
    {
      if (function == Operation::abs || function == Operation::sqrt)
        {
          const auto [a, b] = magnitudes(argument);
          return one_product(call(function, a), call(function, b));
        }
      if (function == Operation::log)
        {
          const auto [a, b] = magnitudes(argument);
          return sum(one_product(call(function, a), 1), one_product(1, call(function, b)));
        }
      const auto [a, b] = summands(argument);
      if (function == Operation::exp)
        return one_product(call(function, a), call(function, b));
      const Formula sin_a = call(Operation::sin, a), cos_a = call(Operation::cos, a);
      const Formula sin_b = call(Operation::sin, b), cos_b = call(Operation::cos, b);
      if (function == Operation::sin)
        return sum(one_product(sin_a, cos_b), one_product(cos_a, sin_b));
      return sum(one_product(cos_a, cos_b), one_product(-sin_a, sin_b));
    }

    /// @p branch where @p condition is as @p wanted, and zero elsewhere.
    Expansion
    only_where(const Formula &condition, bool wanted, Expansion branch)
    {
      if (condition.depends_on_parameters() && condition.depends_on_position())
        throw NotSeparable();
      const auto mask = [&](const Formula &factor) {
        return wanted ? choose(condition, factor, 0) : choose(condition, 0, factor);
      };
      for (auto &[of_parameters, of_position] : branch)
        if (condition.depends_on_parameters())
          of_parameters = Polynomial::from_formula(mask(of_parameters.to_formula()));
        else
          of_position = mask(of_position);
      return branch;
    }

    class Expander
    {
    public:
      Expansion
      expand(const Formula &formula)
      {
        if (!formula.depends_on_position())
          return one_product(formula, 1);
        if (!formula.depends_on_parameters())
          return {{1, formula}};
        if (const auto found = known.find(formula); found != known.end())
          return found->second;
        const Expansion result = expand_mixed(formula);
        return known[formula]  = result;
      }

    private:
      Expansion
      expand_mixed(const Formula &formula)
      {
        const std::vector<Formula> &operands = formula.operands();
        const Expansion             minus    = {{-1, 1}};
        switch (formula.operation())
          {
            case Operation::add:
              return sum(expand(operands[0]), expand(operands[1]));
            case Operation::subtract:
              return sum(expand(operands[0]), product(minus, expand(operands[1])));
            case Operation::negate:
              return product(minus, expand(operands[0]));
            case Operation::multiply:
              return product(expand(operands[0]), expand(operands[1]));
            case Operation::divide:
              return product(expand(operands[0]), whole_power(expand(operands[1]), -1));
            case Operation::power:
              return expand_power(formula);
            case Operation::choose:
              return sum(only_where(operands[0], true, expand(operands[1])),
                         only_where(operands[0], false, expand(operands[2])));
            case Operation::abs:
            case Operation::sqrt:
            case Operation::log:
            case Operation::exp:
            case Operation::sin:
            case Operation::cos:
              return expand_function(formula.operation(), expand(operands[0]));
            default:
              throw NotSeparable();
          }
      }

      Expansion
      expand_power(const Formula &power)
      {
        const Formula &base = power.operands()[0], &exponent = power.operands()[1];
        if (const std::optional<int> whole = whole_exponent(power))
          return whole_power(expand(base), *whole);
        if (base.is_constant() && base.value() > 0)
          return expand(call(Operation::exp, call(Operation::log, base) * exponent));
        if (!exponent.is_constant() || call(Operation::floor, exponent) == exponent)
          throw NotSeparable();
        const auto [a, b] = magnitudes(expand(base));
        return one_product(call(Operation::power, a, exponent),
                           call(Operation::power, b, exponent));
      }

      std::unordered_map<Formula, Expansion> known;
    };
  } // namespace

  std::optional<Expansion>
  expand(const Formula &formula)
  {
    try
      {
        return Expander().expand(formula);
      }
    catch (const NotSeparable &)
      {
        return std::nullopt;
      }
  }
} // namespace ersatz::fem
