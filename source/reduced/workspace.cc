#include "reduced/workspace.h"

#include "reduced/aligned_memory.h"

#include <algorithm>

namespace ersatz
{
  struct Workspace::Buffers
  {
    struct Buffer
    {
      AlignedArray<char> memory;
      std::size_t        size = 0;
    };

    static Buffers &
    of_this_thread()
    {
      thread_local Buffers instance;
      return instance;
    }

    std::vector<Buffer> all;
    std::size_t         n_lent = 0;
  };

  Workspace::Workspace(std::size_t n_lanes)
    : width(n_lanes)
    , buffers(Buffers::of_this_thread())
    , first_buffer(buffers.n_lent)
  {}

  Workspace::~Workspace()
  {
    buffers.n_lent = first_buffer;
  }

  void *
  Workspace::bytes(std::size_t count)
  {
    if (buffers.n_lent == buffers.all.size())
      buffers.all.emplace_back();
    Buffers::Buffer &buffer = buffers.all[buffers.n_lent++];
    if (buffer.size < count)
      buffer = {allocate_aligned<char>(count), count};
    return buffer.memory.get();
  }

  View
  Workspace::zeros(std::size_t n_rows)
  {
    const View result = block(n_rows);
    std::fill_n(result.data, n_rows * width, 0.0);
    return result;
  }

  View
  Workspace::gather(const ConstView &source)
  {
    const View result = block(source.n_columns);
    for (std::size_t lane = 0; lane < width; ++lane)
      for (std::size_t i = 0; i < source.n_columns; ++i)
        result(i, lane) = source(std::min(lane, source.n_rows - 1), i);
    return result;
  }

  void
  copy_block(const ConstView &source, const View &target)
  {
    std::copy_n(source.data, source.n_rows * source.n_columns, target.data);
  }

  void
  add_block(const ConstView &source, const View &target)
  {
    for (std::size_t i = 0; i < source.n_rows * source.n_columns; ++i)
      target.data[i] += source.data[i];
  }
} // namespace ersatz
