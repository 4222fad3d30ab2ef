#include "basis/side_by_side.h"
#include "model/point_check.h"

#include <ersatz/fem/discretization.h>
#include <ersatz/workflow/simulation.h>

#include <fmt/core.h>

namespace ersatz
{
  namespace
  {
    void
    refuse_bad_points(const ParameterSpace &space, ConstView points, bool extrapolate)
    {
      if (points.n_columns != space.size())
        throw ExcInvalidInput(fmt::format("The points have {} values, but there are {} parameters.",
                                          points.n_columns, space.size()));
      for (std::size_t row = 0; row < points.n_rows; ++row)
        check_entries(space, points.rows(row, 1), row, extrapolate);
    }

    RankGroups
    form_groups(const ProblemFile &problem, const Communicator &ranks, std::size_t n_solves)
    {
      unsigned int size = 0;
      on_first_rank(ranks, [&] { size = choose_group_size(problem, ranks.size(), n_solves); });
      return {ranks, static_cast<unsigned int>(ranks.max(size))};
    }

    std::unique_ptr<FiniteElementModel>
    discretize(const ProblemFile &file, const RankGroups &ranks, const Checkpoint *checkpoint)
    {
      std::unique_ptr<FiniteElementModel> model;
      ranks.across.throw_together([&] {
        model =
          std::make_unique<FiniteElementModel>(file.problem, ranks.group, file.solver, checkpoint);
      });
      if (const std::optional<double> &tolerance = file.reduction.basis.tolerance; tolerance > 0)
        model->set_tolerance(*tolerance);
      return model;
    }
  } // namespace

  unsigned int
  choose_group_size(const ProblemFile &problem, unsigned int n_ranks, std::size_t n_solves)
  {
    if (problem.group_size > 0 || n_ranks == 1)
      return std::max(problem.group_size, 1U);
    const auto [dimension, n_nodes] =
      Discretization::estimate_size(problem.problem.mesh, problem.problem.degree);
    const double n_dofs = n_nodes * (problem.problem.physics == Physics::diffusion ? 1 : dimension);

    // Unknowns per rank: with more, a basis outgrows a core's usual share of memory; with fewer,
    // sharing a solve gains nothing.
    const double most_per_rank   = dimension == 3 ? 200000 : 400000;
    const double fewest_per_rank = dimension == 3 ? 15000 : 100000;

    // Up to here one rank's direct solver is hard to beat.
    if (n_dofs <= (dimension == 3 ? 100000 : most_per_rank))
      return 1;

    unsigned int chosen = 1;
    for (unsigned int size = 2; size <= n_ranks; ++size)
      {
        const bool is_too_small   = n_dofs / chosen > most_per_rank;
        const bool has_idle_ranks = n_ranks / chosen > n_solves;
        if (n_ranks % size == 0 &&
            (is_too_small || (has_idle_ranks && n_dofs / size >= fewest_per_rank)))
          chosen = size;
      }
    return chosen;
  }

  Simulation::Simulation(ProblemFile         problem,
                         const Communicator &communicator,
                         std::size_t         n_solves,
                         const Checkpoint   *checkpoint)
    : file(std::move(problem))
    , ranks(form_groups(file, communicator, n_solves))
    , model(discretize(file, ranks, checkpoint))
  {}

  Matrix
  Simulation::solve(ConstView points, const SolveOptions &options)
  {
    refuse_bad_points(model->space(), points, options.extrapolate);
    const Matrix               rows(points);
    Matrix                     outputs(points.n_rows, model->outputs().size());
    std::optional<std::size_t> row_in_work;
    try
      {
        side_by_side(ranks, points.n_rows, [&](std::size_t row) {
          const Vector point(rows.row(row), rows.row(row + 1));
          row_in_work           = row;
          const Vector solution = model->solve(point);
          const Vector values   = model->compute_outputs(point, solution);
          row_in_work.reset();
          std::copy(values.begin(), values.end(), outputs.row(row));
          if (options.field_paths)
            model->write_field(options.field_paths(row), point, solution);
          report_share(options.progress, "Solves", row, points.n_rows, ranks);
        });
      }
    catch (const ExcInvalidInput &error)
      {
        // The message is that of the first group that failed.
        Vector row = {row_in_work ? static_cast<double>(*row_in_work) : -1};
        ranks.across.broadcast(row, ranks.across.rank_of_max(row_in_work ? 1 : 0));
        if (row[0] < 0)
          throw;
        throw ExcInvalidPoint(static_cast<std::size_t>(row[0]), error.what());
      }
    ranks.across.sum(outputs.data(), outputs.size());
    return outputs;
  }

  Vector
  Simulation::solve(const Vector &point, const SolveOptions &options)
  {
    const Matrix outputs = solve(as_row(point), options);
    return {outputs.data(), outputs.row(1)};
  }

  ReductionOptions
  Simulation::reduction_options(const ProgressCallback &progress) const
  {
    ReductionOptions options = file.reduction;
    options.ranks            = ranks;
    options.progress         = progress;
    return options;
  }
} // namespace ersatz
