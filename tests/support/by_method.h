#pragma once

#include <ersatz/model/model.h>

namespace ersatz::tests
{
  /// The default options, but for the method.
  [[nodiscard]] inline EvaluationOptions
  by(Method method)
  {
    EvaluationOptions options;
    options.method = method;
    return options;
  }
} // namespace ersatz::tests
