#include "base/table_layout.h"

#include <ersatz/base/exceptions.h>
#include <ersatz/base/table.h>
#include <ersatz/base/text.h>

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <utility>

namespace ersatz
{
  namespace
  {
    using Role = TableColumn::Role;

    constexpr std::size_t npos = std::string_view::npos;

    bool
    is_blank(std::string_view record, char separator)
    {
      return std::all_of(record.begin(), record.end(), [&](char c) {
        return c == separator || c == ' ' || c == '\t' || c == '\r' || c == '"';
      });
    }

    /// Reads a record that programs wrote, and that can be copied to the output as it is.
    /// @return False for any other, which is then taken apart cell by cell.
    bool
    read_plain_record(std::string_view record, const TableLayout &layout, double *numbers)
    {
      const char       *position = record.data();
      const char *const end      = position + record.size();
      for (const TableColumn &column : layout.columns)
        {
          if (&column != layout.columns.data() && (position == end || *position++ != ','))
            return false;
          if (column.role == Role::number)
            {
              const auto [stop, error] = std::from_chars(position, end, numbers[column.index]);
              if (error != std::errc() || !std::isfinite(numbers[column.index]))
                return false;
              position = stop;
              continue;
            }
          const std::string_view cell(position, std::find(position, end, ',') - position);
          if (column.role == Role::text || trim(cell).size() < cell.size() || !is_plain_cell(cell))
            return false;
          position += cell.size();
        }
      return position == end;
    }

    /// Why @p cell, which read_number() turned into @p number, cannot be used.
    std::string
    describe_fault(const std::string &cell, const std::optional<WrittenNumber> &number)
    {
      if (cell.empty())
        return "the cell is empty. Fill in a number, or remove the row.";
      if (!number)
        return fmt::format(
          "\"{:.60}\" is not a finite number. Write one such as 2.5 or 1e-3, without a unit.",
          cell);
      std::string whole = number->plain;
      whole.erase(whole.find('.'), 1);
      return fmt::format("\"{}\" is ambiguous in this table: its mark may be a decimal mark or a "
                         "thousands separator. Write {}0 or {}.",
                         cell, number->plain, whole);
    }

    /// A column that is only copied follows the numbers from decimal commas to points.
    void
    append_copied_cell(std::string &csv, const std::string &cell, const TableDialect &dialect)
    {
      if (dialect.decimal_mark == ',')
        if (const auto number = read_number(cell); number && number->decimal_mark == ',')
          return append_cell(csv, number->plain);
      append_cell(csv, cell);
    }
  } // namespace

  std::size_t
  TableRows::size() const
  {
    return rows.size();
  }

  ConstView
  TableRows::numbers() const
  {
    return values;
  }

  const std::string &
  TableRows::text(std::size_t row, std::size_t column) const
  {
    return texts[row * n_text_columns + column];
  }

  std::string_view
  TableRows::cells(std::size_t row) const
  {
    const std::size_t begin = row == 0 ? 0 : rows[row - 1].plain_end;
    return std::string_view(plain).substr(begin, rows[row].plain_end - begin);
  }

  std::string
  TableRows::place(std::size_t row) const
  {
    if (rows[row].line == 0)
      return source;
    return fmt::format("{}, row {} (line {})", source, n_earlier_rows + row + 1, rows[row].line);
  }

  struct TableReader::Implementation
  {
    /// The size of the record at the start of the window, without its line end, after reading as
    /// much as it takes. Nothing at the file's end or, unless @p may_wait, if the input stalls.
    std::optional<std::size_t>
    next_record(bool may_wait)
    {
      for (bool is_at_end = false;; is_at_end = !input->extend())
        {
          const std::string_view     text = input->window();
          std::optional<std::size_t> end =
            std::min(text.find(layout.dialect.line_end), text.size());
          n_record_lines = 1;
          if (text.substr(0, *end).find('"') != npos &&
              (end = split_record(text, layout.dialect, scratch)))
            n_record_lines +=
              std::count(text.begin(), text.begin() + *end, layout.dialect.line_end);

          if (end && (*end < text.size() || is_at_end))
            return text.empty() ? std::nullopt : end;
          if (!end && (is_at_end || text.size() > max_row_bytes))
            refuse_record("has a quote that is never closed. Close it, or remove it.");
          if (text.size() > max_row_bytes)
            refuse_record(
              fmt::format("is longer than the limit of {} MiB. Give a table with one row per line.",
                          max_row_bytes >> 20));
          if (!may_wait && input->is_stalled())
            return std::nullopt;
        }
    }

    [[noreturn]] void
    refuse_record(const std::string &fault) const
    {
      throw ExcInvalidInput(
        fmt::format("{}, row {} (line {}) {}", name, n_rows + 1, n_lines + 1, fault));
    }

