#include "neural/output_scaling.h"

#include <ersatz/base/dense_algebra.h>
#include <ersatz/base/slices.h>

#include "neural/scaling.h"
#include "neural/size_fit.h"

#include <algorithm>
#include <cmath>

namespace ersatz::neural
{
  namespace
  {
    /// An output that is one number, with these @p values, times its one factor.
    LearnedOutput
    fit_multiplier(Vector values)
    {
      const auto [lowest, highest] = std::minmax_element(values.begin(), values.end());
      const bool logarithmic       = *lowest > 0 && *highest > 10 * *lowest;
      for (double &value : values)
        value = logarithmic ? std::log(value) : value;
      const auto [mean, deviation] = moments_of(as_row(values).transposed());
      return {mean, deviation, logarithmic};
    }

    LearnedOutput
    fit_product(const Formula &factor, ConstView points, const Vector &values)
    {
      const Matrix sizes = evaluate({factor}, points);
      Vector       ratios;
      for (std::size_t i = 0; i < values.size(); ++i)
        if (sizes(i, 0) != 0)
          ratios.push_back(values[i] / sizes(i, 0));
      const double sign = moments_of(as_row(ratios).transposed()).mean < 0 ? -1 : 1;
      for (double &ratio : ratios)
        ratio *= sign;
      LearnedOutput output = fit_multiplier(std::move(ratios));
      output.factors       = {sign * factor};
      return output;
    }

    /// The baseline is the best sum of constants times the factors.
    LearnedOutput
    fit_sum(const std::vector<Formula> &factors,
            ConstView                   points,
            const Vector               &values,
            bool                        has_inputs)
    {
      Matrix design = evaluate(factors, points);
      Matrix targets(values.size(), 1);
      for (std::size_t i = 0; i < values.size(); ++i)
        if (const double size = length(design.view().rows(i, 1)); size > 0)
          {
            targets(i, 0) = values[i] / size;
            for (std::size_t j = 0; j < factors.size(); ++j)
              design(i, j) /= size;
          }
      const Matrix constants = least_squares(design, targets, has_inputs ? 1e-2 : 1e-9);

      LearnedOutput output;
      output.factors = factors;
      for (std::size_t j = 0; j < factors.size(); ++j)
        output.baseline = output.baseline + constants(j, 0) * factors[j];
      return output;
    }
  } // namespace

  LearnedOutput
  fit_output(const TrainingProblem &problem, std::size_t index, const std::vector<Formula> &inputs)
  {
    const LabelledPoints &labels = problem.training;
    const Vector          values = column_of(labels.outputs, index);
    if (index >= problem.output_factors.size() || problem.output_factors[index].empty())
      return fit_multiplier(values);

    // Without inputs the sum is found exactly, and a fit of sizes could shrink a term out of it.
    const std::vector<Formula> &terms   = problem.output_factors[index];
    const std::vector<Formula>  factors = inputs.empty()
                                            ? balanced(terms, labels.points, values)
                                            : fit_sizes(terms, inputs, labels.points, values);
    LearnedOutput               output  = factors.size() == 1
                                            ? fit_product(factors[0], labels.points, values)
                                            : fit_sum(factors, labels.points, values, !inputs.empty());
    // Its error then counts relative to its size, as the field's does.
    output.scale = 1;
    return output;
  }

  float
  encode_output(const LearnedOutput &output, ConstView formulas, double value, float *weights)
  {
    const ConstView factors = formulas.columns(1, output.factors.size());
    const double    size    = length(factors);
    std::fill_n(weights, factors.n_columns, 0.F);
    if (size == 0 || output.scale == 0)
      return 0;

    double rest = value - formulas(0, 0);
    if (output.logarithmic)
      {
        weights[0]            = 1;
        const double smallest = std::exp(output.offset - 10 * output.scale);
        return static_cast<float>(
          (std::log(std::max(rest / factors(0, 0), smallest)) - output.offset) / output.scale);
      }

    for (std::size_t j = 0; j < factors.n_columns; ++j)
      {
        weights[j] = static_cast<float>(factors(0, j) / size);
        rest -= output.offset * factors(0, j);
      }
    return static_cast<float>(rest / (size * output.scale));
  }
} // namespace ersatz::neural
