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
      for (const std::string &output : outputs)
        for (const std::string &input : {path, problem->problem.mesh.file_name})
          refuse_to_overwrite(output, input);
    });
    return std::move(*problem);
  }
} // namespace ersatz::cli
