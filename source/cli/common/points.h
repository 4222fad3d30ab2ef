#pragma once

#include "cli/common/arguments.h"

#include <ersatz/base/table.h>

namespace ersatz::cli
{
  /// Declares the words POINTS.
  void
  declare_points(Arguments &arguments, std::vector<std::string> &words);

  /// The points that @p words give for the parameters @p names: a file, `-`, `name=value` words
  /// or, where there are no parameters, nothing. Under MPI, call it on one rank.
  [[nodiscard]] TableReader
  open_points(const std::vector<std::string> &words, const std::vector<std::string> &names);
} // namespace ersatz::cli
