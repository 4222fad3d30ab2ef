#pragma once

#include "reduced/operator_file.h"

#include <ersatz/model/model.h>

namespace ersatz
{
  /// As Model::load(). A model without all its @p rows is not for saving.
  [[nodiscard]] Model
  load_model(const std::filesystem::path &path, ResidualRows rows);
} // namespace ersatz
