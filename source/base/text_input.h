#pragma once

#include "base/input_file.h"

#include <iconv.h>

#include <atomic>
#include <memory>

namespace ersatz
{
  /// A window on a text file, which moves through it. A byte-order mark is dropped, and where it
  /// says UTF-16 the text is turned into UTF-8. Other bytes stay as they are.
  class TextInput
  {
  public:
    /// The path `-` stands for standard input.
    explicit TextInput(const std::filesystem::path &path);

    [[nodiscard]] const std::string &
    name() const;

    /// What has been read and not yet consumed. extend() invalidates it.
    [[nodiscard]] std::string_view
    window() const;

    void
    consume(std::size_t n_bytes);

    /// Reads on. @return False at the end of the file.
    bool
    extend();

    /// Whether extend() would have to wait for another program or a person.
    [[nodiscard]] bool
    is_stalled() const;

    /// May be called from any thread.
    [[nodiscard]] double
    fraction_read() const;

  private:
    void
    decode();

    std::string                             file_name;
    InputFile                               file;
    std::size_t                             file_size;
    std::atomic<std::size_t>                n_bytes_read = 0;
    bool                                    is_at_end    = false;
    std::string                             text;
    std::size_t                             n_consumed = 0;
    std::string                             undecoded;
    std::unique_ptr<void, int (*)(iconv_t)> decoder{nullptr, iconv_close};
  };
} // namespace ersatz
