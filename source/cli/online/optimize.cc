#include "cli/common/study_request.h"

#include <ersatz/studies/optimization.h>

namespace ersatz::cli
{
  Status
  run_optimize(Arguments &arguments)
  {
    OptimizationOptions options;
    StudyRequest        request(arguments, options);
    std::string         to_minimize, to_maximize, points_path;
    arguments.option("--minimize", "FORMULA", to_minimize, "Of parameters and outputs");
    arguments.option("--maximize", "FORMULA", to_maximize, "In place of --minimize");
    arguments.option("--subject-to", "CONSTRAINT", options.constraints,
                     "Two formulas with <=, >= or == between them; may be repeated");
    arguments.option("--starts", "N", options.n_starts, "Local searches (16)");
    arguments.option("--points", "FILE", points_path,
                     "Write the optimum as a table, for solve or eval");
    request.declare_json();
    request.parse(
      "ersatz optimize sink.ersatz --minimize \"h + k/10\" --subject-to \"T <= 85\" --fix P=40",
      "NAME in [A, B], to search less than the model's range; may be repeated", true);
    if (to_minimize.empty() == to_maximize.empty())
      throw ExcInvalidInput("Give either --minimize FORMULA or --maximize FORMULA.");
    options.maximize  = !to_maximize.empty();
    options.objective = to_minimize + to_maximize;

    const Model   model = Model::load(request.model_path);
    Output        output(request.output_path);
    PointsFile    points(points_path, request, model);
    const Optimum result = optimize(model, options);
    if (result.is_feasible)
      points.write(as_row(result.best));
    request.deliver(model, result, output);
    points.commit();
    request.warn(result.warnings);
    return result.is_feasible ? Status::done : Status::tolerance_not_reached;
  }
} // namespace ersatz::cli
