#pragma once

#include "basis/checkpoint/journal.h"
#include "basis/checkpoint/step_memory.h"

namespace ersatz
{
  /**
   * While it lives, the linear solves within a long step are kept in the checkpoint until the step
   * itself is, and those that an earlier run kept are not done again. A kept solution is used only
   * if its residual for the present matrix and load is as small as when it was computed, so nothing
   * depends on the order of the solves or on the number of ranks.
   */
  class SolveMemory
  {
  public:
    /// Does nothing without `options.checkpoint`. Collective over `options.ranks`.
    SolveMemory(AffineSystem           &affine_system,
                const ReductionOptions &options,
                const StepMemory       &step_memory);
    SolveMemory(const SolveMemory &) = delete;
    ~SolveMemory();

  private:
    [[nodiscard]] Matrix
    filter(const SparseMatrix                     &matrix,
           ConstView                               loads,
           const std::function<Matrix(ConstView)> &solve);

    /// As many loads as the solver takes in one go.
    [[nodiscard]] std::size_t
    block_size() const;

    /// Solves, and keeps the solutions if the step has been long.
    [[nodiscard]] Matrix
    solve_block(const SparseMatrix                     &matrix,
                ConstView                               loads,
                const std::function<Matrix(ConstView)> &solve);

    /// For each row of @p loads, numbers by which its system is found again.
    [[nodiscard]] Matrix
    signatures(const SparseMatrix &matrix, ConstView loads) const;

    [[nodiscard]] double
    residual(const SparseMatrix &matrix, ConstView load, ConstView solution) const;

    /// Whether @p solution could be filled from the journal.
    [[nodiscard]] bool
    recall(const SparseMatrix &matrix, ConstView load, const double *signature, View solution);

    void
    keep(const SparseMatrix &matrix, ConstView loads, ConstView solutions);

    AffineSystem             &system;
    const StepMemory         &steps;
    AffineSystem::SolveFilter outer_filter;
    bool                      is_writer = false;
    std::optional<Journal>    journal;

    /// The numbers of the earlier runs' records: a signature and then the residual.
    std::vector<Vector> earlier;
    std::size_t         n_records = 0;

    /// StepMemory::n_saves() when this run's records were written.
    std::size_t n_saves = 0;
  };
} // namespace ersatz
