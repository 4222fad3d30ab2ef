// The probability that a shelf bracket sags too far, and the lightest bracket that is safe.

#include <ersatz/parameters/formula_program.h>
#include <ersatz/studies/optimization.h>
#include <ersatz/studies/report.h>
#include <ersatz/studies/uncertainty.h>
#include <ersatz/workflow/build.h>
#include <ersatz/workflow/built_model.h>

#include <deal.II/base/mpi.h>

#include <cstdio>

namespace
{
  using namespace ersatz;

  // In grams: the density of aluminium times each part's area and thickness.
  const std::string mass = "2.7e-3 * (3000*t_flange + 3000*t_strut + 7480*t_web)";

  // A bracket fails if its tip sags by more than half a millimetre. One in a thousand may.
  constexpr double sag_limit = 0.5, allowed_probability = 1e-3;

  // The thicknesses are the designer's choice. The alloy's stiffness and the load are not.
  constexpr double nominal_modulus = 70e3, nominal_load = 1500;

  std::string
  exactly(double number)
  {
    char text[32];
    std::snprintf(text, sizeof(text), "%.17g", number);
    return text;
  }

  // The statistics of one design, from a million samples. The low quantile of tip_y is the sag that
  // only the allowed share of brackets exceeds.
  Uncertainty
  assess(const Model &model, const char *name, const Vector &design)
  {
    UncertaintyOptions options;
    options.distributions = {"E ~ normal(70e3, 3e3)", "F ~ lognormal(1500, 0.2)"};
    for (std::size_t j = 0; j < 3; ++j)
      options.distributions.push_back(model.space().names()[j] + " = " + exactly(design[j]));
    options.n_samples = 1 << 20;
    options.levels    = {allowed_probability, 0.5};
    options.events    = {"tip_y < " + exactly(-sag_limit)};

    Uncertainty             result  = quantify_uncertainty(model, options);
    const EventProbability &failure = result.probabilities[0];
    std::printf("%s: flange %.2f, strut %.2f, web %.2f mm; %.1f g\n", name, design[0], design[1],
                design[2], evaluate(parse_formula(mass, model.space().symbols()), design));
    std::printf("  fails with probability %.6f +- %.6f, enclosed by [%.6f, %.6f]\n", failure.value,
                failure.sampling_error, failure.lower, failure.upper);
    std::printf("  the load causes %.1f%% of the sag's variance\n\n",
                100 * result.outputs[0].sobol_total[4].value);
    return result;
  }

  // The sag is proportional to F / E in every design. So one safety factor on the nominal sag gives
  // every design the same probability of failure, and the optimiser needs no sampling.
  Optimum
  lightest_design(const Model &model, double safety_factor)
  {
    OptimizationOptions options;
    options.objective     = mass;
    options.constraints   = {"-tip_y <= " + exactly(sag_limit / safety_factor),
                             "pull / t_flange <= 60"};
    options.distributions = {"E = " + exactly(nominal_modulus), "F = " + exactly(nominal_load)};
    return optimize(model, options);
  }
} // namespace

int
main(int argc, char **argv)
{
  const dealii::Utilities::MPI::MPI_InitFinalize mpi(argc, argv, 1);
  try
    {
      build(ProblemFile::read("shelf.prm", {argv + 1, argv + argc}), "shelf.ersatz", MPI_COMM_SELF);
      BuiltModel   built("shelf.ersatz", MPI_COMM_SELF);
      const Model &model = built.reduction.model;

      // A first guess: all of it cut from one sheet.
      const Vector      guess = {4, 4, 4, nominal_modulus, nominal_load};
      const Uncertainty first = assess(model, "One sheet", guess);

      // Three sampling errors make it unlikely that the quantile was drawn too low.
      const Statistic &rare      = first.outputs[0].quantiles[0];
      const double safety_factor = (rare.value - 3 * rare.sampling_error - rare.surrogate_error) /
                                   model.evaluate(guess).outputs[0];
      const Optimum optimum = lightest_design(model, safety_factor);
      if (!optimum.is_feasible)
        throw Exception(optimum.warnings[0]);
      const Uncertainty last = assess(model, "Lightest safe design", optimum.best);

      // The constraint has left room for the bound, so it must hold for the full solve too.
      const double sag = -built.simulation.solve(as_row(optimum.best))(0, 0);
      std::printf("Safety factor %.4f: the nominal sag may be %.9f mm.\n", safety_factor,
                  sag_limit / safety_factor);
      std::printf("The finite-element solve gives               %.9f mm.\n", sag);
      if (sag > sag_limit / safety_factor || last.probabilities[0].upper > allowed_probability)
        throw Exception("The design is not safe.");

      // A page to hand on, and the files from which plot.py draws.
      ReportOptions report;
      report.title      = "The lightest safe shelf bracket";
      report.basis_file = "shelf.basis";
      report.point      = optimum.best;
      report.studies    = {{"first.json", describe_as_json(model, first)},
                           {"optimum.json", describe_as_json(model, optimum)},
                           {"last.json", describe_as_json(model, last)}};
      write_file("shelf.html", make_report(model, report));
      for (const StudyRecord &study : report.studies)
        write_file(study.name, study.json);
      built.write_fields(as_row(optimum.best), [](std::size_t) { return "shelf.vtu"; });
      return 0;
    }
  catch (const std::exception &error)
    {
      std::fprintf(stderr, "%s\n", error.what());
      return 1;
    }
}
