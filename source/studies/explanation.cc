#include "studies/box_search.h"
#include "studies/cholesky_factor.h"
#include "studies/relevance_propagation.h"
#include "studies/statistics.h"

#include <ersatz/parameters/sampling.h>

namespace ersatz
{
  using namespace studies;

  namespace
  {
    /// The most numbers of held parameters on a curve, beside 0.
    constexpr std::size_t n_max_curve_steps = 20;

    /// Works in the fractions of the model's own ranges, whatever the draws follow.
    class Explainer
    {
    public:
      Explainer(const Model &model, const Vector &point, const ExplanationOptions &settings)
        : options(settings)
        , subject(model, on_whole_ranges(options))
        , output(output_named(model, options.output))
        , answer(model.evaluate(point, subject.evaluation))
        , place(row_of(subject.fractions_of(as_row(point)), 0))
      {
        const Subject drawn(model, options);
        const auto    convert = [&](ConstView fractions) {
          return subject.fractions_of(drawn.points_at(fractions));
        };
        draws = convert(drawn.draw(options.n_samples, derive_seed(options.seed, "explanation")));
        test_draws = convert(drawn.draw(options.n_samples, derive_seed(options.seed, "curve")));
        Vector medians(drawn.n_free(), 0.5);
        drawn.distribute(as_row(medians));
        reference = row_of(convert(as_row(medians)), 0);

        // Twice the distance of the quartiles: a uniform range, and not a normal one's far ends.
        Matrix quartiles(1, drawn.n_free(), 0.25);
        quartiles.append_rows(Matrix(1, drawn.n_free(), 0.75));
        drawn.distribute(quartiles);
        quartiles = convert(quartiles);
        for (std::size_t j = 0; j < place.size(); ++j)
          ranges.push_back(2 * (quartiles(1, j) - quartiles(0, j)));

        const std::size_t n_steps = std::min(subject.n_free(), n_max_curve_steps);
        for (std::size_t step = 1; step <= n_steps; ++step)
          {
            // The steps are finest where few are held, since the curves differ most there.
            const std::size_t n_more = subject.n_free() - n_steps;
            n_held.push_back(step + n_more * step * step * step / (n_steps * n_steps * n_steps));
          }
      }

      [[nodiscard]] Relevance
      relevance_by(Technique technique) const
      {
        Vector    tie_breaks(subject.distributions.size());
        Relevance result;
        if (technique == Technique::sensitivity)
          result.values = sensitivities(answer.method);
        else if (technique == Technique::rate_distortion)
          result.values = rate_distortion(tie_breaks);
        else
          {
            tie_breaks = sensitivities(Method::network);
            result = propagate_relevance(technique, subject, output, place, reference, tie_breaks);
          }

        std::vector<std::pair<double, double>> keys;
        for (std::size_t j = 0; j < tie_breaks.size(); ++j)
          keys.emplace_back(-std::abs(result.values[j]), -std::abs(tie_breaks[j]));
        result.technique = technique;
        result.ranking   = rising_order(keys);

        std::vector<std::pair<double, double>> free_keys;
        for (const std::size_t j : subject.free)
          free_keys.push_back(keys[j]);
        result.curve = curve_for({rising_order(free_keys)});
        return result;
      }

      /// All but the relevances.
      [[nodiscard]] Explanation
      frame() const
      {
        Explanation result;
        result.method = answer.method;
        result.seed   = options.seed;
        result.output = output;
        result.value  = answer.outputs[output];
        result.bound  = answer.output_bounds[output];
        result.n_held = n_held;
        const Vector bounds =
          column_of(subject.answer(test_draws, With::bounds, options.n_threads).bounds, output);
        result.change_estimate = result.bound + std::sqrt(squared_norm(bounds) / bounds.size());

        const Matrix keys = random_points(unit_cube(place.size()), options.n_samples,
                                          derive_seed(options.seed, "orders"));
        std::vector<std::vector<std::size_t>> orders;
        for (std::size_t i = 0; i < keys.n_rows(); ++i)
          orders.push_back(rising_order(row_of(keys, i)));
        result.random_order = curve_for(orders);
        return result;
      }

    private:
      static StudyOptions
      on_whole_ranges(StudyOptions study)
      {
        study.distributions.clear();
        return study;
      }

      [[nodiscard]] Vector
      for_all_parameters(const Vector &of_free) const
      {
        Vector values(subject.distributions.size());
        for (std::size_t j = 0; j < of_free.size(); ++j)
          values[subject.free[j]] = of_free[j];
        return values;
      }

      [[nodiscard]] Vector
      sensitivities(Method method) const
      {
        Subject answered           = subject;
        answered.evaluation.method = method;
        const Matrix gradients     = answered.answer(as_row(place), With::gradients).gradients;
        Vector       changes       = ranges;
        for (std::size_t j = 0; j < changes.size(); ++j)
          changes[j] *= gradients(0, output * changes.size() + j);
        return for_all_parameters(changes);
      }

      [[nodiscard]] double
      distortion_at(ConstView fractions) const
      {
        Vector changes =
          column_of(subject.answer(fractions, With::nothing, options.n_threads).outputs, output);
        for (double &change : changes)
          change -= answer.outputs[output];
        return squared_norm(changes) / changes.size();
      }

