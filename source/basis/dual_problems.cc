#include "basis/output_sensitivities.h"
#include "basis/residual_compression.h"
#include "basis/training_set.h"

#include <ersatz/base/dense_algebra.h>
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
      Matrix                   points;
      Matrix                   coefficients;
      std::vector<Certificate> certificates;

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
        if (const Certificate &primal = samples.certificates[i];
            !is_settled(primal) && std::isfinite(primal.absolute_bound))
          targets[i] = std::clamp(samples.accuracy * range * primal.coercivity / primal.residual,
                                  greatest_gain * norms(i, 0), least_gain * norms(i, 0));
      return targets;
    }

    Vector
    dual_snapshot(AffineSystem &system, const std::vector<VectorTerm> &loads, const Vector &point)
    {
      Vector load(system.fixed().size());
      for (const VectorTerm &term : loads)
        {
          const double weight = evaluate(term.coefficient, point);
          for (std::size_t i = 0; i < load.size(); ++i)
            load[i] += weight * term.vector[i];
        }
      const Matrix solution = system.solve_homogeneous(point, as_row(load));
      return {solution.data(), solution.row(1)};
    }

    /// The primal residual's terms, tested with each of @p dual_basis.
    Matrix
    couple(AffineSystem &system, const Matrix &dual_basis, const Matrix &primal_basis)
    {
      const Communicator &ranks   = system.partition().communicator;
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
        fill(dot_products(system.operators()[q].matrix.apply(dual_basis), primal_basis, ranks),
             n_loads + q, n_terms);
      return coupling;
    }

    /// Grows the basis of @p reductor until most samples meet their @p targets.
    void
    search_dual_basis(const ReductionContext        &context,
                      Reductor                      &reductor,
                      const std::vector<VectorTerm> &loads,
                      const PrimalSamples           &samples,
                      const Vector                  &targets,
                      std::size_t                    n_max_vectors,
                      const std::function<void()>   &on_step)
    {
      TrainingSet training(
        context.ranks.all, samples.points.n_columns(), [&](std::size_t i, const Certificate &dual) {
          const bool can_gain = targets[i] > 0 && dual.residual > 0 && !is_settled(dual);
          return can_gain ? dual.residual / targets[i] : 0;
        });
      training.add(samples.points);
      while (reductor.basis_size() < n_max_vectors)
        {
          const TrainingSet::Candidate worst = training.find_worst(reductor.model(), false);
          if (training.share_above(1) <= share_left ||
              !reductor.add_snapshot(dual_snapshot(context.system, loads, worst.point),
                                     worst.point))
            return;
          on_step();
        }
    }

    bool
    wants_duals(const AffineSystem &system, std::size_t n_linear, const BasisOptions &options)
    {
      // Where interpolation sets the estimates, a dual could not lower them.
      return options.dual_correction.value_or(
        n_linear <= n_max_automatic_duals &&
        system.interpolation_error() <= 0.01 * options.tolerance.value_or(default_tolerance));
    }

    PrimalSamples
    sample_primal(const ReducedModel &primal, Matrix points, const BasisOptions &options)
    {
      PrimalSamples samples{std::move(points), {}, {}, 0};
      samples.coefficients = primal.solve(samples.points);
      samples.certificates = primal.certify(samples.points);
      Vector bounds;
      for (const Certificate &certificate : samples.certificates)
        bounds.push_back(std::min(certificate.relative_bound, 1.0));
      samples.accuracy =
        std::max(options.tolerance.value_or(default_tolerance), finite_quantile(bounds, 0.5)) / 2;
      return samples;
    }
  } // namespace

  std::vector<std::optional<DualProblem>>
  find_dual_problems(const ReductionContext &context,
                     const ReducedModel     &primal,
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
      primal,
      sobol_points(system.space(), 256 + 2 * n_max_vectors, derive_seed(options.seed, "duals")),
      options.basis);
    for (std::size_t done = 0; done < linear.size(); ++done)
      {
        const std::size_t i = linear[done];
        const double      range =
          output_range(system.project_output(i, basis, {}).quantities[0], samples);
        const auto loads = functional_vectors(outputs[i], basis.n_columns());
        Reductor   reductor(context, loads, {});
        search_dual_basis(
          context, reductor, loads, samples,
          residual_targets(primal.operators().outputs[i].dual_norm, range, samples), n_max_vectors,
          [&] {
            report(options.progress,
                   {"Dual bases", static_cast<double>(done) / static_cast<double>(linear.size()),
                    fmt::format("{}: N = {}", outputs[i].name, reductor.basis_size())});
          });
        if (reductor.basis_size() > 0)
          duals[i] = {reductor.finish().primal, couple(system, reductor.vectors(), basis)};
      }
    report(options.progress, {"Dual bases", 1, fmt::format("{} outputs", linear.size())});
    return duals;
  }
} // namespace ersatz
