#include "workflow/identity.h"

#include <fmt/core.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <sstream>

namespace ersatz
{
  std::string
  identity_of(const ProblemFile &problem)
  {
    const std::string &mesh     = problem.problem.mesh.file_contents;
    std::string        identity = fmt::format("mesh {:x}\n", XXH3_64bits(mesh.data(), mesh.size()));

    // The text has one entry a line, in a fixed order and spelling.
    std::istringstream lines(problem.text);
    bool               is_about_method = false;
    for (std::string line; std::getline(lines, line);)
      if (line == "subsection Solver" || line == "subsection Reduced basis" ||
          line == "subsection Network")
        is_about_method = true;
      else if (line == "end")
        is_about_method = false;
      else if (!is_about_method && line.rfind("set Seed =", 0) != 0 &&
               line.rfind("  set File =", 0) != 0)
        identity += line + '\n';
    return identity;
  }
} // namespace ersatz
