#pragma once

#include "cli/common/verbs.h"

namespace ersatz::cli
{
  /// Replaces this process by `ersatz-offline`, from the same folder, with the same arguments. The
  /// process keeps its identity, so it stays a rank of any MPI job.
  [[noreturn]] Status
  hand_over(Arguments &arguments);
} // namespace ersatz::cli
