#include "base/blas.h"

#include <mutex>

// Null with any other BLAS.
extern "C"
{
  [[gnu::weak]] int
  openblas_get_parallel();
  [[gnu::weak]] int
  openblas_get_num_threads();
  [[gnu::weak]] void
  openblas_set_num_threads(int);
}

namespace ersatz
{
  namespace
  {
    std::mutex   mutex;
    unsigned int n_users         = 0;
    int          n_saved_threads = 1;

    /// In OpenBLAS's OpenMP build the setting belongs to each thread, and is the caller's to make.
    bool
    has_thread_pool()
    {
      const int with_pthreads = 1;
      return openblas_get_parallel != nullptr && openblas_get_parallel() == with_pthreads;
    }
  } // namespace

  SerialBlas::SerialBlas()
  {
    const std::lock_guard<std::mutex> lock(mutex);
    if (n_users++ == 0 && has_thread_pool() && (n_saved_threads = openblas_get_num_threads()) > 1)
      openblas_set_num_threads(1);
  }

  SerialBlas::~SerialBlas()
  {
    const std::lock_guard<std::mutex> lock(mutex);
    if (--n_users == 0 && n_saved_threads > 1)
      openblas_set_num_threads(n_saved_threads);
  }
} // namespace ersatz
