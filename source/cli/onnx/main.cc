#include "cli/common/verbs.h"

#include <ersatz/model/onnx_export.h>
#include <ersatz/neural/onnx_file.h>

namespace ersatz::cli
{
  Status
  run_export(Arguments &arguments)
  {
    std::string model_path;
    std::string onnx_path;
    bool        in_double = false;
    arguments.positional("MODEL", model_path, "The model file, NAME.ersatz");
    arguments.option("--onnx", "FILE", onnx_path, "The ONNX file to write");
    arguments.require_last();
    arguments.flag("--double", in_double, "Take and give doubles instead of floats");
    arguments.parse("ersatz export sink.ersatz --onnx sink.onnx");

    const Model model = Model::load(model_path);
    if (std::error_code absent; std::filesystem::equivalent(model_path, onnx_path, absent))
      throw ExcInvalidInput("--onnx names the model file itself. Choose another name.");
    save_onnx(to_onnx(model, in_double ? OnnxGraph::Type::float64 : OnnxGraph::Type::float32),
              onnx_path);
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
