#pragma once

#include "neural/scaling.h"

namespace ersatz::neural
{
  /**
   * The last layer as it is trained. Its units are laid out as in Encoding, but along the
   * encoder's directions, and each is scaled by how much is left to learn of it.
   */
  class Head
  {
  public:
    /// Fits the best vectors that do not depend on the inputs to @p examples.
    Head(const ExampleEncoder &encoder, ConstFloats examples);

    /// Sets the biases of @p layer to that fit.
    void
    start_at_baseline(Layer &layer) const;

    /// The predictions, a row of directions and outputs per example, from the layer's @p units.
    void
    predict(ConstFloats examples, ConstFloats units, Floats predictions) const;

    /// Replaces @p units by the derivatives by them, given @p slopes by the predictions.
    void
    pull_back(ConstFloats examples, ConstFloats slopes, Floats units) const;

    /// The weights that give a TrainedSurrogate's units, and the way back.
    [[nodiscard]] FloatMatrix
    fold(const FloatMatrix &weights) const;
    [[nodiscard]] FloatMatrix
    unfold(const FloatMatrix &weights) const;

  private:
    /// @p weights with each factor's block of columns times @p map, and the sizes times
    /// @p size_scale.
    [[nodiscard]] FloatMatrix
    map_blocks(const FloatMatrix &weights, ConstView map, float size_scale) const;

    const Matrix       &directions;
    const ExampleLayout layout;

    /// A row per factor, and a scale per direction.
    Matrix             baseline;
    std::vector<float> scales;
  };
} // namespace ersatz::neural
