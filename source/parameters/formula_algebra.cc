#include <ersatz/base/exceptions.h>
#include <ersatz/parameters/formula.h>

#include "parameters/operations.h"
#include "parameters/traversal.h"

#include <unordered_set>

namespace ersatz
{
  namespace
  {
    using FormulaMap = std::unordered_map<Formula, Formula>;

    Formula
    fold_range(Operation operation, const Formula *first, std::size_t count)
    {
      if (count == 1)
        return *first;
      const std::size_t half = (count + 1) / 2;
      return Formula::apply(operation, {fold_range(operation, first, half),
                                        fold_range(operation, first + half, count - half)});
    }

    std::vector<Formula>
    mapped_operands(const Formula &node, const FormulaMap &map)
    {
      std::vector<Formula> images;
      images.reserve(node.operands().size());
      for (const Formula &operand : node.operands())
        images.push_back(map.at(operand));
      return images;
    }

    struct FormulaArithmetic
    {
      Formula
      operator()(double value) const
      {
        return value;
      }

      template <typename... Operands>
      Formula
      operator()(Operation operation, const Operands &...operands) const
      {
        return Formula::apply(operation, {operands...});
      }
    };

    /// The derivative of @p node, given those of its operands.
    Formula
    chain_rule(const Formula &node, std::vector<Formula> slopes)
    {
      const Operation operation = node.operation();
      const Formula  &a = node.operands().front(), &b = node.operands().back();
      const auto      partial = [&](std::size_t k) {
        return internal::partial_derivative(operation, k, a, b, node, FormulaArithmetic());
      };

      // These pick a slope rather than weight both, as the other one may be infinite.
      if (operation == Operation::min || operation == Operation::max)
        return Formula::apply(Operation::choose, {partial(0), slopes[0], slopes[1]});
      if (operation == Operation::choose || operation == Operation::select)
        {
          slopes[0] = a;
          for (std::size_t k = 1; k < slopes.size(); ++k)
            if (!slopes[k].is_zero())
              return Formula::apply(operation, std::move(slopes));
          return 0;
        }

      Formula sum;
      for (std::size_t k = 0; k < slopes.size(); ++k)
        if (!slopes[k].is_zero())
          sum = sum + partial(k) * slopes[k];
      return sum;
    }
  } // namespace

  Formula
  fold(Operation operation, const std::vector<Formula> &operands)
  {
    if (operands.empty())
      throw ExcInvalidInput("fold: there are no operands. Give at least one.");
    return fold_range(operation, operands.data(), operands.size());
  }

  Formula
  substitute(const Formula                                                &formula,
             const std::function<std::optional<Formula>(const Formula &)> &replacement)
  {
    FormulaMap images;
    return internal::map_from_below(formula, images, replacement, [&](const Formula &node) {
      std::vector<Formula> operands = mapped_operands(node, images);
      return operands == node.operands() ? node
                                         : Formula::apply(node.operation(), std::move(operands));
    });
  }

  void
  visit(const Formula &formula, const std::function<bool(const Formula &)> &visitor)
  {
    std::unordered_set<Formula>  seen;
    std::vector<const Formula *> pending = {&formula};
    while (!pending.empty())
      {
        const Formula &node = *pending.back();
        pending.pop_back();
        if (seen.insert(node).second && visitor(node))
          for (std::size_t k = node.operands().size(); k-- > 0;)
            pending.push_back(&node.operands()[k]);
      }
  }

  Formula
  derivative(const Formula &formula, const Formula &variable)
  {
    const auto obvious_slope = [&](const Formula &node) -> std::optional<Formula> {
      const bool may_depend =
        variable.depends_on_position() ? node.depends_on_position() : node.depends_on_parameters();
      if (may_depend && !node.operands().empty())
        return {};
      return node == variable ? 1. : 0.;
    };
    FormulaMap slopes;
    return internal::map_from_below(formula, slopes, obvious_slope, [&](const Formula &node) {
      return chain_rule(node, mapped_operands(node, slopes));
    });
  }
} // namespace ersatz
