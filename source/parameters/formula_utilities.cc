#include "parameters/formula_utilities.h"

namespace ersatz
{
  std::set<unsigned int>
  variables_of(const Formula &formula, Operation kind)
  {
    std::set<unsigned int> result;
    visit(formula, [&](const Formula &node) {
      if (node.operation() == kind)
        result.insert(node.index());
      return kind == Operation::parameter ? node.depends_on_parameters()
                                          : node.depends_on_position();
    });
    return result;
  }

  std::set<unsigned int>
  parameters_of(const std::vector<Formula> &formulas)
  {
    std::set<unsigned int> result;
    for (const Formula &formula : formulas)
      result.merge(variables_of(formula, Operation::parameter));
    return result;
  }

  Formula
  ordered_product(const Formula &a, const Formula &b)
  {
    return a < b ? a * b : b * a;
  }
} // namespace ersatz
