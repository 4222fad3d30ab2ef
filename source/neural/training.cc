#include <ersatz/base/exceptions.h>
#include <ersatz/neural/training.h>
#include <ersatz/parameters/sampling.h>

#include "neural/directions.h"
#include "neural/half_precision.h"
#include "neural/plan.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <ctime>
#include <limits>

namespace ersatz
{
  using namespace neural;

  namespace
  {
    constexpr std::size_t n_validations          = 50;
    constexpr double      seconds_between_states = 2;

    /// The calling thread's processor time, so that a busy machine trains longer and not worse.
    class ProcessorClock
    {
    public:
      /// The team's mean since construction.
      [[nodiscard]] double
      seconds(const TrainingTeam &team) const
      {
        auto share = static_cast<float>((now() - start) / team.size);
        team.sum(&share, 1);
        return share;
      }

    private:
      static double
      now()
      {
        timespec time{};
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
        return time.tv_sec + 1e-9 * time.tv_nsec;
      }

      double start = now();
    };

    void
    check_labels(const LabelledPoints &labels, const TrainingProblem &problem, const char *name)
    {
      const std::size_t size = labels.points.n_rows();
      if (size == 0 || labels.points.n_columns() != problem.space.size() ||
          labels.coefficients.n_rows() != size || labels.norms.size() != size ||
          labels.coefficients.n_columns() != problem.training.coefficients.n_columns() ||
          labels.outputs.n_columns() != problem.training.outputs.n_columns() ||
          labels.remainders.size() != size ||
          labels.outputs.size() != size * labels.outputs.n_columns())
        throw ExcInvalidInput(fmt::format("train: the {} labels are empty or differ in size. Give "
                                          "each part a row for each of at least one point.",
                                          name));
      for (const ConstView part : {labels.coefficients.view(), labels.outputs.view()})
        for (std::size_t i = 0; i < part.n_rows; ++i)
          if (!std::isfinite(length(part.rows(i, 1))))
            throw ExcInvalidInput(fmt::format(
              "The solution at {} is not finite, so no network can learn it. Narrow the parameter "
              "ranges to where the problem is well posed.",
              problem.space.describe(Vector(labels.points.row(i), labels.points.row(i + 1)))));
    }

    void
    check_problem(const TrainingProblem &problem)
    {
      check_labels(problem.training, problem, "training");
      check_labels(problem.validation, problem, "validation");
      if (problem.energy && problem.training.outputs.n_columns() > 0)
        throw ExcInvalidInput("The energy says nothing of outputs that the network must learn. "
                              "Train on snapshots instead.");
      if (problem.start &&
          (problem.start->encoding().n_coefficients > problem.training.coefficients.n_columns() ||
           problem.start->encoding().outputs.size() != problem.training.outputs.n_columns()))
        throw ExcInvalidInput("The network to go on from was trained for another basis or other "
                              "outputs. Train a new one.");
    }

    ExampleEncoder
    make_encoder(const TrainingProblem &problem,
                 const TrainingOptions &options,
                 const TrainingPlan    &plan)
    {
      Encoding encoding = problem.start ? problem.start->encoding() : fit_encoding(problem);

      DirectionLimits limits = plan.direction_limits();
      limits.may_rotate      = options.density == 1 && !encoding.inputs.empty();

      Matrix directions       = choose_directions(problem.training, limits, problem.team);
      encoding.n_coefficients = directions.n_columns();
      return {encoding, std::move(directions)};
    }

    /// One run of train().
    class Training
    {
    public:
      Training(const TrainingProblem &problem_, const TrainingOptions &options_)
        : problem(problem_)
        , options(options_)
        , plan(problem, options)
        , encoder(make_encoder(problem, options, plan))
        , examples(encoder.encode(problem.training))
        , validation(encoder.encode(problem.validation))
        , head(encoder, examples)
        , learner(first_layers(), head, encoder.layout, options, problem.team)
      {
        result.n_steps          = problem.resumed.n_steps;
        result.seconds          = problem.resumed.seconds;
        result.history          = problem.resumed.history;
        result.validation_error = std::numeric_limits<double>::infinity();
      }

