#pragma once

#include <ersatz/base/matrix.h>

#include "parameters/tape.h"

namespace ersatz::internal
{
  /// How the steps of a tape that differ from row to row run on a tile of rows at a time.
  struct BatchPlan
  {
    /// The rows are positions if the tape uses any, and else parameter points.
    explicit BatchPlan(const Tape &tape);

    /// The steps before this one have the same value in every row.
    std::size_t first_step;

    /// Where each step from first_step on leaves its values, until their last use.
    std::vector<std::uint32_t> registers;
    std::size_t                n_registers = 0;

    /// The numbers of the formulas, in the order of their steps.
    std::vector<std::uint32_t> result_order;
  };

  /// Fills a row of @p results for each of @p inputs. @p shared holds the values of the steps
  /// before plan.first_step. Each number equals what compute() gives, to the bit.
  void
  run_batch(
    const Tape &tape, const BatchPlan &plan, const double *shared, ConstView inputs, View results);
} // namespace ersatz::internal
