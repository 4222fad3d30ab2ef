#pragma once

#include <ersatz/system/high_fidelity_model.h>

#include <filesystem>

namespace ersatz
{
  class Notes;

  /**
   * A folder in which reduce() keeps its progress, so that a build that is killed at any moment can
   * go on, on any number of ranks. All ranks must see the same folder.
   *
   * @code
   * options.checkpoint = std::make_shared<Checkpoint>("block.checkpoint", system, ranks, "", true);
   * reduce(system, options).save("block.ersatz");
   * options.checkpoint->remove();
   * @endcode
   */
  class Checkpoint
  {
  public:
    /// The files of the folder.
    enum class Part
    {
      /// The greedy's vectors, projections and scores.
      greedy,
      /// The dear linear solves of the greedy.
      solves,
      snapshots,
      /// The model as it is before training, with its basis file beside it.
      model,
      training,
      /// The results of searches, the sums of an unfinished POD, labels and the like.
      notes
    };

    /// About how much work a kill may cost, unless one solve takes longer.
    static constexpr double default_seconds_between_saves = 2;

    /**
     * Takes up the progress in @p checkpoint_folder if @p resume is set and there is any, and else
     * starts afresh there. Collective over @p communicator, which holds the ranks of all groups.
     *
     * The mesh, ranges, inner product and any affine terms of @p high_fidelity are compared with
     * those of the earlier run. @p identity is any text that tells problems apart beyond that.
     *
     * @throws ExcInvalidInput if the progress is another problem's, if starting afresh would
     * discard over ten minutes of work, or if the folder cannot be written.
     */
    Checkpoint(std::filesystem::path checkpoint_folder,
               HighFidelityModel    &high_fidelity,
               Communicator          communicator,
               const std::string    &identity,
               bool                  resume);

    /**
     * The same before the problem is set up, so that the set-up can keep its progress too: then
     * @p identity alone tells problems apart, until attach() is called. The folder is not touched
     * before there is something to keep.
     */
    Checkpoint(std::filesystem::path checkpoint_folder,
               Communicator          communicator,
               const std::string    &identity,
               bool                  resume,
               double                seconds_between_saves = default_seconds_between_saves);

    /// Compares @p high_fidelity with that of the earlier run, or records it. Collective.
    void
    attach(HighFidelityModel &high_fidelity);

    /// Whether an earlier run's progress was taken up, and whether that run had come to attach().
    [[nodiscard]] bool
    goes_on() const;
    [[nodiscard]] bool
    goes_on_after_set_up() const;

    /// Whether the first of the runs was not told to resume.
    [[nodiscard]] bool
    was_begun_afresh() const;

    /// After attach(): if leave_snapshots() left some for this problem in @p store, and no fewer
    /// than the checkpoint has, they are used and added to where they are. Collective.
    void
    use_snapshots(const std::filesystem::path &store);

    /**
     * Moves the snapshots to the folder @p store, where they outlast remove(), if they
     * @p are_worth_keeping. Those that it holds of another problem are removed; anything else in
     * it is left alone. Collective.
     *
     * @return The bytes of this problem's snapshots that are then in @p store.
     * @throws ExcInvalidInput if they cannot be put there.
     */
    [[nodiscard]] double
    leave_snapshots(const std::filesystem::path &store, bool are_worth_keeping) const;

    /// For the stages of a build.
    [[nodiscard]] const Notes &
    notes() const;

    /// Whether @p folder holds a checkpoint. Collective.
    [[nodiscard]] static bool
    exists(const std::filesystem::path &folder, const Communicator &communicator);

    /// A part that needs several files tells them apart by a @p label of letters and digits.
    [[nodiscard]] std::filesystem::path
    file(Part part, const std::string &label = {}) const;

    /// Whether there is such a file. Collective.
    [[nodiscard]] bool
    has(Part part, const std::string &label = {}) const;

    /// Removes the checkpoint's files, and the folder unless it holds others. Collective.
    void
    remove() const;

  private:
    struct State;
    std::shared_ptr<State> state;
  };
} // namespace ersatz
