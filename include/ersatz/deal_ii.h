#pragma once

// All that a deal.II program needs to make a surrogate of itself.

#include <ersatz/basis/check.h>
#include <ersatz/basis/checkpoint.h>
#include <ersatz/basis/reduce.h>
#include <ersatz/system/coercivity.h>
#include <ersatz/system/deal_ii.h>

namespace ersatz
{
  /**
   * Writes the surrogate's solution at @p point to a deal.II @p vector without ghost entries. It
   * meets the constraints. @p model is the AffineSystem or BlackBox that @p reduction was made
   * from, or whose layout() it was loaded with. Collective.
   *
   * @throws ExcInvalidInput on all ranks if the point is out of range or the vector does not fit.
   */
  template <typename HighFidelity, typename VectorType>
  void
  reconstruct(const Reduction         &reduction,
              const HighFidelity      &model,
              const Vector            &point,
              VectorType              &vector,
              const EvaluationOptions &options = {})
  {
    if (model.partition().communicator.min(reduction.layout.keys == model.layout().keys ? 1 : 0) ==
        0)
      throw ExcInvalidInput("The reduction was made for another mesh, or is shared out in another "
                            "way. Load it with this system's layout().");
    copy_solution(model, reduction.reconstruct(point, options), vector);
  }
} // namespace ersatz
