#pragma once

#include <ersatz/basis/greedy.h>
#include <ersatz/model/model_contents.h>

#include <chrono>

namespace ersatz
{
  /// Adds the time on the clock since the last lap to a record, as "<stage>_seconds".
  class StageClock
  {
  public:
    void
    lap(const std::string &stage, BuildRecord &record)
    {
      const auto now = std::chrono::steady_clock::now();
      record.numbers[stage + "_seconds"] += std::chrono::duration<double>(now - last).count();
      last = now;
    }

  private:
    std::chrono::steady_clock::time_point last = std::chrono::steady_clock::now();
  };

  /// The rows of @p basis after the liftings of @p high_fidelity.
  [[nodiscard]] ConstView
  without_liftings(const Matrix &basis, HighFidelityModel &high_fidelity);

  /**
   * The model of @p basis, with its outputs and a new basis id, but no network. Its reduced model
   * may be null; @p snapshots then show where a maximum can lie. Collective over `options.ranks`,
   * which is set.
   */
  [[nodiscard]] Reduction
  assemble(HighFidelityModel      &high_fidelity,
           ReducedBasis            basis,
           Snapshots               snapshots,
           BuildRecord             record,
           const ReductionOptions &options);
} // namespace ersatz
