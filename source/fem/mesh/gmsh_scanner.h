#pragma once

#include <charconv>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

namespace ersatz
{
  /// Takes words and numbers from the bytes of a Gmsh file, and refuses it with the place.
  class GmshScanner
  {
  public:
    /// @p contents must outlive the scanner.
    GmshScanner(std::string_view contents, std::string file_name);

    /// From here on, number() takes raw bytes.
    void
    switch_to_binary();

    [[nodiscard]] bool
    is_binary() const
    {
      return binary;
    }

    /// Up to the next white space; empty at the end of the file.
    std::string_view
    word();

    /// Without the line's end, which is passed too.
    std::string_view
    rest_of_line();

    /// Passes the next occurrence of @p marker.
    void
    skip_past(std::string_view marker);

    /// A number that is text in either kind of file.
    template <typename Number>
    Number
    text_number()
    {
      const std::string_view text   = word();
      const char *const      end    = text.data() + text.size();
      const bool             signs  = text.size() > 1 && text[0] == '+';
      Number                 result = 0;
      const auto [stop, error]      = std::from_chars(text.data() + signs, end, result);
      if (error != std::errc() || stop != end)
        refuse_word(text, std::is_integral_v<Number> ? "a whole number" : "a number");
      return result;
    }

    template <typename Number>
    Number
    number()
    {
      if (!binary)
        return text_number<Number>();
      Number result = 0;
      if (contents.size() - position < sizeof(result))
        refuse_word("", "a number");
      std::memcpy(&result, contents.data() + position, sizeof(result));
      position += sizeof(result);
      return result;
    }

    /// Returns @p count if what is left of the file can hold so many @p things, each of at least
    /// @p n_numbers numbers.
    std::size_t
    checked_count(std::uint64_t count, unsigned int n_numbers, std::string_view things) const;

    [[noreturn]] void
    refuse(const std::string &reason) const;

    [[noreturn]] void
    refuse_word(std::string_view found, std::string_view expected) const;

    /// The file's name as one word that neither a shell nor a program takes for anything else.
    [[nodiscard]] std::string
    file_as_word() const;

    /// A command line that has Gmsh write the file again with @p options.
    [[nodiscard]] std::string
    gmsh_command(std::string_view options) const;

  private:
    std::string_view contents;
    std::string      file_name;
    std::size_t      position = 0;
    bool             binary   = false;
  };
} // namespace ersatz
