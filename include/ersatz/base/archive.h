#pragma once

#include <ersatz/base/atomic_file.h>
#include <ersatz/base/matrix.h>

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace ersatz
{
  /**
   * Named arrays and texts on their way to a file in the safetensors layout, with a kind, a format
   * version and a checksum. Numbers are double, float, std::int64_t or std::uint8_t.
   *
   * A writer is a handle: copies and sections add to the same contents. A name that is put twice
   * keeps the later value.
   */
  class ArchiveWriter
  {
  public:
    /// @p kind, such as "model" or "basis", is checked when the file is read.
    explicit ArchiveWriter(const std::string &kind);

    /// A writer that puts "name/" before every name.
    [[nodiscard]] ArchiveWriter
    section(const std::string &name) const;

    template <typename Number>
    void
    put(const std::string &name, const BasicMatrix<Number> &matrix);

    template <typename Number>
    void
    put(const std::string &name, const std::vector<Number> &vector);

    void
    put_number(const std::string &name, double number);

    /// Any bytes.
    void
    put_text(const std::string &name, const std::string &text);
    void
    put_texts(const std::string &name, const std::vector<std::string> &texts);

    /// A matrix that is never whole in memory: save() calls @p fill_row once per row, in order.
    void
    put_rows(const std::string                         &name,
             std::size_t                                n_rows,
             std::size_t                                n_columns,
             std::function<void(std::size_t, double *)> fill_row);

    /// Writes under a temporary name, syncs and renames: @p path is either old or whole.
    void
    save(const std::filesystem::path &path) const;

    /// The same into @p file, which the caller commits, perhaps together with others.
    void
    write(AtomicFile &file) const;

  private:
    struct Contents;
    std::shared_ptr<Contents> contents;
    std::string               prefix;
  };

  /**
   * A file that ArchiveWriter wrote, mapped into memory. Every function throws ExcInvalidInput,
   * naming the file, if an entry is missing or of another type.
   */
  class ArchiveReader
  {
  public:
    /// @throws ExcInvalidInput if the file is unreadable, damaged, of another kind or newer.
    ArchiveReader(const std::filesystem::path &path, const std::string &kind);

    [[nodiscard]] ArchiveReader
    section(const std::string &name) const;

    /// Whether there is an entry or a section of this name.
    [[nodiscard]] bool
    has(const std::string &name) const;

    /// Valid while any reader of the file lives.
    template <typename Number = double>
    [[nodiscard]] MatrixView<const Number>
    view(const std::string &name) const;

    template <typename Number = double>
    [[nodiscard]] BasicMatrix<Number>
    matrix(const std::string &name) const;

    template <typename Number = double>
    [[nodiscard]] std::vector<Number>
    vector(const std::string &name) const;

    [[nodiscard]] double
    number(const std::string &name) const;

    /// A number that must be whole, not negative and below 2^53.
    [[nodiscard]] std::size_t
    count(const std::string &name) const;
    [[nodiscard]] std::string
    text(const std::string &name) const;
    [[nodiscard]] std::vector<std::string>
    texts(const std::string &name) const;

    /// Refuses the file as damaged, citing @p what, unless @p condition holds.
    void
    require(bool condition, const char *what) const;

  private:
    struct Contents;
    std::shared_ptr<const Contents> contents;
    std::string                     prefix;
  };
} // namespace ersatz
