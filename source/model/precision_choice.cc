#include "model/precision_choice.h"

#include "reduced/reduced_block.h"

#include <ersatz/parameters/sampling.h>

namespace ersatz
{
  PrecisionChoice::PrecisionChoice(const ModelContents &contents)
  {
    if (const auto found = contents.record.numbers.find("tolerance");
        found != contents.record.numbers.end())
      tolerance = found->second;

    constexpr std::size_t n_blocks = 4;
    const Matrix          points   = sobol_points(contents.space, n_blocks * max_lanes, 1);
    const double          budget   = 0.95 * n_blocks;
    double                cost     = 0;
    for (std::size_t first = 0; first < points.n_rows() && cost < budget; first += max_lanes)
      {
        Workspace memory(max_lanes);
        cost += ReducedBlock(*contents.reduced, memory.gather(points.view().rows(first, max_lanes)),
                             BoundEffort::staged, memory)
                  .solve_quickly(tolerance);
      }
    single_pays = cost < budget;
  }
} // namespace ersatz
