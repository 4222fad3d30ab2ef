#pragma once

#include "neural/kernels.h"

#include <memory>

namespace ersatz::neural
{
  /// An optimiser's memory of one matrix of weights.
  class Descent
  {
  public:
    virtual ~Descent() = default;

    [[nodiscard]] static std::unique_ptr<Descent>
    create(TrainingOptions::Optimizer optimizer, std::size_t n_rows, std::size_t n_columns);

    /// Replaces the finite @p gradient by what a step of rate 1 subtracts from the weights.
    virtual void
    make_direction(FloatMatrix &gradient) = 0;
  };

} // namespace ersatz::neural
