#pragma once

#include <ersatz/system/high_fidelity_model.h>

#include <filesystem>

namespace ersatz
{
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
      /// The greedy's basis vectors.
      greedy,
      /// The dear linear solves of the greedy.
      solves,
      snapshots,
      /// The model as it is before training, with its basis file beside it.
      model,
      training,
      /// The passes of an unfinished POD.
      pod
    };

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
    void
    remove_files() const;

    std::filesystem::path folder;
    Communicator          ranks;
  };
} // namespace ersatz
