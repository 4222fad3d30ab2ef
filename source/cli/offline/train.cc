#include "cli/offline/ranks.h"
#include "cli/offline/summary.h"

#include <ersatz/workflow/built_model.h>

#include <limits>

namespace ersatz::cli
{
  Status
  run_train(Arguments &arguments)
  {
    std::string              path;
    std::vector<std::string> settings;
    bool                     go_on = false;
    arguments.positional("MODEL", path, "The model file, with NAME.basis beside it");
    arguments.flag("--continue", go_on, "Go on from the present network, and do not start afresh");
    declare_settings(arguments, settings);
    arguments.parse("ersatz train sink.ersatz --set \"Network/Time limit=240\"\n"
                    "ersatz train sink.ersatz --continue");

    BuiltModel      built(path, world(), settings, std::numeric_limits<std::size_t>::max());
    ProgressDisplay progress;
    built.train(go_on, speaker_progress(progress));
    progress.finish();
    print_summary("Wrote " + path, built.reduction.model);
    return Status::done;
  }
} // namespace ersatz::cli
