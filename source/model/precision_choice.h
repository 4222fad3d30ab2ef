#pragma once

#include <ersatz/model/model_contents.h>

namespace ersatz
{
  /// Whether batches without bounds try single precision. Fixed points decide, so that an answer
  /// does not depend on the other rows.
  struct PrecisionChoice
  {
    /// For a model with a reduced solve.
    explicit PrecisionChoice(const ModelContents &contents);

    /// That of the build, or else zero.
    double tolerance = 0;

    bool single_pays = false;
  };
} // namespace ersatz
