#pragma once

#include <ersatz/neural/onnx_graph.h>

#include <filesystem>

namespace ersatz
{
  /**
   * Writes @p graph, less what its outputs do not need, after ONNX's checker has passed it. This
   * function alone is in the library `ersatz::onnx`, so that no one else loads Protobuf.
   *
   * @throws ExcInvalidInput if @p path cannot be written, or the graph is above ONNX's 2 GB.
   */
  void
  save_onnx(const OnnxGraph &graph, const std::filesystem::path &path);
} // namespace ersatz
