#include "cli/offline/ranks.h"

#include <ersatz/workflow/built_model.h>

namespace ersatz::cli
{
  Status
  run_check(Arguments &arguments)
  {
    std::string              path;
    std::vector<std::string> settings;
    bool                     as_json = false;
    CheckOptions             options;
    arguments.positional("MODEL", path, "The model file, with NAME.basis beside it");
    arguments.option("--samples", "N", options.n_samples,
                     "Points to solve at: 100, or fewer for a large problem");
    arguments.flag("--json", as_json, "Print JSON, for scripts");
    declare_settings(arguments, settings);
    arguments.parse("ersatz check sink.ersatz --samples 200\n"
                    "ersatz check sink.ersatz --set Seed=2 --json");

    const std::size_t usual_n_samples = 100;
    BuiltModel        built(path, world(), settings, options.n_samples.value_or(usual_n_samples));
    ProgressDisplay   progress(brief_seconds);
    options.progress         = speaker_progress(progress);
    options.seed             = built.simulation.file.reduction.seed;
    const CheckReport result = built.check(options);
    progress.finish();
    print_once(as_json ? describe_as_json(result) : describe(result));
    return Status::done;
  }
} // namespace ersatz::cli
