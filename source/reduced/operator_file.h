#pragma once

#include <ersatz/reduced/reduced_operators.h>

namespace ersatz
{
  /// So many rows of a residual's factor usually hold most of its norm.
  constexpr std::size_t n_leading_rows = 8;

  /// The rows of the residuals' factors are half of a large model's file, and only bounds read more
  /// than the leading ones. With those alone the bounds still hold, but are very wide.
  enum class ResidualRows
  {
    all,
    leading
  };

  /// As ReducedOperators::load().
  [[nodiscard]] ReducedOperators
  load_operators(const ArchiveReader &archive, std::size_t n_parameters, ResidualRows rows);
} // namespace ersatz
