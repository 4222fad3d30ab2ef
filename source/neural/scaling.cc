#include "neural/scaling.h"

#include <ersatz/base/dense_algebra.h>

#include "neural/learned_outputs.h"
#include "neural/output_scaling.h"
#include "neural/propagation.h"
#include "neural/size_fit.h"

#include <algorithm>
#include <cmath>

namespace ersatz::neural
{
  namespace
  {
    /// Errors are relative to at least this share of the usual norm, or the few points where the
    /// solution nearly vanishes would outweigh all others.
    constexpr double smallest_norm = 0.02;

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

    std::vector<std::size_t>
    outputs_of_units(const std::vector<LearnedOutput> &outputs)
    {
      std::vector<std::size_t> result;
      for (std::size_t k = 0; k < outputs.size(); ++k)
        result.insert(result.end(), outputs[k].factors.size(), k);
      return result;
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
    if (encoding.n_coefficients > 0)
      encoding.factors = balanced(problem.factors, labels.points, labels.norms);
    const std::vector<Formula> inputs = standardised(problem.inputs, labels.points);
    for (std::size_t k = 0; k < labels.outputs.n_columns(); ++k)
      encoding.outputs.push_back(fit_output(problem, k, inputs));
    if (encoding.n_head_units() > 0)
      encoding.inputs = inputs;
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
             encoding.outputs.size(), outputs_of_units(encoding.outputs)}
    , program(formulas_of({encoding.inputs, encoding.factors, 0, {}}))
    , output_program(formulas_of({{}, {}, 0, encoding.outputs}))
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

        const double whole        = weight * length(labels.coefficients.view().rows(i, 1));
        const double kept         = weight * length(along.view().rows(i, 1));
        example[layout.remainder] = static_cast<float>(std::max(0., whole * whole - kept * kept) +
                                                       std::pow(weight * labels.remainders[i], 2));
      }
    encode_outputs(labels, examples);
    return examples;
  }

  void
  ExampleEncoder::encode_outputs(const LabelledPoints &labels, Floats examples) const
  {
    if (layout.n_outputs == 0)
      return;
    Matrix formulas(examples.n_rows, output_program.n_results());
    output_program.evaluate(labels.points, formulas);
    for (std::size_t k = 0, unit = 0; k < layout.n_outputs; ++k)
      {
        const LearnedOutput &output = encoding.outputs[k];
        const ConstView      own    = formulas.view().columns(unit + k, 1 + output.factors.size());
        for (std::size_t i = 0; i < examples.n_rows; ++i)
          examples(i, layout.targets + layout.n_directions + k) =
            encode_output(output, own.rows(i, 1), labels.outputs(i, k),
                          &examples(i, layout.output_weights + unit));
        unit += output.factors.size();
      }
  }
} // namespace ersatz::neural
