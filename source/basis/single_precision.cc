#include "basis/single_precision.h"

#include "basis/residual_compression.h"

#include <ersatz/parameters/formula_program.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace ersatz
{
  double
  find_single_precision_limit(const std::shared_ptr<ReducedOperators> &operators,
                              ConstView                                samples,
                              double                                   tolerance)
  {
    constexpr std::size_t least_size = 24;
    if (operators->primal.terms.n_rows() < least_size)
      return 0;

    const double kept_limit =
      std::exchange(operators->single_precision_limit, std::numeric_limits<double>::max());
    const ReducedModel model(operators);
    const Matrix       exact = model.solve(samples), quick = model.solve_quickly(samples);
    const std::vector<Certificate> certificates = model.certify(samples);
    const Matrix                   continuity   = evaluate({operators->continuity}, samples);
    operators->single_precision_limit           = kept_limit;

    // The error of a Cholesky solve grows in proportion to the condition number.
    Vector conditions, errors_per_condition, bounds;
    for (std::size_t i = 0; i < samples.n_rows; ++i)
      {
        double squared_error = 0;
        for (std::size_t m = 0; m < exact.n_columns(); ++m)
          squared_error += std::pow(quick(i, m) - exact(i, m), 2);
        conditions.push_back(continuity(i, 0) / certificates[i].coercivity);
        errors_per_condition.push_back(std::sqrt(continuity(i, 0) * squared_error) /
                                       certificates[i].norm / conditions.back());
        bounds.push_back(certificates[i].relative_bound);
      }
    const double allowed = 0.1 * std::max(tolerance, finite_quantile(bounds, 0.02));
    const double limit   = allowed / std::max<double>(finite_quantile(errors_per_condition, 1),
                                                    std::numeric_limits<float>::epsilon() / 4);
    return finite_quantile(conditions, 0.99) <= limit ? limit : 0;
  }
} // namespace ersatz
