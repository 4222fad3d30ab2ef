#include "basis/assembly.h"
#include "basis/request.h"
#include "basis/side_by_side.h"
#include "workflow/identity.h"

#include <ersatz/basis/checkpoint.h>
#include <ersatz/model/field_basis.h>
#include <ersatz/workflow/build.h>
#include <ersatz/workflow/simulation.h>

#include <fmt/core.h>

#include <limits>

namespace ersatz
{
  namespace fs = std::filesystem;

  namespace
  {
    constexpr std::size_t many_solves = std::numeric_limits<std::size_t>::max();

    fs::path
    checkpoint_folder(const fs::path &path)
    {
      return basis_path(path).replace_extension(".checkpoint");
    }

    void
    refuse_unwritable(const fs::path &path)
    {
      for (const fs::path &file : {path, basis_path(path)})
        {
          std::error_code ignored;
          if (fs::exists(file, ignored) && !fs::is_regular_file(file, ignored))
            throw ExcInvalidInput(
              fmt::format("Cannot write \"{}\": it is not a file. Name one, such as NAME.ersatz.",
                          file.string()));
          const AtomicFile trial(file);
        }
    }

    /// The greedy solves one point after another; snapshots are independent.
    std::unique_ptr<Simulation>
    set_up(const ProblemFile &problem, const Communicator &ranks, const ProgressCallback &progress)
    {
      const ReductionOptions &options = problem.reduction;
      const bool              takes_snapshots =
        options.basis.method == BasisOptions::Method::pod ||
        (options.network.train && options.network.labels == NetworkOptions::Labels::snapshots);

      report(progress, {"Set-up", 0, ""});
      auto simulation =
        std::make_unique<Simulation>(problem, ranks, takes_snapshots ? many_solves : 1);
      simulation->model->check_ranges();
      if (simulation->model->affine_system() != nullptr)
        return simulation;

      if (options.basis.method == BasisOptions::Method::greedy)
        throw ExcInvalidInput(fmt::format("{}: the greedy method needs a problem that separates or "
                                          "interpolates well. {} Set Reduced basis/Method to "
                                          "automatic or pod.",
                                          problem.problem.name,
                                          simulation->model->why_not_affine()));
      if (!options.network.train)
        throw ExcInvalidInput(
          fmt::format("{}: only a network can answer for this problem, which has "
                      "no reduced solve. {} Set Network/Train to true.",
                      problem.problem.name, simulation->model->why_not_affine()));
      if (choose_group_size(problem, ranks.size(), many_solves) != simulation->ranks.group.size())
        {
          simulation.reset();
          simulation = std::make_unique<Simulation>(problem, ranks, many_solves);
        }
      return simulation;
    }

    /// The finished model at @p path, if there is one.
    std::optional<Reduction>
    load_finished(const fs::path &path, const Simulation &simulation)
    {
      std::error_code ignored;
      if (simulation.ranks.all.max(fs::exists(path, ignored) ? 1 : 0) == 0)
        return std::nullopt;
      const auto attachments = Reduction::load_without_basis(path, simulation.ranks).attachments;
      if (identity_of(ProblemFile::from_attachments(attachments)) != identity_of(simulation.file))
        throw ExcInvalidInput(fmt::format("{}: this model was built for another problem or mesh. "
                                          "Undo the change, or build afresh without --resume.",
                                          path.string()));
      return Reduction::load(path, simulation.model->layout(), simulation.ranks);
    }

    void
    complete_record(Reduction &reduction, const Simulation &simulation, const BuildRecord &times)
    {
      ModelContents contents = reduction.model.contents();
      contents.record.numbers.insert(times.numbers.begin(), times.numbers.end());
      contents.record.texts.merge(simulation.model->notes());
      contents.record.texts["problem"] = simulation.file.text;
      reduction.model                  = Model(std::move(contents));
      reduction.attachments            = simulation.file.attachments();
      reduction.surface                = simulation.model->surface();
    }
  } // namespace

  Reduction
  build(const ProblemFile  &problem,
        const fs::path     &path,
        const Communicator &communicator,
        const BuildOptions &options)
  {
    StageClock  stage_clock, whole_clock;
    BuildRecord times;
    on_first_rank(communicator, [&] { refuse_unwritable(path); });
    const auto          simulation = set_up(problem, communicator, options.progress);
    FiniteElementModel &model      = *simulation->model;
    ReductionOptions    reduction  = simulation->reduction_options(options.progress);
    check_options(model, reduction);

    const fs::path folder      = checkpoint_folder(path);
    const bool     was_stopped = options.resume && Checkpoint::exists(folder, communicator);
    std::optional<Reduction> earlier;
    if (options.resume && !was_stopped)
      earlier = load_finished(path, *simulation);
    // A C++ caller can change the options without changing the problem's text.
    if (earlier && earlier->attachments == problem.attachments() &&
        meets_request(*earlier, model, reduction))
      {
        if (options.on_up_to_date)
          options.on_up_to_date();
        return std::move(*earlier);
      }

    reduction.checkpoint =
      std::make_shared<Checkpoint>(folder, model, communicator, identity_of(problem), was_stopped);
    report(options.progress, {"Set-up", 1,
                              fmt::format("{} unknowns{}", model.partition().n_dofs,
                                          was_stopped ? ", going on from the checkpoint"
                                          : earlier   ? ", going on from the finished model"
                                                      : "")});
    stage_clock.lap("setup", times);

    try
      {
        Reduction result =
          earlier ? extend(std::move(*earlier), model, reduction) : reduce(model, reduction);
        whole_clock.lap("build", times);
        complete_record(result, *simulation, times);
        report(options.progress, {"Saving", 0, path.string()});
        result.save(path);
        reduction.checkpoint->remove();
        return result;
      }
    catch (const ExcInvalidInput &)
      {
        // Bad input leaves nothing behind, unless that is work worth keeping.
        const double seconds_worth_keeping = 10;
        stage_clock.lap("failed", times);
        if (!was_stopped &&
            communicator.max(times.numbers["failed_seconds"]) < seconds_worth_keeping)
          reduction.checkpoint->remove();
        throw;
      }
  }
} // namespace ersatz
