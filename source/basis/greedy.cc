#include "basis/hidden_points.h"
#include "basis/output_sensitivities.h"
#include "basis/request.h"
#include "basis/training_set.h"

#include <ersatz/base/dense_algebra.h>
#include <ersatz/basis/greedy.h>
#include <ersatz/parameters/sampling.h>

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace ersatz
{
  namespace
  {
    constexpr std::size_t n_fresh_points = 2000, n_max_corners = 1024;

    /// The relative bound, continued past 1 so that points whose bounds are infinite have an order.
    double
    score_primal(std::size_t, const Certificate &certificate)
    {
      if (is_settled(certificate) || !std::isfinite(certificate.absolute_bound))
        return 0;
      return certificate.relative_bound < 1
               ? certificate.relative_bound
               : 1 + certificate.absolute_bound / (certificate.absolute_bound + certificate.norm);
    }

    ReductionContext
    make_context(AffineSystem &system, const ReductionOptions &options, double tolerance)
    {
      if (!(tolerance >= 0))
        throw ExcInvalidInput(
          fmt::format("The tolerance is {}. Choose one that is not negative.", tolerance));
      if (options.basis.n_training_points == 0U)
        throw ExcInvalidInput("The greedy search has no training points. Ask for at least 1.");
      const RankGroups ranks = options.ranks.value_or(system.partition().communicator);
      Roundoff         roundoff(system, ranks.all);

      // The losses of all Q N columns add up in a kept model's bound, and N grows with Q.
      const double crowding   = std::max(1.0, static_cast<double>(system.operators().size()) / 15);
      const double negligible = std::max(
        {std::clamp(1e-7 * tolerance, 1e-13, 1e-11), 2 * roundoff.solver_error,
         1e-4 * std::min(system.interpolation_error(), tolerance) / (crowding * crowding)});
      return {system, ranks, std::move(roundoff), negligible,
              sobol_points(system.space(), 256, derive_seed(options.seed, "usual coefficients"))};
    }

    /// Lowers a coercivity estimate until the bound at @p point covers the true error there.
    void
    calibrate_coercivity(AffineSystem       &system,
                         const Communicator &all_ranks,
                         Reductor           &reductor,
                         const Vector       &point,
                         const Vector       &solution)
    {
      Vector error = solution;
      multiply(reductor.model().solve(as_row(point)), reductor.vectors(), as_row(error), -1, 1);
      const double bound = reductor.model().certify(as_row(point))[0].absolute_bound;
      const double ratio = system.energy_norms(point, error, solution).first / bound;
      const double worst = all_ranks.max(std::isfinite(ratio) ? ratio : 0);
      if (worst > 1)
        reductor.weaken_coercivity(1.5 * worst * worst);
    }

    /// The search for the primal basis.
    class Search
    {
    public:
      Search(const ReductionContext &shared,
             Reductor               &primal,
             const ReductionOptions &given,
             const GreedyStart      &greedy_start)
        : history(0, 2 + shared.system.space().size())
        , context(shared)
        , reductor(primal)
        , options(given)
        , start(greedy_start)
        , training(shared.ranks.all, shared.system.space().size(), score_primal)
      {
        // A kept model's bounds are a little larger than those of the search.
        const double tolerance = tolerance_for(shared.system, options.basis);
        target = 0.95 * std::max(tolerance - shared.system.interpolation_error(), tolerance / 4);
        if (start.history.n_columns() == history.n_columns())
          history = start.history;
      }

      /// Returns false if the largest size stopped it short of the tolerance.
      bool
      run()
      {
        const ParameterSpace &space = context.system.space();
        training.add(as_row(space.center()));
        training.add(sobol_points(space,
                                  options.basis.n_training_points.value_or(
                                    std::clamp<std::size_t>(400 * space.size(), 1, 5000)) -
                                    1,
                                  derive_seed(options.seed, "training points")));
        for (unsigned int n_useless = 0; n_useless < 3;)
          {
            const bool                   is_full = reductor.basis_size() >= n_max_vectors();
            const TrainingSet::Candidate worst   = find_worst(is_full);
            record(worst);
            if (worst.score <= target)
              return true;
            if (is_full)
              return worst.score <= target / 0.95;
            if (!add_snapshot(worst.point))
              {
                training.retire(worst.index);
                ++n_useless;
              }
          }
        return true;
      }

      void
      announce_vector() const
      {
        const ConstView all = reductor.vectors();
        if (start.on_new_vector)
          start.on_new_vector(all.rows(all.n_rows - reductor.basis_size(), reductor.basis_size()),
                              history);
      }

      Matrix history;

    private:
      [[nodiscard]] std::size_t
      n_max_vectors() const
      {
        return options.basis.n_max_vectors.value_or(default_max_size);
      }

      /// Looks ever harder for a point that misses the target: lazily, then at all points, then at
      /// fresh ones, until a round of those has hardly any that miss it.
      TrainingSet::Candidate
      find_worst(bool is_last)
      {
        TrainingSet::Candidate worst = training.find_worst(reductor.model(), !is_last);
        if (worst.score <= target)
          worst = training.find_worst(reductor.model(), false);
        if (worst.score > target || fresh_points_passed)
          return worst;

        const ParameterSpace &space = context.system.space();
        const std::uint64_t   seed  = derive_seed(options.seed, "fresh points");
        if (n_rounds == 0)
          {
            training.add(corner_points(space, n_max_corners, seed));
            training.add(hidden_points(reductor.model().operators(), space, options.seed));
          }
        const std::size_t first = training.size();
        training.add(random_points(space, n_fresh_points, seed, n_fresh_points * n_rounds++));
        worst               = training.find_worst(reductor.model(), false);
        fresh_points_passed = training.share_above(target, first) <= 0.002;
        return worst;
      }

      bool
      add_snapshot(const Vector &point)
      {
        Vector solution = context.system.solve(point);
        if (!context.system.coercivity().proved)
          calibrate_coercivity(context.system, context.ranks.all, reductor, point, solution);
        if (!reductor.add_snapshot(std::move(solution), point))
          return false;
        announce_vector();
        return true;
      }

      void
      record(const TrainingSet::Candidate &worst)
      {
        const auto size = static_cast<double>(reductor.basis_size());
        Vector     row  = {size, 0};
        row.insert(row.end(), worst.point.begin(), worst.point.end());
        if (row.size() != history.n_columns())
          return;
        row[1] = reductor.model().certify(as_row(worst.point))[0].relative_bound;
        while (history.n_rows() > 0 && history(history.n_rows() - 1, 0) >= size)
          history.resize_rows(history.n_rows() - 1);
        history.append_rows(as_row(row));

        const double by_bound =
          worst.score <= target ? 1 : std::log(worst.score) / std::log(target);
        fraction_done =
          std::min(1.0, std::max({fraction_done, by_bound,
                                  (size + 1) / (static_cast<double>(n_max_vectors()) + 1)}));
        report(options.progress,
               {"Greedy", fraction_done, fmt::format("N = {}, bound {:.1e}", size, row[1])});
      }

      const ReductionContext &context;
      Reductor               &reductor;
      const ReductionOptions &options;
      const GreedyStart      &start;
      TrainingSet             training;
      double                  target              = 0;
      std::size_t             n_rounds            = 0;
      bool                    fresh_points_passed = false;
      double                  fraction_done       = 0;
    };

    /// The search has calibrated an estimate only where it took snapshots, if at all.
    void
    calibrate_at_samples(const ReductionContext &context, Reductor &reductor)
    {
      for (std::size_t i = 0; i < 4 && !context.system.coercivity().proved; ++i)
        {
          const Vector point(context.samples.row(i), context.samples.row(i + 1));
          calibrate_coercivity(context.system, context.ranks.all, reductor, point,
                               context.system.solve(point));
        }
    }

    /// Whether 99% of fresh points meet @p tolerance, which is true if that is zero.
    bool
    meets(const ReductionContext &context,
          const ReducedModel     &model,
          double                  tolerance,
          std::uint64_t           seed)
    {
      if (tolerance == 0)
        return true;
      TrainingSet fresh(context.ranks.all, context.system.space().size(),
                        [&](std::size_t, const Certificate &certificate) {
                          return certificate.relative_bound + model.operators().interpolation_error;
                        });
      fresh.add(random_points(context.system.space(), 1000, derive_seed(seed, "final check")));
      return fresh.find_worst(model, false).score <= tolerance ||
             fresh.share_above(tolerance) <= 0.01;
    }

    /// Completes the model of @p primal, whose memory is released before the duals take theirs.
    ReducedBasis
    finish(const ReductionContext  &context,
           std::optional<Reductor> &primal,
           const ReductionOptions  &options,
           double                   tolerance)
    {
      calibrate_at_samples(context, *primal);
      const auto   operators = std::make_shared<ReducedOperators>(primal->finish());
      ReducedBasis result;
      result.basis = primal->vectors();
      primal.reset();

      operators->outputs = find_sensitivities(context, *operators, result.basis);
      auto duals = find_dual_problems(context, ReducedModel(operators), result.basis, options);
      for (std::size_t i = 0; i < duals.size(); ++i)
        operators->outputs[i].dual = std::move(duals[i]);

      result.reduced           = std::make_shared<const ReducedModel>(operators);
      result.reached_tolerance = meets(context, *result.reduced, tolerance, options.seed);
      return result;
    }
  } // namespace

  double
  tolerance_for(const AffineSystem &system, const BasisOptions &options)
  {
    const double error = system.interpolation_error();
    return options.tolerance.value_or(
      std::max(default_tolerance, error <= largest_useful_interpolation_error ? error / 0.75 : 0));
  }

  ReducedBasis
  greedy(AffineSystem &system, const ReductionOptions &options, const GreedyStart &start)
  {
    const double            tolerance = tolerance_for(system, options.basis);
    const ReductionContext  context   = make_context(system, options, tolerance);
    std::optional<Reductor> primal(std::in_place, context, system.loads(), system.liftings());
    primal->add_vectors(start.vectors);

    Search search(context, *primal, options, start);
    for (std::size_t i = 0; i < start.snapshots.n_rows(); ++i)
      if (primal->add_snapshot(start.snapshots.view().rows(i, 1)))
        search.announce_vector();
    const bool was_cut_short = start.search && !search.run() && tolerance > 0;

    ReducedBasis result = finish(context, primal, options, tolerance);
    result.history      = std::move(search.history);
    result.reached_tolerance &= !was_cut_short;
    return result;
  }

  ReducedBasis
  project_system(AffineSystem &system, ConstView basis, const ReductionOptions &options)
  {
    const ReductionContext context =
      make_context(system, options, tolerance_for(system, options.basis));
    const std::size_t       n_liftings = system.liftings().size();
    std::optional<Reductor> primal(std::in_place, context, system.loads(), system.liftings());
    primal->add_vectors(basis.rows(n_liftings, basis.n_rows - n_liftings));
    return finish(context, primal, options, options.basis.tolerance.value_or(0));
  }
} // namespace ersatz
