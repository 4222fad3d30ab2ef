#pragma once

#include <ersatz/workflow/problem_file.h>

namespace ersatz
{
  /// A text that changes with the finite-element problem and its mesh, but not with how that is
  /// solved, reduced or learned.
  [[nodiscard]] std::string
  identity_of(const ProblemFile &problem);
} // namespace ersatz
