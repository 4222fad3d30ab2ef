#include "base/table_cells.h"

#include <ersatz/base/table.h>
#include <ersatz/base/text.h>

#include <fmt/compile.h>

#include <algorithm>
#include <charconv>
#include <cmath>

namespace ersatz
{
  namespace
  {
    constexpr std::size_t npos = std::string_view::npos;

    bool
    is_digit(char c)
    {
      return c >= '0' && c <= '9';
    }

    /// Appends to @p cell what follows an opening quote at @p position, and moves past the closing
    /// one. @return False if there is none.
    bool
    read_quoted(std::string_view text, std::size_t &position, std::string &cell)
    {
      while (true)
        {
          const std::size_t quote = text.find('"', ++position);
          if (quote == npos)
            return false;
          cell += text.substr(position, quote - position);
          position = quote + 1;
          if (position == text.size() || text[position] != '"')
            return true;
          cell += '"';
        }
    }

    /// @p cell with the minus signs, spaces and apostrophes of typesetting in ASCII.
    std::string
    to_ascii(std::string_view cell)
    {
      std::string text(cell);
      if (std::all_of(text.begin(), text.end(), [](unsigned char c) { return c < 0x80; }))
        return text;
      const std::pair<std::string_view, const char *> replacements[] = {
        {"\u2212", "-"}, {"\u00A0", " "}, {"\u202F", " "}, {"\u2009", " "}, {"\u2019", "'"}};
      for (const auto &[from, to] : replacements)
        for (std::size_t at = text.find(from); at != npos; at = text.find(from, at))
          text.replace(at, from.size(), to);
      return std::string(trim(text));
    }

    /// Whether @p text is like `12,345,678`, with one mark throughout.
    bool
    is_grouped(std::string_view text)
    {
      if (text.size() < 5 || text.size() % 4 == 0 || text[0] == '0')
        return false;
      const char mark = text[text.size() - 4];
      for (std::size_t i = 0; i < text.size(); ++i)
        if ((text.size() - i) % 4 == 0 ? text[i] != mark : !is_digit(text[i]))
          return false;
      return std::string_view(".,' ").find(mark) != npos;
    }

    bool
    needs_quotes(std::string_view text)
    {
      return std::any_of(text.begin(), text.end(), [](char c) {
        return c == ',' || c == '"' || c == ';' || c == '\t' || c == '\n' || c == '\r';
      });
    }

    bool
    looks_like_formula(std::string_view text)
    {
      text = trim(text);
      if (text.empty() || text[0] == '=' || text[0] == '@')
        return !text.empty();
      if (text[0] != '+' && text[0] != '-')
        return false;
      double      value = 0;
      const char *end   = text.data() + text.size();
      return std::from_chars(text.data() + 1, end, value).ptr != end;
    }
  } // namespace

  std::optional<std::size_t>
  split_record(std::string_view text, const TableDialect &dialect, std::vector<std::string> &cells)
  {
    std::size_t n_cells = 0;
    for (std::size_t position = 0;; ++position)
      {
        std::string &cell = n_cells < cells.size() ? cells[n_cells] : cells.emplace_back();
        ++n_cells;
        cell.clear();
        while (position < text.size() && text[position] == ' ')
          ++position;
        if (position < text.size() && text[position] == '"' && !read_quoted(text, position, cell))
          return std::nullopt;

        const std::size_t begin = position;
        while (position < text.size() && text[position] != dialect.separator &&
               text[position] != dialect.line_end)
          ++position;
        cell += trim(text.substr(begin, position - begin));
        if (position == text.size() || text[position] == dialect.line_end)
          {
            cells.resize(n_cells);
            return position;
          }
      }
  }

  std::optional<WrittenNumber>
  read_number(std::string_view cell)
  {
    const std::size_t max_length = 1000;
    if (cell.empty() || cell.size() > max_length)
      return std::nullopt;
    WrittenNumber number;
    std::string  &text = number.plain = to_ascii(trim(cell));
    if (text.size() > 1 && text[0] == '+' && text[1] != '-')
      text.erase(0, 1);

    // Fortran writes its exponents with a D.
    const std::size_t begin = text[0] == '-' ? 1 : 0;
    const std::size_t end   = std::min(text.find_first_of("eEdD"), text.size());
    if (end < text.size() && (text[end] == 'd' || text[end] == 'D'))
      text[end] = 'e';

    // The last mark is the decimal one, unless it is repeated.
    std::size_t whole_end = end;
    if (const std::size_t mark = text.find_last_of(".,", end);
        mark != npos && text.find(text[mark]) == mark)
      {
        number.decimal_mark = text[mark];
        number.is_ambiguous =
          end == text.size() && is_grouped(std::string_view(text).substr(begin));
        text[mark] = '.';
        whole_end  = mark;
      }
    if (is_grouped(std::string_view(text).substr(begin, whole_end - begin)))
      for (std::size_t group_end = whole_end; group_end > begin + 4; group_end -= 4)
        text.erase(group_end - 4, 1);

    const char *last         = text.data() + text.size();
    const auto [stop, error] = std::from_chars(text.data(), last, number.value);
    if (error != std::errc() || stop != last || !std::isfinite(number.value))
      return std::nullopt;
    return number;
  }

  bool
  is_plain_cell(std::string_view text)
  {
    return !needs_quotes(text) && !looks_like_formula(text);
  }

  void
  append_cell(std::string &csv, std::string_view text)
  {
    const bool is_quoted = needs_quotes(text);
    if (is_quoted)
      csv += '"';
    if (looks_like_formula(text))
      csv += '\'';
    for (const char c : text)
      csv.append(c == '"' ? 2 : 1, c);
    if (is_quoted)
      csv += '"';
  }

  void
  append_number(std::string &csv, double number)
  {
    char digits[32];
    csv.append(digits, fmt::format_to(digits, FMT_COMPILE("{}"), number) - digits);
  }
} // namespace ersatz
