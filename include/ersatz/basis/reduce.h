#pragma once

#include <ersatz/base/progress.h>
#include <ersatz/basis/reduction.h>
#include <ersatz/neural/training_options.h>
#include <ersatz/system/high_fidelity_model.h>

namespace ersatz
{
  /// How the basis is made.
  struct BasisOptions
  {
    enum class Method
    {
      /// Greedy where there is an affine system, else POD.
      automatic,
      greedy,
      pod
    };

    Method method = Method::automatic;

    /// Target for the relative error bound; 0 fills the basis. By default 1e-4 for the greedy (up
    /// to 7e-4 if interpolation needs that), while POD sizes itself to what the network can reach.
    std::optional<double> tolerance;

    /// By default 500. Reaching it is reported, not thrown.
    std::optional<unsigned int> n_max_vectors;

    /// The points that the greedy searches; by default chosen from the number of parameters.
    std::optional<unsigned int> n_training_points;

    /// Whether linear outputs get dual bases. By default they do, unless there are very many.
    std::optional<bool> dual_correction;
  };

  /// Whether and from what a network is trained.
  struct NetworkOptions
  {
    enum class Labels
    {
      /// Reduced solves where there is a reduced model, else snapshots.
      automatic,
      snapshots,
      reduced,
      /// None: the network minimises the reduced model's energy (Ritz) functional.
      ritz
    };

    bool   train  = true;
    Labels labels = Labels::automatic;

    /// High-fidelity solves for POD and for labels.
    std::optional<unsigned int> n_snapshots;

    TrainingOptions training;
  };

  class Checkpoint;

  /// All that reduce() can be told.
  struct ReductionOptions
  {
    BasisOptions   basis;
    NetworkOptions network;

    /// Of all sampling and training.
    std::uint64_t seed = 1;

    /// If set, its group is the communicator of the high-fidelity model, and each group has a copy.
    std::optional<RankGroups> ranks;

    ProgressCallback progress;

    /// If set, progress is kept there, and taken up from there. Snapshots go there too, and
    /// otherwise to the system's folder for temporary files.
    std::shared_ptr<Checkpoint> checkpoint;
  };

  /// Refuses at once what reduce() would. @throws ExcInvalidInput if @p options do not fit.
  void
  check_options(HighFidelityModel &high_fidelity, const ReductionOptions &options);

  /**
   * Builds a basis, a reduced model where there is an affine system, and a network. Collective.
   *
   * @throws ExcInvalidInput on all ranks if the options do not fit the problem.
   */
  [[nodiscard]] Reduction
  reduce(HighFidelityModel &high_fidelity, const ReductionOptions &options = {});

  /**
   * The same, but a greedy search goes on from the basis of @p earlier, which was made for the same
   * problem. A POD basis is made afresh, from the snapshots that the checkpoint holds. If only the
   * options of training differ, the basis is kept and only the network is made.
   */
  [[nodiscard]] Reduction
  extend(Reduction earlier, HighFidelityModel &high_fidelity, const ReductionOptions &options);
} // namespace ersatz
