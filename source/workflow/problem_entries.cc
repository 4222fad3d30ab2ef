#include "workflow/problem_entries.h"

#include <ersatz/base/text.h>

#include "base/text_input.h"
#include "workflow/entry_table.h"

#include <deal.II/base/parameter_handler.h>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/core.h>

#include <algorithm>
#include <sstream>

namespace ersatz::internal
{
  namespace
  {
    constexpr std::size_t  max_file_size      = 16 << 20;
    constexpr unsigned int max_included_files = 100;

    /// A line with its continuations and without comments.
    struct Statement
    {
      std::size_t line = 0;
      std::string text;
    };

    std::string
    without_comment(std::string_view line)
    {
      bool        in_quotes = false;
      std::size_t end       = 0;
      for (; end < line.size(); ++end)
        if (line[end] == '"')
          in_quotes = !in_quotes;
        else if (line[end] == '#' && !in_quotes && (end == 0 || line[end - 1] != '\\'))
          break;
      return boost::replace_all_copy(std::string(trim(line.substr(0, end))), "\\#", "#");
    }

    std::vector<Statement>
    split_statements(std::string_view text)
    {
      if (text.substr(0, 3) == "\xEF\xBB\xBF")
        text.remove_prefix(3);
      std::vector<Statement> statements;
      bool                   goes_on = false;
      for (std::size_t number = 1; !text.empty(); ++number)
        {
          const std::string_view whole = text.substr(0, text.find_first_of("\r\n"));
          text.remove_prefix(whole.size());
          text.remove_prefix(text.substr(0, 2) == "\r\n" ? 2 : text.empty() ? 0 : 1);
          std::string line = without_comment(whole);
          if (line.empty())
            continue;
          if (!goes_on)
            statements.push_back({number, ""});
          goes_on = line.back() == '\\';
          statements.back().text.append(line, 0, line.size() - (goes_on ? 1 : 0));
        }
      return statements;
    }

    /// @p words in lower case, with one space between them.
    std::string
    normalize(std::string_view words)
    {
      std::istringstream stream(lower_case(words));
      std::string        result;
      for (std::string word; stream >> word;)
        result += (result.empty() ? "" : " ") + word;
      return result;
    }

    std::string
    section_named(std::string_view name)
    {
      std::vector<std::string> known;
      for (const EntryDeclaration &entry : entry_table)
        if (*entry.section != '\0' && (known.empty() || known.back() != entry.section))
          known.emplace_back(entry.section);
      for (const std::string &section : known)
        if (normalize(section) == normalize(name))
          return section;
      throw ExcInvalidInput(
        fmt::format("There is no subsection \"{:.80}\".{}", name, suggest_names(name, known)));
    }

    std::string
    path_of(const std::string &section, std::string_view name)
    {
      const std::string        wanted = normalize(name);
      std::vector<std::string> known, elsewhere;
      for (const EntryDeclaration &entry : entry_table)
        if (entry.section != section && normalize(entry.name) == wanted)
          elsewhere.push_back(*entry.section == '\0'
                                ? "outside all subsections"
                                : fmt::format("in subsection {}", entry.section));
        else if (normalize(entry.name) == wanted)
          return entry.path();
        else if (entry.section == section)
          known.emplace_back(entry.name);
      if (!elsewhere.empty())
        throw ExcInvalidInput(
          fmt::format("The entry \"{}\" belongs {}. Move it there{}.", name, elsewhere.back(),
                      section.empty() ? "" : ", or add the \"end\" that is missing"));
      throw ExcInvalidInput(fmt::format("There is no entry \"{:.80}\"{}.{}", name,
                                        section.empty() ? "" : " in subsection " + section,
                                        suggest_names(name, known)));
    }

    const EntryDeclaration &
    declaration_of(const std::string &path)
    {
      for (const EntryDeclaration &entry : entry_table)
        if (entry.path() == path)
          return entry;
      throw Exception("The entry " + path + " is not declared.");
    }

    template <typename Work>
    void
    in_section(dealii::ParameterHandler &handler, const EntryDeclaration &entry, const Work &work)
    {
      if (*entry.section != '\0')
        handler.enter_subsection(entry.section);
      work();
      if (*entry.section != '\0')
        handler.leave_subsection();
    }

