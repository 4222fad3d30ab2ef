#include "basis/training_checkpoint.h"

#include "basis/side_by_side.h"

#include <ersatz/basis/checkpoint.h>
#include <ersatz/model/model_contents.h>

#include <fmt/core.h>

namespace ersatz
{
  namespace
  {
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

    void
    write(const std::filesystem::path &file,
          const std::string           &request,
          const TrainedSurrogate      &network,
          const TrainingState         &state)
    {
      ArchiveWriter archive("checkpoint");
      archive.put_text("request", request);
      network.save(archive.section("network"));
      archive.put_number("n_steps", static_cast<double>(state.n_steps));
      archive.put_number("seconds", state.seconds);
      archive.put("history", state.history);
      archive.save(file);
    }

    void
    read(const std::filesystem::path &file, const std::string &request, TrainingProblem &problem)
    {
      const ArchiveReader archive(file, "checkpoint");
      if (archive.text("request") != request)
        return;
      problem.start = std::dynamic_pointer_cast<const TrainedSurrogate>(
        NeuralSurrogate::load(archive.section("network"), problem.space.size()));
      problem.resumed = {archive.count("n_steps"), archive.number("seconds"),
                         archive.matrix("history")};
      archive.require(problem.start && problem.resumed.history.n_columns() == 4,
                      "it holds no training");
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
    if (options.checkpoint->has(Checkpoint::Part::training))
      ranks.throw_together([&] { read(file, request, problem); });
    if (problem.resumed.n_steps > 0)
      report(options.progress,
             {"Resuming", 1, fmt::format("{} steps of training kept", problem.resumed.n_steps)});

    problem.keep_state = [=](const TrainedSurrogate &network, const TrainingState &state) {
      on_first_rank(ranks, [&] { write(file, request, network, state); });
    };
  }
} // namespace ersatz
