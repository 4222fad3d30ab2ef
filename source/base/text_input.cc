#include "base/text_input.h"

#include <ersatz/base/exceptions.h>

#include <cerrno>
#include <cstdint>

namespace ersatz
{
  TextInput::TextInput(const std::filesystem::path &path)
    : file_name(path == "-" ? "Standard input" : path.string())
    , file(path == "-" ? InputFile() : InputFile(path))
    , file_size(file.size())
  {
    const std::string_view utf8_mark = "\xEF\xBB\xBF";
    while (text.size() < utf8_mark.size() && extend())
      {}
    if (window().substr(0, utf8_mark.size()) == utf8_mark)
      consume(utf8_mark.size());
    else if (window().substr(0, 2) == "\xFF\xFE" || window().substr(0, 2) == "\xFE\xFF")
      {
        const iconv_t converter = iconv_open("UTF-8", "UTF-16");
        if (reinterpret_cast<std::intptr_t>(converter) == -1)
          throw ExcInvalidInput(
            file_name + " is in UTF-16, which this system cannot convert. Save it as UTF-8.");
        decoder.reset(converter);
        undecoded.swap(text);
        decode();
      }
  }

  const std::string &
  TextInput::name() const
  {
    return file_name;
  }

  std::string_view
  TextInput::window() const
  {
    return std::string_view(text).substr(n_consumed);
  }

  void
  TextInput::consume(std::size_t n_bytes)
  {
    n_consumed += n_bytes;
  }

  bool
  TextInput::extend()
  {
    if (is_at_end)
      return false;
    text.erase(0, n_consumed);
    n_consumed = 0;

    const std::size_t block_size = std::size_t(1) << 17;
    std::string      &bytes      = decoder ? undecoded : text;
    const std::size_t old_size   = bytes.size();
    is_at_end                    = !file.append_to(bytes, block_size);
    n_bytes_read += bytes.size() - old_size;
    if (decoder)
      decode();
    return !is_at_end;
  }

  void
  TextInput::decode()
  {
    char       *in    = undecoded.data();
    std::size_t n_in  = undecoded.size();
    std::size_t n_out = 2 * n_in;
    text.resize(text.size() + n_out);
    char      *out    = text.data() + text.size() - n_out;
    const bool failed = iconv(decoder.get(), &in, &n_in, &out, &n_out) == std::size_t(-1);

    // EINVAL means that a character goes on in the next block.
    if (failed && (errno != EINVAL || is_at_end))
      throw ExcInvalidInput(file_name +
                            " starts as UTF-16 but is damaged. Save it again as UTF-8.");
    text.resize(text.size() - n_out);
    undecoded.erase(0, undecoded.size() - n_in);
  }

  bool
  TextInput::is_stalled() const
  {
    const int patience_in_milliseconds = 10;
    return !is_at_end && file_size == 0 && !file.wait_for_bytes(patience_in_milliseconds);
  }

  double
  TextInput::fraction_read() const
  {
    return file_size == 0 ? 0 : static_cast<double>(n_bytes_read) / static_cast<double>(file_size);
  }
} // namespace ersatz
