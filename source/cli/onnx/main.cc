#include "cli/common/output.h"
#include "cli/common/verbs.h"

#include <ersatz/model/field_basis.h>
#include <ersatz/model/field_networks.h>
#include <ersatz/model/onnx_export.h>
#include <ersatz/neural/onnx_file.h>

namespace ersatz::cli
{
  namespace
  {
    /// One of the networks in field_networks.h, with nothing around it.
    OnnxGraph
    graph_of_map(const std::string &map, const Model &model, const std::string &model_path)
    {
      if (map == "coefficients")
        return to_onnx(coefficient_network(model), "parameters", "coefficients");
      const FieldBasis field(basis_path(model_path), model);
      return map == "nodes"
               ? to_onnx(nodal_network(model, field), "parameters", "nodal_values")
               : to_onnx(field_network(model, field), "parameters_and_position", "field");
    }
  } // namespace

  Status
  run_export(Arguments &arguments)
  {
    std::string model_path;
    std::string onnx_path;
    std::string map;
    bool        in_double = false;
    arguments.positional("MODEL", model_path, "The model file, NAME.ersatz");
    arguments.option("--onnx", "FILE", onnx_path, "The ONNX file to write");
    arguments.require_last();
    arguments.flag("--double", in_double, "Take and give doubles instead of floats");
    arguments.choice("--map", {"coefficients", "nodes", "field"}, map,
                     "Of a constructed model: the bare network to these, in doubles");
    arguments.parse("ersatz export sink.ersatz --onnx sink.onnx");

    refuse_to_overwrite_model(onnx_path, model_path);
    const Model model = Model::load(model_path);
    const auto  type  = in_double ? OnnxGraph::Type::float64 : OnnxGraph::Type::float32;
    save_onnx(map.empty() ? to_onnx(model, type) : graph_of_map(map, model, model_path), onnx_path);
    return Status::done;
  }
} // namespace ersatz::cli

int
main(int argc, char **argv)
{
  using namespace ersatz::cli;
  return static_cast<int>(
    run_program({{"export", "Write a model's network as an ONNX file", run_export}}, argc, argv));
}
