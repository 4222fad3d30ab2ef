#pragma once

#include "basis/checkpoint/step_memory.h"

namespace ersatz
{
  /// The vectors of one basis in a StepMemory. Each is kept as soon as it is known, and is named
  /// after the one before it. The functions that touch the memory are collective.
  class KeptBasis
  {
  public:
    /**
     * Starts with the @p given vectors, and goes on with those of an earlier run up to a size of
     * @p n_max_recalled. If the earlier run was given the same but for rounding, its vectors are
     * taken, since all that it computed belongs to them.
     */
    KeptBasis(StepMemory &step_memory, RecordKey name, ConstView given, std::size_t n_max_recalled);

    void
    append(ConstView vector);

    /// Stands for the first @p n_vectors, to the last bit.
    [[nodiscard]] RecordKey
    stamp(std::size_t n_vectors) const;

    /// The vectors to start with.
    Matrix first_vectors;

  private:
    [[nodiscard]] bool
    starts_with(ConstView given) const;

    StepMemory            &memory;
    std::vector<RecordKey> stamps;
  };
} // namespace ersatz
