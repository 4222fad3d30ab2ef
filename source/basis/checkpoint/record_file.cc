#include "basis/checkpoint/record_file.h"

#include <ersatz/base/exceptions.h>

#include <fmt/core.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <cerrno>
#include <cstddef>
#include <cstring>

namespace ersatz
{
  namespace
  {
    std::uint64_t
    hash_of(const Vector &numbers, std::uint64_t seed)
    {
      return XXH3_64bits_withSeed(numbers.data(), numbers.size() * sizeof(double), seed);
    }
  } // namespace

  RecordKey
  key_of(RecordKey parent, std::string_view name, const Vector &details)
  {
    return hash_of(details, XXH3_64bits_withSeed(name.data(), name.size(), parent)) >> 11;
  }

  RecordFile::RecordFile(std::filesystem::path file)
    : path(std::move(file))
    , stream(path, std::ios::in | std::ios::app | std::ios::binary)
  {
    check(stream.is_open());
    std::error_code      error;
    const std::uintmax_t size = std::filesystem::file_size(path, error);
    check(!error);
    std::uintmax_t end = 0;
    for (Header header{}; read(end, &header, sizeof(header));)
      {
        const std::uintmax_t next = end + sizeof(header) + header.n_numbers * sizeof(double);
        if (header.own_checksum != XXH3_64bits(&header, offsetof(Header, own_checksum)) ||
            next > size)
          break;
        places[header.key] = end;
        end                = next;
      }
    std::filesystem::resize_file(path, end, error);
    check(!error);
  }

  bool
  RecordFile::was_empty() const
  {
    return places.empty();
  }

  std::vector<RecordKey>
  RecordFile::keys() const
  {
    std::vector<RecordKey> all;
    all.reserve(places.size());
    for (const auto &place : places)
      all.push_back(place.first);
    return all;
  }

  std::optional<Vector>
  RecordFile::find(RecordKey key)
  {
    const auto place = places.find(key);
    Header     header{};
    if (place == places.end() || !read(place->second, &header, sizeof(header)))
      return std::nullopt;
    Vector numbers(header.n_numbers);
    if (!read(place->second + sizeof(header), numbers.data(), numbers.size() * sizeof(double)) ||
        hash_of(numbers, key) != header.numbers_checksum)
      return std::nullopt;
    return numbers;
  }

  void
  RecordFile::append(RecordKey key, const Vector &numbers)
  {
    Header header{key, numbers.size(), hash_of(numbers, key), 0};
    header.own_checksum = XXH3_64bits(&header, offsetof(Header, own_checksum));
    stream.seekp(0, std::ios::end);
    stream.write(reinterpret_cast<const char *>(&header), sizeof(header));
    stream.write(reinterpret_cast<const char *>(numbers.data()),
                 static_cast<std::streamsize>(numbers.size() * sizeof(double)));
    check(stream.flush().good());
  }

  bool
  RecordFile::read(std::uintmax_t place, void *data, std::size_t n_bytes)
  {
    stream.seekg(static_cast<std::streamoff>(place));
    const bool is_whole =
      stream.read(static_cast<char *>(data), static_cast<std::streamsize>(n_bytes)).good();
    stream.clear();
    return is_whole;
  }

  void
  RecordFile::check(bool has_worked) const
  {
    if (!has_worked)
      throw ExcInvalidInput(fmt::format("{}: cannot keep the build's progress there: {}. Free some "
                                        "space, or choose another folder.",
                                        path.string(), std::strerror(errno)));
  }
} // namespace ersatz
