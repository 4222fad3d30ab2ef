#pragma once

#include "basis/checkpoint/record_file.h"
#include "basis/field_order.h"

#include <ersatz/basis/reduce.h>
#include <ersatz/system/affine_system.h>

#include <chrono>

namespace ersatz
{
  class Fingerprint;

  /// What one step of a build has computed.
  struct Step
  {
    /// The same on all ranks.
    std::vector<Matrix> numbers;

    /// Owned entries, a row each.
    Matrix vectors = {};

    /// Once the step is kept, a key that no other has. Steps that build on it are named after it.
    RecordKey stamp = 0;
  };

  /**
   * The steps of the greedy, kept in the checkpoint for a later run on any number of ranks. Each is
   * named by a key made of all that it depends on, so that a stale step is never found, and nothing
   * is ever changed or erased.
   *
   * Without a checkpoint nothing is kept or found. All functions that touch the file are collective
   * over the ranks of all groups, which are given the first group's results.
   */
  class StepMemory
  {
  public:
    /// What grows is saved twice as often as the checkpoint asks, since the solves within a step
    /// are kept only after two intervals.
    StepMemory(AffineSystem &system, const ReductionOptions &options);

    /// A key for what depends on the system's terms, to rounding, and on its solver's tolerance.
    [[nodiscard]] RecordKey
    key(std::string_view name, const Vector &details = {}) const;

    /// One for what depends on the outputs too.
    [[nodiscard]] RecordKey
    output_key(std::string_view name, std::size_t index) const;

    /// What an earlier run wrote last under @p key.
    [[nodiscard]] std::optional<Step>
    read(RecordKey key);

    /// Keeps a step at once, and returns its stamp. @throws ExcInvalidInput if the disk is full.
    RecordKey
    write(RecordKey key, const std::vector<ConstView> &numbers, ConstView vectors = {});

    /// Keeps a finished @p result and saves what grows, unless the build has only just begun.
    void
    keep(RecordKey key, const Step &result);

    /// An earlier run's result, or else that of @p compute, which is kept.
    [[nodiscard]] Step
    recall_or(RecordKey key, const std::function<Step()> &compute);

    /// The same for a result that is one matrix.
    [[nodiscard]] Matrix
    recall_or(RecordKey key, const std::function<Matrix()> &compute);

    /// While the returned handle lives, pause() calls @p save when that is due.
    using Saver = std::shared_ptr<const std::function<void()>>;
    [[nodiscard]] Saver
    on_save(std::function<void()> save);

    /// Marks a moment at which all that grows is whole, and could be saved.
    void
    pause();

    /// How often all work so far has been saved.
    [[nodiscard]] std::size_t
    n_saves() const;

    /// Whether the next save is well overdue by this rank's clock, because a step takes long.
    [[nodiscard]] bool
    is_overdue() const;

    const RankGroups ranks;

  private:
    using Clock = std::chrono::steady_clock;

    /// A stamp that stays the same from run to run as long as the @p prints do.
    [[nodiscard]] RecordKey
    identify(std::string_view name, const Fingerprint &prints);

    [[nodiscard]] bool
    is_due() const;

    void
    save();

    const bool                          is_on;
    const std::size_t                   n_owned;
    const std::chrono::duration<double> interval;

    /// In the first group, and on its first rank.
    std::optional<FieldOrder> order;
    std::optional<RecordFile> file;

    bool      has_earlier_steps = false;
    RecordKey system_key        = 0;
    RecordKey outputs_key       = 0;
    RecordKey last_stamp        = 0;

    std::vector<Saver::weak_type> savers;
    std::size_t                   save_count = 0;
    Clock::time_point             last_save  = Clock::now();
  };
} // namespace ersatz
