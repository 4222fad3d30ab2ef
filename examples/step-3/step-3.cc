// A cooling fin whose shape is a parameter: which one gives off the most heat for its metal?

#include <ersatz/workflow/build.h>
#include <ersatz/workflow/built_model.h>

#include <deal.II/base/mpi.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <fstream>

namespace
{
  using namespace ersatz;

  // Aluminium in a stream of air, and 100 square millimetres of it in the fin's section.
  constexpr double conductivity = 200;
  constexpr double convection   = 100;
  constexpr double area         = 1e-4;

  // The parameters of the fin of this length and taper, in the order of fin.prm.
  Vector
  fin(double length, double taper)
  {
    return {length, 2 * area / (length * (1 + taper)), taper, conductivity, convection};
  }

  // A sweep over 601 lengths would be as many meshes and solves. Here it is one call.
  Vector
  best_fin(const Model &model, double taper, std::ostream &table)
  {
    Matrix fins(0, 5);
    for (int step = 0; step <= 600; ++step)
      fins.append_rows(as_row(fin(std::min(0.035 + 1e-4 * step, 0.095), taper)));
    const Matrix outputs = model.evaluate_batch(fins).outputs;

    std::size_t best = 0;
    for (std::size_t row = 0; row < fins.n_rows(); ++row)
      {
        table << taper << ',' << fins(row, 0) << ',' << outputs(row, 0) << '\n';
        best = outputs(row, 0) > outputs(best, 0) ? row : best;
      }
    return fin(fins(best, 0), taper);
  }

  // The textbook's fin has one temperature across its thickness. With its tip folded into its
  // sides, it gives off sqrt(2 h k t) (T_wall - T_air) tanh(m (L + t/2)), where m^2 = 2 h / (k t).
  double
  heat_of_thin_fin(double length, double thickness)
  {
    const double m = std::sqrt(2 * convection / (conductivity * thickness));
    return conductivity * thickness * m * (80 - 20) * std::tanh(m * (length + thickness / 2));
  }

  // The best fin of each taper is solved in full as well, on the mapped mesh.
  bool
  compare_tapers(BuiltModel &built)
  {
    const Model  &model = built.reduction.model;
    std::ofstream table("fins.csv");
    table << "taper,length,heat\n";
    std::printf("taper  length [mm]  root [mm]  heat [W/m]  %8s  full solve\n",
                model.is_certified(0) ? "bound" : "estimate");

    Matrix best(0, 5);
    bool   all_agree = true;
    for (const double taper : {1.0, 0.6, 0.2})
      {
        const Vector point  = best_fin(model, taper, table);
        const Answer answer = model.evaluate(point);
        const double truth  = built.simulation.solve(point)[0];
        std::printf("%5.1f  %11.1f  %9.2f  %10.4f  %8.1e  %10.4f\n", taper, 1e3 * point[0],
                    1e3 * point[1], answer.outputs[0], answer.output_bounds[0], truth);
        all_agree = all_agree && std::abs(answer.outputs[0] / truth - 1) < 1e-4;
        best.append_rows(as_row(point));
      }
    built.write_fields(best, [](std::size_t row) { return "fin-" + std::to_string(row) + ".vtu"; });

    const double textbook = heat_of_thin_fin(best(0, 0), best(0, 1));
    std::printf("\nThin-fin theory gives %.4f W/m for the first.\n", textbook);
    return all_agree &&
           std::abs(model.evaluate(fin(best(0, 0), 1)).outputs[0] / textbook - 1) < 1e-3;
  }
} // namespace

int
main(int argc, char **argv)
{
  const dealii::Utilities::MPI::MPI_InitFinalize mpi(argc, argv, 1);
  try
    {
      // Nothing here mentions the shape: build() pulls the problem back to the square itself.
      build(ProblemFile::read("fin.prm", {argv + 1, argv + argc}), "fin.ersatz", MPI_COMM_SELF);
      BuiltModel built("fin.ersatz", MPI_COMM_SELF);
      std::printf("%zu basis vectors stand for %zu unknowns.\n\n",
                  built.reduction.model.basis_size(), built.reduction.basis.n_columns());
      if (!compare_tapers(built))
        throw Exception("The model disagrees with the full solve or with the theory.");

      // An estimate has no proof, so it is worth seeing how it does all over the box.
      std::printf("\n%s", describe(built.check()).c_str());
      return 0;
    }
  catch (const std::exception &error)
    {
      std::fprintf(stderr, "%s\n", error.what());
      return 1;
    }
}
