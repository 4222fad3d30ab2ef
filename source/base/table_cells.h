#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ersatz
{
  /// How a table is written.
  struct TableDialect
  {
    char separator = ',';
    char line_end  = '\n';

    /// What the mark is taken for in `1,234` and `1.234`: a decimal mark if it is this one, and
    /// else ambiguous. Zero if the table uses both marks.
    char decimal_mark = '.';
  };

  /**
   * Splits the record at the start of @p text into trimmed @p cells, without their quotes.
   *
   * @return Where its line end is, or the size of @p text; nothing if a quote is not closed.
   */
  std::optional<std::size_t>
  split_record(std::string_view text, const TableDialect &dialect, std::vector<std::string> &cells);

  /// A number as people write it, with either decimal mark and perhaps with groups of digits.
  struct WrittenNumber
  {
    double value = 0;

    /// The same as programs write it.
    std::string plain;

    /// Zero if it has none.
    char decimal_mark = 0;

    /// Whether the mark could also set off thousands, as in `1,234`.
    bool is_ambiguous = false;
  };

  /// Nothing if @p cell is no finite number.
  [[nodiscard]] std::optional<WrittenNumber>
  read_number(std::string_view cell);

  /// Whether append_cell() would write @p text as it is.
  [[nodiscard]] bool
  is_plain_cell(std::string_view text);
} // namespace ersatz
