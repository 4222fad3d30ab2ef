#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace ersatz
{
  /// A file open for reading. Every function throws ExcInvalidInput with the system's reason.
  class InputFile
  {
  public:
    explicit InputFile(const std::filesystem::path &path);

    /// Standard input.
    InputFile();

    InputFile(const InputFile &) = delete;
    ~InputFile();

    InputFile &
    operator=(const InputFile &) = delete;

    /// Appends up to @p n_max_bytes to @p bytes, as many as there are to hand, and waits only if
    /// there are none. @return False at the end of the file.
    bool
    append_to(std::string &bytes, std::size_t n_max_bytes);

    /// @return False if append_to() would still wait after @p milliseconds.
    [[nodiscard]] bool
    wait_for_bytes(int milliseconds) const;

    /// The size in bytes, or 0 for a pipe or a terminal.
    [[nodiscard]] std::size_t
    size() const;

    /// The whole file in memory, page-aligned and valid as long as this object.
    [[nodiscard]] std::string_view
    map();

  private:
    [[noreturn]] void
    refuse(int error) const;

    std::string name;
    int         descriptor   = -1;
    void       *mapping      = nullptr;
    std::size_t mapping_size = 0;
  };
} // namespace ersatz
