#include <ersatz/neural/onnx_graph.h>

namespace ersatz
{
  namespace
  {
    template <typename Number>
    std::vector<Number>
    entries_of(MatrixView<const Number> view)
    {
      const BasicMatrix<Number> matrix(view);
      return {matrix.data(), matrix.data() + matrix.size()};
    }
  } // namespace

  OnnxGraph::Value
  OnnxGraph::add_input(const Port &port)
  {
    inputs.push_back(port);
    return port.name;
  }

  void
  OnnxGraph::add_output(const Port &port, const Value &value)
  {
    outputs.push_back(port);
    cast(value, port.type, port.name);
  }

  OnnxGraph::Value
  OnnxGraph::apply(const std::string &operation,
                   std::vector<Value> operands,
                   Attributes         attributes,
                   const std::string &name)
  {
    nodes.push_back({name.empty() ? operation + std::to_string(nodes.size()) : name, operation,
                     std::move(operands), std::move(attributes)});
    return nodes.back().name;
  }

  template <typename Number>
  OnnxGraph::Value
  OnnxGraph::add_constant(std::vector<std::size_t> shape, std::vector<Number> entries)
  {
    constants.push_back(
      {"constant" + std::to_string(constants.size()), std::move(shape), std::move(entries)});
    return constants.back().name;
  }

  OnnxGraph::Value
  OnnxGraph::constant(MatrixView<const float> matrix)
  {
    return add_constant({matrix.n_rows, matrix.n_columns}, entries_of(matrix));
  }

  OnnxGraph::Value
  OnnxGraph::constant(ConstView matrix)
  {
    return add_constant({matrix.n_rows, matrix.n_columns}, entries_of(matrix));
  }

  OnnxGraph::Value
  OnnxGraph::number(double value)
  {
    return add_constant({}, Vector{value});
  }

  OnnxGraph::Value
  OnnxGraph::integers(std::vector<std::int64_t> values)
  {
    const std::size_t size = values.size();
    return add_constant({size}, std::move(values));
  }

  OnnxGraph::Value
  OnnxGraph::cast(const Value &value, Type type, const std::string &name)
  {
    return apply("Cast", {value}, {{"to", static_cast<std::int64_t>(type)}}, name);
  }

  OnnxGraph::Value
  OnnxGraph::columns(const Value &value, std::size_t first, std::size_t count)
  {
    return apply("Slice", {value, integers({static_cast<std::int64_t>(first)}),
                           integers({static_cast<std::int64_t>(first + count)}), integers({1})});
  }

  OnnxGraph::Value
  OnnxGraph::repeat(const Value &row)
  {
    const Value n_points = apply("Shape", {inputs.at(0).name}, {{"end", 1}});
    return apply("Expand", {row, apply("Concat", {n_points, integers({1})}, {{"axis", 0}})});
  }

  OnnxGraph::Value
  OnnxGraph::join(const std::vector<Value> &parts)
  {
    if (parts.empty())
      return columns(repeat(number(0)), 0, 0);
    return parts.size() == 1 ? parts[0] : apply("Concat", parts, {{"axis", 1}});
  }
} // namespace ersatz
