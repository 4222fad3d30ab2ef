#pragma once

#include <ersatz/neural/relu_network.h>

#include <map>

namespace ersatz::relu
{
  /// An affine function of the signals of a Circuit, which stands for some exact value.
  struct Wire
  {
    std::map<std::size_t, double> weights;
    double                        constant = 0;

    /// Bounds of the sum of the terms' magnitudes, and of the distance from the exact value.
    double size  = 0;
    double error = 0;

    /// The error once the network has added the terms up.
    [[nodiscard]] double
    summed_error() const;
  };

  /// a x + b z.
  [[nodiscard]] Wire
  combine(double a, const Wire &x, double b = 0, const Wire &z = {});

  /// Small networks that feed each other. Its signals are the inputs, then the result of each gate.
  class Circuit
  {
  public:
    explicit Circuit(std::size_t input_size);

    /// The signal that @p gate gives for @p operands.
    [[nodiscard]] std::size_t
    add_gate(Network gate, std::vector<Wire> operands);

    /// One network for @p results. Gates run as early as they can, and a signal is carried along
    /// only for as long as it is needed.
    [[nodiscard]] Network
    build(const std::vector<Wire> &results) const;

  private:
    struct Gate
    {
      Network           network;
      std::vector<Wire> operands;
    };

    std::size_t       n_inputs;
    std::vector<Gate> gates;

    /// For each signal, the round in which it appears.
    std::vector<std::size_t> rounds;
  };
} // namespace ersatz::relu
