// Ranks: 1 3

#include "basis/pod.h"
#include "support/common_folder.h"
#include "support/refusal.h"
#include "support/thermal_block.h"

#include <ersatz/basis/checkpoint.h>

namespace ersatz::tests
{
  namespace
  {
    ReductionOptions
    resuming(const CommonFolder &folder, AffineSystem &system)
    {
      const Communicator &ranks = system.partition().communicator;
      ReductionOptions    options;
      options.ranks = RankGroups(ranks);
      options.checkpoint =
        std::make_shared<Checkpoint>(folder.path / "kept", system, ranks, "", true);
      return options;
    }
  } // namespace

  TEST(Checkpoint, APodGoesOnFromItsLastPassOnOtherRanks)
  {
    // Stops at the start of a pass, if one is given, and notes those that it starts.
    Vector     started;
    const auto decompose = [&](const CommonFolder &folder, MPI_Comm ranks, std::size_t n_modes,
                               double stop) {
      const auto       system  = ThermalBlock().make(ranks);
      ReductionOptions options = resuming(folder, *system);
      started.clear();
      options.progress = [&](const Progress &progress) {
        if (progress.stage == "POD" && started.emplace_back(progress.fraction) == stop)
          throw Exception("stopped");
      };
      SnapshotSet set(*system, 60, 10, *options.ranks, options);
      return proper_orthogonal_decomposition(set, n_modes, options).snapshots.remainders;
    };
    const Vector expected = decompose(CommonFolder(), MPI_COMM_WORLD, 4, -1);

    for (const double stop : {0.25, 0.5, 0.75})
      {
        const CommonFolder folder;
        EXPECT_THROW(decompose(folder, MPI_COMM_WORLD, 4, stop), Exception);
        CommonFolder::once([&] {
          EXPECT_THAT(decompose(folder, MPI_COMM_SELF, 4, -1),
                      testing::Pointwise(testing::DoubleNear(1e-9), expected));
          EXPECT_EQ(started.front(), stop);

          decompose(folder, MPI_COMM_SELF, 8, -1);
          EXPECT_EQ(started.front(), 0) << "the passes of a narrower POD were taken up";
        });
      }
  }

  TEST(Checkpoint, AnotherSystemOfTheSameSizeIsRefused)
  {
    const CommonFolder folder;
    resuming(folder, *ThermalBlock().make());
    ThermalBlock other_load, other_blocks, other_range;
    other_load.source       = "1.001";
    other_blocks.n_blocks_x = 4;
    other_blocks.n_blocks_y = 1;
    other_range.parameters  = "k[4] in [0.1, 11] log";
    for (const ThermalBlock &other : {other_load, other_blocks, other_range})
      EXPECT_THAT([&] { resuming(folder, *other.make()); }, is_refused_with("another problem"));
    EXPECT_NO_THROW(resuming(folder, *ThermalBlock().make()));
  }
} // namespace ersatz::tests
