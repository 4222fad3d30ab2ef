#include "basis/single_precision.h"

#include "basis/residual_compression.h"

#include <ersatz/base/dense_algebra.h>
#include <ersatz/parameters/formula_program.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

namespace ersatz
{
  namespace
  {
    /// The energy norm of the error of single precision at each of @p points.
    Vector
    single_precision_errors(const ReducedModel &model, ConstView points)
    {
      const Matrix theta = evaluate(model.operators().operator_coefficients, points);
      const Matrix exact = model.solve(points);
      Matrix       error = model.solve_quickly(points);
      std::transform(error.data(), error.data() + error.size(), exact.data(), error.data(),
                     std::minus());
      Vector norms(points.n_rows);
      for (std::size_t q = 0; q < model.n_terms(); ++q)
        {
          const Matrix images = product(error, model.operator_term(q));
          for (std::size_t i = 0; i < points.n_rows; ++i)
            norms[i] +=
              theta(i, q) * std::inner_product(error.row(i), error.row(i + 1), images.row(i), 0.0);
        }
      std::for_each(norms.begin(), norms.end(), [](double &x) { x = std::sqrt(std::abs(x)); });
      return norms;
    }
  } // namespace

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
    const ReducedModel             model(operators);
    const Vector                   errors       = single_precision_errors(model, samples);
    const std::vector<Certificate> certificates = model.certify(samples);
    const Matrix                   continuity   = evaluate({operators->continuity}, samples);
    operators->single_precision_limit           = kept_limit;

    // The error of a Cholesky solve grows in proportion to the condition number.
    Vector conditions, errors_per_condition, bounds;
    for (std::size_t i = 0; i < samples.n_rows; ++i)
      {
        conditions.push_back(continuity(i, 0) / certificates[i].coercivity);
        errors_per_condition.push_back(errors[i] / certificates[i].norm / conditions.back());
        bounds.push_back(certificates[i].relative_bound);
      }
    const double allowed = 0.1 * (tolerance > 0 ? tolerance : finite_quantile(bounds, 0.02));
    const double limit   = allowed / std::max<double>(finite_quantile(errors_per_condition, 1),
                                                    std::numeric_limits<float>::epsilon() / 4);
    return finite_quantile(conditions, 0.99) <= limit ? limit : 0;
  }
} // namespace ersatz
