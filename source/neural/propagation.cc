#include "neural/propagation.h"

#include <algorithm>

namespace ersatz::neural
{
  namespace
  {
    /// gradient = [inputs, 1]^T slopes.
    void
    weight_gradient(ConstFloats inputs, ConstFloats slopes, FloatMatrix &gradient)
    {
      multiply_tiled(inputs.transposed(), slopes, gradient.view().rows(0, inputs.n_columns));
      const float one = 1;
      multiply_tiled({&one, 1, inputs.n_rows, 0, 0}, slopes,
                     gradient.view().rows(inputs.n_columns, 1));
    }
  } // namespace

  Floats
  Trace::inputs(std::size_t n_points, std::size_t n_inputs)
  {
    return stages[0].values.reshape(n_points, n_inputs);
  }

  void
  PackedNetwork::pack(const std::vector<Layer> &layers)
  {
    const auto pack_sum = [](ConstFloats matrix, Sum &sum) {
      sum.weights.pack(matrix);
      sum.weights.try_halves();
      sum.transposed.pack(matrix.rows(0, matrix.n_rows - 1).transposed());
    };
    packed.resize(layers.size());
    for (std::size_t l = 0; l < layers.size(); ++l)
      {
        packed[l].activation = layers[l].activation;
        packed[l].shortcut   = layers[l].shortcut;
        pack_sum(layers[l].weights, packed[l].sums);
        if (layers[l].activation == Activation::gated)
          pack_sum(layers[l].gates, packed[l].gates);
      }
  }

  Floats
  PackedNetwork::forward(Trace &trace, bool for_backward) const
  {
    trace.stages.resize(std::max(trace.stages.size(), packed.size() + 1));
    const auto values = [&](std::size_t l) -> Buffer & {
      return trace.stages[for_backward ? l : l % 3].values;
    };

    const std::size_t n_points = values(0).view().n_rows;
    for (std::size_t l = 0; l < packed.size(); ++l)
      {
        const PackedLayer &layer   = packed[l];
        const std::size_t  n_units = layer.sums.weights.n_columns();
        const Floats       result  = values(l + 1).reshape(n_points, n_units);
        const auto         sum_up  = [&](const Sum &sum, Buffer &buffer) {
          multiply_tiled(values(l).view(), sum.weights, buffer.reshape(n_points, n_units),
                                  Start::biases);
          return buffer.view().data;
        };
        if (layer.activation == Activation::identity && layer.shortcut == 0)
          {
            sum_up(layer.sums, values(l + 1));
            continue;
          }

        Trace::Stage &stage = trace.stages[for_backward ? l : 0];
        Units         units;
        units.size   = n_points * n_units;
        units.values = result.data;
        units.sums   = sum_up(layer.sums, stage.sums);
        if (layer.activation == Activation::gated)
          units.gates = sum_up(layer.gates, stage.gates);
        if (layer.shortcut > 0)
          units.shortcut = values(l + 1 - layer.shortcut).view().data;
        activate(layer.activation, units, for_backward);
      }
    return values(packed.size()).view();
  }

  ConstFloats
  PackedNetwork::backward(Trace &trace, ConstFloats slopes, std::vector<Layer> *gradients) const
  {
    const std::size_t n_points = slopes.n_rows;
    for (std::size_t l = 0; l < packed.size(); ++l)
      {
        const std::size_t width = trace.stages[l].values.view().n_columns;
        std::fill_n(trace.stages[l].slopes.reshape(n_points, width).data, n_points * width, 0.F);
      }

    for (std::size_t l = packed.size(); l-- > 0;)
      {
        const PackedLayer &layer = packed[l];
        Trace::Stage      &stage = trace.stages[l];
        const std::size_t  size  = n_points * slopes.n_columns;
        if (layer.shortcut > 0)
          combine(size, 1, slopes.data, 1, trace.stages[l + 1 - layer.shortcut].slopes.view().data);

        const auto go_through = [&](const Sum &sum, Buffer &kept, FloatMatrix Layer::*matrix) {
          ConstFloats sum_slopes = slopes;
          if (layer.activation != Activation::identity)
            {
              scale_entries(size, slopes.data, kept.view().data);
              sum_slopes = kept.view();
            }
          if (gradients != nullptr)
            weight_gradient(stage.values.view(), sum_slopes, (*gradients)[l].*matrix);
          if (gradients == nullptr || l > 0)
            multiply_tiled(sum_slopes, sum.transposed, stage.slopes.view(), Start::result);
        };
        go_through(layer.sums, stage.sums, &Layer::weights);
        if (layer.activation == Activation::gated)
          go_through(layer.gates, stage.gates, &Layer::gates);
        slopes = stage.slopes.view();
      }
    return slopes;
  }

  std::vector<FloatMatrix *>
  matrices_of(std::vector<Layer> &layers)
  {
    std::vector<FloatMatrix *> matrices;
    for (Layer &layer : layers)
      {
        matrices.push_back(&layer.weights);
        if (layer.activation == Activation::gated)
          matrices.push_back(&layer.gates);
      }
    return matrices;
  }
} // namespace ersatz::neural
