#include <ersatz/model/field_basis.h>
#include <ersatz/model/method_comparison.h>
#include <ersatz/model/model_contents.h>
#include <ersatz/parameters/sampling.h>
#include <ersatz/reduced/reduced_model.h>

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <ctime>

namespace ersatz
{
  namespace
  {
    Matrix
    trial_points(const Model &model, std::size_t n_points)
    {
      return random_points(model.space(), n_points, derive_seed(1, "comparison"));
    }

    /// Up to @p n_points, but fewer for a network so large that they would take seconds.
    Matrix
    timing_points(const Model &model, std::size_t n_points, Method method)
    {
      if (method == Method::network && model.has(method))
        while (n_points > 64 && n_points * model.contents().network->n_weights() > 500'000'000)
          n_points /= 2;
      return trial_points(model, n_points);
    }

    /// The median of three timings of @p answer, each long enough for the clock, per point.
    double
    time_per_point(const Matrix &points, const std::function<void()> &answer)
    {
      answer();
      std::array<double, 3> seconds = {};
      for (double &timing : seconds)
        {
          const std::clock_t start    = std::clock();
          std::size_t        n_points = 0;
          for (; timing < 0.01; n_points += points.n_rows())
            {
              answer();
              timing = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
            }
          timing /= static_cast<double>(n_points);
        }
      std::sort(seconds.begin(), seconds.end());
      return seconds[1];
    }

    /// The sum over the points of the relative distance between the basis vectors' coefficients.
    double
    distance(const Matrix &coefficients, const Matrix &reference, std::size_t n_liftings)
    {
      double sum = 0;
      for (std::size_t i = 0; i < reference.n_rows(); ++i)
        {
          double difference = 0;
          double norm       = 0;
          for (std::size_t n = n_liftings; n < reference.n_columns(); ++n)
            {
              difference += std::pow(coefficients(i, n) - reference(i, n), 2);
              norm += std::pow(reference(i, n), 2);
            }
          sum += norm > 0 ? std::sqrt(difference / norm) : 0;
        }
      return sum;
    }

    std::size_t
    size_of_equal_accuracy(const Model &model)
    {
      const ReducedModel &reduced = *model.contents().reduced;
      const Matrix        points  = trial_points(model, 256);
      const Matrix        exact   = reduced.solve(points);
      EvaluationOptions   by_network;
      by_network.method    = Method::network;
      by_network.bounds    = false;
      by_network.n_threads = 1;
      const double target =
        distance(field_coefficients(model, points, by_network), exact, reduced.n_liftings());

      std::size_t low  = 0;
      std::size_t high = reduced.basis_size();
      while (low < high)
        {
          const std::size_t middle = (low + high) / 2;
          if (distance(reduced.solve(points, middle), exact, reduced.n_liftings()) <= target)
            high = middle;
          else
            low = middle + 1;
        }
      return high;
    }
  } // namespace

  std::optional<MethodComparison>
  compare_methods(const Model &model)
  {
    if (!model.has(Method::reduced) || !model.has(Method::network))
      return std::nullopt;
    const ModelContents &parts  = model.contents();
    const Matrix         points = timing_points(model, 1024, Method::network);
    Matrix               results(points.n_rows(), parts.network->n_results());

    MethodComparison comparison;
    comparison.basis_size      = size_of_equal_accuracy(model);
    comparison.reduced_seconds = time_per_point(
      points, [&] { static_cast<void>(parts.reduced->solve(points, comparison.basis_size)); });
    comparison.network_seconds =
      time_per_point(points, [&] { parts.network->evaluate(points, results); });
    return comparison;
  }

  std::string
  describe(const MethodComparison &comparison)
  {
    return fmt::format("At equal accuracy {} is the faster: the network takes {} a query, and a "
                       "reduced solve as accurate (N = {}) takes {}.",
                       comparison.faster() == Method::network ? "the network" : "the reduced solve",
                       describe_seconds(comparison.network_seconds), comparison.basis_size,
                       describe_seconds(comparison.reduced_seconds));
  }

  double
  seconds_per_query(const Model &model, EvaluationOptions options)
  {
    options.n_threads = 1;
    const Matrix points =
      timing_points(model, 2048, options.method.value_or(model.default_method()));
    Matrix outputs(points.n_rows(), model.output_names().size());
    Matrix output_bounds = outputs;
    Matrix error_bounds(points.n_rows(), 1);
    Matrix coefficients(outputs.size() == 0 ? points.n_rows() : 0, model.n_coefficients());

    AnswerViews answers;
    answers.outputs = outputs;
    // Without outputs, the coefficients are all that there is to answer.
    if (coefficients.size() > 0)
      answers.coefficients = coefficients;
    if (options.bounds)
      {
        answers.output_bounds = output_bounds;
        answers.error_bounds  = error_bounds;
      }
    return time_per_point(points, [&] { model.evaluate_into(points, answers, options); });
  }

  std::string
  describe_seconds(double seconds)
  {
    if (seconds < 0.9995e-6)
      return fmt::format("{:.3g} ns", seconds * 1e9);
    if (seconds < 0.9995e-3)
      return fmt::format("{:.3g} µs", seconds * 1e6);
    if (seconds < 0.9995)
      return fmt::format("{:.3g} ms", seconds * 1e3);
    return fmt::format("{:.{}f} s", seconds, seconds < 100 ? 1 : 0);
  }
} // namespace ersatz
