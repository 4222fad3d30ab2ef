#include "cli/common/progress_display.h"

#include <fmt/core.h>

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <exception>

namespace ersatz::cli
{
  namespace
  {
    constexpr double seconds_between_bars      = 0.1;
    constexpr double seconds_to_first_line     = 10;
    constexpr double max_seconds_between_lines = 600;

    bool
    can_draw()
    {
      const char *terminal = std::getenv("TERM");
      return ::isatty(STDERR_FILENO) &&
             (terminal == nullptr || std::string_view(terminal) != "dumb");
    }

    std::size_t
    terminal_width()
    {
      winsize size{};
      return ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
    }

    std::string
    duration(double seconds)
    {
      if (seconds < 100)
        return fmt::format("{:.{}f} s", seconds, seconds < 10 ? 1 : 0);
      return seconds < 6000 ? fmt::format("{:.0f} min", seconds / 60)
                            : fmt::format("{:.1f} h", seconds / 3600);
    }

    /// Such as `40%, 12 s left, N = 12`.
    std::string
    standing(const Progress &progress, double seconds)
    {
      std::string text = fmt::format("{:.0f}%", 100 * progress.fraction);
      if (progress.fraction > 0.005 && progress.fraction < 1)
        text += fmt::format(", {} left", duration(seconds * (1 / progress.fraction - 1)));
      return progress.detail.empty() ? text : text + ", " + progress.detail;
    }

    std::string
    bar(double fraction)
    {
      const std::size_t width = 20;
      return fmt::format("[{:-<{}}]", std::string(std::lround(fraction * width), '#'), width);
    }

    void
    put(const std::string &text)
    {
      std::fputs(text.c_str(), stderr);
    }
  } // namespace

  ProgressDisplay::ProgressDisplay(double quiet_seconds)
    : quiet_time(quiet_seconds)
    , is_terminal(can_draw())
    , n_exceptions_at_start(std::uncaught_exceptions())
  {}

  ProgressDisplay::~ProgressDisplay()
  {
    if (std::uncaught_exceptions() > n_exceptions_at_start)
      erase_bar();
    else
      finish();
  }

  void
  ProgressDisplay::show(const Progress &progress)
  {
    if (progress.stage != current.stage)
      {
        finish();
        stage_start  = std::chrono::steady_clock::now();
        next_display = is_terminal ? quiet_time : seconds_to_first_line;
      }
    current          = progress;
    current.fraction = progress.fraction > 0 ? std::min(progress.fraction, 1.0) : 0;

    const double seconds = seconds_in_stage();
    if (current.stage.empty() || seconds < next_display)
      return;
    if (is_terminal)
      {
        const std::string line =
          fmt::format("{} {} {}", current.stage, bar(current.fraction), standing(current, seconds));
        put(fmt::format("\r{:.{}}\033[K", line, terminal_width() - 1));
        has_bar      = true;
        next_display = seconds + seconds_between_bars;
      }
    else
      {
        put(fmt::format("{}: {}\n", current.stage, standing(current, seconds)));
        next_display = seconds + std::min(seconds, max_seconds_between_lines);
      }
  }

  ProgressCallback
  ProgressDisplay::callback()
  {
    return [this](const Progress &progress) { show(progress); };
  }

  void
  ProgressDisplay::finish()
  {
    erase_bar();
    if (const double seconds = seconds_in_stage(); !current.stage.empty() && seconds >= quiet_time)
      put(fmt::format("{}: {} ({})\n", current.stage,
                      current.detail.empty() ? "done" : current.detail, duration(seconds)));
    current = {};
  }

  double
  ProgressDisplay::seconds_in_stage() const
  {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - stage_start).count();
  }

  void
  ProgressDisplay::erase_bar()
  {
    if (has_bar)
      put("\r\033[K");
    has_bar = false;
  }
} // namespace ersatz::cli
