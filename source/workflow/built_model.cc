#include "basis/side_by_side.h"
#include "workflow/identity.h"

#include <ersatz/base/dense_algebra.h>
#include <ersatz/basis/enrich.h>
#include <ersatz/basis/network_training.h>
#include <ersatz/model/field_basis.h>
#include <ersatz/workflow/built_model.h>

#include <fmt/core.h>

namespace ersatz
{
  namespace
  {
    ProblemFile
    stored_problem(const std::filesystem::path    &path,
                   const Communicator             &ranks,
                   const std::vector<std::string> &settings)
    {
      const auto attachments = Reduction::load_without_basis(path, ranks).attachments;
      if (attachments.empty())
        throw ExcInvalidInput(fmt::format("{}: this model was not built from a problem file. Use "
                                          "the library from the program that built it.",
                                          path.string()));
      const ProblemFile stored  = ProblemFile::from_attachments(attachments);
      ProblemFile       changed = ProblemFile::from_attachments(attachments, settings);
      if (identity_of(changed) != identity_of(stored) ||
          changed.reduction.network.n_snapshots != stored.reduction.network.n_snapshots)
        throw ExcInvalidInput(fmt::format("{}: --set cannot change the problem, the mesh or the "
                                          "snapshots of a finished model. Build it again for that.",
                                          path.string()));

      // The build's groups need not fit the ranks of today.
      if (changed.group_size == stored.group_size && changed.group_size > 0 &&
          ranks.size() % changed.group_size != 0)
        changed.group_size = 0;
      return changed;
    }
  } // namespace

  BuiltModel::BuiltModel(std::filesystem::path           model_path,
                         const Communicator             &communicator,
                         const std::vector<std::string> &settings,
                         std::size_t                     n_solves)
    : path(std::move(model_path))
    , simulation(stored_problem(path, communicator, settings), communicator, n_solves)
    , reduction(Reduction::load(path, simulation.model->layout(), simulation.ranks))
  {}

  CheckReport
  BuiltModel::check(const CheckOptions &options)
  {
    return ersatz::check(reduction, *simulation.model, options);
  }

  void
  BuiltModel::train(bool go_on, const ProgressCallback &progress)
  {
    on_first_rank(reduction.ranks.all, [&] { const AtomicFile trial(path); });
    ReductionOptions options       = simulation.reduction_options(progress);
    options.network.train          = true;
    options.network.training.go_on = go_on;
    train_network(reduction, *simulation.model, options);
    on_first_rank(reduction.ranks.all, [&] { reduction.model.save(path); });
  }

  std::map<std::size_t, Answer>
  BuiltModel::enrich(ConstView                points,
                     const EvaluationOptions &options,
                     const ProgressCallback  &progress)
  {
    on_first_rank(reduction.ranks.all, [&] {
      const AtomicFile model_trial(path);
      const AtomicFile basis_trial(basis_path(path));
    });
    return ersatz::enrich(reduction, *simulation.model, points, options,
                          simulation.reduction_options(progress));
  }

  void
  BuiltModel::save() const
  {
    reduction.save(path);
  }

  void
  BuiltModel::write_fields(ConstView                points,
                           const FieldPaths        &paths,
                           const EvaluationOptions &options) const
  {
    const Matrix rows(points);
    const Matrix coefficients = field_coefficients(reduction.model, rows, options);
    Vector       solution(reduction.basis.n_columns());
    side_by_side(reduction.ranks, rows.n_rows(), [&](std::size_t row) {
      multiply(coefficients.view().rows(row, 1), reduction.basis, as_row(solution));
      simulation.model->write_field(paths(row), Vector(rows.row(row), rows.row(row + 1)), solution);
    });
  }
} // namespace ersatz
