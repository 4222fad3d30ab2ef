// A bracket of two materials on a Gmsh mesh: deflections, bolt forces and stress, with bounds.

#include <ersatz/workflow/build.h>
#include <ersatz/workflow/built_model.h>

#include <deal.II/base/mpi.h>

#include <cmath>
#include <cstdio>

namespace
{
  using namespace ersatz;

  // The places of two outputs in bracket.prm.
  constexpr std::size_t sag     = 0;
  constexpr std::size_t support = 3;

  // One load case, from the model and in full. A maximum is not linear in the solution, so its
  // error is estimated where the others' are bounded.
  bool
  compare_with_full_solve(BuiltModel &built)
  {
    const double force  = 600;
    const Vector point  = {70e3, 0.33, force, 150};
    const Model &model  = built.reduction.model;
    const Answer answer = model.evaluate(point);
    const Matrix truth  = built.simulation.solve(as_row(point));
    built.write_fields(as_row(point), [](std::size_t) { return "bracket.vtu"; });

    bool all_hold = true;
    std::printf("%-11s %13s %13s %9s\n", "output", "model", "full solve", "error");
    for (std::size_t i = 0; i < answer.outputs.size(); ++i)
      {
        const double error = std::abs(answer.outputs[i] - truth(0, i));
        std::printf("%-11s %13.7g %13.7g %9.1e  %s %.1e\n", model.output_names()[i].c_str(),
                    answer.outputs[i], truth(0, i), error,
                    model.is_certified(i) ? "bound" : "estimate", answer.output_bounds[i]);

        // The full solve has rounding errors of its own.
        if (model.is_certified(i) && error > answer.output_bounds[i] + 1e-9 * std::abs(truth(0, i)))
          all_hold = false;
      }

    // Whatever the mesh, the bolts must carry the load.
    return all_hold && std::abs(truth(0, support) - force) < 1e-6 * force;
  }

  // The greatest load, in whole newtons, under which the tip is proved to sag by less than the
  // limit. A batch answers all 901 candidates in one call.
  double
  rated_load(const Model &model, double young_modulus, double poisson_ratio, double limit)
  {
    Matrix cases(0, 4);
    for (int force = 100; force <= 1000; ++force)
      cases.append_rows(as_row(Vector{young_modulus, poisson_ratio, 1.0 * force, 0}));
    const Answers answers = model.evaluate_batch(cases);

    double load = 0;
    for (std::size_t row = 0; row < cases.n_rows(); ++row)
      if (std::abs(answers.outputs(row, sag)) + answers.output_bounds(row, sag) < limit)
        load = cases(row, 2);
    return load;
  }
} // namespace

int
main(int argc, char **argv)
{
  const dealii::Utilities::MPI::MPI_InitFinalize mpi(argc, argv, 1);
  try
    {
      build(ProblemFile::read("bracket.prm", {argv + 1, argv + argc}), "bracket.ersatz",
            MPI_COMM_SELF);
      BuiltModel   built("bracket.ersatz", MPI_COMM_SELF);
      const Model &model = built.reduction.model;
      std::printf("%zu basis vectors stand for %zu unknowns.\n\n", model.basis_size(),
                  built.reduction.basis.n_columns());
      if (!compare_with_full_solve(built))
        throw Exception("An error was above its bound, or the bolts do not carry the load.");

      const double limit = 0.15;
      std::printf("\nLoads for a sag below %g mm\n", limit);
      std::printf("  magnesium  %4.0f N\n", rated_load(model, 45e3, 0.29, limit));
      std::printf("  aluminium  %4.0f N\n", rated_load(model, 70e3, 0.33, limit));
      std::printf("  titanium   %4.0f N\n", rated_load(model, 114e3, 0.34, limit));
      return 0;
    }
  catch (const std::exception &error)
    {
      std::fprintf(stderr, "%s\n", error.what());
      return 1;
    }
}
