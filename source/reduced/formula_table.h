#pragma once

#include "reduced/workspace.h"

#include <ersatz/parameters/formula_program.h>

#include <unordered_map>

namespace ersatz
{
  /// The values of @p program at a block of @p points.
  [[nodiscard]] View
  evaluate_block(const FormulaProgram &program, const ConstView &points, Workspace &workspace);

  /// Adds to @p gradient the derivatives of the results of @p program, weighted by @p weights.
  void
  add_pull_back(const FormulaProgram &program,
                const ConstView      &points,
                const ConstView      &weights,
                const View           &gradient);

  /// The derivatives of all results of @p program by the first parameter, then by the second, and
  /// so on.
  [[nodiscard]] View
  jacobian_block(const FormulaProgram &program, const ConstView &points, Workspace &workspace);

  /// Where a formula is found: it is `factor` times that row of a table's values.
  struct TableEntry
  {
    std::size_t row    = 0;
    double      factor = 0;

    [[nodiscard]] double
    operator()(const ConstView &values, std::size_t lane) const
    {
      return factor * values.data[row * values.row_stride + lane];
    }
  };

  /// Collects many formulas, most of them constant or alike, into few results of one program.
  class FormulaTable
  {
  public:
    [[nodiscard]] TableEntry
    add(const Formula &formula);

    [[nodiscard]] FormulaProgram
    compile() const;

  private:
    std::vector<Formula>                     distinct;
    std::unordered_map<Formula, std::size_t> rows;
  };
} // namespace ersatz
