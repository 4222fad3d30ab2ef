#include "studies/markov_chains.h"

#include "studies/chain_group.h"
#include "studies/statistics.h"

#include <ersatz/base/threads.h>
#include <ersatz/parameters/sampling.h>

#include <fmt/core.h>

#include <cmath>

namespace ersatz::studies
{
  namespace
  {
    /// The chains that one thread answers together.
    constexpr std::size_t group_size = 16;

    /// The moves between two draws.
    using Sweep = std::vector<Move>;

    class Ensemble
    {
    public:
      Ensemble(const Posterior &target, const Matrix &starts, const CalibrationOptions &settings)
        : posterior(target)
        , options(settings)
        , n_chains(starts.n_rows())
        , dimension(starts.n_columns())
      {
        for (std::size_t first = 0; first < n_chains; first += group_size)
          groups.emplace_back(posterior,
                              starts.view().rows(first, std::min(group_size, n_chains - first)),
                              derive_seed(options.seed, "chains " + std::to_string(first)));
        tuning.strides.fill(1.7 / std::sqrt(dimension + 2));
        learn_from(starts);
      }

      /// Tunes the moves, and returns the sweep that gets furthest for its cost.
      Sweep
      warm_up()
      {
        const std::size_t n_stages = 10, n_sweeps = 4;
        Matrix            history(0, dimension);
        for (std::size_t stage = 0; stage < n_stages; ++stage)
          {
            report(options.progress, {"Warm-up", static_cast<double>(stage) / n_stages, ""});
            replace_stragglers();
            history.append_rows(
              draw({difference_move, straight_move, independent_move, newton_move, newton_move},
                   n_sweeps, 1));
            learn_from(history.view().rows(history.n_rows() / 2, history.n_rows() / 2));
            tuning.damping *= std::exp(6 * (0.4 - acceptance(newton_move)));
            tuning.damping = std::max(tuning.damping, 1e-2);
            for (const Move move : {difference_move, straight_move})
              tuning.strides[move] =
                std::min(1.0, tuning.strides[move] * std::exp(3 * (acceptance(move) - 0.25)));
          }

        const double newton_cost = 2 + posterior.subject.n_outputs() / 2.0;
        Sweep        sweep       = {difference_move, straight_move, independent_move};
        const Move   cheap       = *std::max_element(sweep.begin(), sweep.end(),
                                                     [&](Move a, Move b) { return reach(a) < reach(b); });

        // Where the cheap moves seldom succeed, they miss narrow parts altogether, which their mean
        // reach does not show. Newton's move adapts to each place.
        if (reach(newton_move) > reach(cheap) * (reach(cheap) > 0.1 ? newton_cost : 0.2))
          sweep.insert(sweep.end(), 8, newton_move);
        else
          sweep.insert(sweep.end(), 3, cheap);
        return sweep;
      }

      /// The states of all chains after each of @p n_draws times @p n_sweeps sweeps.
      Matrix
      draw(const Sweep &sweep, std::size_t n_draws, std::size_t n_sweeps)
      {
        Matrix draws(n_draws * n_chains, dimension);
        for_each_chunk(groups.size(), 1, options.n_threads, [&](std::size_t g, std::size_t) {
          for (std::size_t n = 0; n < n_draws; ++n)
            {
              for (std::size_t k = 0; k < n_sweeps * sweep.size(); ++k)
                groups[g].step(sweep[k % sweep.size()], tuning);
              std::copy_n(groups[g].states.data(), groups[g].states.size(),
                          draws.row(n * n_chains + g * group_size));
            }
        });
        n_steps += n_draws * n_sweeps * sweep.size();
        return draws;
      }

      std::size_t n_steps = 0;

    private:
      void
      learn_from(ConstView states)
      {
        auto [mean, covariance] = covariance_of(states);
        variances.resize(dimension);
        for (std::size_t j = 0; j < dimension; ++j)
          variances[j] = covariance(j, j) + 1e-30;
        tuning.states     = Matrix(states);
        tuning.mean       = std::move(mean);
        tuning.covariance = CholeskyFactor(std::move(covariance), 1e-30);
      }

      /// A chain in a local minimum of next to no weight would never leave it.
      void
      replace_stragglers()
      {
        Matrix states(0, dimension);
        Vector energies;
        for (const ChainGroup &group : groups)
          {
            states.append_rows(group.states);
            for (const Misfit &misfit : group.misfits)
              energies.push_back(misfit.energy);
          }
        const std::vector<std::size_t> order   = rising_order(energies);
        std::size_t                    n_sound = 1;
        while (n_sound < n_chains && energies[order[n_sound]] < energies[order[0]] + 10 + dimension)
          ++n_sound;
        for (std::size_t i = n_sound; i < n_chains; ++i)
          std::copy_n(states.row(order[i % n_sound]), dimension, states.row(order[i]));
        for (std::size_t g = 0; g < groups.size(); ++g)
          groups[g].restart(states.view().rows(g * group_size, groups[g].states.n_rows()));
      }

