#include "basis/side_by_side.h"

#include <ersatz/base/dense_algebra.h>
#include <ersatz/basis/check.h>
#include <ersatz/model/field_basis.h>
#include <ersatz/model/model_contents.h>
#include <ersatz/model/model_info.h>
#include <ersatz/parameters/sampling.h>

#include <fmt/core.h>

#include <cmath>
#include <ctime>
#include <numeric>

namespace ersatz
{
  namespace
  {
    /// Relative differences below this say nothing: the solve itself is no more accurate.
    constexpr double solve_accuracy = 1e-11;

    double
    median(Vector values)
    {
      std::sort(values.begin(), values.end());
      return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
    }

    double
    mean(const Vector &values)
    {
      return std::accumulate(values.begin(), values.end(), 0.0) /
             static_cast<double>(values.size());
    }

    double
    largest(const Vector &values)
    {
      return *std::max_element(values.begin(), values.end());
    }

    /// Zero for no error, even in a solution that is zero.
    double
    relative(double error, double norm)
    {
      return error == 0 ? 0 : error / norm;
    }

    /// One method's answers at all points, and their errors as the solves come in.
    struct Trial
    {
      Trial(const Model &model, Method tried, const Matrix &points)
        : method(tried)
        , coefficients(points.n_rows(), model.n_coefficients())
        , outputs(points.n_rows(), model.output_names().size())
        , output_bounds(outputs)
        , bounds(points.n_rows())
        , h1_errors(bounds)
        , energy_errors(bounds)
      {
        EvaluationOptions options;
        options.method    = method;
        options.n_threads = 1;
        AnswerViews answers;
        answers.outputs       = outputs;
        answers.output_bounds = output_bounds;
        answers.error_bounds  = {bounds.data(), bounds.size(), 1};
        answers.coefficients  = coefficients;
        model.evaluate_into(points, answers, options);
      }

      Method method;
      Matrix coefficients;
      Matrix outputs;
      Matrix output_bounds;
      Vector bounds;
      Vector h1_errors;
      Vector energy_errors;
    };

    /// The H1 norm of the physical field that @p unknowns stand for under @p map.
    double
    h1_norm(HighFidelityModel &high_fidelity, const Matrix &map, Vector unknowns)
    {
      const SparseMatrix *h1     = high_fidelity.h1_product();
      const SparseMatrix &matrix = h1 != nullptr ? *h1 : high_fidelity.inner_product();
      to_physical_field(map, high_fidelity.layout().n_components, as_row(unknowns));
      const Matrix square = dot_products(as_row(unknowns), matrix.apply(as_row(unknowns)),
                                         high_fidelity.partition().communicator);
      return std::sqrt(std::max(square(0, 0), 0.0));
    }

    void
    measure_errors(Trial             &trial,
                   std::size_t        index,
                   const Vector      &point,
                   const Vector      &solution,
                   const Matrix      &basis,
                   HighFidelityModel &high_fidelity)
    {
      Vector error = solution;
      multiply(trial.coefficients.view().rows(index, 1), basis, as_row(error), -1, 1);
      const auto [error_energy, energy] = high_fidelity.energy_norms(point, error, solution);
      trial.energy_errors[index]        = relative(error_energy, energy);

      Matrix       map  = evaluate(physical_map(high_fidelity.layout()), as_row(point));
      const double norm = h1_norm(high_fidelity, map, solution);
      // The offset cancels in a difference.
      map(0, 0)              = 0;
      trial.h1_errors[index] = relative(h1_norm(high_fidelity, map, error), norm);
    }

    OutputCheck
    summarize_output(const Trial  &trial,
                     const Matrix &exact,
                     const Model  &model,
                     std::size_t   output)
    {
      const std::size_t n_samples = exact.n_rows();
      Vector            errors;
      Vector            bounds;
      Vector            covered;
      for (std::size_t i = 0; i < n_samples; ++i)
        {
          errors.push_back(std::abs(trial.outputs(i, output) - exact(i, output)));
          bounds.push_back(trial.output_bounds(i, output));
          covered.push_back(errors[i] <= bounds[i] + solve_accuracy * std::abs(exact(i, output)));
        }
      return {model.output_names()[output],
              model.is_certified(output),
              largest(errors),
              median(bounds),
              largest(bounds),
              mean(covered)};
    }

