// Prints the processor time per point of a model's outputs and bounds, in a large batch.

#include <ersatz/model/method_comparison.h>

#include <fmt/core.h>

int
main(int argc, char **argv)
{
  if (argc != 2)
    return 2;
  fmt::print("{}\n", ersatz::seconds_per_query(ersatz::Model::load(argv[1]), {}));
}
