#pragma once

#include "studies/pages/document.h"

#include <ersatz/model/field_basis.h>

#include <optional>

namespace ersatz::studies
{
  /// The field at @p point in bands of colour: a plane mesh from above, a solid at a slant, and a
  /// displacement on the deformed shape. Nothing unless the nodes lie in two or three dimensions.
  [[nodiscard]] std::optional<Figure>
  draw_field(const FieldBasis &basis, const Vector &point);
} // namespace ersatz::studies
