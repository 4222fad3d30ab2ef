#pragma once

#include <hwy/aligned_allocator.h>

#include <new>

namespace ersatz
{
  template <typename Number>
  using AlignedArray = hwy::AlignedFreeUniquePtr<Number[]>;

  /// Asks the system to back a large piece of untouched @p memory with huge pages, which are far
  /// quicker to come by than as many small ones.
  void
  prefer_huge_pages(void *memory, std::size_t n_bytes);

  /// Room for @p count numbers, which may be none: not initialised, and aligned for any SIMD width.
  template <typename Number>
  [[nodiscard]] AlignedArray<Number>
  allocate_aligned(std::size_t count)
  {
    AlignedArray<Number> memory = hwy::AllocateAligned<Number>(count + 1);
    if (!memory)
      throw std::bad_alloc();
    prefer_huge_pages(memory.get(), count * sizeof(Number));
    return memory;
  }
} // namespace ersatz
