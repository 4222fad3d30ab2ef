#pragma once

#include <ersatz/model/model.h>

namespace ersatz::cli
{
  /// Prints @p title, then how accurate and fast each method of @p model is and which to use.
  /// Collective.
  void
  print_summary(const std::string &title, const Model &model);
} // namespace ersatz::cli
