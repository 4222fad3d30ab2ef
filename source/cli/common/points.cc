#include "cli/common/points.h"

#include <ersatz/base/exceptions.h>
#include <ersatz/base/text.h>
#include <ersatz/model/model.h>

#include <fmt/core.h>

#include <map>
#include <set>

namespace ersatz::cli
{
  namespace
  {
    /// The parameters, by the name in lower case of each and of each array.
    using Groups = std::map<std::string, std::vector<std::string>>;

    Groups
    group_by_array(const std::vector<std::string> &names)
    {
      Groups groups;
      for (const std::string &name : names)
        {
          groups[lower_case(name)].push_back(name);
          if (const std::size_t bracket = name.find('['); bracket != std::string::npos)
            groups[lower_case(name.substr(0, bracket))].push_back(name);
        }
      return groups;
    }

    /// The parameters that the word `NAME=…` sets.
    std::vector<std::string>
    targets_of(const std::string &name, const Groups &groups, const std::vector<std::string> &names)
    {
      const auto group = groups.find(lower_case(name));
      if (group == groups.end())
        throw ExcInvalidInput(
          fmt::format("\"{}\" is not a parameter.{}", name, suggest_names(name, names)));
      std::vector<std::string> exact;
      for (const std::string &member : group->second)
        if (member == name || member.rfind(name + '[', 0) == 0)
          exact.push_back(member);
      return exact.empty() ? group->second : exact;
    }

    TableReader
    read_assignments(const std::vector<std::string> &words, const std::vector<std::string> &names)
    {
      const Groups             groups = group_by_array(names);
      std::vector<std::string> header, cells;
      for (const std::string &word : words)
        {
          const std::size_t equals = word.find('=');
          if (equals == std::string::npos)
            throw ExcInvalidInput(fmt::format("\"{}\" is not of the form name=value. Give one "
                                              "table, or one such word per parameter.",
                                              word));
          const std::string name(trim(word.substr(0, equals)));
          const auto        targets = targets_of(name, groups, names);
          const auto        values  = split_top_level(word.substr(equals + 1), ',');
          if (values.size() != targets.size())
            throw ExcInvalidInput(
              fmt::format("\"{}\" gives {} value(s), but {} takes {}. Separate an array's values "
                          "by commas, and write decimal points.",
                          word, values.size(), name, targets.size()));
          header.insert(header.end(), targets.begin(), targets.end());
          cells.insert(cells.end(), values.begin(), values.end());
        }

      const std::set<std::string> given(header.begin(), header.end());
      for (const std::string &name : names)
        if (given.count(name) == 0)
          throw ExcInvalidInput(fmt::format(
            "The parameter \"{0}\" has no value. Add {0}=VALUE, or name a table of points.", name));
      return {"Command line", header, cells, {names}};
    }

    /// A file's name may have a `=` in it too.
    bool
    names_a_file(const std::string &word)
    {
      std::error_code ignored;
      return word.find('=') == std::string::npos || std::filesystem::exists(word, ignored);
    }
  } // namespace

  void
  declare_points(Arguments &arguments, std::vector<std::string> &words)
  {
    arguments.positionals("POINTS", words,
                          "A CSV file, - for standard input, or words such as h=50 k=1,2,3");
  }

  TableReader
  open_points(const std::vector<std::string> &words, const std::vector<std::string> &names)
  {
    if (words.size() == 1 && names_a_file(words[0]))
      return {words[0], {names}};
    return read_assignments(words, names);
  }

  void
  naming_rows(const TableRows &rows, const std::function<void()> &work)
  {
    try
      {
        work();
      }
    catch (const ExcInvalidPoint &error)
      {
        throw ExcInvalidInput(rows.place(error.row) + ": " + error.what());
      }
  }
} // namespace ersatz::cli
