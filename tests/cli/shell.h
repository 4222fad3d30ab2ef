#pragma once

#include "support/files.h"

#include <ersatz/base/text.h>

#include <sys/wait.h>

#include <algorithm>
#include <sstream>

namespace ersatz::tests
{
  /// What a command left behind.
  struct Outcome
  {
    int         status = 0;
    std::string out;
    std::string err;

    /// The cells of a column of the table in `out`, which has no quotes.
    [[nodiscard]] std::vector<std::string>
    cells(const std::string &name) const
    {
      std::istringstream lines(out);
      std::string        line;
      std::getline(lines, line);
      const std::vector<std::string> header = split_top_level(line, ',');
      const std::size_t column = std::find(header.begin(), header.end(), name) - header.begin();
      if (column == header.size())
        throw std::runtime_error("There is no column " + name + " in:\n" + out + err);

      std::vector<std::string> result;
      while (std::getline(lines, line))
        result.push_back(split_top_level(line, ',').at(column));
      return result;
    }

    [[nodiscard]] double
    number(const std::string &name, std::size_t row = 0) const
    {
      return std::stod(cells(name).at(row));
    }
  };

  /// A scratch folder in which shell commands find the program `ersatz`.
  struct Shell : ScratchFolder
  {
    Outcome
    run(const std::string &command) const
    {
      const ScratchFolder streams;
      const std::string   out = streams.path / "out", err = streams.path / "err";
      const std::string   line = "cd '" + path.string() +
                               "' && PATH='" ERSATZ_PROGRAM_DIR "':$PATH && (" + command +
                               ") </dev/null >'" + out + "' 2>'" + err + "'";
      const int status = std::system(line.c_str());
      return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, read_file(out), read_file(err)};
    }
  };
} // namespace ersatz::tests