      /// The draws take turns in using the @p orders of the free parameters.
      [[nodiscard]] DistortionCurve
      curve_for(const std::vector<std::vector<std::size_t>> &orders) const
      {
        DistortionCurve curve;
        Matrix          mixed = test_draws;
        curve.distortions     = {distortion_at(mixed)};
        for (std::size_t step = 1; step < n_held.size(); ++step)
          {
            for (std::size_t i = 0; i < mixed.n_rows(); ++i)
              for (std::size_t rank = n_held[step - 1]; rank < n_held[step]; ++rank)
                {
                  const std::size_t j = orders[i % orders.size()][rank];
                  mixed(i, j)         = place[j];
                }
            curve.distortions.push_back(n_held[step] < place.size() ? distortion_at(mixed) : 0);
            if (curve.distortions[0] > 0)
              curve.area += (curve.distortions[step - 1] + curve.distortions[step]) *
                            (n_held[step] - n_held[step - 1]) /
                            (2 * curve.distortions[0] * place.size());
          }
        return curve;
      }

      /// The distortion under the mask @p held, over @p unit.
      [[nodiscard]] Linearization
      masked_distortion(const Vector &held, double unit) const
      {
        Matrix mixed = draws;
        for (std::size_t i = 0; i < mixed.n_rows(); ++i)
          for (std::size_t j = 0; j < held.size(); ++j)
            mixed(i, j) += held[j] * (place[j] - draws(i, j));
        const Values  values = subject.answer(mixed, With::gradients, options.n_threads);
        const double  weight = 1 / (unit * mixed.n_rows());
        Linearization result = {{0}, Matrix(1, held.size())};
        for (std::size_t i = 0; i < mixed.n_rows(); ++i)
          {
            const double change = values.outputs(i, output) - answer.outputs[output];
            result.values[0] += weight * change * change;
            for (std::size_t j = 0; j < held.size(); ++j)
              result.gradients(0, j) += 2 * weight * change * (place[j] - draws(i, j)) *
                                        values.gradients(i, output * held.size() + j);
          }
        return result;
      }

      /// Among parameters that are not held at all, the @p slopes of the distortion rank.
      [[nodiscard]] Vector
      rate_distortion(Vector &slopes) const
      {
        const double whole = distortion_at(draws);
        if (!varies(std::sqrt(whole), answer.outputs[output]))
          return for_all_parameters({});
        const double lambda = options.lambda.value_or(0.1 / place.size());
        BoxProblem   problem;
        problem.resolution = 1e-4;
        problem.linearize  = [&](const Vector &held) {
          Linearization result = masked_distortion(held, whole);
          for (std::size_t j = 0; j < held.size(); ++j)
            {
              result.values[0] += lambda * held[j];
              result.gradients(0, j) += lambda;
            }
          return result;
        };
        Vector held = search_box(problem, Vector(place.size(), 0.5)).place;
        for (double &share : held)
          share = share < problem.resolution ? 0 : share;
        slopes = for_all_parameters(row_of(masked_distortion(held, whole).gradients, 0));
        return for_all_parameters(held);
      }

      const ExplanationOptions &options;
      const Subject             subject;
      const std::size_t         output;
      const Answer              answer;
      const Vector              place;

      /// The distributions' medians, and the widths of their intervals.
      Vector reference, ranges;

      /// The curves have draws of their own, so that no technique is judged on those it has seen.
      Matrix                   draws, test_draws;
      std::vector<std::size_t> n_held = {0};
    };
  } // namespace

  const char *
  to_string(Technique technique)
  {
    constexpr std::array names = {"sensitivity", "lrp", "deep-taylor", "rate-distortion"};
    return names.at(static_cast<std::size_t>(technique));
  }

  Explanation
  explain(const Model &model, const Vector &point, const ExplanationOptions &options)
  {
    check_option("number of samples", options.n_samples, 16, 100000);
    check_option("weight lambda", options.lambda.value_or(1), 1e-12, 1e3);
    const Explainer explainer(model, point, options);
    for (const Technique technique : options.techniques)
      if (const std::string obstacle = obstacle_to(technique, model); !obstacle.empty())
        throw ExcInvalidInput(obstacle);

    Explanation result = explainer.frame();
    result.point       = point;
    for (const Technique technique : all_techniques)
      {
        const std::vector<Technique> &wanted = options.techniques;
        if (!wanted.empty() && std::find(wanted.begin(), wanted.end(), technique) == wanted.end())
          continue;
        if (const std::string obstacle = obstacle_to(technique, model); !obstacle.empty())
          {
            result.notes.push_back(obstacle);
            continue;
          }
        report(options.progress,
               {"Explanation", static_cast<double>(technique) / all_techniques.size(),
                to_string(technique)});
        result.relevances.push_back(explainer.relevance_by(technique));
        if (technique == Technique::lrp || technique == Technique::deep_taylor)
          {
            EvaluationOptions by_network;
            by_network.method     = Method::network;
            const Answer answer   = model.evaluate(point, by_network);
            result.network_answer = {answer.outputs[result.output],
                                     answer.output_bounds[result.output]};
          }
      }
    return result;
  }
} // namespace ersatz
