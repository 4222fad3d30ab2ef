#include "cli/common/output.h"
#include "cli/offline/ranks.h"
#include "cli/offline/summary.h"

#include <ersatz/basis/greedy.h>
#include <ersatz/model/field_basis.h>
#include <ersatz/model/model_contents.h>
#include <ersatz/workflow/build.h>

#include <fmt/core.h>

namespace ersatz::cli
{
  namespace
  {
    const char *
    remedy_for_missed_tolerance(const Model &model, const BasisOptions &options)
    {
      if (!model.has(Method::reduced))
        return "Take more snapshots and train for longer, or ask for a larger tolerance.";
      if (options.method == BasisOptions::Method::pod)
        return "Take more snapshots, allow a larger basis, or use the greedy method.";
      if (model.basis_size() < options.n_max_vectors.value_or(default_max_size))
        return "A larger basis would not help: the limit is set by rounding, as in a very slender "
               "body, or by the interpolation that `ersatz info` shows. Ask for a larger "
               "tolerance.";
      return "Raise Reduced basis/Maximum size and build with --resume, or ask for a larger "
             "tolerance.";
    }

    void
    mention_raised_tolerance(const Model &model)
    {
      const auto &numbers = model.contents().record.numbers;
      if (const auto used = numbers.find("tolerance");
          used != numbers.end() && used->second > default_tolerance)
        print_message(
          fmt::format("The tolerance is {:.1e}, not the usual {:.0e}: the problem's formulas "
                      "cannot be interpolated more closely.",
                      used->second, default_tolerance));
    }
  } // namespace

  Status
  run_build(Arguments &arguments)
  {
    std::string              path, output;
    std::vector<std::string> settings;
    BuildOptions             options;
    arguments.positional("PROBLEM", path, "The problem file, NAME.prm");
    arguments.option("-o,--output", "NAME.ersatz", output,
                     "The model file; NAME.basis goes beside it. By default the problem's name, in "
                     "the working folder");
    arguments.flag("--resume", options.resume,
                   "Go on with a build that was stopped, or extend a finished model");
    declare_settings(arguments, settings);
    arguments.parse(
      "ersatz build sink.prm\n"
      "mpirun -n 8 ersatz build sink.prm --resume --set \"Reduced basis/Tolerance=1e-6\"");
    if (output.empty())
      output = std::filesystem::path(path).stem().string() + ".ersatz";

    const ProblemFile problem = read_problem(path, settings, {output, basis_path(output)});
    ProgressDisplay   progress;
    std::string       title = fmt::format("Wrote {} and {}", output, basis_path(output).string());
    options.progress        = speaker_progress(progress);
    options.on_up_to_date   = [&] { title = output + " is up to date: nothing was written"; };
    const Reduction result  = build(problem, output, world(), options);
    progress.finish();

    print_summary(title, result.model);
    if (is_speaker() && !problem.reduction.basis.tolerance)
      mention_raised_tolerance(result.model);
    if (result.reached_tolerance)
      return Status::done;
    if (is_speaker())
      print_message(fmt::format(
        "The tolerance was not reached with {} basis vectors. {}", result.model.basis_size(),
        remedy_for_missed_tolerance(result.model, problem.reduction.basis)));
    return Status::tolerance_not_reached;
  }
} // namespace ersatz::cli
