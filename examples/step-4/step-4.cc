// The reduced solve beside the network: error against time per query, on two problems.

#include <ersatz/model/model_contents.h>
#include <ersatz/workflow/build.h>
#include <ersatz/workflow/built_model.h>

#include <deal.II/base/mpi.h>

#include <cstdio>
#include <fstream>

namespace
{
  using namespace ersatz;

  // One point of the plot. A bound must hold at every size, so that is checked on the way.
  void
  record(std::ostream &table, const MethodCheck &found, std::size_t size)
  {
    table << to_string(found.method) << ',' << size << ',' << found.seconds_per_query << ','
          << found.mean_h1_error << '\n';
    std::printf("  %-8s %7zu %-8s %8.2f us   error %.1e\n", to_string(found.method), size,
                found.method == Method::reduced ? "vectors" : "weights",
                1e6 * found.seconds_per_query, found.mean_h1_error);
    if (found.coverage < 1)
      throw Exception("An error was above its bound.");
  }

  // The reduced solve trades time for accuracy through the size of its basis. With `resume`, each
  // build goes on from the vectors of the one before.
  void
  vary_basis(ProblemFile problem, const std::string &path, std::ostream &table)
  {
    const unsigned int largest      = problem.reduction.basis.n_max_vectors.value();
    problem.reduction.network.train = false;
    BuildOptions options;
    for (unsigned int quarters = 1; quarters <= 4; ++quarters, options.resume = true)
      {
        problem.reduction.basis.n_max_vectors = largest * quarters / 4;
        const std::size_t size = build(problem, path, MPI_COMM_SELF, options).model.basis_size();
        if (size != *problem.reduction.basis.n_max_vectors)
          throw Exception("The basis was not filled.");
        record(table, *BuiltModel(path, MPI_COMM_SELF).check().reduced, size);
      }
  }

  // The network trades them through its width. Its labels are reduced solves on the largest basis,
  // which cost microseconds, so training needs no finite-element solve.
  void
  vary_network(const std::string &path, std::ostream &table)
  {
    CheckReport report;
    for (const std::string width : {"48", "96"})
      {
        BuiltModel built(path, MPI_COMM_SELF, {"Network/Train=true", "Network/Width=" + width});
        built.train();
        report = built.check();
        record(table, *report.network, built.reduction.model.contents().network->n_weights());
      }
    table << "finite elements,0," << report.high_fidelity_seconds << ",0\n";
    std::printf("  finite elements %18.0f us\n", 1e6 * report.high_fidelity_seconds);

    // check() also cuts the basis down to the network's accuracy, and times the two side by side.
    std::printf("  At equal accuracy, the faster method is: %s\n",
                to_string(report.comparison->faster()));
  }
} // namespace

int
main(int argc, char **argv)
{
  const dealii::Utilities::MPI::MPI_InitFinalize mpi(argc, argv, 1);
  try
    {
      for (const std::string name : {"few", "many"})
        {
          std::printf("%s.prm\n", name.c_str());
          std::ofstream table(name + ".csv");
          table << "method,size,seconds,error\n";
          vary_basis(ProblemFile::read(name + ".prm", {argv + 1, argv + argc}), name + ".ersatz",
                     table);
          vary_network(name + ".ersatz", table);
        }
      return 0;
    }
  catch (const std::exception &error)
    {
      std::fprintf(stderr, "%s\n", error.what());
      return 1;
    }
}
