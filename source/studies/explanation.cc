#include "studies/cholesky_factor.h"
#include "studies/mask_search.h"
#include "studies/relevance_propagation.h"
#include "studies/statistics.h"

#include <ersatz/parameters/sampling.h>

#include <cmath>
#include <map>
#include <set>

namespace ersatz
{
  using namespace studies;

  namespace
  {
    /// The most numbers of held parameters on a curve, beside 0.
    constexpr std::size_t n_max_curve_steps = 20;

    /// The values that stand for a parameter's distribution, when it alone is changed.
    constexpr std::size_t n_quantiles = 64;

    /// The most answers for each draw, over all the random orders that it is tried with.
    constexpr std::size_t n_max_random_steps = 42;

    using Order = std::vector<std::size_t>;

    /// Fractions with a row per draw. Rankings often agree on what to hold, so the distortions that
    /// were measured on them are kept, by the parameters held.
    struct Draws
    {
      Matrix                                          fractions;
      mutable std::map<std::set<std::size_t>, double> distortions;
    };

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
        draws.fractions =
          convert(drawn.draw(options.n_samples, derive_seed(options.seed, "explanation")));
        test_draws.fractions =
          convert(drawn.draw(options.n_samples, derive_seed(options.seed, "curve")));
        const auto at_levels = [&](const Vector &levels) {
          Matrix fractions(ConstView{levels.data(), levels.size(), drawn.n_free(), 1, 0});
          drawn.distribute(fractions);
          return convert(fractions);
        };
        Vector levels;
        for (std::size_t i = 0; i < n_quantiles; ++i)
          levels.push_back((i + 0.5) / n_quantiles);
        quantiles = at_levels(levels);
        reaches   = measure_reaches();

        // Twice the distance of the quartiles: a uniform range, and not a normal one's far ends.
        const Matrix quartiles = at_levels({0.25, 0.75});
        for (std::size_t j = 0; j < place.size(); ++j)
          ranges.push_back(2 * (quartiles(1, j) - quartiles(0, j)));

        const std::size_t n_steps = std::min(subject.n_free(), n_max_curve_steps);
        for (std::size_t step = 1; step <= n_steps; ++step)
          {
            // The steps are finest where few are held, since the curves differ most there.
            const std::size_t n_more = subject.n_free() - n_steps;
            n_held.push_back(step + n_more * step * step * step / (n_steps * n_steps * n_steps));
          }
        random_order = curve_of_random_orders();
      }

      [[nodiscard]] Relevance
      relevance_by(Technique technique) const
      {
        Relevance result;
        Vector    tie_breaks(subject.distributions.size());
        if (technique == Technique::sensitivity)
          result.values = sensitivities();
        else if (technique == Technique::rate_distortion)
          {
            const Mask mask = best_mask();
            result.values   = for_all_parameters(mask.held);
            result.lambda   = mask.lambda;
            tie_breaks      = for_all_parameters(mask.slopes);
          }
        else
          result = propagate_relevance(technique, subject, output, place, quantiles);

        result.technique = technique;
        result.ranking   = rank(result.values, tie_breaks);
        result.curve     = curve_for({among_free(result.ranking)}, test_draws);
        return result;
      }

