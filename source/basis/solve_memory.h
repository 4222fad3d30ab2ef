#pragma once

#include "basis/journal.h"

#include <ersatz/basis/reduce.h>
#include <ersatz/system/affine_system.h>

namespace ersatz
{
  /**
   * While it lives, a system's dear linear solves are kept in the checkpoint, and those that an
   * earlier run kept are not done again. A kept solution is used only if its residual for the
   * present matrix and load is as small as when it was computed, so nothing depends on the order of
   * the solves or on the number of ranks.
   */
  class SolveMemory
  {
  public:
    /// Does nothing without `options.checkpoint`. Collective over `options.ranks`.
    /// @p min_seconds is the time from which a call of the solver is worth keeping.
    SolveMemory(AffineSystem           &affine_system,
                const ReductionOptions &options,
                double                  min_seconds = 0.1);
    SolveMemory(const SolveMemory &) = delete;
    ~SolveMemory();

  private:
    [[nodiscard]] Matrix
    filter(const SparseMatrix                     &matrix,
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

    AffineSystem          &system;
    double                 seconds_worth_keeping;
    bool                   is_writer = false;
    std::optional<Journal> journal;

    /// The numbers of the earlier runs' records: a signature and then the residual.
    std::vector<Vector> earlier;
    std::size_t         n_records = 0;
  };
} // namespace ersatz
