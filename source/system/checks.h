#pragma once

#include <ersatz/system/high_fidelity_model.h>

namespace ersatz
{
  /// Values in [-1, 1] that look random, for the owned unknowns.
  [[nodiscard]] Matrix
  probe_vectors(const Partition &partition, std::size_t n_vectors);

  /// @throws ExcInvalidInput on all ranks unless @p matrix, which messages call @p what, is
  /// symmetric up to rounding.
  void
  check_symmetry(const SparseMatrix &matrix, const std::string &what);

  /// @throws ExcInvalidInput on all ranks unless @p matrix has the rows of @p partition.
  void
  check_partition(const SparseMatrix &matrix, const Partition &partition);

  /// @throws ExcInvalidInput if @p name is empty or taken.
  void
  check_output_name(const std::string         &name,
                    const std::vector<Output> &outputs,
                    const ParameterSpace      &space);
} // namespace ersatz
