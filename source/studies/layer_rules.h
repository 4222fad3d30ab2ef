#pragma once

#include <ersatz/neural/trained_surrogate.h>
#include <ersatz/parameters/interval.h>

namespace ersatz::studies
{
  /// One point's way through the layers of a network, and the rules that send relevance back along
  /// it.
  class LayerPass
  {
  public:
    LayerPass(const std::vector<Layer> &network, Vector inputs);

    /// The values of the last layer.
    [[nodiscard]] const Vector &
    head() const;

    /**
     * The epsilon rule. A unit's relevance is its value times its multiplier; those of the head
     * are @p multipliers, and those of the inputs are returned. A unit that is no rectifier counts
     * as its tangent, whose offset is one more bias. What biases take is added to @p absorbed.
     */
    [[nodiscard]] Vector
    epsilon_rule(const Vector &multipliers, double &absorbed) const;

    /// The inputs' shares, which add up to at most 1, in @p direction times the head: by the z+
    /// rule, and in the first layer by the box rule for inputs in @p box.
    [[nodiscard]] Vector
    deep_taylor_rule(const Vector &direction, const std::vector<Interval> &box) const;

  private:
    /// A unit's two sums, its value before any shortcut, and the derivatives of that by the sums.
    struct Unit
    {
      double sum, gate, value, by_sum, by_gate;
    };

    [[nodiscard]] static std::vector<Unit>
    respond(const Layer &layer, const Vector &inputs);

    /// Zeros in the shape of `values`.
    [[nodiscard]] std::vector<Vector>
    zeros() const;

    const std::vector<Layer> &layers;

    /// The inputs of each layer, then the head.
    std::vector<Vector>            values;
    std::vector<std::vector<Unit>> units;
  };
} // namespace ersatz::studies
