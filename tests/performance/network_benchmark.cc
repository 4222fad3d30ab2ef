// network_benchmark MODEL                 prints the times of the model's network.
// network_benchmark MODEL N_LABELS FILE   writes reduced solves for a peer to learn from.

#include "timing.h"

#include <ersatz/model/model.h>
#include <ersatz/model/model_contents.h>
#include <ersatz/parameters/sampling.h>
#include <ersatz/reduced/reduced_model.h>

#include <fmt/core.h>

using namespace ersatz;

namespace
{
  void
  print_times(const Model &model)
  {
    const NeuralSurrogate &network = *model.contents().network;
    const Matrix           points  = random_points(model.space(), 1024, 1);
    Matrix                 results(points.n_rows(), network.n_results());
    const auto             seconds_per_point = [&](std::size_t n_points) {
      return benchmarks::seconds_per_call([&] {
               network.evaluate(points.view().rows(0, n_points), results.view().rows(0, n_points));
               benchmarks::keep(results.data());
             }) /
             static_cast<double>(n_points);
    };
    fmt::print("{{\"single\": {}, \"batch\": {}}}\n", seconds_per_point(1),
               seconds_per_point(1024));
  }

  void
  write_labels(const Model &model, std::size_t n_labels, const std::string &path)
  {
    const Matrix        points = random_points(model.space(), n_labels, 2);
    const ArchiveWriter archive("labels");
    archive.section("snapshots").put("points", points);
    archive.section("snapshots").put("coefficients", model.contents().reduced->solve(points));
    archive.save(path);
    fmt::print("{}\n", n_labels);
  }
} // namespace

int
main(int argc, char **argv)
{
  if (argc == 2)
    print_times(Model::load(argv[1]));
  else if (argc == 4)
    write_labels(Model::load(argv[1]), std::stoul(argv[2]), argv[3]);
  else
    return 2;
}
