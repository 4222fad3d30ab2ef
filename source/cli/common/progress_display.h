#pragma once

#include <ersatz/base/progress.h>

#include <chrono>

namespace ersatz::cli
{
  /// For verbs that are usually done at once: a stage that ends within these seconds is not shown.
  inline constexpr double brief_seconds = 2;

  /// Shows progress on standard error: on a terminal a bar with the time left, elsewhere a line at
  /// the end of each stage and a few during long ones. For one thread at a time.
  class ProgressDisplay
  {
  public:
    /// A stage that ends within @p quiet_seconds is not shown.
    explicit ProgressDisplay(double quiet_seconds = 0);
    ProgressDisplay(const ProgressDisplay &) = delete;
    ~ProgressDisplay();

    void
    show(const Progress &progress);

    /// Calls show(), for as long as this object lives.
    [[nodiscard]] ProgressCallback
    callback();

    /// Ends the current stage, so that other text can follow.
    void
    finish();

  private:
    [[nodiscard]] double
    seconds_in_stage() const;
    void
    erase_bar();

    double                                quiet_time;
    bool                                  is_terminal;
    int                                   n_exceptions_at_start;
    Progress                              current;
    std::chrono::steady_clock::time_point stage_start;
    double                                next_display = 0;
    bool                                  has_bar      = false;
  };
} // namespace ersatz::cli
