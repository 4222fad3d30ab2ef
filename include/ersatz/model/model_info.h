#pragma once

#include <ersatz/model/model.h>

namespace ersatz
{
  /// What @p model holds and how it was made, in lines for people to read.
  [[nodiscard]] std::string
  describe(const Model &model);

  /// The same as one JSON object, with the whole build record. It ends with a line break.
  [[nodiscard]] std::string
  describe_as_json(const Model &model);

  /// Names the basis and the network, so that a study can be matched with the model that it is of.
  [[nodiscard]] std::string
  model_id(const Model &model);
} // namespace ersatz
