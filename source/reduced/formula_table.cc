#include "reduced/formula_table.h"

namespace ersatz
{
  View
  evaluate_block(const FormulaProgram &program, const ConstView &points, Workspace &workspace)
  {
    const View values = workspace.block(program.n_results());
    if (values.n_rows > 0)
      program.evaluate(points.transposed(), values.transposed());
    return values;
  }

  void
  add_pull_back(const FormulaProgram &program,
                const ConstView      &points,
                const ConstView      &weights,
                const View           &gradient)
  {
    if (program.n_results() == 0)
      return;
    Workspace  workspace(points.n_columns);
    const View part = workspace.block(gradient.n_rows);
    program.pull_back(points.transposed(), weights.transposed(), part.transposed());
    add_block(part, gradient);
  }

  TableEntry
  FormulaTable::add(const Formula &formula)
  {
    double  factor = 1;
    Formula rest   = formula;
    if (formula.is_constant())
      {
        factor = formula.value();
        rest   = 1;
      }
    else if (formula.operation() == Operation::multiply)
      for (const std::size_t i : {0, 1})
        if (formula.operands()[i].is_constant())
          {
            factor = formula.operands()[i].value();
            rest   = formula.operands()[1 - i];
          }
    const auto [place, is_new] = rows.emplace(rest, distinct.size());
    if (is_new)
      distinct.push_back(rest);
    return {place->second, factor};
  }

  FormulaProgram
  FormulaTable::compile() const
  {
    return FormulaProgram(distinct);
  }
} // namespace ersatz
