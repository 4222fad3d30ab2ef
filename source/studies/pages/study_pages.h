#pragma once

#include "studies/pages/charts.h"
#include "studies/pages/document.h"

#include <ersatz/studies/report.h>

namespace ersatz::studies
{
  /// The tables and figures of a study or a check, from its JSON.
  /// @throws ExcInvalidInput if @p study is none, or not one of @p model.
  [[nodiscard]] Document
  study_pages(const Model &model, const StudyRecord &study);
} // namespace ersatz::studies
