#pragma once

#include "fem/assembly/discrete_problem.h"

#include <filesystem>

namespace ersatz::fem
{
  /// The temperature or displacement, a row per node of @p unknowns.
  [[nodiscard]] Matrix
  to_physical(const WeakForm &weak, const Vector &point, ConstView unknowns);

  // See FiniteElementModel for these two.
  void
  write_field(const DiscreteProblem       &problem,
              const std::filesystem::path &path,
              const Vector                &point,
              const Vector                &solution);
  void
  write_relevance(const DiscreteProblem       &problem,
                  const std::filesystem::path &path,
                  const Vector                &point,
                  const Vector                &relevance);
} // namespace ersatz::fem
