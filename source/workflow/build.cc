#include "basis/assembly.h"
#include "basis/request.h"
#include "basis/side_by_side.h"
#include "workflow/identity.h"

#include <ersatz/basis/checkpoint.h>
#include <ersatz/model/field_basis.h>
#include <ersatz/workflow/build.h>
#include <ersatz/workflow/simulation.h>

#include <fmt/core.h>

#include <cmath>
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

    fs::path
    snapshot_folder(const fs::path &path)
    {
      return basis_path(path).replace_extension(".snapshots");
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
    set_up(const ProblemFile      &problem,
           const Communicator     &ranks,
           const Checkpoint       &checkpoint,
           const ProgressCallback &progress)
    {
      const ReductionOptions &options = problem.reduction;
      const bool              takes_snapshots =
        options.basis.method == BasisOptions::Method::pod ||
        (options.network.train && options.network.labels == NetworkOptions::Labels::snapshots);

      report(progress, {"Set-up", 0, ""});
      auto simulation = std::make_unique<Simulation>(
        problem, ranks, takes_snapshots ? many_solves : 1, &checkpoint);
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
          simulation = std::make_unique<Simulation>(problem, ranks, many_solves, &checkpoint);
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
      for (const auto &[name, seconds] : times.numbers)
        contents.record.numbers[name] = seconds;
      contents.record.texts.merge(simulation.model->notes());
      contents.record.texts["problem"] = simulation.file.text;
      reduction.model                  = Model(std::move(contents));
      reduction.attachments            = simulation.file.attachments();
      reduction.surface                = simulation.model->surface();
    }

    /// The same for a build that may have been stopped while it replaced the two files, which then
    /// do not belong together.
    std::optional<Reduction>
    load_finished(const fs::path &path, const Simulation &simulation, const Checkpoint &checkpoint)
    {
      try
        {
          return load_finished(path, simulation);
        }
      catch (const ExcInvalidInput &)
        {
          if (!checkpoint.goes_on_after_set_up())
            throw;
          return std::nullopt;
        }
    }

    /// Removes the checkpoint, but for snapshots that were dear.
    void
    clean_up(const Checkpoint   &checkpoint,
             const Reduction    &result,
             const fs::path     &path,
             const BuildOptions &options)
    {
      const auto &numbers = result.model.contents().record.numbers;
      const auto  seconds = numbers.find("snapshot_solve_seconds");
      const bool  are_dear =
        seconds != numbers.end() && seconds->second >= 5 * options.seconds_between_saves;
      try
        {
          if (const double n_bytes = checkpoint.leave_snapshots(snapshot_folder(path), are_dear);
              n_bytes > 0)
            report(options.progress,
                   {"Snapshots kept", 1,
                    fmt::format("{:.0f} MB in {}, which only --resume reads; it can be deleted",
                                std::ceil(n_bytes / 1e6), snapshot_folder(path).string())});
        }
      catch (const ExcInvalidInput &failure)
        {
          // The model is written by now, so this is no reason to fail.
          report(options.progress, {"Snapshots not kept", 1, failure.what()});
        }
      checkpoint.remove();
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
    const auto checkpoint =
      std::make_shared<Checkpoint>(checkpoint_folder(path), communicator, identity_of(problem),
                                   options.resume, options.seconds_between_saves);
    bool is_set_up = false;
    try
      {
        const auto simulation     = set_up(problem, communicator, *checkpoint, options.progress);
        FiniteElementModel &model = *simulation->model;
        ReductionOptions    reduction = simulation->reduction_options(options.progress);
        check_options(model, reduction);

        std::optional<Reduction> earlier;
        if (!checkpoint->was_begun_afresh())
          earlier = load_finished(path, *simulation, *checkpoint);
        // A C++ caller can change the options without changing the problem's text.
        if (earlier && !checkpoint->goes_on_after_set_up() &&
            earlier->attachments == problem.attachments() &&
            meets_request(*earlier, model, reduction))
          {
            checkpoint->remove();
            if (options.on_up_to_date)
              options.on_up_to_date();
            return std::move(*earlier);
          }

        checkpoint->attach(model);
        if (options.resume)
          checkpoint->use_snapshots(snapshot_folder(path));
        reduction.checkpoint = checkpoint;
        report(options.progress,
               {"Set-up", 1,
                fmt::format("{} unknowns{}", model.partition().n_dofs,
                            checkpoint->goes_on() ? ", going on from the checkpoint"
                            : earlier             ? ", going on from the finished model"
                                                  : "")});
        stage_clock.lap("setup", times);
        is_set_up = true;

        Reduction result =
          earlier ? extend(std::move(*earlier), model, reduction) : reduce(model, reduction);
        whole_clock.lap("build", times);
        complete_record(result, *simulation, times);
        report(options.progress, {"Saving", 0, path.string()});
        result.save(path);
        clean_up(*checkpoint, result, path, options);
        return result;
      }
    catch (const ExcInvalidInput &)
      {
        // Bad input leaves nothing behind, unless that is work worth keeping.
        const double seconds_worth_keeping = 10;
        stage_clock.lap("failed", times);
        if (!checkpoint->goes_on() &&
            (!is_set_up ||
             communicator.max(times.numbers["failed_seconds"]) < seconds_worth_keeping))
          checkpoint->remove();
        throw;
      }
  }
} // namespace ersatz
