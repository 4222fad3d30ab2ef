#include <ersatz/base/atomic_file.h>
#include <ersatz/base/exceptions.h>
#include <ersatz/neural/onnx_file.h>

#include <onnx/checker.h>

#include <climits>
#include <unordered_set>

namespace ersatz
{
  namespace
  {
    using Names = std::unordered_set<std::string>;

    Names
    needed_values(const OnnxGraph &graph)
    {
      Names needed;
      for (const OnnxGraph::Port &port : graph.outputs)
        needed.insert(port.name);
      for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node)
        if (needed.count(node->name) > 0)
          needed.insert(node->operands.begin(), node->operands.end());
      return needed;
    }

    void
    write(const OnnxGraph::Port &port, onnx::ValueInfoProto &message)
    {
      message.set_name(port.name);
      onnx::TypeProto::Tensor &tensor = *message.mutable_type()->mutable_tensor_type();
      tensor.set_elem_type(static_cast<int>(port.type));
      tensor.mutable_shape()->add_dim()->set_dim_param("points");
      tensor.mutable_shape()->add_dim()->set_dim_value(static_cast<std::int64_t>(port.n_columns));
    }

    void
    write(const OnnxGraph::Constant &constant, onnx::TensorProto &message)
    {
      message.set_name(constant.name);
      message.mutable_dims()->Add(constant.shape.begin(), constant.shape.end());
      if (const auto *floats = std::get_if<std::vector<float>>(&constant.entries))
        {
          message.set_data_type(onnx::TensorProto::FLOAT);
          message.mutable_float_data()->Add(floats->begin(), floats->end());
        }
      else if (const auto *doubles = std::get_if<Vector>(&constant.entries))
        {
          message.set_data_type(onnx::TensorProto::DOUBLE);
          message.mutable_double_data()->Add(doubles->begin(), doubles->end());
        }
      else
        {
          const auto &integers = std::get<std::vector<std::int64_t>>(constant.entries);
          message.set_data_type(onnx::TensorProto::INT64);
          message.mutable_int64_data()->Add(integers.begin(), integers.end());
        }
    }

    void
    write(const OnnxGraph::Node &node, onnx::NodeProto &message)
    {
      message.set_op_type(node.operation);
      message.add_output(node.name);
      for (const std::string &operand : node.operands)
        message.add_input(operand);
      for (const auto &[name, value] : node.attributes)
        {
          onnx::AttributeProto &attribute = *message.add_attribute();
          attribute.set_name(name);
          attribute.set_type(onnx::AttributeProto::INT);
          attribute.set_i(value);
        }
    }

    void
    write(const OnnxGraph &graph, onnx::GraphProto &message)
    {
      const Names needed = needed_values(graph);
      message.set_name("surrogate");
      for (const OnnxGraph::Port &port : graph.inputs)
        write(port, *message.add_input());
      for (const OnnxGraph::Port &port : graph.outputs)
        write(port, *message.add_output());
      for (const OnnxGraph::Constant &constant : graph.constants)
        if (needed.count(constant.name) > 0)
          write(constant, *message.add_initializer());
      for (const OnnxGraph::Node &node : graph.nodes)
        if (needed.count(node.name) > 0)
          write(node, *message.add_node());
    }
  } // namespace

  void
  save_onnx(const OnnxGraph &graph, const std::filesystem::path &path)
  {
    onnx::ModelProto model;
    model.set_ir_version(8);
    model.set_producer_name("ersatz");
    model.set_producer_version(ERSATZ_VERSION);
    model.add_opset_import()->set_version(OnnxGraph::operator_set);
    for (const auto &[key, value] : graph.metadata)
      {
        onnx::StringStringEntryProto &entry = *model.add_metadata_props();
        entry.set_key(key);
        entry.set_value(value);
      }
    write(graph, *model.mutable_graph());

    if (model.ByteSizeLong() > INT_MAX)
      throw ExcInvalidInput("The network does not fit into the 2 GB of an ONNX file. Export a "
                            "smaller one.");
    onnx::checker::check_model(model);
    write_file(path, model.SerializeAsString());
  }
} // namespace ersatz
