#pragma once

#include "basis/journal.h"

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
   * High-fidelity solutions less their liftings, kept on disk. Groups of ranks solve and read side
   * by side, each its share. All functions are collective over all ranks.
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

    /// Passes this group's share of the first @p n_snapshots to @p visitor, which may communicate
    /// within the group.
    void
    for_each_block(std::size_t n_snapshots, const BlockVisitor &visitor);

    /// The projections on the X-orthonormal rows of @p basis, which hold no liftings. Remainders
    /// are accurate however small they are.
    [[nodiscard]] Snapshots
    project(ConstView basis);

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

    /// Subtracts the lifting at @p point from @p solution.
    void
    remove_lifting(const Vector &point, Vector &solution) const;

    HighFidelityModel &model;
    HighFidelityModel &space;
    Journal            journal;
    Snapshots          taken;
  };
} // namespace ersatz
