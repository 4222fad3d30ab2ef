#include "neural/scaling.h"

#include <ersatz/base/dense_algebra.h>

#include "neural/propagation.h"

#include <algorithm>
#include <cmath>

namespace ersatz::neural
{
  namespace
  {
    /// Errors are relative to at least this share of the usual norm, or the few points where the
    /// solution nearly vanishes would outweigh all others.
    constexpr double smallest_norm = 0.02;

    struct Moments
    {
      double mean      = 0;
      double deviation = 0;
    };

    Moments
    moments_of(ConstView column)
    {
      Moments moments;
      for (std::size_t i = 0; i < column.n_rows; ++i)
        moments.mean += column(i, 0) / column.n_rows;
      for (std::size_t i = 0; i < column.n_rows; ++i)
        moments.deviation += std::pow(column(i, 0) - moments.mean, 2) / column.n_rows;
      moments.deviation = std::sqrt(moments.deviation);
      return moments;
    }

    std::vector<Formula>
    standardised(const std::vector<Formula> &inputs, ConstView points)
    {
      const Matrix         values = evaluate(inputs, points);
      std::vector<Formula> result;
      for (std::size_t k = 0; k < inputs.size(); ++k)
        if (const auto [mean, deviation] = moments_of(values.view().columns(k, 1));
            deviation > 1e-12 * std::abs(mean))
          result.push_back((inputs[k] - mean) * (1 / deviation));
      return result;
    }

    /// Each factor that is not always zero, scaled so that its median ratio to the norm is 1.
    std::vector<Formula>
    balanced(const std::vector<Formula> &factors, const LabelledPoints &labels)
    {
      const Matrix         values = evaluate(factors, labels.points);
      std::vector<Formula> result;
      for (std::size_t j = 0; j < factors.size(); ++j)
        {
          Vector ratios;
          for (std::size_t i = 0; i < values.n_rows(); ++i)
            if (values(i, j) != 0 && labels.norms[i] > 0)
              ratios.push_back(labels.norms[i] / std::abs(values(i, j)));
          if (ratios.empty())
            continue;
          const auto median = ratios.begin() + ratios.size() / 2;
          std::nth_element(ratios.begin(), median, ratios.end());
          result.push_back(*median * factors[j]);
        }
      return result;
    }

    /// The exponential of a linear function of the inputs that best takes the factors' length to
    /// the solution's norm; a constant if there are too few labels to fit more.
    Formula
    fit_size(const Encoding &encoding, const LabelledPoints &labels)
    {
      std::vector<Formula> terms = {1};
      if (labels.points.n_rows() >= 5 * encoding.inputs.size())
        terms.insert(terms.end(), encoding.inputs.begin(), encoding.inputs.end());

      const Matrix factors = evaluate(encoding.factors, labels.points);
      Matrix       design  = evaluate(terms, labels.points);
      Matrix       logarithms(design.n_rows(), 1);
      for (std::size_t i = 0; i < design.n_rows(); ++i)
        if (const double size = length(factors.view().rows(i, 1)); size > 0 && labels.norms[i] > 0)
          logarithms(i, 0) = std::log(labels.norms[i] / size);
        else
          std::fill_n(design.row(i), terms.size(), 0.);

      const Matrix slopes = least_squares(design, logarithms, 1e-3);
      for (std::size_t k = 0; k < terms.size(); ++k)
        terms[k] = slopes(k, 0) * terms[k];
      return Formula::apply(Operation::exp, {fold(Operation::add, terms)});
    }

    LearnedOutput
    fit_output(ConstView column)
    {
      Matrix values(column);
      const auto [lowest, highest] =
        std::minmax_element(values.data(), values.data() + values.size());
      const bool logarithmic = *lowest > 0 && *highest > 10 * *lowest;
      for (std::size_t i = 0; i < values.n_rows() && logarithmic; ++i)
        values(i, 0) = std::log(values(i, 0));
      const auto [mean, deviation] = moments_of(values);
      return {mean, deviation, logarithmic};
    }

