#include "cli/offline/ranks.h"

namespace ersatz::cli
{
  Status
  run_template(Arguments &arguments)
  {
    arguments.parse("ersatz template > problem.prm");
    print_once(problem_template());
    return Status::done;
  }
} // namespace ersatz::cli