    /// Reads row @p row of @p rows from @p cells.
    void
    read_cells(const std::vector<std::string> &cells, std::size_t row, TableRows &rows) const
    {
      const std::size_t width = layout.columns.size();
      if (cells.size() < width)
        throw ExcInvalidInput(
          fmt::format("{}: the row ends before column \"{:.60}\", with {} of {} cells. Fill in the "
                      "rest, with the header's separator.",
                      rows.place(row), layout.header[cells.size()], cells.size(), width));
      if (std::any_of(cells.begin() + width, cells.end(),
                      [](const auto &cell) { return !cell.empty(); }))
        throw ExcInvalidInput(
          fmt::format("{}: the row has {} cells, but the header has {}. Name every column; with "
                      "decimal commas, separate the cells by semicolons.",
                      rows.place(row), cells.size(), width));

      for (std::size_t c = 0; c < width; ++c)
        {
          const TableColumn &column = layout.columns[c];
          if (c > 0)
            rows.plain += ',';
          if (column.role == Role::text)
            rows.texts[row * rows.n_text_columns + column.index] = trim(cells[c]);
          if (column.role != Role::number)
            {
              append_copied_cell(rows.plain, cells[c], layout.dialect);
              continue;
            }
          const std::optional<WrittenNumber> number = read_number(cells[c]);
          if (!number ||
              (number->is_ambiguous && number->decimal_mark != layout.dialect.decimal_mark))
            throw ExcInvalidInput(fmt::format("{}, column \"{}\": {}", rows.place(row),
                                              layout.header[c], describe_fault(cells[c], number)));
          rows.values(row, column.index) = number->value;
          rows.plain += number->plain;
        }
    }

    std::string  name;
    TableColumns wanted;
    TableLayout  layout;

    /// Either a file, or one row until it is taken.
    std::optional<TextInput>   input;
    std::optional<std::string> only_record;

    std::size_t              n_rows         = 0;
    std::size_t              n_lines        = 0;
    std::size_t              n_record_lines = 0;
    std::vector<std::string> scratch;
  };

  TableReader::TableReader(const std::filesystem::path &path, const TableColumns &columns)
    : implementation(std::make_unique<Implementation>())
  {
    Implementation &table = *implementation;
    table.name            = table.input.emplace(path).name();
    table.wanted          = columns;
    table.layout          = read_layout(*table.input, columns);
    table.n_lines         = table.layout.n_header_lines;
  }

  TableReader::TableReader(const std::string              &name,
                           const std::vector<std::string> &names,
                           const std::vector<std::string> &cells,
                           const TableColumns             &columns)
    : implementation(std::make_unique<Implementation>())
  {
    Implementation &table = *implementation;
    table.name            = name;
    table.wanted          = columns;
    table.layout          = match_columns(names, columns, name);
    std::string &record   = table.only_record.emplace();
    for (const std::string &cell : cells)
      {
        record += record.empty() ? "\"" : ",\"";
        for (const char c : cell)
          record.append(c == '"' ? 2 : 1, c);
        record += '"';
      }
  }

  TableReader::TableReader(TableReader &&) noexcept = default;
  TableReader::~TableReader()                       = default;

  const std::vector<std::string> &
  TableReader::header() const
  {
    return implementation->layout.header;
  }

  double
  TableReader::fraction_read() const
  {
    return implementation->input ? implementation->input->fraction_read() : 1;
  }

  bool
  TableReader::take(TableRows &rows)
  {
    Implementation &table = *implementation;
    rows.source           = table.name;
    rows.n_earlier_rows   = table.n_rows;
    rows.rows.clear();
    rows.raw.clear();
    if (table.only_record)
      {
        rows.raw = *std::exchange(table.only_record, std::nullopt);
        rows.rows.push_back({rows.raw.size()});
      }
    while (table.input && rows.size() < max_chunk_rows && rows.raw.size() < max_chunk_bytes)
      {
        const std::optional<std::size_t> size = table.next_record(rows.rows.empty());
        if (!size)
          break;
        const std::string_view text = table.input->window();
        if (!is_blank(text.substr(0, *size), table.layout.dialect.separator))
          {
            rows.raw += text.substr(0, *size - (text[*size - 1] == '\r'));
            rows.rows.push_back({rows.raw.size(), 0, table.n_lines + 1});
            ++table.n_rows;
          }
        table.n_lines += table.n_record_lines;
        table.input->consume(std::min(*size + 1, text.size()));
      }
    return !rows.rows.empty();
  }

  void
  TableReader::parse(TableRows &rows) const
  {
    const Implementation &table   = *implementation;
    const TableDialect   &dialect = table.layout.dialect;
    rows.values                   = Matrix(rows.size(), table.wanted.numbers.size());
    rows.n_text_columns           = table.wanted.texts.size();
    rows.texts.resize(rows.size() * rows.n_text_columns);
    rows.plain.clear();

    const bool may_be_plain =
      dialect.decimal_mark == '.' && (dialect.separator == ',' || table.layout.columns.size() == 1);
    std::vector<std::string> cells;
    for (std::size_t row = 0, begin = 0; row < rows.size(); begin = rows.rows[row++].raw_end)
      {
        const std::string_view record(rows.raw.data() + begin, rows.rows[row].raw_end - begin);
        if (may_be_plain && read_plain_record(record, table.layout, rows.values.row(row)))
          rows.plain += record;
        else
          {
            split_record(record, dialect, cells);
            table.read_cells(cells, row, rows);
          }
        rows.rows[row].plain_end = rows.plain.size();
      }
  }

  bool
  TableReader::read(TableRows &rows)
  {
    const bool has_rows = take(rows);
    parse(rows);
    return has_rows;
  }
} // namespace ersatz
