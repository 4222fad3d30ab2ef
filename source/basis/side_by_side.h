#pragma once

#include <ersatz/base/progress.h>
#include <ersatz/system/communicator.h>

#include <algorithm>

namespace ersatz
{
  /**
   * Deals the jobs 0 to @p n_jobs - 1 out to the groups in turn, and calls @p work on this group's.
   * The work may communicate within its group. What one group throws is soon thrown on all.
   */
  inline void
  side_by_side(const RankGroups                       &ranks,
               std::size_t                             n_jobs,
               const std::function<void(std::size_t)> &work)
  {
    // Groups meet seldom enough for slow and fast jobs to even out in between.
    const std::size_t n_groups   = ranks.across.size();
    const std::size_t round_size = 256 * n_groups;
    for (std::size_t first = 0; first < n_jobs; first += round_size)
      ranks.across.throw_together([&] {
        const std::size_t end = std::min(n_jobs, first + round_size);
        for (std::size_t job = first + ranks.across.rank(); job < end; job += n_groups)
          work(job);
      });
  }

  /// Reports how far all groups have come, about, when this one has finished @p job.
  inline void
  report_share(const ProgressCallback &progress,
               const std::string      &stage,
               std::size_t             job,
               std::size_t             n_jobs,
               const RankGroups       &ranks)
  {
    const std::size_t n_done = std::min<std::size_t>(n_jobs, job + ranks.across.size());
    report(progress, {stage, static_cast<double>(n_done) / static_cast<double>(n_jobs),
                      std::to_string(n_done) + " of " + std::to_string(n_jobs)});
  }

  /// Runs @p work, which does not communicate, on rank 0. What it throws is thrown on all ranks.
  inline void
  on_first_rank(const Communicator &ranks, const std::function<void()> &work)
  {
    ranks.throw_together([&] {
      if (ranks.rank() == 0)
        work();
    });
  }
} // namespace ersatz
