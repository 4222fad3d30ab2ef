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

  /// Runs @p work on the points of @p rows, and says in which row any ExcInvalidPoint from it lies.
  void
  naming_rows(const TableRows &rows, const std::function<void()> &work);
} // namespace ersatz::cli
