// Four conductivities from six sensors, why a sensor reads what it does, and how to heat the slab.

#include <ersatz/parameters/sampling.h>
#include <ersatz/studies/calibration.h>
#include <ersatz/studies/explanation.h>
#include <ersatz/studies/optimization.h>
#include <ersatz/studies/report.h>
#include <ersatz/workflow/build.h>
#include <ersatz/workflow/built_model.h>

#include <deal.II/base/mpi.h>

#include <cmath>
#include <cstdio>

namespace
{
  using namespace ersatz;

  // The experiment: four conductivities, which no study is told, and the three heaters' settings.
  const Vector     experiment = {1.0, 4.0, 2.5, 1.5, 2000, 0, 1000};
  constexpr double sigma      = 0.1;

  // The finite-element model plays the real slab, and each thermometer adds its noise.
  std::vector<Measurement>
  measure(BuiltModel &built)
  {
    const Matrix exact = built.simulation.solve(as_row(experiment));
    const Matrix noise = random_points(ParameterSpace("noise in [-6, 6] normal"), exact.size(), 1);
    std::vector<Measurement> data;
    for (std::size_t i = 0; i < exact.size(); ++i)
      data.push_back(
        {built.reduction.model.output_names()[i], exact(0, i) + sigma * noise(i, 0), sigma});
    return data;
  }

  // The heaters' settings are known, so they are fixed. The prior of each conductivity is that of
  // the problem file: log-uniform.
  Calibration
  identify(const Model &model, const std::vector<Measurement> &data)
  {
    CalibrationOptions options;
    options.distributions       = {"q = 2000, 0, 1000"};
    options.n_effective_samples = 4000;
    Calibration result          = calibrate(model, data, options);
    std::printf("%s\n", describe(model, result).c_str());
    for (const ParameterPosterior &k : result.posteriors)
      if (!k.is_identified || std::abs(k.mean - experiment[k.parameter]) > 4 * k.deviation)
        throw Exception("A conductivity was not found.");
    return result;
  }

  // Which conductivities decide one reading? The heaters are known, so only those are redrawn.
  Explanation
  explain_reading(BuiltModel &built, const Vector &point)
  {
    ExplanationOptions options;
    options.output        = "low_left";
    options.distributions = {"q = 2000, 0, 1000"};
    Explanation result    = explain(built.reduction.model, point, options);
    std::printf("%s\n", describe(built.reduction.model, std::vector{result}).c_str());
    built.simulation.model->write_relevance("relevance.vtu", point, result.relevances[0].values);
    return result;
  }

  // Optimal control: with the conductivities as they were found, choose the heating that brings the
  // middle layer nearest to 50 degrees, at a small price for power, without scorching the bottom.
  Optimum
  control(const Model &model, const Vector &found)
  {
    OptimizationOptions options;
    options.objective   = "(high_left - 50)^2 + (high_mid - 50)^2 + (high_right - 50)^2"
                          " + 1e-8 * sum(i, 0, 2, q[i]^2)";
    options.constraints = {"low_left <= 105", "low_mid <= 105", "low_right <= 105"};
    for (std::size_t j = 0; j < 4; ++j)
      options.distributions.push_back(model.space().names()[j] + " = " + std::to_string(found[j]));
    return optimize(model, options);
  }

  // The real slab has the true conductivities, not those that were found.
  void
  try_heating(BuiltModel &built, const Optimum &plan)
  {
    Vector point = plan.best;
    std::copy_n(experiment.begin(), 4, point.begin());
    const Matrix real = built.simulation.solve(as_row(point));
    std::printf("Heating %.0f, %.0f and %.0f W/m^2\n\n  sensor      planned  real\n", point[4],
                point[5], point[6]);
    for (std::size_t i = 0; i < real.size(); ++i)
      {
        std::printf("  %-10s  %7.2f  %6.2f\n", built.reduction.model.output_names()[i].c_str(),
                    plan.answer.outputs[i], real(0, i));
        if (!plan.is_feasible || std::abs(real(0, i) - plan.answer.outputs[i]) > 10 * sigma)
          throw Exception("The slab does not follow the plan.");
      }
    built.write_fields(as_row(point), [](std::size_t) { return "heated.vtu"; });
  }
} // namespace

int
main(int argc, char **argv)
{
  const dealii::Utilities::MPI::MPI_InitFinalize mpi(argc, argv, 1);
  try
    {
      build(ProblemFile::read("slab.prm", {argv + 1, argv + argc}), "slab.ersatz", MPI_COMM_SELF);
      BuiltModel   built("slab.ersatz", MPI_COMM_SELF);
      const Model &model = built.reduction.model;

      const Calibration calibration = identify(model, measure(built));
      const Explanation explanation = explain_reading(built, calibration.best);
      const Optimum     plan        = control(model, calibration.best);
      try_heating(built, plan);

      // A page to hand on, and the files from which plot.py draws.
      ReportOptions report;
      report.title      = "A slab of four tiles";
      report.basis_file = "slab.basis";
      report.point      = calibration.best;
      report.studies    = {{"calibration.json", describe_as_json(model, calibration)},
                           {"explanation.json", describe_as_json(model, std::vector{explanation})},
                           {"control.json", describe_as_json(model, plan)}};
      write_file("slab.html", make_report(model, report));
      for (const StudyRecord &study : report.studies)
        write_file(study.name, study.json);
      return 0;
    }
  catch (const std::exception &error)
    {
      std::fprintf(stderr, "%s\n", error.what());
      return 1;
    }
}
