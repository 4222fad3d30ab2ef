#pragma once

#include <ersatz/base/matrix.h>

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <optional>
#include <string_view>
#include <unordered_map>

namespace ersatz
{
  /// The name of a record. It is short enough to be exact as a double.
  using RecordKey = std::uint64_t;

  /// A key that stands for all three arguments, to the last bit.
  [[nodiscard]] RecordKey
  key_of(RecordKey parent, std::string_view name, const Vector &details = {});

  /// A file to which one process appends lists of numbers, each with a key and a checksum. A record
  /// that a kill cut short, or that is damaged, is simply absent.
  class RecordFile
  {
  public:
    /// Opens or creates @p file. @throws ExcInvalidInput if it cannot be written.
    explicit RecordFile(std::filesystem::path file);

    /// Whether earlier runs left no records.
    [[nodiscard]] bool
    was_empty() const;

    /// Those of the records that earlier runs left.
    [[nodiscard]] std::vector<RecordKey>
    keys() const;

    /// The last record of this @p key that earlier runs left.
    [[nodiscard]] std::optional<Vector>
    find(RecordKey key);

    /// @throws ExcInvalidInput if the disk is full.
    void
    append(RecordKey key, const Vector &numbers);

  private:
    struct Header
    {
      RecordKey     key;
      std::uint64_t n_numbers;
      std::uint64_t numbers_checksum;
      std::uint64_t own_checksum;
    };

    [[nodiscard]] bool
    read(std::uintmax_t place, void *data, std::size_t n_bytes);

    void
    check(bool has_worked) const;

    std::filesystem::path path;
    std::fstream          stream;

    /// Where the earlier runs' records start.
    std::unordered_map<RecordKey, std::uintmax_t> places;
  };
} // namespace ersatz
