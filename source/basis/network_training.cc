#include <ersatz/basis/network_training.h>

#include "basis/calibration.h"
#include "basis/checkpoint/training_checkpoint.h"
#include "basis/network_features.h"
#include "basis/network_labels.h"

#include <fmt/core.h>

#include <algorithm>

namespace ersatz
{
  namespace
  {
    using Labels = NetworkOptions::Labels;

    constexpr std::size_t n_min_snapshots = 5;

    bool
    has_learned_outputs(const ModelContents &model)
    {
      return std::any_of(model.outputs.begin(), model.outputs.end(), [](const auto &output) {
        return output.kind == ReducedOutput::Kind::learned;
      });
    }

    std::shared_ptr<const TrainedSurrogate>
    network_to_go_on_from(const ModelContents &model)
    {
      auto network = std::dynamic_pointer_cast<const TrainedSurrogate>(model.network);
      if (!network)
        throw ExcInvalidInput("This model has no trained network to go on from. Train one afresh.");
      return network;
    }

    /// Unless another density is asked for, a sparse network that goes on keeps its mask.
    TrainingOptions
    with_mask_kept(TrainingOptions options, const BuildRecord &record)
    {
      const auto before = record.numbers.find("network_density");
      if (options.go_on && before != record.numbers.end() &&
          (options.density == 1 || options.density == before->second))
        {
          options.density  = before->second;
          options.sparsity = TrainingOptions::Sparsity::fixed_mask;
        }
      return options;
    }

    /// Fills the labels of @p problem, and returns what they are called.
    std::string
    add_labels(const Reduction      &reduction,
               const NetworkOptions &options,
               const Notes          &notes,
               TrainingProblem      &problem)
    {
      const ModelContents &model       = reduction.model.contents();
      const std::size_t    n_snapshots = reduction.snapshots.points.n_rows();
      if (trains_on_snapshots(options, model.reduced != nullptr))
        {
          if (n_snapshots < n_min_snapshots)
            throw ExcInvalidInput(fmt::format(
              "This model keeps {} snapshots, and a network needs at least {}. Build it "
              "again with snapshots as its labels.",
              n_snapshots, n_min_snapshots));
          label_by_snapshots(model, reduction.snapshots, n_held_out_snapshots(n_snapshots),
                             problem);
          return "snapshots";
        }
      if (has_learned_outputs(model))
        throw ExcInvalidInput("The reduced model does not know the outputs that the network must "
                              "learn. Choose snapshots as the labels.");
      if (options.labels == Labels::ritz)
        {
          train_on_energy(model, reduction.ranks.all, notes, problem);
          return "ritz";
        }
      label_by_reduced_solves(model, reduction.ranks.all, notes, problem);
      return "reduced";
    }

    /// A run that went on from an earlier one adds to its time, steps and curve.
    void
    record_training(const TrainingResult &result, bool went_on, BuildRecord &record)
    {
      Matrix &curve = record.histories["training"];
      if (!went_on || curve.n_columns() != result.history.n_columns())
        {
          curve                              = Matrix(0, result.history.n_columns());
          record.numbers["training_steps"]   = 0;
          record.numbers["training_seconds"] = 0;
        }
      double &n_steps = record.numbers["training_steps"];
      double &seconds = record.numbers["training_seconds"];
      Matrix  history = result.history;
      for (std::size_t i = 0; i < history.n_rows(); ++i)
        {
          history(i, 0) += n_steps;
          history(i, 1) += seconds;
        }
      curve.append_rows(history);
      n_steps += static_cast<double>(result.n_steps);
      seconds += result.seconds;

      record.numbers["label_seconds"]    = result.label_seconds;
      record.numbers["n_labels"]         = static_cast<double>(result.n_labels);
      record.numbers["validation_error"] = result.validation_error;
      record.texts.erase("training_warning");
      if (result.diverged)
        record.texts["training_warning"] =
          fmt::format("Training diverged at step {}, and the best network before that was kept. "
                      "Lower the learning rate.",
                      result.n_steps);
    }
  } // namespace

  std::size_t
  n_held_out_snapshots(std::size_t n_snapshots)
  {
    // 300 assure a coverage of 99%; more make the estimates tighter.
    return std::max(std::min<std::size_t>(n_snapshots / 5, 300),
                    std::min<std::size_t>(n_snapshots / 32, 2000));
  }

  bool
  trains_on_snapshots(const NetworkOptions &options, bool has_reduced_model)
  {
    return options.labels == Labels::snapshots ||
           (options.labels == Labels::automatic && !has_reduced_model);
  }

  void
  check_network_options(const NetworkOptions &options, bool has_reduced_model)
  {
    options.training.check();
    if (!trains_on_snapshots(options, has_reduced_model) && !has_reduced_model)
      throw ExcInvalidInput("This problem has no reduced model, so the network can learn neither "
                            "from its solves nor from its energy. Choose snapshots as the labels.");
    if (trains_on_snapshots(options, has_reduced_model) &&
        options.n_snapshots.value_or(n_min_snapshots) < n_min_snapshots)
      throw ExcInvalidInput(fmt::format("A network needs at least {} snapshots, not {}. Ask for "
                                        "more; 1500 let its error estimates cover 99% of points.",
                                        n_min_snapshots, *options.n_snapshots));
  }

  void
  train_network(Reduction              &reduction,
                HighFidelityModel      &high_fidelity,
                const ReductionOptions &options)
  {
    ModelContents         model    = reduction.model.contents();
    const Communicator   &ranks    = reduction.ranks.all;
    const TrainingOptions training = with_mask_kept(options.network.training, model.record);
    check_network_options(options.network, model.reduced != nullptr);

    TrainingProblem problem;
    problem.space    = model.space;
    problem.seed     = options.seed;
    problem.progress = options.progress;
    problem.team     = {ranks.rank(), ranks.size(),
                        [&](float *values, std::size_t n_values) { ranks.sum(values, n_values); }};
    if (training.go_on)
      {
        problem.start = network_to_go_on_from(model);
        report(options.progress,
               {"Going on", 1, "the network keeps its width, depth and activation"});
      }
    connect_checkpoint(problem, reduction, options);
    model.record.texts["labels"] =
      add_labels(reduction, options.network, notes_of(options), problem);
    choose_features(high_fidelity.structure(), model.lifting_coefficients, model.outputs, problem);

    const bool           calibrates = !model.reduced || has_learned_outputs(model);
    const TrainingResult result =
      calibrates ? train_once(problem, training, reduction, options) : train(problem, training);
    if (result.diverged)
      report(options.progress,
             {"Training", 1, "diverged; the best network before is kept. Lower the learning rate"});
    record_training(result, training.go_on, model.record);
    model.record.numbers.erase("network_density");
    if (training.density < 1)
      model.record.numbers["network_density"] = training.density;
    model.network = result.network;
    model.estimates.reset();
    reduction.model = Model(model);

    if (calibrates)
      {
        const std::size_t n_held_out = problem.validation.points.n_rows();
        model.estimates = calibrate_estimates(reduction, result.network->encoding(), high_fidelity,
                                              n_held_out, options);
        model.record.numbers["n_calibration_snapshots"] = static_cast<double>(n_held_out);
        model.record.numbers["estimate_coverage"]       = assured_coverage(n_held_out);
        reduction.model                                 = Model(std::move(model));
      }
  }
} // namespace ersatz
