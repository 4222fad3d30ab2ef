#include "basis/checkpoint/training_checkpoint.h"

#include "basis/checkpoint/notes.h"
#include "basis/side_by_side.h"

#include <ersatz/basis/checkpoint.h>
#include <ersatz/model/model_contents.h>

#include <fmt/core.h>

namespace ersatz
{
  namespace
  {
    constexpr const char *end_label = "end";

    /// What a state must have been made for. A longer or shorter run can go on from it too.
    std::string
    describe_request(const Reduction &reduction, const NetworkOptions &network)
    {
      const TrainingOptions &options = network.training;
      return fmt::format("{} {} {} {} {} {} {} {} {} {} {} {}",
                         reduction.model.contents().record.basis_id,
                         static_cast<int>(network.labels), static_cast<int>(options.optimizer),
                         options.learning_rate.value_or(0), options.batch_size.value_or(0),
                         options.width.value_or(0), options.depth.value_or(0),
                         static_cast<int>(options.activation), options.l1_penalty,
                         options.l2_penalty, options.density, static_cast<int>(options.sparsity));
    }

    [[nodiscard]] ArchiveWriter
    archive_of(const std::string      &request,
               const TrainedSurrogate &network,
               const TrainingState    &state)
    {
      ArchiveWriter archive("checkpoint");
      archive.put_text("request", request);
      network.save(archive.section("network"));
      archive.put_number("n_steps", static_cast<double>(state.n_steps));
      archive.put_number("seconds", state.seconds);
      archive.put("history", state.history);
      return archive;
    }

    /// The training in the checkpoint's file of this @p label, if that is whole and was made for
    /// @p request. Collective.
    [[nodiscard]] std::optional<TrainingResult>
    recall(const Checkpoint  &checkpoint,
           const std::string &label,
           const std::string &request,
           const Reduction   &reduction)
    {
      std::optional<TrainingResult> result;
      try
        {
          const ArchiveReader archive(checkpoint.file(Checkpoint::Part::training, label),
                                      "checkpoint");
          TrainingResult      found;
          found.network = std::dynamic_pointer_cast<const TrainedSurrogate>(
            NeuralSurrogate::load(archive.section("network"), reduction.model.space().size()));
          found.n_steps = archive.count("n_steps");
          found.seconds = archive.number("seconds");
          found.history = archive.matrix("history");
          if (label == end_label)
            {
              found.validation_error = archive.number("validation_error");
              found.n_labels         = archive.count("n_labels");
              found.label_seconds    = archive.number("label_seconds");
              found.diverged         = archive.count("diverged") > 0;
            }
          if (archive.text("request") == request && found.network && found.history.n_columns() == 4)
            result = std::move(found);
        }
      catch (const ExcInvalidInput &)
        {
          result.reset();
        }
      return reduction.ranks.all.min(result ? 1 : 0) > 0 ? result : std::nullopt;
    }
  } // namespace

  void
  connect_checkpoint(TrainingProblem        &problem,
                     const Reduction        &reduction,
                     const ReductionOptions &options)
  {
    if (!options.checkpoint)
      return;
    const Communicator         &ranks   = reduction.ranks.all;
    const std::filesystem::path file    = options.checkpoint->file(Checkpoint::Part::training);
    const std::string           request = describe_request(reduction, options.network);
    if (const std::optional<TrainingResult> kept =
          recall(*options.checkpoint, "", request, reduction))
      {
        problem.start   = kept->network;
        problem.resumed = {kept->n_steps, kept->seconds, kept->history};
      }
    if (problem.resumed.n_steps > 0)
      report(options.progress,
             {"Resuming", 1, fmt::format("{} steps of training kept", problem.resumed.n_steps)});

    problem.keep_state = [=, notes = notes_of(options)](const TrainedSurrogate &network,
                                                        const TrainingState    &state) {
      notes.flush();
      on_first_rank(ranks, [&] { archive_of(request, network, state).save(file); });
    };
  }

  TrainingResult
  train_once(const TrainingProblem  &problem,
             const TrainingOptions  &training,
             const Reduction        &reduction,
             const ReductionOptions &options)
  {
    if (!options.checkpoint)
      return train(problem, training);
    const std::string request =
      fmt::format("{} {} {}", describe_request(reduction, options.network),
                  training.time_limit.value_or(0), training.n_steps.value_or(0));
    if (std::optional<TrainingResult> kept =
          recall(*options.checkpoint, end_label, request, reduction))
      return std::move(*kept);

    TrainingResult result = train(problem, training);
    on_first_rank(reduction.ranks.all, [&] {
      if (!notes_of(options).is_long_run())
        return;
      ArchiveWriter archive =
        archive_of(request, *result.network, {result.n_steps, result.seconds, result.history});
      archive.put_number("validation_error", result.validation_error);
      archive.put_number("n_labels", static_cast<double>(result.n_labels));
      archive.put_number("label_seconds", result.label_seconds);
      archive.put_number("diverged", result.diverged ? 1 : 0);
      archive.save(options.checkpoint->file(Checkpoint::Part::training, end_label));
    });
    return result;
  }
} // namespace ersatz
