#include "cli/offline/ranks.h"

#include "cli/common/output.h"

namespace ersatz::cli
{
  Communicator
  world()
  {
    return MPI_COMM_WORLD;
  }

  bool
  is_speaker()
  {
    return world().rank() == 0;
  }

  void
  print_once(const std::string &text)
  {
    on_first_rank(world(), [&] { print_line(text); });
  }

  ProgressCallback
  speaker_progress(ProgressDisplay &display)
  {
    return is_speaker() ? display.callback() : [](const Progress &) {};
  }

  void
  declare_settings(Arguments &arguments, std::vector<std::string> &settings)
  {
    arguments.option("--set", "\"Section/Entry=value\"", settings,
                     "Change an entry of the problem file; may be repeated");
  }

  ProblemFile
  read_problem(const std::string              &path,
               const std::vector<std::string> &settings,
               const std::vector<std::string> &outputs)
  {
    std::optional<ProblemFile> problem;
    world().throw_together([&] {
      problem = ProblemFile::read(path, settings);
      const std::string mesh =
        std::filesystem::path(path).parent_path() / problem->problem.mesh.file_name;
      for (const std::string &output : outputs)
        {
          refuse_to_overwrite(output, path);
          if (!problem->problem.mesh.file_name.empty())
            refuse_to_overwrite(output, mesh);
        }
    });
    return std::move(*problem);
  }
} // namespace ersatz::cli