    MethodCheck
    summarize(const Trial &trial, const Matrix &exact_outputs, const Model &model)
    {
      Vector effectivities;
      Vector covered;
      for (std::size_t i = 0; i < trial.bounds.size(); ++i)
        {
          const double bound = std::max(trial.bounds[i], solve_accuracy);
          const double error = std::max(trial.energy_errors[i], solve_accuracy);
          effectivities.push_back(bound == error ? 1 : bound / error);
          covered.push_back(error <= bound);
        }

      MethodCheck result;
      result.method             = trial.method;
      result.energy_errors      = trial.energy_errors;
      result.bounds             = trial.bounds;
      result.mean_h1_error      = mean(trial.h1_errors);
      result.max_h1_error       = largest(trial.h1_errors);
      result.mean_energy_error  = mean(trial.energy_errors);
      result.max_energy_error   = largest(trial.energy_errors);
      result.median_bound       = median(trial.bounds);
      result.max_bound          = largest(trial.bounds);
      result.min_effectivity    = *std::min_element(effectivities.begin(), effectivities.end());
      result.median_effectivity = median(effectivities);
      result.max_effectivity    = largest(effectivities);
      result.coverage           = mean(covered);
      for (std::size_t output = 0; output < exact_outputs.n_columns(); ++output)
        result.outputs.push_back(summarize_output(trial, exact_outputs, model, output));

      EvaluationOptions options;
      options.method                       = trial.method;
      result.seconds_per_query_with_bounds = seconds_per_query(model, options);
      options.bounds                       = false;
      result.seconds_per_query             = seconds_per_query(model, options);
      return result;
    }

    Matrix
    fresh_points(const HighFidelityModel &high_fidelity, const CheckOptions &options)
    {
      const std::size_t n_dofs = std::max<std::size_t>(high_fidelity.partition().n_dofs, 1);
      const std::size_t n_samples =
        options.n_samples.value_or(std::clamp<std::size_t>(5000000 / n_dofs, 10, 100));
      if (n_samples == 0)
        throw ExcInvalidInput("A check needs points: ask for at least 1 sample.");
      return random_points(high_fidelity.space(), n_samples, derive_seed(options.seed, "check"));
    }
  } // namespace

  CheckReport
  check(const Reduction &reduction, HighFidelityModel &high_fidelity, const CheckOptions &options)
  {
    const Model       &model     = reduction.model;
    const RankGroups  &ranks     = reduction.ranks;
    const Matrix       points    = fresh_points(high_fidelity, options);
    const std::size_t  n_samples = points.n_rows();
    std::vector<Trial> trials;
    for (const Method method : {Method::reduced, Method::network})
      if (model.has(method))
        trials.emplace_back(model, method, points);

    Matrix exact_outputs(n_samples, model.output_names().size());
    Vector seconds(n_samples);
    side_by_side(ranks, n_samples, [&](std::size_t i) {
      const Vector       point(points.row(i), points.row(i + 1));
      const std::clock_t start    = std::clock();
      const Vector       solution = high_fidelity.solve(point);
      const Vector       outputs  = high_fidelity.compute_outputs(point, solution);
      seconds[i]                  = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
      std::copy(outputs.begin(), outputs.end(), exact_outputs.row(i));
      for (Trial &trial : trials)
        measure_errors(trial, i, point, solution, reduction.basis, high_fidelity);
      report_share(options.progress, "Check", i, n_samples, ranks);
    });
    ranks.all.sum(seconds.data(), n_samples);
    ranks.across.sum(exact_outputs.data(), exact_outputs.size());

    CheckReport result;
    result.model_id              = model_id(model);
    result.n_samples             = n_samples;
    result.certified             = model.is_certified();
    result.high_fidelity_seconds = median(seconds);
    // A coarse clock sees most short solves take no time.
    if (result.high_fidelity_seconds == 0)
      result.high_fidelity_seconds =
        std::accumulate(seconds.begin(), seconds.end(), 0.0) / static_cast<double>(n_samples);
    for (Trial &trial : trials)
      {
        ranks.across.sum(trial.h1_errors.data(), n_samples);
        ranks.across.sum(trial.energy_errors.data(), n_samples);
        auto &entry = trial.method == Method::reduced ? result.reduced : result.network;
        entry       = summarize(trial, exact_outputs, model);
      }
    result.comparison = compare_methods(model);
    return result;
  }
} // namespace ersatz
