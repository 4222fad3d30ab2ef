#include "basis/assembly.h"
#include "basis/side_by_side.h"

#include <ersatz/basis/enrich.h>

#include <algorithm>
#include <cmath>

namespace ersatz
{
  namespace
  {
    using FullAnswers = std::map<std::size_t, Answer>;

    /// Up to @p n_max_rows unsolved rows that miss the tolerance, the worst first.
    std::vector<std::size_t>
    worst_misses(const Reduction         &reduction,
                 ConstView                points,
                 const EvaluationOptions &evaluation,
                 const FullAnswers       &solved,
                 std::size_t              n_max_rows)
    {
      Vector bounds = reduction.model.evaluate_batch(points, evaluation).error_bounds;
      reduction.ranks.all.broadcast(bounds);
      std::vector<std::size_t> rows;
      for (std::size_t row = 0; row < points.n_rows; ++row)
        if (bounds[row] > *evaluation.tolerance && solved.count(row) == 0)
          rows.push_back(row);
      std::stable_sort(rows.begin(), rows.end(),
                       [&](std::size_t a, std::size_t b) { return bounds[a] > bounds[b]; });
      rows.resize(std::min(rows.size(), n_max_rows));
      return rows;
    }

    /// The solutions of the affine system, and the outputs of the exact problem, a row per point.
    std::pair<Matrix, Matrix>
    solve_in_full(HighFidelityModel      &high_fidelity,
                  const Matrix           &points,
                  const ReductionOptions &options)
    {
      const RankGroups &ranks  = *options.ranks;
      AffineSystem     &system = *high_fidelity.affine_system();
      Matrix            solutions(points.n_rows(), high_fidelity.layout().keys.size());
      Matrix            outputs(points.n_rows(), high_fidelity.outputs().size());
      side_by_side(ranks, points.n_rows(), [&](std::size_t i) {
        const Vector point(points.row(i), points.row(i + 1));
        Vector       solution = high_fidelity.solve(point);
        const Vector values   = high_fidelity.compute_outputs(point, solution);
        if (system.interpolation_error() > 0)
          solution = system.solve(point);
        std::copy(solution.begin(), solution.end(), solutions.row(i));
        std::copy(values.begin(), values.end(), outputs.row(i));
        report_share(options.progress, "Full solves", i, points.n_rows(), ranks);
      });
      ranks.across.sum(solutions.data(), solutions.size());
      ranks.across.sum(outputs.data(), outputs.size());
      return {std::move(solutions), std::move(outputs)};
    }

    /// What the snapshots have along new basis vectors is not known: it stays in their remainders.
    Snapshots
    widened(Snapshots snapshots, std::size_t basis_size)
    {
      const Matrix old       = std::move(snapshots.coefficients);
      snapshots.coefficients = Matrix(old.n_rows(), basis_size);
      for (std::size_t i = 0; i < old.n_rows(); ++i)
        std::copy_n(old.row(i), old.n_columns(), snapshots.coefficients.row(i));
      return snapshots;
    }

    void
    add_to_basis(Reduction              &reduction,
                 HighFidelityModel      &high_fidelity,
                 Matrix                  solutions,
                 const ReductionOptions &options)
    {
      GreedyStart start;
      start.vectors           = Matrix(without_liftings(reduction.basis, high_fidelity));
      start.snapshots         = std::move(solutions);
      start.search            = false;
      ReducedBasis basis      = greedy(*high_fidelity.affine_system(), options, start);
      basis.reached_tolerance = reduction.reached_tolerance;

      const ModelContents &old    = reduction.model.contents();
      const std::size_t    size   = without_liftings(basis.basis, high_fidelity).n_rows;
      BuildRecord          record = old.record;
      record.numbers["n_enriched"] += static_cast<double>(size - old.basis_size);
      Reduction enriched = assemble(high_fidelity, std::move(basis),
                                    widened(reduction.snapshots, size), record, options);

      ModelContents contents = enriched.model.contents();
      contents.network       = old.network;
      enriched.model         = Model(std::move(contents));
      enriched.attachments   = std::move(reduction.attachments);
      enriched.surface       = std::move(reduction.surface);
      reduction              = std::move(enriched);
    }

    /// The basis holds the solution at @p point, so the reduced solve's residual is that solve's.
    Answer
    full_answer(const Model &model, const Vector &point, const double *outputs)
    {
      EvaluationOptions by_reduced_solve;
      by_reduced_solve.method      = Method::reduced;
      by_reduced_solve.extrapolate = true;
      Answer answer                = model.evaluate(point, by_reduced_solve);
      answer.method                = Method::high_fidelity;
      answer.error_bound = model.contents().reduced->certify(as_row(point))[0].relative_bound;
      for (std::size_t i = 0; i < answer.outputs.size(); ++i)
        {
          answer.output_bounds[i] =
            model.is_certified(i)
              ? answer.output_bounds[i] + std::abs(answer.outputs[i] - outputs[i])
              : answer.error_bound * std::abs(outputs[i]);
          answer.outputs[i] = outputs[i];
        }
      return answer;
    }
  } // namespace

  std::map<std::size_t, Answer>
  enrich(Reduction               &reduction,
         HighFidelityModel       &high_fidelity,
         ConstView                points,
         const EvaluationOptions &evaluation,
         const ReductionOptions  &options)
  {
    if (!evaluation.tolerance)
      throw ExcInvalidInput("Enriching a basis needs a tolerance to meet. Give one.");
    if (!reduction.model.has(Method::reduced) || high_fidelity.affine_system() == nullptr)
      throw ExcInvalidInput("This model has no reduced solve, so its basis cannot be enriched. "
                            "Solve the points in full, or build it with more snapshots.");

    // The residual is kept only as exactly as the tolerance needs.
    ReductionOptions tighter = options;
    tighter.ranks            = reduction.ranks;
    tighter.checkpoint       = nullptr;
    const auto &numbers      = reduction.model.contents().record.numbers;
    const auto  built_for    = numbers.find("tolerance");
    tighter.basis.tolerance  = built_for == numbers.end()
                                 ? *evaluation.tolerance
                                 : std::min(built_for->second, *evaluation.tolerance);

    FullAnswers answers;
    for (std::size_t n_rows = 4;; n_rows = std::min<std::size_t>(2 * n_rows, 64))
      {
        const auto rows = worst_misses(reduction, points, evaluation, answers, n_rows);
        if (rows.empty())
          return answers;
        Matrix missed(0, points.n_columns);
        for (const std::size_t row : rows)
          missed.append_rows(points.rows(row, 1));
        auto [solutions, outputs] = solve_in_full(high_fidelity, missed, tighter);
        add_to_basis(reduction, high_fidelity, std::move(solutions), tighter);
        for (std::size_t i = 0; i < rows.size(); ++i)
          answers[rows[i]] =
            full_answer(reduction.model, Vector(missed.row(i), missed.row(i + 1)), outputs.row(i));
      }
  }
} // namespace ersatz
