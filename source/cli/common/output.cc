#include "cli/common/output.h"

#include <ersatz/base/exceptions.h>
#include <ersatz/model/field_basis.h>

#include <fmt/core.h>

#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>

namespace ersatz::cli
{
  namespace
  {
    std::atomic<const char *> unfinished_file = nullptr;

    void
    remove_unfinished_file(int signal)
    {
      if (const char *name = unfinished_file)
        ::unlink(name);
      std::signal(signal, SIG_DFL);
      std::raise(signal);
    }

    /// Signals that are ignored, as under nohup, stay so.
    void
    remove_when_interrupted(const char *name)
    {
      unfinished_file = name;
      for (const int signal : {SIGHUP, SIGINT, SIGTERM})
        if (std::signal(signal, remove_unfinished_file) == SIG_IGN)
          std::signal(signal, SIG_IGN);
    }
  } // namespace

  void
  print(std::string_view text)
  {
    if (std::fwrite(text.data(), 1, text.size(), stdout) < text.size() || std::fflush(stdout) != 0)
      throw ExcInvalidInput(fmt::format("Cannot write to standard output: {}. Send it elsewhere.",
                                        std::strerror(errno)));
  }

  void
  print_line(std::string_view text)
  {
    print(text);
    if (text.empty() || text.back() != '\n')
      print("\n");
  }

  void
  print_message(std::string_view text)
  {
    std::fputs(fmt::format("ersatz: {}\n", text).c_str(), stderr);
  }

  void
  refuse_to_overwrite(const std::string &output, const std::string &input)
  {
    std::error_code ignored;
    if (std::filesystem::equivalent(output, input, ignored))
      throw ExcInvalidInput(fmt::format(
        "Writing to \"{}\" would replace the input \"{}\". Choose another name.", output, input));
  }

  void
  refuse_to_overwrite_model(const std::string &output, const std::string &model)
  {
    refuse_to_overwrite(output, model);
    refuse_to_overwrite(output, basis_path(model));
  }

  Output::Output(const std::string &path)
  {
    if (path.empty() || path == "-" || path == "/dev/stdout")
      return;
    if (file.emplace(path).temporary_path() != path)
      remove_when_interrupted(file->temporary_path().c_str());
  }

  Output::~Output()
  {
    if (file)
      unfinished_file = nullptr;
  }

  void
  Output::write(std::string_view text)
  {
    if (file)
      file->write(text);
    else
      print(text);
  }

  void
  Output::commit()
  {
    if (file)
      file->commit();
  }
} // namespace ersatz::cli
