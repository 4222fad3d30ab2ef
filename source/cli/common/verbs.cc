#include "cli/common/verbs.h"

#include "cli/common/output.h"

#include <ersatz/base/exceptions.h>
#include <ersatz/base/text.h>

#include <fmt/core.h>

#include <csignal>
#include <new>

namespace ersatz::cli
{
  namespace
  {
    std::string
    overview(const std::vector<Verb> &verbs)
    {
      std::string text =
        "ersatz makes fast surrogates of finite-element models, with error bounds.\n\n"
        "Usage: ersatz VERB [ARGUMENTS]\n\nVerbs:\n";
      for (const Verb &verb : verbs)
        text += fmt::format("  {:<11}{}\n", verb.name, verb.summary);
      return text +
             "\nExample:\n"
             "  ersatz template > problem.prm\n"
             "  ersatz build problem.prm\n"
             "  ersatz eval problem.ersatz points.csv\n\n"
             "`ersatz VERB --help` describes a verb; `ersatz --version` prints the version.\n"
             "Exit status: 0 done, 1 failed, 2 bad input, 3 a tolerance was not reached.\n";
    }

    const Verb &
    find_verb(const std::vector<Verb> &verbs, const std::string &name)
    {
      std::vector<std::string> names;
      for (const Verb &verb : verbs)
        {
          if (verb.name == name)
            return verb;
          names.emplace_back(verb.name);
        }
      throw ExcInvalidInput(
        fmt::format("\"{}\" is not a verb.{}", name, suggest_names(name, names)));
    }

    Status
    dispatch(const std::vector<Verb> &verbs, std::vector<std::string> words)
    {
      if (words.empty())
        throw ExcInvalidInput("Name a verb.\n\n" + overview(verbs));
      if (words[0] == "--version")
        throw HelpRequest{"ersatz " ERSATZ_VERSION "\n"};
      if (words[0] == "--help" || words[0] == "-h" || words[0] == "help")
        {
          if (words.size() == 1)
            throw HelpRequest{overview(verbs)};
          words = {words[1], "--help"};
        }
      const Verb &verb = find_verb(verbs, words[0]);
      Arguments   arguments(verb.summary, words);
      return verb.run(arguments);
    }

    Status
    dispatch_or_help(const std::vector<Verb> &verbs, int argc, char **argv, bool is_speaker)
    {
      try
        {
          return dispatch(verbs, {argv + 1, argv + argc});
        }
      catch (const HelpRequest &help)
        {
          if (is_speaker)
            print(help.text);
          return Status::done;
        }
    }
  } // namespace

  Status
  run_program(const std::vector<Verb> &verbs, int argc, char **argv, bool is_speaker)
  {
    // A limit on file sizes then fails a write, as a full disk does, and does not kill the process.
    std::signal(SIGXFSZ, SIG_IGN);
    try
      {
        return dispatch_or_help(verbs, argc, argv, is_speaker);
      }
    catch (const Exception &error)
      {
        if (is_speaker)
          print_message(error.what());
        return dynamic_cast<const ExcInvalidInput *>(&error) ? Status::bad_input : Status::failed;
      }
    catch (const std::bad_alloc &)
      {
        print_message("Out of memory. Make the problem smaller, or share it among more machines.");
      }
    catch (const std::exception &error)
      {
        print_message(std::string("Internal error: ") + error.what());
      }
    return Status::failed;
  }
} // namespace ersatz::cli
