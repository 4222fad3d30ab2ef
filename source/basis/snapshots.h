#pragma once

#include "basis/checkpoint/journal.h"
#include "basis/checkpoint/notes.h"

#include <ersatz/basis/reduce.h>

namespace ersatz
{
  /// How many snapshots are taken unless the user says: more for more parameters or if the
  /// build @p calibrates estimates on them, fewer for
  /// dearer solves. It does not depend on the machine, so that builds repeat.
  [[nodiscard]] std::size_t
  default_n_snapshots(const HighFidelityModel &high_fidelity, bool calibrates);

  /// The model whose inner product and liftings a basis refers to: the affine system if there is
  /// one.
  [[nodiscard]] HighFidelityModel &
  basis_space(HighFidelityModel &high_fidelity);

  /**
   * High-fidelity solutions, kept on disk and read less their liftings. Groups of ranks solve and
   * read side by side, each its share. All functions are collective over all ranks.
   */
  class SnapshotSet
  {
  public:
    /// Called with the numbers of some snapshots, and their owned entries as rows.
    using BlockVisitor = std::function<void(const std::vector<std::size_t> &, View)>;

    /// Solves at Sobol points and then at @p n_held_out independent ones, @p n_snapshots in all,
    /// but for those that the checkpoint of @p options holds already.
    SnapshotSet(HighFidelityModel      &high_fidelity,
                std::size_t             n_snapshots,
                std::size_t             n_held_out,
                const RankGroups       &rank_groups,
                const ReductionOptions &options);

    /// The points, norms and outputs; no coefficients or remainders.
    [[nodiscard]] const Snapshots &
    summary() const;

    /// How long the solves took, in whatever run, times the ranks that shared each.
    [[nodiscard]] double
    solve_seconds() const;

    /// What a pass over some snapshots does.
    struct Pass
    {
      /// Gets this group's share, and may communicate within the group.
      BlockVisitor visit;

      /// Called on all ranks whenever all snapshots below some number have been visited.
      std::function<void(std::size_t)> on_progress;

      /// If set, the snapshots for which it is false are not read.
      std::function<bool(std::size_t)> needs = {};
    };

    /// Makes @p pass over the snapshots from @p first to before @p end.
    void
    for_each_block(std::size_t first, std::size_t end, const Pass &pass);

    /// The projections on the X-orthonormal rows of @p basis, which hold no liftings. Remainders
    /// are accurate however small they are. Those that the checkpoint holds are not made again.
    /// @p on_progress is told the share that is done.
    [[nodiscard]] Snapshots
    project(ConstView basis, const std::function<void(double)> &on_progress);

    [[nodiscard]] const SparseMatrix &
    inner_product() const;

    [[nodiscard]] const FieldLayout &
    layout() const;

    const RankGroups ranks;

  private:
    /// Makes sure that the journal holds snapshot @p index, and enters it in the summary.
    /// @return Whether it was there already.
    bool
    take(std::size_t index);

    /// The journal that holds snapshot @p index, and its record there. The held-out ones have their
    /// own, so that both kinds stay in place when more are taken.
    [[nodiscard]] std::pair<Journal &, std::size_t>
    place_of(std::size_t index);

    /// Sets @p solution to snapshot @p index, less its lifting.
    void
    read(std::size_t index, double *solution);

    HighFidelityModel &model;
    HighFidelityModel &space;
    Notes              notes;
    Journal            journal;
    Journal            held_out_journal;
    Snapshots          taken;
    double             seconds = 0;

    /// A row per snapshot.
    Matrix lifting_weights;

    /// The owned unknowns at which an affine system's solution is fixed.
    std::vector<std::size_t> fixed;
  };
} // namespace ersatz
