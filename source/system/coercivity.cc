#include <ersatz/base/exceptions.h>
#include <ersatz/parameters/formula_program.h>
#include <ersatz/system/coercivity.h>

namespace ersatz
{
  Coercivity
  find_coercivity(AffineSystem &system)
  {
    std::vector<Formula> ratios;
    for (const OperatorTerm &term : system.operators())
      ratios.push_back(term.coefficient / evaluate(term.coefficient, system.space().center()));
    return {fold(Operation::min, ratios), fold(Operation::max, ratios), false};
  }
} // namespace ersatz
