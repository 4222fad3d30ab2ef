#pragma once

#include "basis/field_order.h"

#include <filesystem>

namespace ersatz
{
  /**
   * A file of numbered records, each a few numbers and one distributed vector. A record has a fixed
   * place and its own checksum: one that a kill cut short is simply absent, groups of ranks write
   * different records side by side, and any number of ranks reads them.
   *
   * All functions are collective over the group.
   */
  class Journal
  {
  public:
    /// Opens or creates @p file. If that is empty, the records go to a nameless temporary file.
    Journal(std::filesystem::path file,
            std::size_t           n_numbers_per_record,
            const FieldLayout    &layout,
            const Communicator   &group);
    Journal(const Journal &) = delete;
    ~Journal();

    /// @throws ExcInvalidInput if the disk is full.
    void
    write(std::size_t index, const Vector &numbers, const double *owned);

    /// Whether the record is there and whole. Only then are @p numbers and @p owned set.
    [[nodiscard]] bool
    read(std::size_t index, Vector &numbers, double *owned);

    /// Removes record @p index and all after it.
    void
    erase_from(std::size_t index);

  private:
    void
    open();

    /// Where a record starts in the file.
    [[nodiscard]] std::size_t
    place_of(std::size_t index) const;

    [[nodiscard]] std::uint64_t
    checksum(std::size_t index) const;

    /// Moves the buffer to or from its place. @return Whether all of it was moved.
    template <typename Transfer>
    [[nodiscard]] bool
    move_buffer(std::size_t index, Transfer transfer);

    [[noreturn]] void
    fail() const;

    std::filesystem::path path;
    std::size_t           n_numbers;
    Communicator          ranks;
    FieldOrder            order;
    int                   descriptor = -1;

    /// On rank 0, one record: the checksum's bits, the numbers, the vector.
    Vector buffer;
  };
} // namespace ersatz
