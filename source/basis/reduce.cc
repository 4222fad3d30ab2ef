#include "basis/assembly.h"
#include "basis/pod.h"
#include "basis/request.h"

#include <ersatz/basis/checkpoint.h>
#include <ersatz/basis/network_training.h>
#include <ersatz/parameters/sampling.h>

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace ersatz
{
  namespace
  {
    /// One build, stage by stage.
    class Builder
    {
    public:
      Builder(HighFidelityModel &high_fidelity, ReductionOptions given)
        : model(high_fidelity)
        , options(std::move(given))
        , system(model.affine_system())
      {
        if (!options.ranks)
          options.ranks = RankGroups(model.partition().communicator);
        check_options(model, options);
        record.texts["basis_method"]  = uses_greedy() ? "greedy" : "pod";
        record.texts["basis_request"] = describe_request();
        if (uses_greedy())
          record.numbers["tolerance"] = tolerance_for(*system, options.basis);
        else if (options.basis.tolerance)
          record.numbers["tolerance"] = *options.basis.tolerance;
      }

      /// If there is an @p untrained model, only the network is made.
      [[nodiscard]] Reduction
      run(const GreedyStart &start, std::optional<Reduction> untrained = std::nullopt)
      {
        std::optional<Reduction> result = untrained ? std::move(untrained) : recall_untrained();
        if (!result)
          {
            result = uses_greedy() ? by_greedy(start) : by_pod();
            if (options.checkpoint && options.network.train)
              result->save(options.checkpoint->file(Checkpoint::Part::model));
          }
        if (options.network.train)
          train_network(*result, model, options);
        if (system == nullptr && options.basis.tolerance.value_or(0) > 0)
          judge_by_estimates(*result);
        return std::move(*result);
      }

      /// Whether @p earlier was made with the same options, up to those of training.
      [[nodiscard]] bool
      would_repeat(const Reduction &earlier) const
      {
        return earlier.model.contents().record.texts.at("basis_request") == describe_request();
      }

    private:
      [[nodiscard]] bool
      uses_greedy() const
      {
        return system != nullptr && options.basis.method != BasisOptions::Method::pod;
      }

      [[nodiscard]] bool
      needs_labels() const
      {
        return options.network.train && trains_on_snapshots(options.network, system != nullptr);
      }

      [[nodiscard]] std::size_t
      n_snapshots() const
      {
        return options.network.n_snapshots.value_or(default_n_snapshots(model, system == nullptr));
      }

      /// All the options that the model depends on before it is trained.
      [[nodiscard]] std::string
      describe_request() const
      {
        const auto text = [](const auto &value) {
          return value ? fmt::format("{}", *value) : "default";
        };
        const BasisOptions &basis = options.basis;
        return fmt::format("{}, tolerance {}, maximum size {}, training points {}, duals {}, "
                           "snapshots {}, seed {}",
                           uses_greedy() ? "greedy" : "pod", text(basis.tolerance),
                           text(basis.n_max_vectors), text(basis.n_training_points),
                           text(basis.dual_correction),
                           uses_greedy() && !needs_labels() ? 0 : n_snapshots(), options.seed) +
               (needs_labels() ? ", as labels" : "");
      }

      [[nodiscard]] std::optional<Reduction>
      recall_untrained() const
      {
        if (!options.checkpoint || !options.checkpoint->has(Checkpoint::Part::model))
          return std::nullopt;
        try
          {
            Reduction kept = Reduction::load(options.checkpoint->file(Checkpoint::Part::model),
                                             model.layout(), *options.ranks);
            if (would_repeat(kept))
              return kept;
          }
        catch (const ExcInvalidInput &)
          {
            // A kill between two renames leaves files of two bases; the journals still serve.
          }
        return std::nullopt;
      }

      [[nodiscard]] SnapshotSet
      take_snapshots() const
      {
        return {model, n_snapshots(), needs_labels() ? n_held_out_snapshots(n_snapshots()) : 0,
                *options.ranks, options};
      }

      [[nodiscard]] Reduction
      by_greedy(const GreedyStart &start)
      {
        ReducedBasis basis         = greedy(*system, options, start);
        record.histories["greedy"] = basis.history;
        clock.lap("greedy", record);
        Snapshots snapshots;
        if (needs_labels())
          {
            SnapshotSet set = take_snapshots();
            snapshots       = set.project(without_liftings(basis.basis, model), [&](double share) {
              report(options.progress, {"Projection", share, ""});
            });
            record.numbers["snapshot_solve_seconds"] = set.solve_seconds();
            clock.lap("snapshots", record);
          }
        return assemble(model, std::move(basis), std::move(snapshots), record, options);
      }

      /// A network learns no more coefficients than its snapshots can teach it.
      [[nodiscard]] std::size_t
      largest_pod_size() const
      {
        const double teachable = std::ceil(3 * std::sqrt(static_cast<double>(n_snapshots())));
        return options.basis.n_max_vectors.value_or(
          system != nullptr || options.basis.tolerance
            ? default_max_size
            : static_cast<unsigned int>(std::min(400.0, teachable)));
      }

      /// The liftings, then the first @p n_modes modes.
      [[nodiscard]] Matrix
      with_liftings(const Pod &pod, std::size_t n_modes) const
      {
        Matrix basis(0, pod.modes.n_columns());
        for (const VectorTerm &lifting : basis_space(model).liftings())
          basis.append_rows(as_row(lifting.vector));
        basis.append_rows(pod.modes.view().rows(0, n_modes));
        return basis;
      }

      /// Bounds exceed projection errors by a factor that only trying shows.
      [[nodiscard]] ReducedBasis
      certified_pod_basis(const Pod &pod) const
      {
        const double tolerance = tolerance_for(*system, options.basis);
        std::size_t  n_modes   = pod.size_for(Pod::largest_error, tolerance / 10);
        const Notes  notes     = notes_of(options).about(describe_request());
        if (const std::optional<Vector> last_tried = notes.find("modes"))
          n_modes = std::min(static_cast<std::size_t>(last_tried->front()), pod.modes.n_rows());
        while (true)
          {
            notes.put("modes", {static_cast<double>(n_modes)});
            ReducedBasis basis      = project_system(*system, with_liftings(pod, n_modes), options);
            basis.reached_tolerance = basis.reached_tolerance || !options.basis.tolerance;
            if (basis.reached_tolerance || n_modes == pod.modes.n_rows())
              return basis;
            n_modes =
              std::max(n_modes + 1, pod.size_for(Pod::largest_error,
                                                 pod.errors(n_modes, Pod::largest_error) / 10));
          }
      }

      [[nodiscard]] ReducedBasis
      pod_basis_for_network(const Pod &pod) const
      {
        // Most of a tolerance is left to the network, whose error is the larger.
        const std::optional<double> &tolerance = options.basis.tolerance;
        ReducedBasis                 basis;
        basis.basis =
          with_liftings(pod, tolerance ? pod.size_for(Pod::largest_error, *tolerance / 4)
                                       : pod.size_for(Pod::mean_error, default_tolerance));
        return basis;
      }

      [[nodiscard]] Reduction
      by_pod()
      {
        SnapshotSet set                          = take_snapshots();
        record.numbers["snapshot_solve_seconds"] = set.solve_seconds();
        clock.lap("snapshots", record);
        Pod pod = proper_orthogonal_decomposition(set, largest_pod_size(), options);
        clock.lap("pod", record);
        ReducedBasis basis =
          system != nullptr ? certified_pod_basis(pod) : pod_basis_for_network(pod);
        pod.truncate(without_liftings(basis.basis, model).n_rows);
        record.histories["pod"] = pod.errors;
        clock.lap("projection", record);
        return assemble(model, std::move(basis), std::move(pod.snapshots), record, options);
      }

      /// Without a reduced model, the tolerance is met if the estimates meet it at 99% of points.
      void
      judge_by_estimates(Reduction &result) const
      {
        const std::size_t n_points = 1000;
        EvaluationOptions serial;
        serial.n_threads = 1;
        const Matrix points =
          random_points(model.space(), n_points, derive_seed(options.seed, "tolerance"));
        Vector estimates = result.model.evaluate_batch(points, serial).error_bounds;
        std::sort(estimates.begin(), estimates.end());
        result.reached_tolerance = estimates[n_points * 99 / 100] <= *options.basis.tolerance;

        ModelContents contents                       = result.model.contents();
        contents.record.numbers["reached_tolerance"] = result.reached_tolerance ? 1 : 0;
        result.model                                 = Model(std::move(contents));
      }

      HighFidelityModel &model;
      ReductionOptions   options;
      AffineSystem      *system;
      BuildRecord        record;
      StageClock         clock;
    };
  } // namespace

  void
  check_options(HighFidelityModel &high_fidelity, const ReductionOptions &options)
  {
    const bool is_affine = high_fidelity.affine_system() != nullptr;
    if (!is_affine && options.basis.method == BasisOptions::Method::greedy)
      throw ExcInvalidInput("The greedy method needs an affine system, and this problem has none. "
                            "Choose the method pod or automatic.");
    if (!is_affine && !options.network.train)
      throw ExcInvalidInput("This problem has no affine system, so only a network can answer for "
                            "it. Do not switch the training off.");
    if (!(options.basis.tolerance.value_or(0) >= 0))
      throw ExcInvalidInput(fmt::format("The tolerance is {}. Choose one that is not negative.",
                                        *options.basis.tolerance));
    if (options.basis.method == BasisOptions::Method::pod && options.network.n_snapshots == 0U)
      throw ExcInvalidInput("POD needs at least 1 snapshot. Ask for more.");
    if (options.network.train)
      check_network_options(options.network, is_affine);
  }

  bool
  meets_request(const Reduction        &earlier,
                HighFidelityModel      &high_fidelity,
                const ReductionOptions &options)
  {
    return Builder(high_fidelity, options).would_repeat(earlier) &&
           earlier.model.has(Method::network) == options.network.train;
  }

  Reduction
  reduce(HighFidelityModel &high_fidelity, const ReductionOptions &options)
  {
    return Builder(high_fidelity, options).run({});
  }

  Reduction
  extend(Reduction earlier, HighFidelityModel &high_fidelity, const ReductionOptions &options)
  {
    Builder builder(high_fidelity, options);
    // A greedy that was stopped has come further than the finished model.
    const bool has_greedy = options.checkpoint && options.checkpoint->has(Checkpoint::Part::greedy);
    if (options.network.train && !has_greedy && builder.would_repeat(earlier))
      {
        ModelContents contents = earlier.model.contents();
        contents.network.reset();
        contents.estimates.reset();
        earlier.model = Model(std::move(contents));
        return builder.run({}, std::move(earlier));
      }
    if (!earlier.model.has(Method::reduced))
      {
        earlier.basis = {};
        return builder.run({});
      }

    // Interpolated fixed values may have needed another number of liftings then.
    const std::size_t size       = earlier.model.basis_size();
    const std::size_t n_liftings = earlier.basis.n_rows() - size;
    const auto       &histories  = earlier.model.contents().record.histories;
    GreedyStart       start;
    start.vectors = Matrix(earlier.basis.view().rows(
      n_liftings, std::min<std::size_t>(size, options.basis.n_max_vectors.value_or(size))));
    if (const auto history = histories.find("greedy"); history != histories.end())
      {
        start.history = history->second;
        start.history.resize_rows(std::min(start.history.n_rows(), start.vectors.n_rows()));
      }
    earlier.basis = {};
    return builder.run(start);
  }
} // namespace ersatz