    std::string
    normalize_choice(const EntryDeclaration &entry, std::string_view value)
    {
      static const std::map<std::string, std::string> synonyms = {
        {"yes", "true"}, {"on", "true"}, {"no", "false"}, {"off", "false"}};
      const std::string word   = normalize(unquote(value));
      const auto        found  = synonyms.find(word);
      const std::string choice = found == synonyms.end() ? word : found->second;
      if (!dealii::Patterns::Selection(entry.choices).match(choice))
        throw ExcInvalidInput(
          fmt::format("\"{:.80}\" is not a choice here.{}", value,
                      suggest_names(word, split_top_level(entry.choices, '|'))));
      return choice;
    }

    [[noreturn]] void
    refuse_statement(const std::string &place, const std::string &text)
    {
      if (text.find('\0') != std::string::npos || text[0] == '$')
        throw ExcInvalidInput(place +
                              ": This is not a problem file. \"ersatz template\" prints one.");
      throw ExcInvalidInput(fmt::format("{}: Cannot read \"{:.80}\". A line is \"set Entry = "
                                        "value\", \"subsection Name\", \"end\" or "
                                        "\"include file\". To continue a line, end it with \\.",
                                        place, text));
    }
  } // namespace

  std::string
  read_problem_text(const std::filesystem::path &path)
  {
    TextInput input(path);
    while (input.extend())
      if (input.window().size() > max_file_size)
        throw ExcInvalidInput(
          fmt::format("{} is larger than {} MiB, the limit for a problem file. Check its name.",
                      path.string(), max_file_size >> 20));
    return std::string(input.window());
  }

  std::string
  unquote(std::string_view text)
  {
    const bool is_quoted =
      text.size() >= 2 && (text[0] == '"' || text[0] == '\'') && text.back() == text[0];
    return std::string(is_quoted ? text.substr(1, text.size() - 2) : text);
  }

  ProblemEntries::ProblemEntries()
    : handler(std::make_unique<dealii::ParameterHandler>())
  {
    for (const EntryDeclaration &entry : entry_table)
      in_section(*handler, entry, [&] {
        if (*entry.choices == '\0')
          handler->declare_entry(entry.name, entry.default_value, dealii::Patterns::Anything(),
                                 entry.documentation);
        else
          handler->declare_entry(
            entry.name, entry.default_value, dealii::Patterns::Selection(entry.choices),
            fmt::format("{} One of: {}.", entry.documentation,
                        boost::replace_all_copy(std::string(entry.choices), "|", ", ")));
      });
  }

  ProblemEntries::~ProblemEntries() = default;

  void
  ProblemEntries::read(std::string_view             text,
                       const std::string           &name,
                       const std::filesystem::path &folder,
                       bool                         cite_lines)
  {
    const std::string                  outer_section = section;
    std::string                        section_place;
    std::map<std::string, std::size_t> lines_in_section;
    for (const Statement &statement : split_statements(text))
      {
        const std::string place =
          cite_lines ? fmt::format("{}, line {}", name, statement.line) : name;
        const std::string_view line    = statement.text;
        const std::string      keyword = lower_case(line.substr(0, line.find_first_of(" \t")));
        const std::string_view rest    = trim(line.substr(keyword.size()));
        if (const std::size_t equals = rest.find('='); keyword == "set" && equals != rest.npos)
          {
            const std::string path =
              at_origin(place, [&] { return path_of(section, trim(rest.substr(0, equals))); });
            // A later block may override an entry, but twice in one block is a list gone wrong.
            if (!section.empty() && !lines_in_section.emplace(path, statement.line).second)
              throw ExcInvalidInput(fmt::format("{}: {} is already set on line {}. Set it once, "
                                                "with \";\" between the parts of a list.",
                                                place, path, lines_in_section[path]));
            set(path, std::string(trim(rest.substr(equals + 1))), place);
          }
        else if (keyword == "subsection")
          {
            if (!section.empty())
              throw ExcInvalidInput(fmt::format(
                "{}: Subsection {} is still open. Close it with \"end\".", place, section));
            section       = at_origin(place, [&] { return section_named(rest); });
            section_place = place;
            lines_in_section.clear();
          }
        else if (keyword == "end" && rest.empty())
          {
            if (section == outer_section)
              throw ExcInvalidInput(place + ": This \"end\" closes no subsection. Remove it.");
            section.clear();
          }
        else if (keyword == "include" && !rest.empty())
          include(folder / unquote(rest), place);
        else
          refuse_statement(place, statement.text);
      }
    if (section != outer_section)
      throw ExcInvalidInput(
        fmt::format("{}: Subsection {} is never closed. Add \"end\".", section_place, section));
  }

