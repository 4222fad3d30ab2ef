#pragma once

#include <cstddef>
#include <functional>

namespace ersatz
{
  /// @p n_threads, or for 0 the number of cores that this process may run on.
  [[nodiscard]] unsigned int
  resolve_n_threads(unsigned int n_threads);

  /**
   * Calls @p work(first, count) for consecutive chunks of @p chunk_size items that cover
   * [0, @p n_items), on up to resolve_n_threads(@p n_threads) threads. The chunks do not depend on
   * the number of threads. Of the chunks that throw, the earliest one's exception is rethrown.
   */
  void
  for_each_chunk(std::size_t                                          n_items,
                 std::size_t                                          chunk_size,
                 unsigned int                                         n_threads,
                 const std::function<void(std::size_t, std::size_t)> &work);
} // namespace ersatz
