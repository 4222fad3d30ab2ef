#include "studies/sobol_indices.h"
#include "studies/tally.h"

#include <ersatz/base/threads.h>
#include <ersatz/parameters/sampling.h>

#include <algorithm>
#include <limits>

namespace ersatz
{
  using namespace studies;

  namespace
  {
    /// Answers the samples in rounds, each of which takes the next points of every replicate.
    class RoundSampler
    {
    public:
      RoundSampler(const Subject &studied, const UncertaintyOptions &study_options)
        : subject(studied)
        , options(study_options)
        , n_longest((options.n_samples + n_replicates - 1) / n_replicates)
      {
        const std::size_t width   = std::max(subject.n_outputs(), subject.distributions.size());
        const std::size_t longest = std::clamp<std::size_t>((1 << 18) / width, 256, 4096);
        n_rounds                  = (n_longest + longest - 1) / longest;

        const std::size_t capacity = n_replicates * ((n_longest + n_rounds - 1) / n_rounds);
        values                     = Matrix(subject.n_outputs(), capacity);
        bounds = Matrix(subject.n_outputs(), capacity, std::numeric_limits<double>::infinity());
        points = Matrix(options.on_points ? capacity : 0, subject.distributions.size());
      }

      void
      answer_round(std::size_t number)
      {
        const auto index_at = [&](std::size_t n) {
          return n * (n_longest / n_rounds) + std::min(n, n_longest % n_rounds);
        };
        const std::size_t first = index_at(number), end = index_at(number + 1);
        for (std::size_t r = 0; r < n_replicates; ++r)
          {
            const std::size_t length = (options.n_samples + n_replicates - 1 - r) / n_replicates;
            round.starts[r + 1]      = round.starts[r] + std::min(end, length) - first;
          }
        const std::size_t n_pieces = (end - first + piece_size - 1) / piece_size;
        for_each_chunk(n_pieces * n_replicates, 1, options.n_threads,
                       [&](std::size_t task, std::size_t) {
                         answer_piece(task % n_replicates, first, task / n_replicates * piece_size);
                       });
        if (options.on_points)
          options.on_points(points.view().rows(0, round.size()));
      }

      /// Of the last round that was answered.
      [[nodiscard]] Round
      samples_of(std::size_t output) const
      {
        return {round.starts, values.row(output), bounds.row(output)};
      }

      std::size_t n_rounds = 0;

    private:
      void
      answer_piece(std::size_t replicate, std::size_t first, std::size_t offset)
      {
        const std::size_t   row   = round.starts[replicate] + offset;
        const std::size_t   count = std::min(piece_size, round.starts[replicate + 1] - row);
        const std::uint64_t seed =
          derive_seed(options.seed, "samples " + std::to_string(replicate));
        const Matrix piece = subject.points_at(subject.draw(count, seed, first + offset));
        if (options.on_points)
          std::copy_n(piece.data(), piece.size(), points.row(row));

        EvaluationOptions evaluation = subject.evaluation;
        evaluation.smooth            = false;
        evaluation.bounds            = options.bounds;
        AnswerViews views;
        views.outputs = values.view().columns(row, count).transposed();
        if (options.bounds)
          views.output_bounds = bounds.view().columns(row, count).transposed();
        subject.model.evaluate_into(piece, views, evaluation);
      }

      static constexpr std::size_t piece_size = 1024;

      const Subject            &subject;
      const UncertaintyOptions &options;

      /// The points of the replicates that have most.
      std::size_t n_longest;
      Round       round;

      /// A row per output.
      Matrix values, bounds;
      Matrix points;
    };

    Vector
    checked_levels(Vector levels)
    {
      check_option("number of quantiles", levels.size(), 0, 1000);
      for (const double level : levels)
        check_option("level of a quantile", level, 0, 1);
      std::sort(levels.begin(), levels.end());
      levels.erase(std::unique(levels.begin(), levels.end()), levels.end());
      return levels;
    }

    std::optional<PolynomialChaos>
    expand(const Subject &subject, const UncertaintyOptions &options)
    {
      if (options.chaos_degree ? *options.chaos_degree == 0
                               : subject.n_free() >= PolynomialChaos::n_max_terms)
        return std::nullopt;
      report(options.progress, {"Polynomial chaos", 0, ""});
      return PolynomialChaos(subject.model, {options, options.chaos_degree});
    }
  } // namespace

  Uncertainty
  quantify_uncertainty(const Model &model, const UncertaintyOptions &options)
  {
    const Subject subject(model, options);
    check_option("number of samples", options.n_samples, 2 * n_replicates, 1e12);
    check_option("number of samples for the indices", options.n_index_samples.value_or(0), 0, 1e12);
    std::vector<EventTally> events;
    for (const std::string &event : options.events)
      events.emplace_back(model, event);

    Uncertainty result;
    result.method        = *subject.evaluation.method;
    result.seed          = options.seed;
    result.distributions = subject.distributions;
    result.n_samples     = options.n_samples;
    result.has_bounds    = options.bounds;
    result.levels        = checked_levels(options.levels);
    result.chaos         = expand(subject, options);

    std::vector<OutputTally> tallies(subject.n_outputs(), OutputTally(result.levels));
    RoundSampler             sampler(subject, options);
    for (std::size_t round = 0; round < sampler.n_rounds; ++round)
      {
        report(options.progress, {"Samples", static_cast<double>(round) / sampler.n_rounds, ""});
        sampler.answer_round(round);
        for_each_chunk(tallies.size(), 1, options.n_threads,
                       [&](std::size_t k, std::size_t) { tallies[k].add(sampler.samples_of(k)); });
        for (EventTally &event : events)
          event.add(sampler.samples_of(event.output()));
      }

    for (const OutputTally &tally : tallies)
      result.outputs.push_back(tally.statistics());
    for (const EventTally &event : events)
      result.probabilities.push_back(event.probability());
    add_sobol_indices(subject, options, result);
    return result;
  }
} // namespace ersatz
