#include "basis/checkpoint/kept_basis.h"

#include <algorithm>
#include <cmath>

namespace ersatz
{
  KeptBasis::KeptBasis(StepMemory &step_memory,
                       RecordKey   name,
                       ConstView   given,
                       std::size_t n_max_recalled)
    : memory(step_memory)
    , stamps{name}
  {
    while (first_vectors.n_rows() < std::max(given.n_rows, n_max_recalled))
      {
        std::optional<Step> step = memory.read(key_of(stamps.back(), "vector"));
        if (!step)
          break;
        if (stamps.size() == 1)
          first_vectors = std::move(step->vectors);
        else
          first_vectors.append_rows(step->vectors);
        stamps.push_back(step->stamp);
      }
    if (starts_with(given))
      return;

    first_vectors = Matrix(given);
    stamps.resize(1);
    for (std::size_t i = 0; i < given.n_rows; ++i)
      append(given.rows(i, 1));
  }

  bool
  KeptBasis::starts_with(ConstView given) const
  {
    if (first_vectors.n_rows() < given.n_rows)
      return false;
    bool same = true;
    for (std::size_t i = 0; i < given.n_rows; ++i)
      {
        double difference = 0, size = 0;
        for (std::size_t j = 0; j < given.n_columns; ++j)
          {
            difference = std::max(difference, std::abs(given(i, j) - first_vectors(i, j)));
            size       = std::max(size, std::abs(given(i, j)));
          }
        if (memory.ranks.all.max(difference) > 1e-10 * memory.ranks.all.max(size))
          same = false;
      }
    return same;
  }

  void
  KeptBasis::append(ConstView vector)
  {
    stamps.push_back(memory.write(key_of(stamps.back(), "vector"), {}, vector));
  }

  RecordKey
  KeptBasis::stamp(std::size_t n_vectors) const
  {
    return stamps[n_vectors];
  }
} // namespace ersatz