      TrainingResult
      run(const ProcessorClock &since_call)
      {
        // Without inputs, the least-squares fit is all that there is to learn.
        if (encoder.layout.n_inputs == 0)
          validate(1, true);
        else
          {
            const std::unique_ptr<Objective> objective = make_objective();
            result.label_seconds                       = since_call.seconds(problem.team);
            take_steps(*objective);
          }
        if (best.empty())
          throw ExcSolverFailure("Training gave no network with a finite error. Lower the learning "
                                 "rate, or leave it at its default.");

        result.validation_error =
          round_if_harmless(best, result.validation_error, learner, validation);
        result.network = make_surrogate(std::move(best));
        return std::move(result);
      }

    private:
      [[nodiscard]] std::shared_ptr<const TrainedSurrogate>
      make_surrogate(std::vector<Layer> layers) const
      {
        layers.back().weights = head.fold(layers.back().weights);
        return std::make_shared<TrainedSurrogate>(encoder.encoding, std::move(layers));
      }

      [[nodiscard]] std::vector<Layer>
      first_layers() const
      {
        const ExampleLayout &layout = encoder.layout;
        if (problem.start)
          {
            std::vector<Layer> layers = problem.start->layers();
            layers.back().weights     = head.unfold(layers.back().weights);
            return layers;
          }
        std::vector<Layer> layers = plan.make_layers(
          layout.n_inputs, layout.n_directions + layout.n_outputs, layout.n_head_units);
        head.start_at_baseline(layers.back());
        return layers;
      }

      std::unique_ptr<Objective>
      make_objective()
      {
        const std::uint64_t seed = derive_seed(
          problem.seed + result.n_steps, "batches of process " + std::to_string(problem.team.rank));
        if (problem.energy)
          return make_energy_objective(encoder, problem, seed);

        FloatMatrix own = examples;
        result.n_labels = examples.n_rows();
        if (problem.more_labels)
          add_labels(*problem.more_labels, own);
        return make_label_objective(encoder.layout, std::move(own), seed);
      }

      /// Appends this process's share of the labels that pay.
      void
      add_labels(const LabelSource &source, FloatMatrix &own)
      {
        // A few vectors more than are learned keep the labels' own error small.
        const std::size_t n_vectors = std::min(problem.training.coefficients.n_columns(),
                                               encoder.encoding.n_coefficients * 9 / 8 + 1);
        const std::size_t share     = plan.n_labels(n_planned, source.n_operations(n_vectors),
                                                    sizeof(float) * encoder.layout.size);
        std::size_t       n_filled  = own.n_rows();
        own.resize_rows(n_filled + share);
        for (std::size_t done = 0; done < share; done += 2048)
          {
            const std::size_t count = std::min<std::size_t>(2048, share - done);
            const FloatMatrix part =
              encoder.encode(source.make(problem.team.rank * share + done, count, n_vectors));
            std::copy_n(part.data(), part.size(), own.row(n_filled));
            n_filled += part.n_rows();
            report(problem.progress,
                   {"Labels", 1. * (done + count) / share,
                    fmt::format("{} solves", (done + count) * problem.team.size)});
          }
        own.resize_rows(n_filled);
        result.n_labels += share * problem.team.size;
      }

      void
      take_steps(Objective &objective)
      {
        const ProcessorClock clock;

        if (options.density < 1 && options.sparsity == TrainingOptions::Sparsity::fixed_mask)
          fix_mask();
        checkpoint(fraction_done());
        for (std::size_t n_passed = 0; n_passed < n_validations && !result.diverged;)
          {
            learner.differentiate(objective, plan.batch_share());
            result.diverged = !learner.descend(present_rate(), plan.weight_decay(n_planned));
            ++result.n_steps;
            result.seconds = problem.resumed.seconds + clock.seconds(problem.team);

            const double fraction = fraction_done();
            if (const auto n_due = static_cast<std::size_t>(fraction * n_validations);
                n_due > n_passed)
              {
                n_passed = n_due;
                checkpoint(fraction);
              }
            if (result.diverged)
              try_lower_rate();
            keep_state_if_due();
          }
      }

