#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace ersatz::cli
{
  /// Ends a verb with a text for standard output, and status 0.
  struct HelpRequest
  {
    std::string text;
  };

  /**
   * The command line of one verb. The verb binds its variables and calls parse(); a variable whose
   * option is not given keeps its value. Names are as in `-o,--output`.
   */
  class Arguments
  {
  public:
    /// @p words start with the verb.
    Arguments(std::string summary, std::vector<std::string> words);

    /// A word that must be there, such as `MODEL`.
    void
    positional(const std::string &name, std::string &value, const std::string &help);

    /// The remaining words, of which there may be none.
    void
    positionals(const std::string &name, std::vector<std::string> &values, const std::string &help);

    void
    flag(const std::string &names, bool &value, const std::string &help);

    /// An option with one value, which the help calls @p value_name. @p Value is std::string,
    /// double (finite), unsigned int or std::size_t.
    template <typename Value>
    void
    option(const std::string &names,
           const std::string &value_name,
           Value             &value,
           const std::string &help)
    {
      add_option(names, value_name, help, [&value](const std::string &word) { read(word, value); });
    }

    /// The same where it matters whether the option was given.
    template <typename Value>
    void
    option(const std::string    &names,
           const std::string    &value_name,
           std::optional<Value> &value,
           const std::string    &help)
    {
      add_option(names, value_name, help,
                 [&value](const std::string &word) { read(word, value.emplace()); });
    }

    /// An option that may be repeated, with one value each time.
    void
    option(const std::string        &names,
           const std::string        &value_name,
           std::vector<std::string> &values,
           const std::string        &help);

    /// An option whose value is one of @p choices.
    void
    choice(const std::string              &names,
           const std::vector<std::string> &choices,
           std::string                    &value,
           const std::string              &help);

    /// Makes the option that was declared last one that must be given.
    void
    require_last();

    /// Sets the variables. The help ends with @p example, which has one command per line.
    /// @throws ExcInvalidInput, or HelpRequest for `--help`.
    void
    parse(const std::string &example) const;

    /// The verb and all that follows it.
    [[nodiscard]] const std::vector<std::string> &
    words() const;

  private:
    using Reader = std::function<void(const std::string &)>;

    struct Declaration
    {
      std::string names;

      /// Empty for flags and positional words.
      std::string value_name;
      std::string help;
      Reader      read_word;
      bool        is_required = false;
      bool        may_repeat  = false;
    };

    void
    add_option(const std::string &names,
               const std::string &value_name,
               const std::string &help,
               const Reader      &read_word);

    static void
    read(const std::string &word, std::string &value);
    template <typename Number>
    static void
    read(const std::string &word, Number &value);

    std::string              description;
    std::vector<std::string> command;
    std::vector<Declaration> declarations;
  };
} // namespace ersatz::cli
