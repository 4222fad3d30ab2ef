#include "cli/common/arguments.h"

#include <ersatz/base/exceptions.h>
#include <ersatz/base/text.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include <charconv>
#include <cmath>
#include <limits>

namespace ersatz::cli
{
  namespace
  {
    std::string
    example_section(const std::string &example)
    {
      return "Example:\n  " + CLI::detail::find_and_replace(example, "\n", "\n  ");
    }

    /// Whether all of @p word is a finite number of the type of @p value.
    template <typename Number>
    bool
    read_all(const std::string &word, Number &value)
    {
      const char *end          = word.data() + word.size();
      const auto [stop, error] = std::from_chars(word.data(), end, value);
      return error == std::errc() && stop == end && std::isfinite(value);
    }

    /// CLI11 would name what is missing or list the words that follow, and not the misspelling.
    void
    refuse_unknown_options(const CLI::App &app)
    {
      std::vector<std::string> known;
      for (const CLI::Option *option : app.get_options())
        if (option->nonpositional())
          known.push_back(option->get_name());
      for (const std::string &word : app.remaining())
        if (word.size() > 1 && word[0] == '-' && word != "--")
          throw ExcInvalidInput("`" + app.get_name() + "` has no option \"" + word + "\"." +
                                suggest_names(word.substr(0, word.find('=')), known));
    }
  } // namespace

  Arguments::Arguments(std::string summary, std::vector<std::string> words)
    : description(std::move(summary))
    , command(std::move(words))
  {}

  void
  Arguments::positional(const std::string &name, std::string &value, const std::string &help)
  {
    option(name, "", value, help);
    require_last();
  }

  void
  Arguments::positionals(const std::string        &name,
                         std::vector<std::string> &values,
                         const std::string        &help)
  {
    option(name, "", values, help);
  }

  void
  Arguments::flag(const std::string &names, bool &value, const std::string &help)
  {
    add_option(names, "", help, [&value](const std::string &) { value = true; });
  }

  void
  Arguments::option(const std::string        &names,
                    const std::string        &value_name,
                    std::vector<std::string> &values,
                    const std::string        &help)
  {
    add_option(names, value_name, help,
               [&values](const std::string &word) { values.push_back(word); });
    declarations.back().may_repeat = true;
  }

  void
  Arguments::choice(const std::string              &names,
                    const std::vector<std::string> &choices,
                    std::string                    &value,
                    const std::string              &help)
  {
    add_option(names, CLI::detail::join(choices, "|"), help,
               [&value, choices](const std::string &word) {
                 value = lower_case(word);
                 if (std::find(choices.begin(), choices.end(), value) == choices.end())
                   throw ExcInvalidInput("\"" + word + "\" is not one of the choices." +
                                         suggest_names(word, choices));
               });
  }

  void
  Arguments::require_last()
  {
    declarations.back().is_required = true;
  }

  void
  Arguments::add_option(const std::string &names,
                        const std::string &value_name,
                        const std::string &help,
                        const Reader      &read_word)
  {
    declarations.push_back({names, value_name, help, read_word});
  }

  void
  Arguments::read(const std::string &word, std::string &value)
  {
    if (word.empty())
      throw ExcInvalidInput("the value is empty. Give one.");
    value = word;
  }

  template <typename Number>
  void
  Arguments::read(const std::string &word, Number &value)
  {
    if (read_all(word, value))
      return;
    if constexpr (std::is_integral_v<Number>)
      {
        // Beyond 2^53 a double no longer tells whole numbers apart.
        const double largest =
          std::min(static_cast<double>(std::numeric_limits<Number>::max()), 0x1p53);
        double real = 0;
        if (!read_all(word, real) || real < 0 || real != std::floor(real))
          throw ExcInvalidInput("cannot read \"" + word + "\". Give a count such as 100 or 1e6.");
        if (real > largest)
          throw ExcInvalidInput(word + " is too large. Give a smaller count.");
        value = static_cast<Number>(real);
      }
    else
      throw ExcInvalidInput("cannot read \"" + word + "\". Give a number such as 1e-3.");
  }

  template void
  Arguments::read(const std::string &, double &);
  template void
  Arguments::read(const std::string &, unsigned int &);
  template void
  Arguments::read(const std::string &, std::size_t &);

  void
  Arguments::parse(const std::string &example) const
  {
    CLI::App app(description + ".\n", "ersatz " + command[0]);
    app.footer(example_section(example));
    app.get_formatter()->label("REQUIRED", "(required)");

    std::vector<CLI::Option *> options;
    for (const Declaration &declared : declarations)
      {
        const bool is_named = declared.names[0] == '-';
        if (is_named && declared.value_name.empty())
          {
            options.push_back(
              app.add_flag(declared.names)->description(declared.help)->disable_flag_override());
            continue;
          }
        CLI::Option *option = app.add_option(declared.names, CLI::callback_t(), declared.help);
        option->type_name(declared.value_name)->required(declared.is_required);
        if (declared.may_repeat)
          option->take_all();
        if (declared.may_repeat && !is_named)
          option->expected(0, -1)->allow_extra_args();
        options.push_back(option);
      }

    try
      {
        app.parse(std::vector<std::string>(command.rbegin(), command.rend() - 1));
      }
    catch (const CLI::CallForHelp &)
      {
        throw HelpRequest{app.help()};
      }
    catch (const CLI::ParseError &error)
      {
        refuse_unknown_options(app);
        throw ExcInvalidInput(error.what() + (". See `" + app.get_name() + " --help`.\n") +
                              example_section(example));
      }

    for (std::size_t i = 0; i < options.size(); ++i)
      try
        {
          if (options[i]->count() > 1 && !declarations[i].may_repeat &&
              !declarations[i].value_name.empty())
            throw ExcInvalidInput("it is given more than once. Give it once.");
          for (const std::string &word : options[i]->results())
            declarations[i].read_word(word);
        }
      catch (const ExcInvalidInput &error)
        {
          throw ExcInvalidInput(options[i]->get_name() + ": " + error.what());
        }
  }

  const std::vector<std::string> &
  Arguments::words() const
  {
    return command;
  }
} // namespace ersatz::cli
