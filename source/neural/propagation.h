#pragma once

#include <ersatz/neural/trained_surrogate.h>

#include "neural/kernels.h"

namespace ersatz::neural
{
  /// The memory of one batch on its way through a network.
  class Trace
  {
  public:
    /// Room for the caller to put the inputs in.
    Floats
    inputs(std::size_t n_points, std::size_t n_inputs);

  private:
    friend class PackedNetwork;

    /// Entry l belongs to layer l, and `values` and `slopes` to its input.
    struct Stage
    {
      Buffer values;
      Buffer sums;
      Buffer gates;
      Buffer slopes;
    };

    std::vector<Stage> stages{4};
  };

  /// Layers in the form that the kernels read.
  class PackedNetwork
  {
  public:
    void
    pack(const std::vector<Layer> &layers);

    /// The last layer's values at the trace's inputs. Unless backward() is to follow, the layers
    /// share a few buffers, so that a small batch never leaves the cache.
    Floats
    forward(Trace &trace, bool for_backward) const;

    /// Back-propagation of @p slopes, the derivatives by what forward() gave. Fills @p gradients,
    /// shaped like the layers, or if that is null returns the derivatives by the inputs.
    ConstFloats
    backward(Trace &trace, ConstFloats slopes, std::vector<Layer> *gradients) const;

  private:
    struct Sum
    {
      PackedMatrix weights;

      /// Without the biases.
      PackedMatrix transposed;
    };

    struct PackedLayer
    {
      Sum          sums;
      Sum          gates;
      Activation   activation = Activation::identity;
      unsigned int shortcut   = 0;
    };

    std::vector<PackedLayer> packed;
  };

  /// Each layer's weights, then its gates if it has any.
  [[nodiscard]] std::vector<FloatMatrix *>
  matrices_of(std::vector<Layer> &layers);

  /// Entry by entry, between any strides and precisions.
  template <typename From, typename To>
  void
  convert(MatrixView<From> from, MatrixView<To> to)
  {
    for (std::size_t i = 0; i < from.n_rows; ++i)
      for (std::size_t j = 0; j < from.n_columns; ++j)
        to(i, j) = static_cast<To>(from(i, j));
  }
} // namespace ersatz::neural
