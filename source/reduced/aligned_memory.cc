#include "reduced/aligned_memory.h"

#include <sys/mman.h>

#include <memory>

namespace ersatz
{
  void
  prefer_huge_pages([[maybe_unused]] void *memory, [[maybe_unused]] std::size_t n_bytes)
  {
#ifdef MADV_HUGEPAGE
    constexpr std::size_t huge_page = std::size_t(2) << 20;
    if (std::align(huge_page, huge_page, memory, n_bytes) != nullptr)
      ::madvise(memory, n_bytes - n_bytes % huge_page, MADV_HUGEPAGE);
#endif
  }
} // namespace ersatz
