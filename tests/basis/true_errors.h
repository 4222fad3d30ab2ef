#pragma once

#include "support/linear_network.h"
#include "support/thermal_block.h"

#include <ersatz/base/dense_algebra.h>
#include <ersatz/basis/greedy.h>
#include <ersatz/parameters/sampling.h>

#include <gmock/gmock.h>

#include <cmath>

namespace ersatz::tests
{
  inline ReductionOptions
  without_network(std::optional<unsigned int> n_max_vectors = {})
  {
    ReductionOptions options;
    options.network.train       = false;
    options.basis.n_max_vectors = n_max_vectors;
    return options;
  }

  /// @p n_random fresh points and the corners of the box.
  inline Matrix
  fresh_points(const ParameterSpace &space, std::size_t n_random)
  {
    Matrix points = random_points(space, n_random, 4711);
    points.append_rows(corner_points(space, 16, 4711));
    return points;
  }

  inline double
  median(Vector values)
  {
    std::sort(values.begin(), values.end());
    return values[values.size() / 2];
  }

  inline Vector
  column(const Matrix &matrix, std::size_t j)
  {
    const Matrix row(matrix.view().transposed().rows(j, 1));
    return {row.data(), row.row(1)};
  }

  /// Gives @p reduction a poor network: the affine function that fits its reduced solve best.
  inline std::shared_ptr<LinearNetwork>
  fit_linear_network(Reduction &reduction)
  {
    ModelContents contents = reduction.model.contents();
    const Matrix  points   = random_points(contents.space, 100, 1);
    Matrix        features(1, points.n_rows(), 1.0);
    features.append_rows(points.view().transposed());
    const Matrix labels  = contents.reduced->solve(points);
    const auto   network = std::make_shared<LinearNetwork>(
      least_squares(features.view().transposed(),
                      labels.view().columns(contents.reduced->n_liftings(), contents.basis_size)));
    contents.network = network;
    reduction.model  = Model(std::move(contents));
    return network;
  }

  /// A model's answers beside their errors against full solves.
  struct TrueErrors
  {
    TrueErrors(HighFidelityModel       &system,
               const Reduction         &reduction,
               const Matrix            &points,
               const EvaluationOptions &options = {})
      : answers(reduction.model.evaluate_batch(points, options))
      , output_errors(points.n_rows(), system.outputs().size())
    {
      const Matrix fields =
        product(coefficients_at(reduction.model, points, options), reduction.basis);
      for (std::size_t i = 0; i < points.n_rows(); ++i)
        {
          const Vector point(points.row(i), points.row(i + 1));
          const Vector solution = system.solve(point);
          Vector       error    = solution;
          for (std::size_t k = 0; k < error.size(); ++k)
            error[k] -= fields(i, k);
          const auto [of_error, of_solution] = system.energy_norms(point, error, solution);
          errors.push_back(of_error == 0 ? 0 : of_error / of_solution);
          const Vector outputs = system.compute_outputs(point, solution);
          for (std::size_t k = 0; k < outputs.size(); ++k)
            output_errors(i, k) = std::abs(outputs[k] - answers.outputs(i, k));
        }
    }

    static Matrix
    coefficients_at(const Model &model, const Matrix &points, const EvaluationOptions &options)
    {
      Matrix      coefficients(points.n_rows(), model.n_coefficients());
      Vector      bounds(points.n_rows());
      AnswerViews views;
      views.coefficients = coefficients;
      views.error_bounds = as_row(bounds).transposed();
      model.evaluate_into(points, views, options);
      return coefficients;
    }

    /// With no slack at all: the bounds allow for rounding themselves.
    void
    expect_covered() const
    {
      for (std::size_t i = 0; i < errors.size(); ++i)
        {
          EXPECT_LE(errors[i], answers.error_bounds[i]) << "at point " << i;
          for (std::size_t k = 0; k < output_errors.n_columns(); ++k)
            EXPECT_LE(output_errors(i, k), answers.output_bounds(i, k))
              << "for output " << k << " at point " << i;
        }
    }

    [[nodiscard]] double
    largest_bound() const
    {
      return *std::max_element(answers.error_bounds.begin(), answers.error_bounds.end());
    }

    Answers answers;
    Vector  errors;
    Matrix  output_errors;
  };
} // namespace ersatz::tests
