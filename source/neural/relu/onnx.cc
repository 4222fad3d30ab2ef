#include <ersatz/neural/onnx_graph.h>
#include <ersatz/neural/relu_network.h>

#include <numeric>

// ONNX has no sparse product. Rows of like length gather their inputs, scale them and add them up.
// Values have a row per unit here, so that what is gathered is contiguous.

namespace ersatz::relu
{
  namespace
  {
    using Value = OnnxGraph::Value;

    /// A layer's results, and the row of them in which each unit stands.
    struct Units
    {
      Value                     value;
      std::vector<std::int64_t> places;
    };

    /// The rows of @p map by the length to which zeros pad them.
    std::map<std::size_t, std::vector<std::size_t>>
    rows_by_length(const AffineMap &map)
    {
      std::map<std::size_t, std::vector<std::size_t>> groups;
      for (std::size_t row = 0; row < map.n_rows(); ++row)
        {
          std::size_t length = 1;
          while (length < map.starts[row + 1] - map.starts[row])
            length += (length + 1) / 2;
          groups[length].push_back(row);
        }
      return groups;
    }

    Value
    add_rows(OnnxGraph                      &graph,
             const Units                    &inputs,
             const AffineMap                &map,
             const std::vector<std::size_t> &rows,
             std::size_t                     length)
    {
      std::vector<std::int64_t> sources(rows.size() * length);
      Matrix                    weights(sources.size(), 1), biases(rows.size(), 1);
      for (std::size_t i = 0; i < rows.size(); ++i)
        {
          biases(i, 0) = map.biases[rows[i]];
          for (std::size_t k = map.starts[rows[i]], to = i * length; k < map.starts[rows[i] + 1];
               ++k, ++to)
            {
              sources[to]    = inputs.places[map.columns[k]];
              weights(to, 0) = map.weights[k];
            }
        }
      Value sums = graph.apply("Gather", {inputs.value, graph.integers(std::move(sources))});
      sums       = graph.apply("Mul", {sums, graph.constant(weights)});
      if (length > 1)
        {
          const Value shape = graph.integers(
            {static_cast<std::int64_t>(rows.size()), static_cast<std::int64_t>(length), -1});
          sums =
            graph.apply("ReduceSum", {graph.apply("Reshape", {sums, shape}), graph.integers({1})},
                        {{"keepdims", 0}});
        }
      return graph.apply("Add", {sums, graph.constant(biases)});
    }

    Units
    add_layer(OnnxGraph &graph, const Units &inputs, const AffineMap &map)
    {
      Units              result = {"", std::vector<std::int64_t>(map.n_rows())};
      std::vector<Value> parts;
      std::int64_t       place = 0;
      for (const auto &[length, rows] : rows_by_length(map))
        {
          parts.push_back(add_rows(graph, inputs, map, rows, length));
          for (const std::size_t row : rows)
            result.places[row] = place++;
        }
      result.value = parts.size() == 1 ? parts[0] : graph.apply("Concat", parts, {{"axis", 0}});
      return result;
    }
  } // namespace

  std::string
  Network::add_to(OnnxGraph &graph, const std::string &points) const
  {
    // Nothing can be gathered from a layer without units, behind which all is constant.
    for (const AffineMap &map : maps)
      if (map.n_inputs == 0 || map.n_rows() == 0)
        return graph.repeat(graph.constant(evaluate(Matrix(1, n_inputs()))));

    Units units = {graph.apply("Transpose", {points}), std::vector<std::int64_t>(n_inputs())};
    std::iota(units.places.begin(), units.places.end(), 0);
    for (std::size_t l = 0; l < depth(); ++l)
      {
        units = add_layer(graph, units, maps[l]);
        if (l + 1 < depth())
          units.value = graph.apply("Relu", {units.value});
      }
    return graph.apply("Transpose",
                       {graph.apply("Gather", {units.value, graph.integers(units.places)})});
  }

  OnnxGraph
  to_onnx(const Network &network, const std::string &input_name, const std::string &output_name)
  {
    OnnxGraph   graph;
    const Value points = graph.add_input({input_name, network.n_inputs()});
    graph.add_output({output_name, network.n_outputs()}, network.add_to(graph, points));
    return graph;
  }
} // namespace ersatz::relu