  void
  ProblemEntries::include(const std::filesystem::path &path, const std::string &place)
  {
    if (++n_included_files > max_included_files)
      throw ExcInvalidInput(
        fmt::format("{}: More than {} files are included. Check that none includes itself.", place,
                    max_included_files));
    read(at_origin(place, [&] { return read_problem_text(path); }), path.string(),
         path.parent_path());
  }

  void
  ProblemEntries::apply(const std::string &setting)
  {
    const std::size_t equals = setting.find('=');
    const std::string path   = at_origin(fmt::format("--set \"{:.80}\"", setting), [&] {
      if (equals == std::string::npos || setting.find_first_of("\r\n") != std::string::npos)
        throw ExcInvalidInput(
            "Write it on one line as \"Section/Entry=value\", such as \"Mesh/Degree=2\".");
      const std::string_view key   = std::string_view(setting).substr(0, equals);
      const std::size_t      slash = key.find('/');
      return slash == key.npos
                 ? path_of("", trim(key))
                 : path_of(section_named(trim(key.substr(0, slash))), trim(key.substr(slash + 1)));
    });
    set(path, std::string(trim(setting.substr(equals + 1))), "--set");

    // A mesh from the command line replaces the file's, of whichever kind that is.
    if (path == "Mesh/File" && find(path))
      set("Mesh/Generator", "", "--set");
    if (path == "Mesh/Generator" && find(path))
      set("Mesh/File", "", "--set");
  }

  void
  ProblemEntries::set(const std::string &path, const std::string &value, const std::string &place)
  {
    const EntryDeclaration &entry = declaration_of(path);
    origins[path]                 = place + ", " + path;
    std::string stored            = value;
    if (value.empty() || lower_case(value) == entry.default_value)
      stored = entry.default_value;
    else if (*entry.choices != '\0')
      stored = at_origin(origins[path], [&] { return normalize_choice(entry, value); });
    in_section(*handler, entry, [&] { handler->set(entry.name, stored); });
  }

  std::optional<Setting>
  ProblemEntries::find(const std::string &path) const
  {
    const EntryDeclaration &entry = declaration_of(path);
    const std::string       value =
      *entry.section == '\0' ? handler->get(entry.name) : handler->get({entry.section}, entry.name);
    if (value == entry.default_value)
      return {};
    return Setting{value, origins.at(path)};
  }

  std::string
  ProblemEntries::changes() const
  {
    std::string text, open_section;
    for (const EntryDeclaration &entry : entry_table)
      if (const std::optional<Setting> setting = find(entry.path()))
        {
          if (entry.section != open_section)
            text +=
              fmt::format("{}subsection {}\n", open_section.empty() ? "" : "end\n", entry.section);
          open_section = entry.section;
          text += fmt::format("{}set {} = {}\n", open_section.empty() ? "" : "  ", entry.name,
                              boost::replace_all_copy(setting->value, "#", "\\#"));
        }
    return open_section.empty() ? text : text + "end\n";
  }

  std::string
  ProblemEntries::listing() const
  {
    std::ostringstream text;
    handler->print_parameters(text, dealii::ParameterHandler::PRM |
                                      dealii::ParameterHandler::KeepDeclarationOrder);

    // The handler's heading and its notes on changed entries would only be in the way.
    std::istringstream lines(text.str());
    std::string        result;
    for (std::string line; std::getline(lines, line);)
      if (line.rfind("# Listing", 0) != 0 && line.rfind("# ---", 0) != 0)
        {
          line.erase(std::min(line.size(), line.find("# default:")));
          result += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
        }
    return result;
  }
} // namespace ersatz::internal
