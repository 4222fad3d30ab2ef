#include "fem/affine/amplitudes.h"

#include "fem/physics/formula_tools.h"

#include <algorithm>
#include <unordered_map>

namespace ersatz::fem
{
  namespace
  {
    using Formulas = std::set<Formula>;

    /// A product of two sums is multiplied out only up to this many terms.
    constexpr std::size_t n_max_products = 64;

    Formula
    without_constant_factors(const Formula &formula)
    {
      const std::vector<Formula> &operands = formula.operands();
      if (formula.is_constant())
        return 1;
      if (formula.operation() == Operation::negate)
        return without_constant_factors(operands[0]);
      const bool is_product = formula.operation() == Operation::multiply;
      if ((is_product || formula.operation() == Operation::divide) && operands[1].is_constant())
        return without_constant_factors(operands[0]);
      if (is_product && operands[0].is_constant())
        return without_constant_factors(operands[1]);
      return formula;
    }

    class AmplitudeFinder
    {
    public:
      explicit AmplitudeFinder(std::set<unsigned int> known)
        : shape_parameters(std::move(known))
      {}

      const Formulas &
      amplitudes_of(const Formula &formula)
      {
        if (const auto place = found.find(formula); place != found.end())
          return place->second;
        Formulas result       = take_apart(formula);
        return found[formula] = std::move(result);
      }

      std::set<unsigned int> shape_parameters;

    private:
      Formulas
      take_apart(const Formula &formula)
      {
        if (formula.is_zero())
          return {};
        if (!formula.depends_on_parameters())
          return {1};
        if (!formula.depends_on_position())
          return {without_constant_factors(formula)};

        const std::vector<Formula> &operands = formula.operands();
        switch (formula.operation())
          {
            case Operation::add:
            case Operation::subtract:
              return is_all_shape(formula) ? Formulas{1} : union_of(operands, 0);
            case Operation::negate:
              return amplitudes_of(operands[0]);
            case Operation::choose:
            case Operation::select:
              as_shape(operands[0]);
              return union_of(operands, 1);
            case Operation::multiply:
              return products_of(operands[0], operands[1]);
            case Operation::divide:
              if (!operands[1].depends_on_position())
                return products_of(operands[0], 1 / operands[1]);
              as_shape(operands[1]);
              return amplitudes_of(operands[0]);
            default:
              return as_shape(formula);
          }
      }

      [[nodiscard]] bool
      is_all_shape(const Formula &formula) const
      {
        if (shape_parameters.empty())
          return false;
        const std::set<unsigned int> used = variables_of(formula, Operation::parameter);
        return std::includes(shape_parameters.begin(), shape_parameters.end(), used.begin(),
                             used.end());
      }

      Formulas
      as_shape(const Formula &formula)
      {
        shape_parameters.merge(variables_of(formula, Operation::parameter));
        return {1};
      }

      Formulas
      union_of(const std::vector<Formula> &operands, std::size_t first)
      {
        Formulas result;
        for (std::size_t k = first; k < operands.size(); ++k)
          result.merge(Formulas(amplitudes_of(operands[k])));
        return result;
      }

      Formulas
      products_of(const Formula &left, const Formula &right)
      {
        Formulas a = amplitudes_of(left), b = amplitudes_of(right);
        if (std::min(a.size(), b.size()) > 1 && a.size() * b.size() > n_max_products)
          (a.size() > b.size() ? a : b) = as_shape(a.size() > b.size() ? left : right);
        Formulas result;
        for (const Formula &first : a)
          for (const Formula &second : b)
            result.insert(ordered_product(first, second));
        return result;
      }

      std::unordered_map<Formula, Formulas> found;
    };

    Amplitudes
    search_once(const Form &form, const std::set<unsigned int> &known_shape_parameters)
    {
      AmplitudeFinder finder(known_shape_parameters);
      Formulas        all;
      for (const Integrand &integrand : form)
        all.merge(Formulas(finder.amplitudes_of(integrand.formula)));
      return {{all.begin(), all.end()}, finder.shape_parameters};
    }
  } // namespace

  Amplitudes
  find_amplitudes(const Form &form, const std::set<unsigned int> &known_shape_parameters)
  {
    // Knowing all shape parameters, the second search leaves sums in them alone, such as x - c.
    return search_once(form, search_once(form, known_shape_parameters).shape_parameters);
  }
} // namespace ersatz::fem
