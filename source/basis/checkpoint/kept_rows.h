#pragma once

#include "basis/checkpoint/notes.h"

#include <chrono>

namespace ersatz
{
  /**
   * The state of a long loop, a few numbers and some distributed vectors, which is saved when
   * enough work has passed and can be taken up on any number of ranks. Two files take turns, so
   * that a kill during a save leaves the state before. All functions are collective.
   */
  class KeptRows
  {
  public:
    /// What a loop has done so far.
    struct State
    {
      Vector numbers;
      Matrix rows;
    };

    /// Only its keys are used, and only if something is read or written.
    using LayoutSource = std::function<FieldLayout()>;

    /// The topic of @p loop_notes must say all that the loop depends on. @p rank_groups may also
    /// be one of the groups of a build, if all of them do the same.
    KeptRows(Notes        loop_notes,
             std::size_t  n_state_numbers,
             LayoutSource layout_source,
             RankGroups   rank_groups);

    /// The last state that an earlier run saved.
    [[nodiscard]] std::optional<State>
    recall();

    /// Whether a few seconds have passed since the last save, and so many that the next one costs a
    /// few percent.
    [[nodiscard]] bool
    is_due() const;

    /// Saves @p rows or, if they @p are_summands, their sum over the groups.
    void
    save(const Vector &numbers, ConstView rows, bool are_summands = false);

  private:
    /// The state in a file, with the head of its records; nothing unless all of it is whole.
    [[nodiscard]] std::optional<State>
    read(unsigned int file_number) const;

    Notes        notes;
    std::size_t  n_numbers;
    LayoutSource layout;
    RankGroups   ranks;
    std::size_t  n_saves = 0;

    std::chrono::steady_clock::time_point last_save        = std::chrono::steady_clock::now();
    double                                seconds_per_save = 0;
  };

  class AffineSystem;

  /// Makes @p system solve for its liftings, but for those that @p notes have kept. Collective.
  void
  solve_liftings(AffineSystem &system, const Notes &notes);
} // namespace ersatz
