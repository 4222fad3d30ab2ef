#include "reduced/formula_table.h"

#include <algorithm>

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

  View
  jacobian_block(const FormulaProgram &program, const ConstView &points, Workspace &workspace)
  {
    const std::size_t n_results = program.n_results(), width = workspace.width;
    const View        slopes = workspace.block(points.n_rows * n_results);
    const View        unit   = workspace.zeros(n_results);
    for (std::size_t k = 0; k < n_results; ++k)
      {
        std::fill_n(&unit(k, 0), width, 1.0);
        program.pull_back(points.transposed(), unit.transposed(),
                          {slopes.data + k * width, width, points.n_rows, 1, n_results * width});
        std::fill_n(&unit(k, 0), width, 0.0);
      }
    return slopes;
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
