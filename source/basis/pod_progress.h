#pragma once

#include "basis/snapshots.h"

#include <optional>

namespace ersatz
{
  /// How far a POD has come. With a checkpoint it starts where an earlier run of the same POD was
  /// stopped. All is collective over all ranks.
  class PodProgress
  {
  public:
    /// @p max_rows is the most that `range` will have.
    PodProgress(const SnapshotSet &set, std::size_t max_rows, const ReductionOptions &options);

    /// Counts a pass over the snapshots, and keeps what it has left.
    void
    finish_pass();

    std::size_t n_passes = 0;

    /// X-orthonormal rows.
    Matrix range;

    /// The snapshots' projection on `range`, after a pass that made it; else their summary.
    Snapshots projected;

  private:
    /// Goes on by a pass if the journal has all of it.
    [[nodiscard]] bool
    recall_pass();

    const RankGroups      &ranks;
    std::size_t            n_records_per_pass;
    Vector                 request;
    std::optional<Journal> journal;
  };
} // namespace ersatz