      /// All but the relevances.
      [[nodiscard]] Explanation
      frame() const
      {
        Explanation result;
        result.method       = answer.method;
        result.seed         = options.seed;
        result.output       = output;
        result.value        = answer.outputs[output];
        result.bound        = answer.output_bounds[output];
        result.n_held       = n_held;
        const Vector bounds = column_of(
          subject.answer(test_draws.fractions, With::bounds, options.n_threads).bounds, output);
        result.change_estimate = result.bound + std::sqrt(squared_norm(bounds) / bounds.size());

        result.random_order = random_order;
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

      [[nodiscard]] std::vector<std::size_t>
      rank(const Vector &values, const Vector &tie_breaks) const
      {
        std::vector<std::array<double, 3>> keys;
        for (std::size_t j = 0; j < values.size(); ++j)
          keys.push_back({-std::abs(values[j]), -std::abs(tie_breaks[j]), -reaches[j]});
        return rising_order(keys);
      }

      /// The free parameters of @p ranking, by their places among those.
      [[nodiscard]] std::vector<std::size_t>
      among_free(const std::vector<std::size_t> &ranking) const
      {
        const std::vector<std::size_t> &free = subject.free;
        std::vector<std::size_t>        order;
        for (const std::size_t j : ranking)
          if (!subject.distributions[j].is_fixed())
            order.push_back(std::lower_bound(free.begin(), free.end(), j) - free.begin());
        return order;
      }

      [[nodiscard]] Vector
      sensitivities() const
      {
        const Matrix gradients = subject.answer(as_row(place), With::gradients).gradients;
        Vector       changes   = ranges;
        for (std::size_t j = 0; j < changes.size(); ++j)
          changes[j] *= gradients(0, output * changes.size() + j);
        return for_all_parameters(changes);
      }

      /// How much holding each parameter changes the output at a few draws.
      [[nodiscard]] Vector
      measure_reaches() const
      {
        const ConstView some   = draws.fractions.view().rows(0, 16);
        const Matrix    before = subject.answer(some).outputs;
        Vector          sums(place.size());
        for (std::size_t j = 0; j < place.size(); ++j)
          {
            Matrix held(some);
            for (std::size_t i = 0; i < some.n_rows; ++i)
              held(i, j) = place[j];
            const Matrix after = subject.answer(held).outputs;
            for (std::size_t i = 0; i < some.n_rows; ++i)
              sums[j] += std::abs(after(i, output) - before(i, output));
          }
        return for_all_parameters(sums);
      }

      /// With the first @p count of the free parameters held. The draws take turns in using the
      /// @p orders.
      [[nodiscard]] double
      measure_distortion(Matrix mixed, const std::vector<Order> &orders, std::size_t count) const
      {
        for (std::size_t i = 0; i < mixed.n_rows(); ++i)
          for (std::size_t rank = 0; rank < count; ++rank)
            {
              const std::size_t j = orders[i % orders.size()][rank];
              mixed(i, j)         = place[j];
            }
        Vector changes =
          column_of(subject.answer(mixed, With::nothing, options.n_threads).outputs, output);
        for (double &change : changes)
          change -= answer.outputs[output];
        return squared_norm(changes) / changes.size();
      }

      [[nodiscard]] double
      distortion_on(const Draws &sample, const std::vector<Order> &orders, std::size_t count) const
      {
        if (count > 0 && orders.size() > 1)
          return measure_distortion(sample.fractions, orders, count);
        const std::set<std::size_t> held(orders[0].begin(), orders[0].begin() + count);
        if (sample.distortions.count(held) == 0)
          sample.distortions[held] = measure_distortion(sample.fractions, orders, count);
        return sample.distortions.at(held);
      }

      [[nodiscard]] DistortionCurve
      curve_for(const std::vector<Order> &orders, const Draws &sample) const
      {
        DistortionCurve curve;
        curve.distortions = {distortion_on(sample, orders, 0)};
        for (std::size_t step = 1; step < n_held.size(); ++step)
          {
            curve.distortions.push_back(
              n_held[step] < place.size() ? distortion_on(sample, orders, n_held[step]) : 0);
            if (curve.distortions[0] > 0)
              curve.area += (curve.distortions[step - 1] + curve.distortions[step]) *
                            (n_held[step] - n_held[step - 1]) /
                            (2 * curve.distortions[0] * place.size());
          }
        return curve;
      }

      /// Each draw has an order of its own. Rotating it gives all parameters their turn at the
      /// front, which takes most of the noise out of the mean.
      [[nodiscard]] DistortionCurve
      curve_of_random_orders() const
      {
        const Matrix      keys = random_points(unit_cube(place.size()), options.n_samples,
                                               derive_seed(options.seed, "orders"));
        const std::size_t n_rotations =
          std::clamp<std::size_t>(place.size(), 1, n_max_random_steps / n_held.size());
        DistortionCurve mean = {Vector(n_held.size()), 0};
        for (std::size_t turn = 0; turn < n_rotations; ++turn)
          {
            std::vector<Order> orders;
            for (std::size_t i = 0; i < keys.n_rows(); ++i)
              {
                Order &order = orders.emplace_back(rising_order(row_of(keys, i)));
                std::rotate(order.begin(), order.begin() + turn * order.size() / n_rotations,
                            order.end());
              }
            const DistortionCurve curve = curve_for(orders, test_draws);
            mean.area += curve.area / n_rotations;
            for (std::size_t step = 0; step < n_held.size(); ++step)
              mean.distortions[step] += curve.distortions[step] / n_rotations;
          }
        return mean;
      }

      [[nodiscard]] Mask
      mask_for(double lambda) const
      {
        const double whole = distortion_on(draws, {Order()}, 0);
        if (!varies(std::sqrt(whole), answer.outputs[output]))
          return {lambda, {}, {}};
        return find_mask(subject,
                         {output, place, draws.fractions, whole, lambda, options.n_threads});
      }

      /// A low price tells weak parameters from idle ones. But it holds parameters of like strength
      /// all nearly whole, and their order is then left to how their changes cancel.
      [[nodiscard]] Mask
      best_mask() const
      {
        if (options.lambda)
          return mask_for(*options.lambda);
        const auto area_of = [&](const Mask &mask) {
          const Order ranking =
            rank(for_all_parameters(mask.held), for_all_parameters(mask.slopes));
          return curve_for({among_free(ranking)}, draws).area;
        };
        const double n_free = std::max<double>(place.size(), 1);
        Mask         cheap  = mask_for(0.1 / n_free);
        const double area   = area_of(cheap);
        if (area <= 0.6 * random_order.area)
          return cheap;
        const Mask dear = mask_for(1.5 / n_free);
        return area_of(dear) < area ? dear : cheap;
      }

      const ExplanationOptions &options;
      const Subject             subject;
      const std::size_t         output;
      const Answer              answer;
      const Vector              place;

      /// Of the distributions: a row per level, and the widths of their intervals.
      Matrix quantiles;
      Vector ranges;

      /// They break ties, so that a parameter that matters elsewhere precedes one that never does.
      Vector reaches;

      /// The curves have draws of their own, so that no technique is judged on those it has seen.
      Draws                    draws, test_draws;
      std::vector<std::size_t> n_held = {0};
      DistortionCurve          random_order;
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
