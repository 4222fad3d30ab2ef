#include <ersatz/base/threads.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

#ifdef __linux__
#include <sched.h>
#endif

namespace ersatz
{
  unsigned int
  resolve_n_threads(unsigned int n_threads)
  {
    if (n_threads > 0)
      return n_threads;
#ifdef __linux__
    // A scheduler may have given this process fewer cores than the machine has.
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof(allowed), &allowed) == 0)
      return CPU_COUNT(&allowed);
#endif
    return std::max(1U, std::thread::hardware_concurrency());
  }

  void
  for_each_chunk(std::size_t                                          n_items,
                 std::size_t                                          chunk_size,
                 unsigned int                                         n_threads,
                 const std::function<void(std::size_t, std::size_t)> &work)
  {
    const std::size_t n_chunks = (n_items + chunk_size - 1) / chunk_size;
    const std::size_t n_workers =
      n_chunks > 1 ? std::min<std::size_t>(n_chunks, resolve_n_threads(n_threads)) : 1;

    std::atomic<std::size_t> next_chunk   = 0;
    std::atomic<std::size_t> failed_chunk = n_chunks;
    std::exception_ptr       failure;
    std::mutex               failure_mutex;
    const auto               take_chunks = [&] {
      for (std::size_t chunk = next_chunk++; chunk < failed_chunk; chunk = next_chunk++)
        try
          {
            work(chunk * chunk_size, std::min(chunk_size, n_items - chunk * chunk_size));
          }
        catch (...)
          {
            const std::lock_guard<std::mutex> lock(failure_mutex);
            if (chunk < failed_chunk)
              {
                failed_chunk = chunk;
                failure      = std::current_exception();
              }
          }
    };

    std::vector<std::thread> helpers;
    for (std::size_t i = 1; i < n_workers; ++i)
      helpers.emplace_back(take_chunks);
    take_chunks();
    for (std::thread &helper : helpers)
      helper.join();
    if (failure)
      std::rethrow_exception(failure);
  }
} // namespace ersatz
