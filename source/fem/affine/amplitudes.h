#pragma once

#include "fem/physics/form.h"

#include <set>

namespace ersatz::fem
{
  /// A form that need not separate, as the sum of amplitudes a_j(y) times forms that depend only on
  /// the shape parameters. For `if(x < c, q, 0)` the amplitude is q, and c gives the shape.
  struct Amplitudes
  {
    /// Without constant factors, and each once.
    std::vector<Formula>   formulas;
    std::set<unsigned int> shape_parameters;
  };

  /// It reads only the formulas. @p known_shape_parameters are among those returned.
  [[nodiscard]] Amplitudes
  find_amplitudes(const Form &form, const std::set<unsigned int> &known_shape_parameters = {});
} // namespace ersatz::fem
