#pragma once

#include "basis/side_by_side.h"
#include "cli/common/progress_display.h"
#include "cli/common/verbs.h"

#include <ersatz/workflow/problem_file.h>

namespace ersatz::cli
{
  [[nodiscard]] Communicator
  world();

  /// Whether this is the rank that reads tables and prints.
  [[nodiscard]] bool
  is_speaker();

  /// Prints @p text once.
  void
  print_once(const std::string &text);

  /// A callback that shows the speaker's progress on @p display, and no other rank's.
  [[nodiscard]] ProgressCallback
  speaker_progress(ProgressDisplay &display);

  void
  declare_settings(Arguments &arguments, std::vector<std::string> &settings);

  /// The problem file at @p path on all ranks, which must not be among the files @p outputs.
  [[nodiscard]] ProblemFile
  read_problem(const std::string              &path,
               const std::vector<std::string> &settings,
               const std::vector<std::string> &outputs);
} // namespace ersatz::cli
