#include "cli/online/hand_over.h"

#include <sched.h>

#include <cstdint>

namespace
{
  cpu_set_t allowed_cores;
  bool      is_confined = false;

  /**
   * When it is loaded, OpenBLAS starts a thread for each core that the process may use, and these
   * spin for a tenth of a second. This program never uses them, and cannot set its environment that
   * early. So it shows the libraries one core while they load.
   */
  void
  confine_to_one_core(int, char **, char **)
  {
    const int core = sched_getcpu();
    if (core < 0 || sched_getaffinity(0, sizeof(allowed_cores), &allowed_cores) != 0)
      return;
    cpu_set_t one_core;
    CPU_ZERO(&one_core);
    CPU_SET(core, &one_core);
    is_confined = sched_setaffinity(0, sizeof(one_core), &one_core) == 0;
  }

  [[gnu::used, gnu::section(".preinit_array")]] void (*before_libraries)(int, char **, char **) =
    confine_to_one_core;
} // namespace

namespace hwy::platform
{
  /// Highway 1.0 spends 3 ms on this when it is loaded, for benchmarks that this program does not
  /// have. That would be a quarter of an `eval` of one point, so this definition takes its place.
  std::uint64_t
  TimerResolution()
  {
    return 1;
  }
} // namespace hwy::platform

int
main(int argc, char **argv)
{
  if (is_confined)
    sched_setaffinity(0, sizeof(allowed_cores), &allowed_cores);

  using namespace ersatz::cli;
  const std::vector<Verb> verbs = {
#define ERSATZ_ONLINE_VERB(name, summary) {#name, summary, run_##name},
#define ERSATZ_OFFLINE_VERB(name, summary) {#name, summary, hand_over},
#include "cli/verbs.inc"
  };
  return static_cast<int>(run_program(verbs, argc, argv));
}
