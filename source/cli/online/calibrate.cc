#include "cli/common/study_request.h"

#include <ersatz/studies/calibration.h>

namespace ersatz::cli
{
  Status
  run_calibrate(Arguments &arguments)
  {
    CalibrationOptions options;
    StudyRequest       request(arguments, options);
    std::string        data_path, points_path;
    arguments.option("--data", "FILE.csv", data_path,
                     "Measurements, in the columns output, value and sigma");
    arguments.require_last();
    arguments.option("--samples", "N", options.n_effective_samples,
                     "Effective samples of each parameter to reach (1000)");
    arguments.option("--level", "P", options.level, "Of the credible intervals (0.95)");
    arguments.option("--starts", "N", options.n_starts, "Searches for the best fit (32)");
    arguments.option("--chains", "N", options.n_chains, "Markov chains (32)");
    arguments.option("--max-steps", "N", options.n_max_steps, "Of each chain (50000)");
    arguments.option("--points", "FILE", points_path,
                     "Write the posterior's samples as a table of points");
    request.declare_json();
    request.parse("ersatz calibrate sink.ersatz --data measured.csv --fix P=30",
                  "A prior, as for uq; by default as the model was sampled");
    refuse_to_overwrite(request.output_path, data_path);
    refuse_to_overwrite(points_path, data_path);

    const Model       model = Model::load(request.model_path);
    Output            output(request.output_path);
    PointsFile        points(points_path, request, model);
    const Calibration result = calibrate(model, read_measurements(data_path, model), options);
    points.write(result.samples);
    request.deliver(model, result, output);
    points.commit();
    request.warn(result.warnings);
    return result.is_converged ? Status::done : Status::tolerance_not_reached;
  }
} // namespace ersatz::cli
