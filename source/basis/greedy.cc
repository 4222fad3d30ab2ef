#include "basis/checkpoint/solve_memory.h"
#include "basis/greedy_search.h"
#include "basis/output_sensitivities.h"
#include "basis/request.h"
#include "basis/training_set.h"

#include <ersatz/base/dense_algebra.h>
#include <ersatz/base/slices.h>
#include <ersatz/parameters/sampling.h>

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace ersatz
{
  namespace
  {
    RecordKey
    request_key(const StepMemory &memory, const ReductionOptions &options, double tolerance)
    {
      const BasisOptions &basis = options.basis;
      return memory.key(fmt::format("seed {}", options.seed),
                        {tolerance, basis.tolerance.value_or(-1),
                         1. * basis.n_max_vectors.value_or(default_max_size),
                         1. * basis.n_training_points.value_or(0)});
    }

    ReductionContext
    make_context(AffineSystem &system, const ReductionOptions &options, StepMemory &memory)
    {
      const double tolerance = tolerance_for(system, options.basis);
      if (!(tolerance >= 0))
        throw ExcInvalidInput(
          fmt::format("The tolerance is {}. Choose one that is not negative.", tolerance));
      if (options.basis.n_training_points == 0U)
        throw ExcInvalidInput("The greedy search has no training points. Ask for at least 1.");
      Roundoff roundoff(system, memory);

      // The losses of all Q N columns add up in a kept model's bound, and N grows with Q.
      const double crowding   = std::max(1.0, static_cast<double>(system.operators().size()) / 15);
      const double negligible = std::max(
        {std::clamp(1e-7 * tolerance, 1e-13, 1e-11), 2 * roundoff.solver_error,
         1e-4 * std::min(system.interpolation_error(), tolerance) / (crowding * crowding)});
      return {system,
              memory.ranks,
              std::move(roundoff),
              negligible,
              sobol_points(system.space(), 256, derive_seed(options.seed, "usual coefficients")),
              memory,
              request_key(memory, options, tolerance)};
    }

    /// The search for a coercivity bound is run again, but its eigenproblems are not.
    void
    prepare_coercivity(const ReductionContext &context)
    {
      static_cast<void>(context.system.coercivity(
        [&](std::string_view name, const Vector &data, const std::function<Matrix()> &compute) {
          return context.memory.recall_or(context.memory.key(name, data), compute);
        }));
    }

    /// The search has calibrated an estimate only where it took snapshots, if at all.
    void
    calibrate_at_samples(const ReductionContext &context, Reductor &reductor)
    {
      for (std::size_t i = 0; i < 4 && !context.system.coercivity().proved; ++i)
        static_cast<void>(context.memory.recall_or(
          key_of(reductor.key(), "calibration", {static_cast<double>(i)}), [&] {
            const Vector point = row_of(context.samples, i);
            calibrate_coercivity(context, reductor, point, context.system.solve(point));
            return Step();
          }));
    }

    /// Whether 99% of fresh points meet @p tolerance, which is true if that is zero.
    bool
    meets(const ReductionContext &context,
          const ReducedModel     &model,
          RecordKey               key,
          double                  tolerance,
          std::uint64_t           seed)
    {
      if (tolerance == 0)
        return true;
      TrainingSet fresh(context.memory, key_of(key, "final check"), context.system.space().size(),
                        [&](std::size_t, const Certificate &certificate) {
                          return certificate.relative_bound + model.operators().interpolation_error;
                        });
      fresh.add(random_points(context.system.space(), 1000, derive_seed(seed, "final check")));
      fresh.recall_scores(model.basis_size());
      return fresh.find_worst(model).score <= tolerance || fresh.share_above(tolerance) <= 0.01;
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
      result.basis        = primal->vectors();
      const RecordKey key = primal->key();
      primal.reset();

      operators->outputs = find_sensitivities(context, *operators, result.basis);
      auto duals = find_dual_problems(context, ReducedModel(operators), key, result.basis, options);
      for (std::size_t i = 0; i < duals.size(); ++i)
        operators->outputs[i].dual = std::move(duals[i]);

      result.reduced           = std::make_shared<const ReducedModel>(operators);
      result.reached_tolerance = meets(context, *result.reduced, key, tolerance, options.seed);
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
    StepMemory memory(system, options);
    // Vectors are of use whatever the solver, so they are not named after it.
    KeptBasis kept(memory, key_of(0, "greedy"), start.vectors,
                   start.search ? options.basis.n_max_vectors.value_or(default_max_size) : 0);
    keep_history(memory, start.history);
    if (const std::size_t n_kept = kept.first_vectors.n_rows(); options.checkpoint && n_kept > 0)
      report(options.progress, {"Resuming", 1, std::to_string(n_kept) + " basis vectors kept"});
    if (options.checkpoint)
      report(options.progress, {"Greedy", 0, ""});

    const ReductionContext context = make_context(system, options, memory);
    const SolveMemory      solves(system, options, memory);
    prepare_coercivity(context);
    std::optional<Reductor> primal(std::in_place, context, system.loads(), system.liftings(),
                                   std::move(kept));
    SearchResult            found = search_primal_basis(context, *primal, options, start);

    const double tolerance = tolerance_for(system, options.basis);
    ReducedBasis result    = finish(context, primal, options, tolerance);
    result.history         = std::move(found.history);
    result.reached_tolerance &= !found.was_cut_short || tolerance == 0;
    return result;
  }

  ReducedBasis
  project_system(AffineSystem &system, ConstView basis, const ReductionOptions &options)
  {
    StepMemory             memory(system, options);
    const ReductionContext context = make_context(system, options, memory);
    const SolveMemory      solves(system, options, memory);
    prepare_coercivity(context);
    const std::size_t       n_liftings = system.liftings().size(), size = basis.n_rows - n_liftings;
    std::optional<Reductor> primal(std::in_place, context, system.loads(), system.liftings(),
                                   KeptBasis(memory,
                                             key_of(0, "given", {static_cast<double>(size)}),
                                             basis.rows(n_liftings, size), 0));
    return finish(context, primal, options, options.basis.tolerance.value_or(0));
  }
} // namespace ersatz
