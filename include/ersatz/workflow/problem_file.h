#pragma once

#include <ersatz/basis/reduce.h>
#include <ersatz/fem/problem.h>
#include <ersatz/system/linear_solver.h>

#include <filesystem>
#include <map>

namespace ersatz
{
  /// All that a problem file says.
  struct ProblemFile
  {
    Problem             problem;
    ReductionOptions    reduction;
    SolverOptions::Kind solver = SolverOptions::Kind::automatic;

    /// Ranks that share each solve; 0 chooses from the size of the problem.
    unsigned int group_size = 0;

    /// The entries that differ from their defaults, `--set` included, as a problem file.
    std::string text;

    /**
     * Reads @p path and its mesh file, then applies @p settings, each `Section/Entry=value`.
     *
     * @throws ExcInvalidInput naming the file, the line, the cause and the remedy.
     */
    [[nodiscard]] static ProblemFile
    read(const std::filesystem::path &path, const std::vector<std::string> &settings = {});

    /// The same from memory. Any mesh file is looked for in @p folder.
    [[nodiscard]] static ProblemFile
    parse(const std::string              &contents,
          const std::string              &name     = "problem",
          const std::vector<std::string> &settings = {},
          const std::filesystem::path    &folder   = ".");

    /// The problem and its mesh, for a basis file to carry.
    [[nodiscard]] std::map<std::string, std::string>
    attachments() const;

    [[nodiscard]] static ProblemFile
    from_attachments(const std::map<std::string, std::string> &attachments,
                     const std::vector<std::string>           &settings = {});
  };

  /// A commented problem file that runs as it is.
  [[nodiscard]] std::string
  problem_template();
} // namespace ersatz
