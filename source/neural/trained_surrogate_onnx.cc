#include <ersatz/neural/onnx_graph.h>
#include <ersatz/neural/trained_surrogate.h>

namespace ersatz
{
  namespace
  {
    using Value = OnnxGraph::Value;

    Value
    add_sum(OnnxGraph &graph, const Value &input, MatrixView<const float> matrix)
    {
      const std::size_t n_inputs = matrix.n_rows - 1;
      const Value       biases   = graph.constant(matrix.rows(n_inputs, 1));
      if (n_inputs == 0)
        return graph.repeat(biases);
      return graph.apply("Gemm", {input, graph.constant(matrix.rows(0, n_inputs)), biases});
    }

    Value
    add_units(OnnxGraph &graph, const Value &input, const Layer &layer)
    {
      Value sums = add_sum(graph, input, layer.weights);
      if (layer.activation == Activation::identity)
        return sums;
      if (layer.activation == Activation::relu || layer.activation == Activation::tanh)
        return graph.apply(layer.activation == Activation::relu ? "Relu" : "Tanh", {sums});
      const Value share = graph.apply("Sigmoid", {sums});
      if (layer.activation == Activation::silu)
        return graph.apply("Mul", {sums, share});
      BasicMatrix<float> doubled = layer.gates;
      for (std::size_t i = 0; i < doubled.size(); ++i)
        doubled.data()[i] *= 2;
      return graph.apply("Mul", {share, add_sum(graph, input, doubled)});
    }

    /// The two names let a tool cut the layers out of the graph.
    Value
    add_layers(OnnxGraph &graph, const Value &inputs, const std::vector<Layer> &layers)
    {
      std::vector<Value> values = {
        graph.cast(inputs, OnnxGraph::Type::float32, "first_layer_input")};
      for (const Layer &layer : layers)
        {
          Value units = add_units(graph, values.back(), layer);
          if (layer.shortcut > 0)
            units = graph.apply("Add", {units, values[values.size() - layer.shortcut]});
          values.push_back(units);
        }
      return graph.cast(graph.apply("Identity", {values.back()}, {}, "last_layer_output"),
                        OnnxGraph::Type::float64);
    }

    Value
    add_coefficients(OnnxGraph &graph, const Encoding &code, const Value &points, const Value &head)
    {
      const std::size_t size      = code.n_coefficients;
      const std::size_t n_factors = code.factors.size();
      if (n_factors == 0)
        return graph.repeat(graph.constant(Matrix(1, size)));

      const Value sizes   = graph.apply("Exp", {graph.columns(head, n_factors * size, n_factors)});
      const Value weights = graph.apply("Mul", {graph.evaluate(code.factors, points), sizes});
      Value       sum;
      for (std::size_t j = 0; j < n_factors; ++j)
        {
          const Value term =
            graph.apply("Mul", {graph.columns(weights, j, 1), graph.columns(head, j * size, size)});
          sum = j == 0 ? term : graph.apply("Add", {sum, term});
        }
      return sum;
    }

    Value
    add_output(OnnxGraph           &graph,
               const LearnedOutput &output,
               const Value         &points,
               const Value         &units)
    {
      Value baseline = graph.evaluate({output.baseline}, points);
      if (output.factors.empty())
        return baseline;
      Value values = graph.apply("Mul", {units, graph.number(output.scale)});
      values       = graph.apply("Add", {values, graph.number(output.offset)});
      if (output.logarithmic)
        values = graph.apply("Exp", {values});
      const Value terms = graph.apply("Mul", {graph.evaluate(output.factors, points), values});
      return graph.apply("Add", {baseline, graph.apply("ReduceSum", {terms, graph.integers({1})})});
    }
  } // namespace

  std::string
  TrainedSurrogate::add_to(OnnxGraph &graph, const std::string &points) const
  {
    const Encoding    &code = encoding();
    const Value        head = add_layers(graph, graph.evaluate(code.inputs, points), layers());
    std::vector<Value> results;
    if (code.n_coefficients > 0)
      results.push_back(add_coefficients(graph, code, points, head));

    std::size_t unit = code.factors.size() * (code.n_coefficients + 1);
    for (const LearnedOutput &output : code.outputs)
      {
        const std::size_t n_units = output.factors.size();
        results.push_back(add_output(graph, output, points, graph.columns(head, unit, n_units)));
        unit += n_units;
      }
    return graph.join(results);
  }
} // namespace ersatz
