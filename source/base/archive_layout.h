#pragma once

// An archive is the header's length in 8 bytes, a JSON header, and the arrays without gaps, the
// widest type first so that all are aligned. The last array holds the XXH3 hash of all before it.

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <cstddef>
#include <cstdint>
#include <string_view>

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "Archives are little-endian.");

namespace ersatz::archive_layout
{
  constexpr unsigned int format_version  = 2;
  constexpr const char  *metadata_name   = "__metadata__";
  constexpr const char  *checksum_name   = "__checksum__";
  constexpr const char  *lengths_suffix  = ".lengths";
  constexpr std::size_t  word_size       = 8;
  constexpr std::size_t  max_header_size = std::size_t(16) << 20;

  /// A type of number as safetensors names it.
  struct Type
  {
    std::string_view name;
    std::size_t      size = 0;
  };

  template <typename Number>
  inline constexpr Type type_of{};
  template <>
  inline constexpr Type type_of<double>{"F64", 8};
  template <>
  inline constexpr Type type_of<std::int64_t>{"I64", 8};
  template <>
  inline constexpr Type type_of<float>{"F32", 4};
  template <>
  inline constexpr Type type_of<std::uint8_t>{"U8", 1};
} // namespace ersatz::archive_layout
