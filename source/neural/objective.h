#pragma once

#include "neural/scaling.h"

#include <memory>

namespace ersatz::neural
{
  /// The sum of the relative errors of @p predictions, which are replaced by @p weight times its
  /// derivatives by them.
  double
  relative_errors(const ExampleLayout &layout,
                  ConstFloats          examples,
                  Floats               predictions,
                  float                weight);

  /// One process's stream of batches, and the loss on them.
  class Objective
  {
  public:
    virtual ~Objective() = default;

    /// Fills @p batch with the next examples.
    virtual void
    draw(Floats batch) = 0;

    /// Replaces the @p predictions for the last @p batch by @p weight times the derivatives of its
    /// losses by them.
    virtual void
    differentiate(ConstFloats batch, Floats predictions, float weight) = 0;
  };

  /// The relative error on @p examples, which come in a new random order on each pass.
  [[nodiscard]] std::unique_ptr<Objective>
  make_label_objective(const ExampleLayout &layout, FloatMatrix examples, std::uint64_t seed);

  /// The energy functional at fresh points, relative to the energy of the prediction. Its
  /// derivative is that of half the squared relative error in the energy norm.
  [[nodiscard]] std::unique_ptr<Objective>
  make_energy_objective(const ExampleEncoder  &encoder,
                        const TrainingProblem &problem,
                        std::uint64_t          seed);
} // namespace ersatz::neural
