#include "base/table_layout.h"

#include <ersatz/base/exceptions.h>
#include <ersatz/base/text.h>

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

namespace ersatz
{
  namespace
  {
    using Role = TableColumn::Role;

    constexpr std::size_t npos            = std::string_view::npos;
    constexpr std::size_t max_title_lines = 100;
    constexpr std::size_t n_sample_bytes  = std::size_t(1) << 16;

    /// The numbers' names, then the texts'.
    std::vector<std::string>
    all_names(const TableColumns &wanted)
    {
      std::vector<std::string> names = wanted.numbers;
      names.insert(names.end(), wanted.texts.begin(), wanted.texts.end());
      return names;
    }

    /// For each of @p wanted, the positions in @p names that stand for it. An exact spelling goes
    /// before other letter cases, and is never taken for another name.
    std::vector<std::vector<std::size_t>>
    find_columns(const std::vector<std::string> &names, const std::vector<std::string> &wanted)
    {
      std::unordered_map<std::string, std::size_t> exact, folded;
      for (std::size_t w = 0; w < wanted.size(); ++w)
        exact.emplace(wanted[w], w);

      std::vector<std::vector<std::size_t>> found(wanted.size());
      for (std::size_t c = 0; c < names.size(); ++c)
        if (const auto match = exact.find(names[c]); match != exact.end())
          found[match->second].push_back(c);

      for (std::size_t w = 0; w < wanted.size(); ++w)
        if (found[w].empty())
          if (const auto [entry, is_new] = folded.emplace(lower_case(wanted[w]), w); !is_new)
            entry->second = npos;
      for (std::size_t c = 0; c < names.size() && !folded.empty(); ++c)
        if (const auto match = folded.find(lower_case(names[c]));
            match != folded.end() && match->second != npos && exact.count(names[c]) == 0)
          found[match->second].push_back(c);
      return found;
    }

    /// A line, read with one separator, that may be the header.
    struct Candidate
    {
      TableDialect             dialect;
      std::vector<std::string> names;
      std::size_t              n_found = 0;
      std::size_t              line    = 0;
      std::size_t              n_lines = 0;
      std::size_t              n_bytes = 0;

      [[nodiscard]] bool
      beats(const Candidate &other) const
      {
        return n_found != other.n_found ? n_found > other.n_found
                                        : names.size() > other.names.size();
      }
    };

    /// The best reading of the record at the start of @p text; without names if that is blank.
    Candidate
    read_candidate(std::string_view text, char line_end, const std::vector<std::string> &wanted)
    {
      Candidate best;
      for (const char separator : {',', ';', '\t', '|'})
        {
          Candidate next;
          next.dialect   = {separator, line_end};
          const auto end = split_record(text, next.dialect, next.names);
          if (!end)
            continue;
          if (std::all_of(next.names.begin(), next.names.end(),
                          [](const auto &name) { return name.empty(); }))
            return {};

          // NumPy and gnuplot write the header as a comment.
          if (next.names[0].rfind("# ", 0) == 0)
            next.names[0].erase(0, 2);
          for (std::string &name : next.names)
            name = std::string(trim(name));
          for (const auto &positions : find_columns(next.names, wanted))
            next.n_found += !positions.empty();
          next.n_bytes = std::min(*end + 1, text.size());
          next.n_lines = 1 + std::count(text.begin(), text.begin() + *end, line_end);
          if (next.beats(best))
            best = std::move(next);
        }
      return best;
    }

    /// Reads until a whole line is in the window. @return The character that ends it.
    char
    read_line(TextInput &input, std::size_t line)
    {
      while (true)
        {
          const std::string_view text = input.window();
          const std::size_t      end  = text.find_first_of("\r\n");
          if (text.substr(0, end).find('\0') != npos)
            throw ExcInvalidInput(fmt::format("{} is not text: it may be a workbook, or "
                                              "compressed. Save the table as CSV in UTF-8.",
                                              input.name()));
          if (const std::size_t after = text.find_first_not_of('\r', end); after != npos)
            return text[after] == '\n' ? '\n' : '\r';
          if (text.size() > max_row_bytes)
            throw ExcInvalidInput(fmt::format(
              "{}, line {} is longer than the limit of {} MiB. Give a table with one row per line.",
              input.name(), line, max_row_bytes >> 20));
          if (!input.extend())
            return '\n';
        }
    }

