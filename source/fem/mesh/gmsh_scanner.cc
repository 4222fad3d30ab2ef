#include "fem/mesh/gmsh_scanner.h"

#include <ersatz/base/exceptions.h>

#include <fmt/core.h>

#include <algorithm>

namespace ersatz
{
  namespace
  {
    constexpr std::string_view damaged =
      "The file is damaged or incomplete: write it again with Gmsh.";

    bool
    is_space(char letter)
    {
      return letter == ' ' || (letter >= '\t' && letter <= '\r');
    }

    std::string
    printable(std::string_view text)
    {
      std::string result(text.substr(0, 40));
      std::replace_if(
        result.begin(), result.end(), [](char letter) { return letter < ' ' || letter > '~'; },
        '?');
      return result;
    }
  } // namespace

  GmshScanner::GmshScanner(std::string_view file_contents, std::string name)
    : contents(file_contents)
    , file_name(std::move(name))
  {
    const std::string_view byte_order_mark = "\xEF\xBB\xBF";
    if (contents.substr(0, byte_order_mark.size()) == byte_order_mark)
      position = byte_order_mark.size();
  }

  void
  GmshScanner::switch_to_binary()
  {
    binary = true;
  }

  std::string_view
  GmshScanner::word()
  {
    while (position < contents.size() && is_space(contents[position]))
      ++position;
    const std::size_t first = position;
    while (position < contents.size() && !is_space(contents[position]))
      ++position;
    return contents.substr(first, position - first);
  }

  std::string_view
  GmshScanner::rest_of_line()
  {
    const std::size_t first = position;
    const std::size_t end   = std::min(contents.find_first_of("\r\n", first), contents.size());
    position = std::min(end + (contents.substr(end, 2) == "\r\n" ? 2 : 1), contents.size());
    return contents.substr(first, end - first);
  }

  void
  GmshScanner::skip_past(std::string_view marker)
  {
    const std::size_t found = contents.find(marker, position);
    if (found == std::string_view::npos)
      refuse_word("", printable(marker));
    position = found + marker.size();
  }

  std::size_t
  GmshScanner::checked_count(std::uint64_t    count,
                             unsigned int     n_numbers,
                             std::string_view things) const
  {
    const std::size_t n_bytes    = contents.size() - position;
    const std::size_t least_size = std::size_t(n_numbers) * (binary ? sizeof(int) : 2);
    if (count > n_bytes / least_size)
      refuse(fmt::format("{} {} are announced, but only {} bytes follow. {}", count, things,
                         n_bytes, damaged));
    return count;
  }

  void
  GmshScanner::refuse(const std::string &reason) const
  {
    const std::string place =
      binary ? fmt::format("byte {}", position)
             : fmt::format("line {}",
                           1 + std::count(contents.begin(), contents.begin() + position, '\n'));
    throw ExcInvalidInput(fmt::format("{}, {}: {}", file_name, place, reason));
  }

  void
  GmshScanner::refuse_word(std::string_view found, std::string_view expected) const
  {
    if (found.empty())
      refuse(fmt::format("the file ends before {}. {}", expected, damaged));
    refuse(fmt::format("expected {}, but found \"{}\". {}", expected, printable(found), damaged));
  }

  std::string
  GmshScanner::file_as_word() const
  {
    const auto is_plain = [](unsigned char letter) {
      return std::isalnum(letter) != 0 ||
             std::string_view("./_-").find(letter) != std::string::npos;
    };
    const std::string folder = file_name.rfind('-', 0) == 0 ? "./" : "";
    if (std::all_of(file_name.begin(), file_name.end(), is_plain))
      return folder + file_name;
    std::string quoted = "'" + folder;
    for (const char letter : file_name)
      quoted += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
    return quoted + "'";
  }

  std::string
  GmshScanner::gmsh_command(std::string_view options) const
  {
    return fmt::format("gmsh {} {} -format msh41 -o converted.msh", file_as_word(), options);
  }
} // namespace ersatz
