#pragma once

#include <ersatz/model/model.h>
#include <ersatz/neural/onnx_graph.h>

namespace ersatz
{
  /**
   * The network of @p model with all its scaling, for save_onnx(). The input `parameters` and the
   * results `outputs` and `coefficients` (the liftings', then the basis vectors') are of @p type,
   * in physical units, with a row per point. The graph checks no ranges and gives no bounds.
   *
   * @throws ExcInvalidInput if the model has no network.
   */
  [[nodiscard]] OnnxGraph
  to_onnx(const Model &model, OnnxGraph::Type type = OnnxGraph::Type::float32);
} // namespace ersatz
