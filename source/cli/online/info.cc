#include "cli/common/output.h"
#include "cli/common/verbs.h"
#include "model/model_file.h"

#include <ersatz/model/model_info.h>

namespace ersatz::cli
{
  Status
  run_info(Arguments &arguments)
  {
    std::string path;
    bool        as_json = false;
    arguments.positional("MODEL", path, "The model file, NAME.ersatz");
    arguments.flag("--json", as_json, "Print JSON, for scripts");
    arguments.parse("ersatz info sink.ersatz");

    const Model model = load_model(path, ResidualRows::leading);
    print_line(as_json ? describe_as_json(model) : describe(model));
    return Status::done;
  }
} // namespace ersatz::cli
