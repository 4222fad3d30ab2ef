#pragma once

#include <ersatz/reduced/reduced_operators.h>

namespace ersatz
{
  /// The rows of the residuals' factors are half of a large model's file, and only bounds read
  /// them. Without them the bounds still hold, but are very wide.
  enum class ResidualRows
  {
    read,
    skip
  };

  /// As ReducedOperators::load().
  [[nodiscard]] ReducedOperators
  load_operators(const ArchiveReader &archive, std::size_t n_parameters, ResidualRows rows);
} // namespace ersatz