      /// The mean over the tries of @p move of what @p field takes from its records.
      template <typename Field>
      [[nodiscard]] double
      per_try(Move move, const Field &field) const
      {
        double sum = 0, n_tried = 0;
        for (const ChainGroup &group : groups)
          {
            sum += field(group.records[move]);
            n_tried += group.records[move].n_tried;
          }
        return sum / n_tried;
      }

      [[nodiscard]] double
      acceptance(Move move) const
      {
        return per_try(move, [](const MoveRecord &record) { return record.n_accepted; });
      }

      /// The mean squared jump in the slowest coordinate, over its variance.
      [[nodiscard]] double
      reach(Move move) const
      {
        double least = HUGE_VAL;
        for (std::size_t j = 0; j < dimension; ++j)
          least = std::min(least, per_try(move, [&](const MoveRecord &record) {
                             return record.squared_jumps[j] / variances[j];
                           }));
        return least;
      }

      const Posterior          &posterior;
      const CalibrationOptions &options;
      std::size_t               n_chains, dimension;
      std::vector<ChainGroup>   groups;
      Tuning                    tuning;
      Vector                    variances;
    };

    /// Every second draw.
    Matrix
    thinned(const Matrix &draws, std::size_t n_chains)
    {
      Matrix kept(0, draws.n_columns());
      for (std::size_t first = n_chains; first < draws.n_rows(); first += 2 * n_chains)
        kept.append_rows(draws.view().rows(first, n_chains));
      return kept;
    }

    /// Judges all but the first fifth of @p draws.
    ChainSamples
    judge(const Matrix &draws, std::size_t n_chains, std::size_t n_wanted)
    {
      const std::size_t n_all = draws.n_rows() / n_chains, n_kept = n_all - n_all / 5;
      ChainSamples      samples;
      samples.scores = Matrix(draws.view().rows((n_all - n_kept) * n_chains, n_kept * n_chains));
      samples.is_converged = true;
      for (std::size_t j = 0; j < draws.n_columns(); ++j)
        {
          const Vector column = column_of(samples.scores, j);
          const Mixing mixing = measure_mixing({column.data(), n_kept, n_chains});
          samples.mixing.push_back(mixing);
          samples.is_converged &= mixing.n_effective_samples >= n_wanted && mixing.r_hat <= 1.05;
        }
      return samples;
    }
  } // namespace

  Mixing
  measure_mixing(ConstView draws)
  {
    const std::size_t   length = draws.n_rows / 2;
    std::vector<Vector> halves;
    Vector              means;
    for (std::size_t h = 0; h < 2 * draws.n_columns; ++h)
      {
        Vector &half = halves.emplace_back(column_of(draws.rows(h % 2 * length, length), h / 2));
        means.push_back(mean_of(half));
        for (double &value : half)
          value -= means.back();
      }
    const auto covariance = [&](std::size_t lag) {
      double sum = 0;
      for (const Vector &half : halves)
        sum = std::inner_product(half.begin() + lag, half.end(), half.begin(), sum);
      return sum / (halves.size() * length);
    };

    const double within = covariance(0) * length / (length - 1);
    const double whole  = covariance(0) + variance_of(means);
    if (!(within > 0))
      return {0, HUGE_VAL};
    const auto correlation = [&](std::size_t lag) {
      return lag == 0 ? 1 : 1 - (within - covariance(lag)) / whole;
    };
    double time = -1, pair = 2;
    for (std::size_t lag = 0; lag + 1 < length && pair > 0; lag += 2)
      {
        pair = std::clamp(correlation(lag) + correlation(lag + 1), 0.0, pair);
        time += 2 * pair;
      }
    return {halves.size() * length / std::max(time, 1.0), std::sqrt(whole / within)};
  }

  ChainSamples
  sample_posterior(const Posterior          &posterior,
                   const Matrix             &starts,
                   const CalibrationOptions &options)
  {
    Ensemble          ensemble(posterior, starts, options);
    const Sweep       sweep    = ensemble.warm_up();
    const std::size_t n_chains = starts.n_rows(), n_wanted = options.n_effective_samples;

    Matrix draws(0, starts.n_columns());
    for (std::size_t n_sweeps = 1;;)
      {
        const std::size_t n_left =
          options.n_max_steps - std::min(options.n_max_steps, ensemble.n_steps);
        const std::size_t n_more =
          draws.n_rows() == 0 ? 16
                              : std::min(std::max<std::size_t>(16, draws.n_rows() / n_chains / 4),
                                         1 + n_left / (n_sweeps * sweep.size()));
        draws.append_rows(ensemble.draw(sweep, n_more, n_sweeps));
        ChainSamples samples = judge(draws, n_chains, n_wanted);
        samples.n_steps      = ensemble.n_steps;

        double n_least = HUGE_VAL;
        for (const Mixing &mixing : samples.mixing)
          n_least = std::min(n_least, mixing.n_effective_samples);
        report(options.progress, {"Chains", std::min(1.0, n_least / n_wanted),
                                  fmt::format("{:.0f} effective samples", n_least)});
        if (samples.is_converged || samples.n_steps >= options.n_max_steps)
          return samples;
        if (draws.n_rows() > std::max(8 * n_wanted, 256 * n_chains))
          {
            draws = thinned(draws, n_chains);
            n_sweeps *= 2;
          }
      }
  }
} // namespace ersatz::studies
