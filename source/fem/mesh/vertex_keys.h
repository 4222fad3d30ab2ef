#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <numeric>
#include <vector>

namespace ersatz
{
  /// The vertices of a cell, face or edge in rising order, filled up with UINT32_MAX. It is the
  /// same from whichever cell the part is seen.
  template <std::size_t size>
  using VertexKey = std::array<std::uint32_t, size>;

  /// The key of those of a cell's @p vertices that the bits of @p part select.
  template <std::size_t size>
  [[nodiscard]] VertexKey<size>
  key_of(const std::uint32_t *vertices, unsigned int part)
  {
    VertexKey<size> key;
    key.fill(UINT32_MAX);
    for (std::size_t v = 0, n = 0; (part >> v) != 0 && n < size; ++v)
      if ((part >> v) & 1U)
        {
          std::size_t place = n++;
          for (; place > 0 && key[place - 1] > vertices[v]; --place)
            key[place] = key[place - 1];
          key[place] = vertices[v];
        }
    return key;
  }

  /**
   * Calls @p visit with each range of entries that have the same member `key`, in time linear in
   * their number. @p list_entries gives every entry to the function that it is passed, and is
   * called twice.
   */
  template <typename Entry, typename Lister, typename Visitor>
  void
  visit_equal_keys(std::size_t n_points, const Lister &list_entries, const Visitor &visit)
  {
    std::vector<std::size_t> starts(n_points + 2, 0);
    list_entries([&](const Entry &entry) { ++starts[entry.key[0] + 2]; });
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    std::vector<Entry> entries(starts.back());
    list_entries([&](const Entry &entry) { entries[starts[entry.key[0] + 1]++] = entry; });

    for (std::size_t point = 0; point < n_points; ++point)
      {
        Entry *first = entries.data() + starts[point];
        Entry *end   = entries.data() + starts[point + 1];
        std::sort(first, end, [](const Entry &a, const Entry &b) { return a.key < b.key; });
        while (first != end)
          {
            Entry *last =
              std::find_if(first + 1, end, [&](const Entry &e) { return e.key != first->key; });
            visit(first, last);
            first = last;
          }
      }
  }
} // namespace ersatz