    double
    standard_value(const LearnedOutput &output, double value)
    {
      if (output.logarithmic)
        value = std::log(std::max(value, std::exp(output.offset - 10 * output.scale)));
      return output.scale > 0 ? (value - output.offset) / output.scale : 0;
    }

    std::vector<Formula>
    joined(std::vector<Formula> first, const std::vector<Formula> &second)
    {
      first.insert(first.end(), second.begin(), second.end());
      return first;
    }
  } // namespace

  double
  length(ConstView row)
  {
    double sum = 0;
    for (std::size_t k = 0; k < row.n_columns; ++k)
      sum += row(0, k) * row(0, k);
    return std::sqrt(sum);
  }

  Encoding
  fit_encoding(const TrainingProblem &problem)
  {
    const LabelledPoints &labels = problem.training;
    Encoding              encoding;
    encoding.n_coefficients = labels.coefficients.n_columns();
    for (std::size_t k = 0; k < labels.outputs.n_columns(); ++k)
      encoding.outputs.push_back(fit_output(labels.outputs.view().columns(k, 1)));
    if (encoding.n_coefficients > 0)
      encoding.factors = balanced(problem.factors, labels);
    if (encoding.n_head_units() > 0)
      encoding.inputs = standardised(problem.inputs, labels.points);
    if (!encoding.factors.empty())
      {
        const Formula size = fit_size(encoding, labels);
        for (Formula &factor : encoding.factors)
          factor = factor * size;
      }
    return encoding;
  }

  ExampleEncoder::ExampleEncoder(const Encoding &encoding_, Matrix directions_)
    : encoding(encoding_)
    , directions(std::move(directions_))
    , layout{encoding.inputs.size(), encoding.factors.size(), directions.n_rows(),
             encoding.outputs.size()}
    , program(joined(encoding.inputs, encoding.factors))
  {}

  Vector
  ExampleEncoder::encode_points(ConstView points, Floats examples) const
  {
    Matrix values(points.n_rows, program.n_results());
    program.evaluate(points, values);
    Vector sizes(points.n_rows);
    for (std::size_t i = 0; i < points.n_rows; ++i)
      {
        const View factors = values.view().rows(i, 1).columns(layout.factors, layout.n_factors);
        sizes[i]           = length(factors);
        for (std::size_t j = 0; j < layout.n_factors && sizes[i] > 0; ++j)
          factors(0, j) /= sizes[i];
      }
    convert(values.view(), examples);
    return sizes;
  }

  FloatMatrix
  ExampleEncoder::encode(const LabelledPoints &labels) const
  {
    FloatMatrix  examples(labels.points.n_rows(), layout.size);
    const Vector sizes = encode_points(labels.points, examples);
    const Matrix along = product(labels.coefficients.view().columns(0, directions.n_columns()),
                                 directions.view().transposed());
    for (std::size_t i = 0; i < examples.n_rows(); ++i)
      {
        float       *example = examples.row(i);
        const double norm    = std::max(labels.norms[i], smallest_norm * sizes[i]);
        const double weight  = norm > 0 ? 1 / norm : 0;
        for (std::size_t j = 0; j < layout.n_factors; ++j)
          example[layout.factors + j] *= static_cast<float>(sizes[i] * weight);
        for (std::size_t k = 0; k < layout.n_directions; ++k)
          example[layout.targets + k] = static_cast<float>(along(i, k) * weight);
        for (std::size_t k = 0; k < layout.n_outputs; ++k)
          example[layout.targets + layout.n_directions + k] =
            static_cast<float>(standard_value(encoding.outputs[k], labels.outputs(i, k)));

        const double whole        = weight * length(labels.coefficients.view().rows(i, 1));
        const double kept         = weight * length(along.view().rows(i, 1));
        example[layout.remainder] = static_cast<float>(std::max(0., whole * whole - kept * kept) +
                                                       std::pow(weight * labels.remainders[i], 2));
      }
    return examples;
  }
} // namespace ersatz::neural
