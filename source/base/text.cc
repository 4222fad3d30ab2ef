#include "base/input_file.h"

#include <ersatz/base/text.h>

#include <algorithm>
#include <numeric>

namespace ersatz
{
  namespace
  {
    /// The fewest insertions, deletions, replacements and swaps of neighbours from @p a to @p b.
    std::size_t
    edit_distance(std::string_view a, std::string_view b)
    {
      std::vector<std::size_t> older(b.size() + 1), old(b.size() + 1), row(b.size() + 1);
      std::iota(row.begin(), row.end(), 0);
      for (std::size_t i = 1; i <= a.size(); ++i)
        {
          older.swap(old);
          old.swap(row);
          row[0] = i;
          for (std::size_t j = 1; j <= b.size(); ++j)
            {
              row[j] = std::min({old[j] + 1, row[j - 1] + 1, old[j - 1] + (a[i - 1] != b[j - 1])});
              if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                row[j] = std::min(row[j], older[j - 2] + 1);
            }
        }
      return row.back();
    }

    /// Null if none of @p known is near @p name.
    const std::string *
    nearest_name(std::string_view name, const std::vector<std::string> &known)
    {
      const std::size_t  n_compared = 100;
      const std::string  wanted     = lower_case(name.substr(0, n_compared));
      std::size_t        limit      = 1 + (wanted.size() + 1) / 3;
      const std::string *nearest    = nullptr;
      for (const std::string &candidate : known)
        {
          const std::size_t distance =
            edit_distance(wanted, lower_case(candidate.substr(0, n_compared)));
          if (distance < limit)
            {
              limit   = distance;
              nearest = &candidate;
            }
        }
      return nearest;
    }
  } // namespace

  std::string_view
  trim(std::string_view text)
  {
    const auto is_space = [](char c) { return c == ' ' || (c >= '\t' && c <= '\r'); };
    while (!text.empty() && is_space(text.front()))
      text.remove_prefix(1);
    while (!text.empty() && is_space(text.back()))
      text.remove_suffix(1);
    return text;
  }

  std::string
  lower_case(std::string_view text)
  {
    std::string result(text);
    for (char &c : result)
      if (c >= 'A' && c <= 'Z')
        c = static_cast<char>(c - 'A' + 'a');
    return result;
  }

  std::vector<std::string>
  split_top_level(std::string_view text, char separator)
  {
    std::vector<std::string> parts;
    if (trim(text).empty())
      return parts;
    std::size_t begin     = 0;
    std::size_t depth     = 0;
    bool        in_quotes = false;
    for (std::size_t i = 0; i < text.size(); ++i)
      {
        const char c = text[i];
        if (c == '"')
          in_quotes = !in_quotes;
        else if (in_quotes)
          continue;
        else if (c == '(' || c == '[' || c == '{')
          ++depth;
        else if ((c == ')' || c == ']' || c == '}') && depth > 0)
          --depth;
        else if (c == separator && depth == 0)
          {
            parts.emplace_back(trim(text.substr(begin, i - begin)));
            begin = i + 1;
          }
      }
    parts.emplace_back(trim(text.substr(begin)));
    return parts;
  }

  std::string
  suggest_names(std::string_view name, const std::vector<std::string> &known)
  {
    if (known.empty())
      return " There are none.";
    std::string result;
    if (const std::string *nearest = nearest_name(name, known))
      result = " Did you mean \"" + *nearest + "\"?";

    const std::size_t n_listed = std::min<std::size_t>(known.size(), 40);
    result += " The names are: ";
    for (std::size_t i = 0; i < n_listed; ++i)
      result += (i > 0 ? ", " : "") + known[i];
    if (n_listed < known.size())
      result += " and " + std::to_string(known.size() - n_listed) + " more";
    return result + '.';
  }

  std::string
  read_file(const std::filesystem::path &path)
  {
    const std::size_t block_size = std::size_t(1) << 16;
    InputFile         file(path);
    std::string       bytes;
    bytes.reserve(file.size() + block_size);
    while (file.append_to(bytes, block_size))
      {}
    return bytes;
  }
} // namespace ersatz
