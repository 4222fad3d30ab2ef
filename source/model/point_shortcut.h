#pragma once

#include "model/model_block.h"
#include "parameters/tape.h"

namespace ersatz
{
  /**
   * The reduced method's values at one point, without bounds, gradients or dual corrections: what
   * a controller asks for in its loop. It calls the kernels that ModelBlock does, and gets the same
   * bits, but without the bookkeeping of a block, which costs several times a small solve.
   */
  class PointShortcut
  {
  public:
    explicit PointShortcut(const PreparedModel &prepared);

    /// @return False, with nothing written, if the request needs more or the point is in any way
    /// suspect. ModelBlock then answers or refuses it.
    [[nodiscard]] bool
    answer(const Request &request) const;

  private:
    const PreparedModel &model;

    /// Null if there is no reduced solve, or if some outputs need the network.
    const ReducedModel::Prepared *reduced = nullptr;

    /// The model's table, and the coefficients of the operator, the liftings and the loads.
    const internal::Tape formulas;
    const std::size_t    table_size;
  };
} // namespace ersatz
