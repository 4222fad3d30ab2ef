#pragma once

#include <ersatz/basis/checkpoint.h>
#include <ersatz/workflow/problem_file.h>

namespace ersatz
{
  /// How build() starts, and who hears of its progress.
  struct BuildOptions
  {
    /// Goes on from the checkpoint of a build that was stopped or, failing that, from the basis of
    /// the finished model. With neither, it starts afresh.
    bool resume = false;

    ProgressCallback progress;

    /// Called, if set, when `resume` finds the model finished as asked for, so that nothing is
    /// written.
    std::function<void()> on_up_to_date = {};

    /// About how much work a kill may cost. Snapshots that took five times as long outlast the
    /// build.
    double seconds_between_saves = Checkpoint::default_seconds_between_saves;
  };

  /**
   * From a problem to a model at @p path, with its basis file beside it. While it runs, a
   * checkpoint is kept in the folder with the ending `.checkpoint`. Snapshots that took long stay
   * in the one with the ending `.snapshots`, for `resume`; it may be deleted. Collective.
   *
   * @code
   * build(ProblemFile::read("sink.prm"), "sink.ersatz", MPI_COMM_WORLD);
   * @endcode
   *
   * @throws ExcInvalidInput on all ranks, before any long work, if the files cannot be written, the
   * problem is ill-posed in its ranges, or what is to be resumed is another problem's.
   */
  Reduction
  build(const ProblemFile           &problem,
        const std::filesystem::path &path,
        const Communicator          &communicator,
        const BuildOptions          &options = {});
} // namespace ersatz
