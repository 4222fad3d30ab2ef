#include "fem/physics/domain_program.h"

#include <algorithm>
#include <map>

namespace ersatz::fem
{
  namespace
  {
    /// 256 MB. On meshes that need more, the solves cost far more than any formula.
    constexpr std::size_t largest_table = std::size_t(1) << 25;

    bool
    is_costly(const Formula &formula)
    {
      bool found = false;
      visit(formula, [&](const Formula &node) {
        for (const Operation costly :
             {Operation::power, Operation::sin, Operation::cos, Operation::tan, Operation::tanh,
              Operation::exp, Operation::log, Operation::atan2})
          found = found || node.operation() == costly;
        return !found;
      });
      return found;
    }
  } // namespace

  DomainProgram::DomainProgram(DomainPointer points, std::vector<Formula> given_formulas)
    : domain(std::move(points))
    , formulas(std::move(given_formulas))
    , program(formulas)
  {}

  Matrix
  DomainProgram::operator()(const Vector &point)
  {
    if (++n_calls == 2)
      tabulate();
    const Matrix &variables = table.n_rows() > 0 ? table : domain->variables;
    Matrix        values(formulas.size(), domain->n_points());
    if (values.size() > 0)
      program.evaluate(point, variables.view().transposed(), values.view().transposed());
    return values;
  }

  void
  DomainProgram::tabulate()
  {
    std::vector<Formula>            parts, rest;
    std::map<Formula, unsigned int> row_of_part;
    for (const Formula &formula : formulas)
      rest.push_back(substitute(formula, [&](const Formula &node) -> std::optional<Formula> {
        if (node.depends_on_parameters() || !node.depends_on_position())
          return std::nullopt;
        const auto [found, is_new] = row_of_part.emplace(node, parts.size());
        if (is_new)
          parts.push_back(node);
        return Formula::position(found->second);
      }));
    if (parts.size() * domain->n_points() > largest_table ||
        std::none_of(parts.begin(), parts.end(), is_costly))
      return;
    table   = domain->evaluate(parts, {});
    program = FormulaProgram(rest);
  }
} // namespace ersatz::fem