      [[nodiscard]] double
      present_rate() const
      {
        const double warm_up = (result.n_steps - warm_up_start + 1) / (10 + 0.02 * n_planned);
        return peak_rate * std::min(1., warm_up) * (1 - fraction_done());
      }

      /// A rate that the user chose stands; ours is halved a few times.
      void
      try_lower_rate()
      {
        if (options.learning_rate || best.empty() || peak_rate < plan.peak_rate(best) / 20)
          return;
        learner.restart(best);
        peak_rate /= 2;
        warm_up_start   = result.n_steps;
        result.diverged = false;
      }

      void
      keep_state_if_due()
      {
        if (!problem.keep_state || result.diverged ||
            result.seconds < seconds_at_last_state + seconds_between_states)
          return;
        seconds_at_last_state = result.seconds;
        // Weights that have run away are of no use to a later run.
        if (std::isfinite(learner.mean_error(examples.view().rows(0, 1))))
          problem.keep_state(*make_surrogate(learner.layers()),
                             {result.n_steps, result.seconds, result.history});
      }

      /// A network to go on from keeps the mask that it has.
      void
      fix_mask()
      {
        if (problem.start)
          learner.prune(options.density);
        else
          learner.mask_at_random(options.density, derive_seed(problem.seed, "network mask"));
      }

      [[nodiscard]] double
      fraction_done() const
      {
        double fraction = 0;
        if (options.n_steps || !options.time_limit)
          fraction = 1. * result.n_steps / n_planned;
        // The last step must still end within the limit.
        if (options.time_limit && result.n_steps > 0)
          fraction =
            std::max(fraction, result.seconds * (1 + 2. / result.n_steps) / *options.time_limit);
        return std::min(1., fraction);
      }

      void
      checkpoint(double fraction)
      {
        const bool prunes =
          options.density < 1 && options.sparsity == TrainingOptions::Sparsity::pruning;
        if (prunes)
          learner.prune(scheduled_density(options.density, fraction));
        validate(fraction, !prunes || fraction >= end_of_pruning);
      }

      void
      validate(double fraction, bool may_be_kept)
      {
        const double error          = learner.mean_error(validation);
        const double training_error = learner.mean_error(
          examples.view().rows(0, std::min<std::size_t>(examples.n_rows(), 960)));
        if (may_be_kept && error < result.validation_error)
          {
            result.validation_error = error;
            best                    = learner.layers();
          }
        if (std::isfinite(error + training_error))
          result.history.append_rows(
            as_row(Vector{1. * result.n_steps, result.seconds, training_error, error}));
        else
          result.diverged = true;
        report(problem.progress,
               {"Training", fraction, fmt::format("step {}, error {:.2e}", result.n_steps, error)});
      }

      const TrainingProblem &problem;
      const TrainingOptions &options;
      const TrainingPlan     plan;
      const ExampleEncoder   encoder;
      const FloatMatrix      examples;
      const FloatMatrix      validation;
      const Head             head;
      Learner                learner;
      std::vector<Layer>     best;
      TrainingResult         result;
      double                 seconds_at_last_state = problem.resumed.seconds;
      std::size_t            warm_up_start         = problem.resumed.n_steps;
      const std::size_t      n_planned             = plan.n_steps(learner.layers());
      double                 peak_rate             = plan.peak_rate(learner.layers());
    };
  } // namespace

  TrainingResult
  train(const TrainingProblem &problem, const TrainingOptions &options)
  {
    const ProcessorClock clock;
    options.check();
    check_problem(problem);
    return Training(problem, options).run(clock);
  }
} // namespace ersatz
