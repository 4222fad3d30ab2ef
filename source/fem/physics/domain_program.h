#pragma once

#include <ersatz/parameters/formula_program.h>

#include "fem/physics/domain.h"

namespace ersatz::fem
{
  /// Formulas on the points of a domain, for one parameter point after another. From the second
  /// on, costly parts that depend on the position alone, such as `sin(pi*x)`, come from a table.
  class DomainProgram
  {
  public:
    DomainProgram(DomainPointer points, std::vector<Formula> given_formulas);

    /// A row per formula.
    [[nodiscard]] Matrix
    operator()(const Vector &point);

  private:
    void
    tabulate();

    DomainPointer        domain;
    std::vector<Formula> formulas;
    FormulaProgram       program;
    std::size_t          n_calls = 0;

    /// If it has rows, they are the program's position variables.
    Matrix table;
  };
} // namespace ersatz::fem
