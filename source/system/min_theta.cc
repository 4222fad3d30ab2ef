#include <ersatz/parameters/formula_program.h>

#include "system/checks.h"
#include "system/spectra.h"

#include <fmt/core.h>

#include <algorithm>

namespace ersatz
{
  namespace
  {
    /// Whether @p formula is proved to be positive on the whole box.
    bool
    is_positive(const Formula &formula, const ParameterSpace &space)
    {
      return find_violation(formula, box_of(space), {}, false).proved;
    }

    /**
     * With r_q the ratio of coefficient q to its value at the centre, B_q the term there and m the
     * least ratio, A(y) = m X + sum (r_q - m) B_q. Each B_q is above -e_q X, for a tiny e_q.
     */
    std::optional<Coercivity>
    min_theta(const AffineSystem &system, Spectra &spectra)
    {
      const std::vector<Formula> coefficients = coefficients_of(system.operators());
      if (!std::all_of(coefficients.begin(), coefficients.end(),
                       [&](const Formula &theta) { return is_positive(theta, system.space()); }))
        return std::nullopt;

      const Matrix         at_center = evaluate(coefficients, as_row(system.space().center()));
      std::vector<Formula> ratios;
      double               defect = 0;
      for (std::size_t q = 0; q < coefficients.size(); ++q)
        {
          const std::optional<double> found = spectra.semidefiniteness_defect(q, at_center(0, q));
          if (!found)
            return std::nullopt;
          defect += *found;
          ratios.push_back(coefficients[q] / at_center(0, q));
        }

      const Formula least    = fold(Operation::min, ratios);
      const Formula greatest = fold(Operation::max, ratios);
      const double  contrast = enclose(greatest, box_of(system.space())).upper /
                              enclose(least, box_of(system.space())).lower;
      if (defect > 0 && !(contrast > 0 && defect * contrast < 0.5))
        return std::nullopt;
      const Formula slack = defect * (greatest - least);
      return Coercivity{least - slack, greatest + slack, spectra.are_proved()};
    }
  } // namespace

  Coercivity
  find_coercivity(AffineSystem &system, const AffineSystem::ResultFilter &filter)
  {
    for (const OperatorTerm &term : system.operators())
      check_symmetry(term.matrix,
                     fmt::format("The matrix with the coefficient {}",
                                 to_string(term.coefficient, system.space().symbols())));
    if (is_all_fixed(system))
      return {1, 1};

    Spectra spectra(system, {}, filter);
    if (const std::optional<Coercivity> found = min_theta(system, spectra))
      return *found;
    return successive_constraints(system, spectra, {});
  }
} // namespace ersatz
