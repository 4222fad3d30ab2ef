#include "basis/dual_snapshots.h"
#include "basis/output_sensitivities.h"
#include "basis/residual_compression.h"
#include "basis/training_set.h"

#include <ersatz/base/dense_algebra.h>
#include <ersatz/base/slices.h>
#include <ersatz/basis/greedy.h>
#include <ersatz/parameters/formula_program.h>
#include <ersatz/parameters/sampling.h>

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace ersatz
{
  namespace
  {
    /// Each dual costs about as much as the primal problem, offline and online.
    constexpr std::size_t n_max_automatic_duals = 24;

    /// The dual residual, as a share of the functional, is taken at least and at most this far.
    constexpr double least_gain = 1.0 / 200, greatest_gain = 1e-5;

    /// The share of the points that may miss their targets.
    constexpr double share_left = 0.2;

    /// The primal solutions at the points of the dual searches.
    struct PrimalSamples
    {
      Matrix points;
      Matrix coefficients;

      /// Coercivity over residual; zero where a dual can gain nothing.
      Vector leeways;

      /// The bound that an output is to reach, as a share of its range.
      double accuracy;
    };

    double
    output_range(const Quantity &quantity, const PrimalSamples &samples)
    {
      Vector values(samples.points.n_rows());
      for (const QuantityTerm &term : quantity)
        {
          const Matrix weights = evaluate({term.coefficient}, samples.points);
          const Matrix sums =
            product(samples.coefficients.view().columns(0, term.functional.size()),
                    as_row(term.functional).transposed());
          for (std::size_t i = 0; i < values.size(); ++i)
            values[i] += weights(i, 0) * (sums(i, 0) + term.constant);
        }
      return finite_quantile(values, 0.99) - finite_quantile(values, 0.01);
    }

    /// For each sample, the dual residual that is small enough; zero where nothing can be gained.
    Vector
    residual_targets(const Formula &dual_norm, double range, const PrimalSamples &samples)
    {
      const Matrix norms = evaluate({dual_norm}, samples.points);
      Vector       targets(norms.n_rows());
      for (std::size_t i = 0; i < targets.size(); ++i)
        if (samples.leeways[i] > 0)
          targets[i] = std::clamp(samples.accuracy * range * samples.leeways[i],
                                  greatest_gain * norms(i, 0), least_gain * norms(i, 0));
      return targets;
    }

    /// The primal residual's terms, tested with each of @p dual_basis.
    Matrix
    couple(const ReductionContext &context,
           const Reductor         &dual,
           const Matrix           &primal_basis,
           RecordKey               primal_key)
    {
      const AffineSystem &system     = context.system;
      const Matrix       &dual_basis = dual.vectors();
      const Communicator &ranks      = system.partition().communicator;
      const std::size_t   n_loads = system.loads().size(), n_terms = system.operators().size();
      Matrix              coupling(dual_basis.n_rows(), n_loads + n_terms * primal_basis.n_rows());
      const auto fill = [&](const Matrix &products, std::size_t first, std::size_t stride) {
        for (std::size_t n = 0; n < products.n_rows(); ++n)
          for (std::size_t m = 0; m < products.n_columns(); ++m)
            coupling(n, first + m * stride) = products(n, m);
      };
      for (std::size_t j = 0; j < n_loads; ++j)
        fill(dot_products(dual_basis, as_row(system.loads()[j].vector), ranks), j, 1);
      for (std::size_t q = 0; q < n_terms; ++q)
        fill(context.memory.recall_or(
               key_of(primal_key, "coupling",
                      {static_cast<double>(dual.key()), static_cast<double>(q)}),
               [&] {
                 return dot_products(system.operators()[q].matrix.apply(dual_basis), primal_basis,
                                     ranks);
               }),
             n_loads + q, n_terms);
      return coupling;
    }

    /// Grows the basis of @p reductor until most samples meet their @p targets.
    void
    search_dual_basis(const ReductionContext        &context,
                      Reductor                      &reductor,
                      RecordKey                      key,
                      const std::vector<VectorTerm> &loads,
                      const PrimalSamples           &samples,
                      const Vector                  &targets,
                      std::size_t                    n_max_vectors,
                      const std::function<void()>   &on_step)
    {
      TrainingSet training(context.memory, key, samples.points.n_columns(),
                           [&](std::size_t i, const Certificate &dual) {
                             const bool can_gain =
                               targets[i] > 0 && dual.residual > 0 && !is_settled(dual);
                             return can_gain ? dual.residual / targets[i] : 0;
                           });
      training.add(samples.points);
      training.recall_scores(reductor.basis_size());
      DualSnapshots snapshots(context.system, loads, affordable_steps(context.system));
      double        checked_worst = 0;
      while (reductor.basis_size() < n_max_vectors)
        {
          // All are scored only if the search could be over, had they fallen a little more than the
          // worst.
          TrainingSet::Candidate worst = training.find_worst_lazily(reductor.model());
          if (!(worst.score > 1 && checked_worst > 0) ||
              training.share_above(1.5 * checked_worst / worst.score) <= share_left)
            {
              worst         = training.find_worst(reductor.model());
              checked_worst = worst.score;
            }
          if (training.share_above(1) <= share_left ||
              !reductor.add_snapshot(snapshots.solve(worst.point, reductor), worst.point))
            return;
          on_step();
        }
    }

    /// The residual's factor, the terms and the coupling; or nothing, for an empty basis.
    Step
    finish_dual(const ReductionContext &context,
                Reductor               &reductor,
                const Matrix           &primal_basis,
                RecordKey               primal_key)
    {
      if (reductor.basis_size() == 0)
        return {};
      ProjectedProblem problem = reductor.finish().primal;
      Step             step{to_matrices(std::move(problem.residual))};
      step.numbers.push_back(std::move(problem.terms));
      step.numbers.push_back(couple(context, reductor, primal_basis, primal_key));
      return step;
    }

    std::optional<DualProblem>
    to_dual(const std::vector<VectorTerm> &loads, Step finished)
    {
      std::vector<Matrix> &parts = finished.numbers;
      if (parts.empty())
        return std::nullopt;
      Matrix terms = std::move(parts[parts.size() - 2]), coupling = std::move(parts.back());
      return DualProblem{{coefficients_of(loads), std::move(terms), to_factor(std::move(parts))},
                         std::move(coupling)};
    }

    bool
    wants_duals(const AffineSystem &system, std::size_t n_linear, const BasisOptions &options)
    {
      // Where interpolation sets the estimates, a dual could not lower them.
      return options.dual_correction.value_or(
        n_linear <= n_max_automatic_duals &&
        system.interpolation_error() <= 0.01 * options.tolerance.value_or(default_tolerance));
    }

    /// The coefficients, and a row each of leeways and of bounds.
    Step
    solve_primal(const ReducedModel &primal, ConstView points)
    {
      const Matrix coefficients = primal.solve(points);
      Vector       leeways, bounds;
      for (const Certificate &c : primal.certify(points))
        {
          const bool can_gain = !is_settled(c) && std::isfinite(c.absolute_bound);
          leeways.push_back(can_gain ? c.coercivity / c.residual : 0);
          bounds.push_back(std::min(c.relative_bound, 1.0));
        }
      return {{coefficients, Matrix(as_row(leeways)), Matrix(as_row(bounds))}};
    }

    PrimalSamples
    sample_primal(StepMemory         &memory,
                  const ReducedModel &primal,
                  RecordKey           key,
                  Matrix              points,
                  const BasisOptions &options)
    {
      constexpr std::size_t block_size = 256;
      PrimalSamples         samples{
        std::move(points), Matrix(0, primal.n_liftings() + primal.basis_size()), {}, 0};
      Vector bounds;
      for (std::size_t first = 0; first < samples.points.n_rows(); first += block_size)
        {
          const std::size_t         count = std::min(block_size, samples.points.n_rows() - first);
          const std::vector<Matrix> found =
            memory
              .recall_or(
                key_of(key, "samples", {static_cast<double>(first)}),
                [&] { return solve_primal(primal, samples.points.view().rows(first, count)); })
              .numbers;
          samples.coefficients.append_rows(found[0]);
          samples.leeways.insert(samples.leeways.end(), found[1].row(0), found[1].row(1));
          bounds.insert(bounds.end(), found[2].row(0), found[2].row(1));
        }
      samples.accuracy =
        std::max(options.tolerance.value_or(default_tolerance), finite_quantile(bounds, 0.5)) / 2;
      return samples;
    }
  } // namespace

  std::vector<std::optional<DualProblem>>
  find_dual_problems(const ReductionContext &context,
                     const ReducedModel     &primal,
                     RecordKey               primal_key,
                     const Matrix           &basis,
                     const ReductionOptions &options)
  {
    AffineSystem                           &system  = context.system;
    const std::vector<Output>              &outputs = system.outputs();
    std::vector<std::optional<DualProblem>> duals(outputs.size());
    std::vector<std::size_t>                linear;
    for (std::size_t i = 0; i < outputs.size(); ++i)
      if (outputs[i].kind == ReducedOutput::Kind::linear)
        linear.push_back(i);
    if (linear.empty() || !wants_duals(system, linear.size(), options.basis))
      return duals;

    const std::size_t n_max_vectors = std::min<std::size_t>(
      options.basis.n_max_vectors.value_or(default_max_size), 2 * primal.basis_size() + 20);
    const PrimalSamples samples = sample_primal(
      context.memory, primal, primal_key,
      sobol_points(system.space(), 256 + 2 * n_max_vectors, derive_seed(options.seed, "duals")),
      options.basis);
    for (std::size_t done = 0; done < linear.size(); ++done)
      {
        const std::size_t i     = linear[done];
        const RecordKey   name  = context.memory.output_key("dual", i);
        const RecordKey   key   = key_of(primal_key, "dual", {static_cast<double>(name)});
        const auto        loads = functional_vectors(outputs[i], basis.n_columns());
        duals[i]                = to_dual(loads, context.memory.recall_or(key, [&] {
          const double range =
            output_range(system.project_output(i, basis, {}).quantities[0], samples);
          Reductor reductor(context, loads, {}, {context.memory, name, {}, n_max_vectors});
          search_dual_basis(
                           context, reductor, key, loads, samples,
                           residual_targets(primal.operators().outputs[i].dual_norm, range, samples),
                           n_max_vectors, [&] {
              report(options.progress,
                                    {"Dual bases", static_cast<double>(done) / static_cast<double>(linear.size()),
                      fmt::format("{}: N = {}", outputs[i].name, reductor.basis_size())});
            });
          return finish_dual(context, reductor, basis, primal_key);
        }));
      }
    report(options.progress, {"Dual bases", 1, fmt::format("{} outputs", linear.size())});
    return duals;
  }
} // namespace ersatz
