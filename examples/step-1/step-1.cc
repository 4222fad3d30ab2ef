// A certified surrogate of a thermal block: build it, ask it, and hold it against the truth.

#include <ersatz/workflow/build.h>
#include <ersatz/workflow/built_model.h>

#include <deal.II/base/mpi.h>

#include <cstdio>
#include <fstream>

namespace
{
  using namespace ersatz;

  // Asking needs only the model file. This function would run as it is in a program that has
  // neither deal.II nor MPI.
  void
  ask(const Vector &conductivities)
  {
    const Model model = Model::load("block.ersatz");
    for (const Method method : {Method::reduced, Method::network})
      {
        EvaluationOptions options;
        options.method      = method;
        const Answer answer = model.evaluate(conductivities, options);
        std::printf("%-16s %.9f +- %.1e   %.9f +- %.1e\n", to_string(method), answer.outputs[0],
                    answer.output_bounds[0], answer.outputs[1], answer.output_bounds[1]);
      }
  }

  // BuiltModel sets the finite-element problem up again from the basis file, so it can solve in
  // full, draw fields, and measure the true errors at points that the build has never seen.
  bool
  verify(const Vector &conductivities)
  {
    BuiltModel   built("block.ersatz", MPI_COMM_SELF);
    const Vector outputs = built.simulation.solve(conductivities);
    std::printf("%-16s %.9f              %.9f\n", "finite elements", outputs[0], outputs[1]);
    built.write_fields(as_row(conductivities), [](std::size_t) { return "block.vtu"; });

    const CheckReport report = built.check();
    std::printf("\n%s", describe(report).c_str());
    return report.reduced->coverage == 1 && report.network->coverage == 1;
  }

  // A bound must hold for a poor basis as much as for a good one. A tolerance of zero fills the
  // basis to the size that is asked for.
  bool
  study_convergence(ProblemFile problem)
  {
    problem.reduction.network.train   = false;
    problem.reduction.basis.tolerance = 0;
    CheckOptions options;
    options.n_samples = 30;

    std::ofstream table("convergence.csv");
    table << "N,largest error,largest bound\n";
    bool all_hold = true;
    for (unsigned int n_vectors = 2; n_vectors <= 22; n_vectors += 4)
      {
        problem.reduction.basis.n_max_vectors = n_vectors;
        build(problem, "trial.ersatz", MPI_COMM_SELF);
        const MethodCheck found = *BuiltModel("trial.ersatz", MPI_COMM_SELF).check(options).reduced;
        table << n_vectors << ',' << found.max_energy_error << ',' << found.max_bound << '\n';
        all_hold = all_hold && found.coverage == 1;
      }
    return all_hold;
  }
} // namespace

int
main(int argc, char **argv)
{
  const dealii::Utilities::MPI::MPI_InitFinalize mpi(argc, argv, 1);
  try
    {
      // Arguments such as Mesh/Refinements=4 override the file. From its formulas, build() derives
      // the affine terms and the coercivity bound, runs the greedy search and trains the network.
      const auto      problem   = ProblemFile::read("block.prm", {argv + 1, argv + argc});
      const Reduction reduction = build(problem, "block.ersatz", MPI_COMM_SELF);
      std::printf("%zu basis vectors stand for %zu unknowns.\n\n", reduction.model.basis_size(),
                  reduction.basis.n_columns());

      const Vector conductivities = {0.2, 5, 1, 0.4};
      std::printf("%-16s %-24s %s\n", "", "average", "probe");
      ask(conductivities);
      if (!verify(conductivities) || !study_convergence(problem))
        throw Exception("An error was above its bound.");
      return 0;
    }
  catch (const std::exception &error)
    {
      std::fprintf(stderr, "%s\n", error.what());
      return 1;
    }
}
