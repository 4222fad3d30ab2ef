#pragma once

#include "cli/common/study_request.h"

#include <ersatz/studies/explanation.h>

namespace ersatz::cli
{
  /// The arguments of `explain`, which both programs take.
  struct ExplainRequest
  {
    explicit ExplainRequest(Arguments &arguments);

    /// Reads the points, and explains each. @throws ExcInvalidInput naming the row.
    [[nodiscard]] std::vector<Explanation>
    explain_points(const Model &model) const;

    ExplanationOptions       options;
    StudyRequest             study;
    std::vector<std::string> points;
    std::string              field;
  };
} // namespace ersatz::cli
