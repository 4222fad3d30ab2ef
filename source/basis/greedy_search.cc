#include "basis/greedy_search.h"

#include "basis/hidden_points.h"
#include "basis/request.h"
#include "basis/training_set.h"

#include <ersatz/base/dense_algebra.h>
#include <ersatz/parameters/sampling.h>

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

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

    RecordKey
    history_key(double basis_size)
    {
      return key_of(0, "history", {basis_size});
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
        , training(shared.memory, shared.request, shared.system.space().size(), score_primal)
      {
        // A kept model's bounds are a little larger than those of the search.
        const double tolerance = tolerance_for(shared.system, options.basis);
        tolerable = std::max(tolerance - shared.system.interpolation_error(), tolerance / 4);
        target    = 0.95 * tolerable;
        recall_history();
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
        recall_rounds();
        training.recall_scores(reductor.basis_size());
        const StepMemory::Saver saver = context.memory.on_save([this] { save_rounds(); });
        while (n_useless < 3)
          {
            const bool                   is_full = reductor.basis_size() >= n_max_vectors();
            const TrainingSet::Candidate worst   = find_worst(is_full ? tolerable : target);
            record(worst);
            if (worst.score <= target)
              return true;
            if (is_full)
              return worst.score <= tolerable;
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

      /// Looks ever harder for a point above @p limit: lazily, then at all points, then at fresh
      /// ones, until a round of those has hardly any that miss the target.
      TrainingSet::Candidate
      find_worst(double limit)
      {
        if (open_round == 0)
          {
            TrainingSet::Candidate worst = training.find_worst_lazily(reductor.model());
            if (worst.score <= limit)
              worst = training.find_worst(reductor.model(), target);
            if (worst.score > target || fresh_points_passed)
              return worst;
            open_round = add_round();
          }
        TrainingSet::Candidate worst = training.find_worst(reductor.model(), target);
        fresh_points_passed = training.share_above(target, std::exchange(open_round, 0)) <= 0.002;
        return worst;
      }

      /// Returns the number of the first fresh point.
      std::size_t
      add_round()
      {
        const ParameterSpace &space = context.system.space();
        const std::uint64_t   seed  = derive_seed(options.seed, "fresh points");
        if (n_rounds == 0)
          {
            training.add(corner_points(space, n_max_corners, seed));
            training.add(hidden_points(reductor.model().operators(), space, options.seed));
          }
        const std::size_t first = training.size();
        training.add(random_points(space, n_fresh_points, seed, n_fresh_points * n_rounds++));
        return first;
      }

      void
      save_rounds() const
      {
        const std::vector<std::size_t> counts = {n_rounds, open_round,
                                                 fresh_points_passed ? 1U : 0U, n_useless};
        context.memory.write(key_of(context.request, "rounds"),
                             {as_row(Vector(counts.begin(), counts.end()))});
      }

      void
      recall_rounds()
      {
        const std::optional<Step> earlier = context.memory.read(key_of(context.request, "rounds"));
        if (!earlier)
          return;
        const std::vector<std::size_t> counts(earlier->numbers[0].row(0),
                                              earlier->numbers[0].row(1));
        while (n_rounds < counts[0])
          add_round();
        open_round          = counts[1];
        fresh_points_passed = counts[2] > 0;
        n_useless           = counts[3];
      }

      /// The given rows, and then those that an earlier run has added.
      void
      recall_history()
      {
        if (start.history.n_columns() == history.n_columns())
          history = start.history;
        for (std::size_t size = start.vectors.n_rows(); size <= reductor.basis_size(); ++size)
          if (const auto row = context.memory.read(history_key(static_cast<double>(size)));
              row && row->numbers[0].n_columns() == history.n_columns())
            set_last_row(row->numbers[0]);
      }

      void
      set_last_row(ConstView row)
      {
        while (history.n_rows() > 0 && history(history.n_rows() - 1, 0) >= row(0, 0))
          history.resize_rows(history.n_rows() - 1);
        history.append_rows(row);
      }

      bool
      add_snapshot(const Vector &point)
      {
        Vector solution = context.system.solve(point);
        if (!context.system.coercivity().proved)
          calibrate_coercivity(context, reductor, point, solution);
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
        set_last_row(as_row(row));
        keep_history(context.memory, as_row(row));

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
      double                  tolerable           = 0;
      double                  target              = 0;
      std::size_t             n_rounds            = 0;
      bool                    fresh_points_passed = false;
      double                  fraction_done       = 0;

      /// The first point of a round that is not yet judged, or else 0.
      std::size_t open_round = 0;

      /// The snapshots that added nothing.
      std::size_t n_useless = 0;
    };
  } // namespace

  void
  keep_history(StepMemory &memory, ConstView rows)
  {
    for (std::size_t i = 0; i < rows.n_rows; ++i)
      memory.write(history_key(rows(i, 0)), {rows.rows(i, 1)});
  }

  SearchResult
  search_primal_basis(const ReductionContext &context,
                      Reductor               &reductor,
                      const ReductionOptions &options,
                      const GreedyStart      &start)
  {
    Search search(context, reductor, options, start);
    for (std::size_t i = 0; i < start.snapshots.n_rows(); ++i)
      if (reductor.add_snapshot(start.snapshots.view().rows(i, 1)))
        search.announce_vector();
    const bool was_cut_short = start.search && !search.run();
    return {std::move(search.history), was_cut_short};
  }

  void
  calibrate_coercivity(const ReductionContext &context,
                       Reductor               &reductor,
                       const Vector           &point,
                       const Vector           &solution)
  {
    Vector error = solution;
    multiply(reductor.model().solve(as_row(point)), reductor.vectors(), as_row(error), -1, 1);
    const double bound = reductor.model().certify(as_row(point))[0].absolute_bound;
    const double ratio = context.system.energy_norms(point, error, solution).first / bound;
    const double worst = context.ranks.all.max(std::isfinite(ratio) ? ratio : 0);
    if (worst > 1)
      reductor.weaken_coercivity(1.5 * worst * worst);
  }
} // namespace ersatz
