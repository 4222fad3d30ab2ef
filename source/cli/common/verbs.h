#pragma once

#include "cli/common/arguments.h"

namespace ersatz::cli
{
  /// The exit statuses.
  enum class Status
  {
    done                  = 0,
    failed                = 1,
    bad_input             = 2,
    tolerance_not_reached = 3
  };

  /// A verb declares its arguments, parses them and does its job.
  using VerbFunction = Status (*)(Arguments &);

  struct Verb
  {
    const char  *name;
    const char  *summary;
    VerbFunction run;
  };

#define ERSATZ_ONLINE_VERB(name, summary) Status run_##name(Arguments &arguments);
#define ERSATZ_OFFLINE_VERB(name, summary) Status run_##name(Arguments &arguments);
#include "cli/verbs.inc"

  /**
   * Runs the one of @p verbs that the command line names, or answers `--help` or `--version`, and
   * turns any exception into a message and a status. Only the process that @p is_speaker prints
   * help, and the failures that all ranks share: those of type ersatz::Exception.
   */
  [[nodiscard]] Status
  run_program(const std::vector<Verb> &verbs, int argc, char **argv, bool is_speaker = true);
} // namespace ersatz::cli
