#include "cli/common/study_request.h"

#include <ersatz/base/text.h>
#include <ersatz/studies/uncertainty.h>

namespace ersatz::cli
{
  Status
  run_uq(Arguments &arguments)
  {
    UncertaintyOptions options;
    StudyRequest       request(arguments, options);
    std::string        levels, points_path;
    bool               no_bounds = false;
    arguments.option("--samples", "N", options.n_samples, "Points for the statistics (65536)");
    arguments.option("--probability", "EVENT", options.events,
                     "Such as \"stress > 250\", enclosed by the bounds; may be repeated");
    arguments.option("--quantiles", "LEVELS", levels, "By default 0.025,0.25,0.5,0.75,0.975");
    arguments.option("--index-samples", "N", options.n_index_samples,
                     "Base points for the Sobol indices; 0 for none");
    arguments.option("--chaos-degree", "D", options.chaos_degree,
                     "Of the polynomial chaos that checks them; 0 for none");
    arguments.flag("--no-bounds", no_bounds, "Leave out the surrogate's errors, which is faster");
    arguments.option("--points", "FILE", points_path, "Write the samples as a table of points");
    request.declare_json();
    request.parse("ersatz uq sink.ersatz\n"
                  "ersatz uq sink.ersatz --distribution \"h ~ normal(80, 10)\" --fix k=200 \\\n"
                  "  --probability \"T > 85\" --samples 1000000",
                  "NAME ~ uniform(A, B), loguniform(A, B), normal(MEAN, DEVIATION[, A, B]) or\n"
                  "lognormal(MEDIAN, DEVIATION[, A, B]); may be repeated");
    options.bounds = !no_bounds;
    if (!levels.empty())
      options.levels.clear();
    for (const std::string &level : split_top_level(levels, ','))
      options.levels.push_back(parse_constant(level));

    const Model model = Model::load(request.model_path);
    Output      output(request.output_path);
    PointsFile  points(points_path, request, model);
    if (!points_path.empty())
      options.on_points = [&](ConstView rows) { points.write(rows); };
    request.deliver(model, quantify_uncertainty(model, options), output);
    points.commit();
    return Status::done;
  }
} // namespace ersatz::cli
