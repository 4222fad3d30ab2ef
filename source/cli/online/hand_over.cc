#include "cli/online/hand_over.h"

#include <ersatz/base/exceptions.h>

#include <fmt/core.h>

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>

namespace ersatz::cli
{
  namespace
  {
    bool
    is_any_set(std::initializer_list<const char *> variables)
    {
      return std::any_of(variables.begin(), variables.end(),
                         [](const char *name) { return std::getenv(name) != nullptr; });
    }

    void
    set_unless_set(const char *variable, const char *value)
    {
      ::setenv(variable, value, 0);
    }

    void
    prepare_environment()
    {
      // The libraries' threads would fight the ranks for cores. CHOLMOD heeds only the limit.
      if (!is_any_set({"OMP_NUM_THREADS"}))
        {
          set_unless_set("OMP_NUM_THREADS", "1");
          set_unless_set("OMP_THREAD_LIMIT", "1");
          set_unless_set("OPENBLAS_NUM_THREADS", "1");
        }

      // A process on its own needs neither Open MPI's daemon nor its search for networks.
      if (!is_any_set({"OMPI_COMM_WORLD_SIZE", "PMIX_RANK", "PMI_RANK", "SLURM_PROCID"}))
        {
          set_unless_set("OMPI_MCA_ess_singleton_isolated", "1");
          set_unless_set("OMPI_MCA_pml", "ob1");
          set_unless_set("OMPI_MCA_btl", "self");
        }
    }

    [[noreturn]] void
    replace_process(const char      *name,
                    const Arguments &arguments,
                    const char      *need,
                    const char      *remedy)
    {
      std::string program = std::filesystem::read_symlink("/proc/self/exe").replace_filename(name);
      std::vector<std::string> words = arguments.words();
      std::vector<char *>      argv  = {program.data()};
      for (std::string &word : words)
        argv.push_back(word.data());
      argv.push_back(nullptr);

      prepare_environment();
      ::execv(program.c_str(), argv.data());
      throw Exception(fmt::format("This command needs {}, but \"{}\" cannot be started: {}. {}",
                                  need, program, std::strerror(errno), remedy));
    }
  } // namespace

  Status
  hand_over(Arguments &arguments)
  {
    replace_process("ersatz-offline", arguments, "deal.II",
                    "Install ersatz in full, without ERSATZ_ONLINE_ONLY.");
  }

  Status
  run_export(Arguments &arguments)
  {
    replace_process("ersatz-onnx", arguments, "the ONNX library",
                    "Install that library (libonnx-dev, libprotobuf-dev) and build ersatz again.");
  }
} // namespace ersatz::cli