    /// Consumes @p input up to the end of the first line that has all of @p wanted. If there is
    /// none, returns the one that comes nearest.
    Candidate
    find_header(TextInput &input, const std::vector<std::string> &wanted)
    {
      Candidate nearest;
      for (std::size_t line = 1; line <= max_title_lines + 1; ++line)
        {
          const char line_end = read_line(input, line);
          if (input.window().empty())
            break;
          Candidate candidate = read_candidate(input.window(), line_end, wanted);
          candidate.line      = line;
          if (!candidate.names.empty() && candidate.n_found == wanted.size())
            {
              input.consume(candidate.n_bytes);
              return candidate;
            }
          if (candidate.beats(nearest))
            nearest = std::move(candidate);
          input.consume(std::min(input.window().find(line_end), input.window().size() - 1) + 1);
        }
      if (nearest.names.empty())
        throw ExcInvalidInput(
          fmt::format("{} is empty. A table starts with a row of column names.", input.name()));
      return nearest;
    }

    /// Sets the decimal mark from the numbers in @p sample, and drops the columns at the right that
    /// have neither a name nor contents there.
    void
    learn_from_rows(std::string_view sample, TableLayout &layout)
    {
      bool                     has_point = false, has_comma = false;
      std::size_t              width = layout.header.size();
      std::vector<std::string> cells;
      while (width > 0 && layout.header[width - 1].empty())
        --width;
      while (const auto end = split_record(sample, layout.dialect, cells))
        {
          for (std::size_t c = 0; c < std::min(cells.size(), layout.columns.size()); ++c)
            if (layout.columns[c].role != Role::number)
              width = cells[c].empty() ? width : std::max(width, c + 1);
            else if (const auto number = read_number(cells[c]); number && !number->is_ambiguous)
              {
                has_point |= number->decimal_mark == '.';
                has_comma |= number->decimal_mark == ',';
              }
          if (*end == sample.size())
            break;
          sample.remove_prefix(*end + 1);
        }
      layout.header.resize(width);
      layout.columns.resize(width);

      // Spreadsheets separate by semicolons where the comma is the decimal mark.
      if (has_comma || (!has_point && layout.dialect.separator == ';'))
        layout.dialect.decimal_mark = has_point ? '\0' : ',';
    }

    [[noreturn]] void
    refuse_missing(const std::string &name, const TableLayout &layout, const std::string &place)
    {
      std::vector<std::string> unused;
      for (std::size_t c = 0; c < layout.header.size(); ++c)
        if (layout.columns[c].role == Role::copied)
          unused.push_back(layout.header[c].substr(0, 60));
      throw ExcInvalidInput(fmt::format(
        "{}: the column \"{}\" is missing. Add it; a table's header names its columns, separated "
        "by commas, semicolons or tabs.{}",
        place, name,
        unused.empty() ? "" : " Some columns are not used." + suggest_names(name, unused)));
    }
  } // namespace

  TableLayout
  match_columns(const std::vector<std::string> &names,
                const TableColumns             &wanted,
                const std::string              &place)
  {
    TableLayout layout{{}, names, std::vector<TableColumn>(names.size())};
    const auto  wanted_names = all_names(wanted);
    const auto  found        = find_columns(names, wanted_names);
    const auto  n_numbers    = wanted.numbers.size();
    for (std::size_t w = 0; w < found.size(); ++w)
      {
        if (found[w].size() > 1)
          throw ExcInvalidInput(fmt::format(
            "{}: \"{}\" is given twice, in columns {} and {}. Remove or rename one of them.", place,
            wanted_names[w], found[w][0] + 1, found[w][1] + 1));
        for (const std::size_t c : found[w])
          {
            layout.header[c] = wanted_names[w];
            layout.columns[c] =
              w < n_numbers ? TableColumn{Role::number, w} : TableColumn{Role::text, w - n_numbers};
          }
      }
    for (std::size_t w = 0; w < found.size(); ++w)
      if (found[w].empty())
        refuse_missing(wanted_names[w], layout, place);
    return layout;
  }

  TableLayout
  read_layout(TextInput &input, const TableColumns &wanted)
  {
    const auto read_sample = [&] {
      while (input.window().size() <= n_sample_bytes && !input.is_stalled() && input.extend())
        {}
    };
    read_sample();
    const Candidate header = find_header(input, all_names(wanted));
    TableLayout     layout =
      match_columns(header.names, wanted, fmt::format("{}, line {}", input.name(), header.line));
    layout.dialect        = header.dialect;
    layout.n_header_lines = header.line + header.n_lines - 1;

    // With one column there is no separator, and a comma belongs to a number.
    if (header.names.size() == 1)
      layout.dialect.separator = '\t';

    read_sample();
    std::string_view sample = input.window();
    if (sample.size() > n_sample_bytes || input.is_stalled())
      sample = sample.substr(0, sample.rfind(layout.dialect.line_end, n_sample_bytes) + 1);
    learn_from_rows(sample, layout);
    return layout;
  }
} // namespace ersatz
