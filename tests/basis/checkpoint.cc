// Ranks: 1 3

#include "basis/checkpoint/kept_rows.h"
#include "basis/pod.h"
#include "support/common_folder.h"
#include "support/refusal.h"
#include "support/thermal_block.h"

#include <ersatz/basis/checkpoint.h>

#include <cmath>

namespace ersatz::tests
{
  namespace fs = std::filesystem;

  namespace
  {
    /// With a checkpoint that saves at every step.
    ReductionOptions
    resuming(const CommonFolder              &folder,
             AffineSystem                    &system,
             const std::optional<RankGroups> &groups = {})
    {
      ReductionOptions options;
      options.ranks = groups.value_or(system.partition().communicator);
      options.checkpoint =
        std::make_shared<Checkpoint>(folder.path / "kept", options.ranks->all, "", true, 0);
      options.checkpoint->attach(system);
      return options;
    }

    Notes
    notes_in(const CommonFolder &folder, const Communicator &ranks, double seconds = 0)
    {
      return {{folder.path / "notes", seconds, true}, ranks};
    }

    void
    cut_short(const fs::path &file)
    {
      fs::resize_file(file, fs::file_size(file) - 1);
    }
  } // namespace

  TEST(Notes, TheLastWholeNoteOfAnyRankIsFoundOnOtherRanks)
  {
    const CommonFolder folder;
    const Communicator ranks(MPI_COMM_WORLD);
    const Notes        first = notes_in(folder, ranks);
    first.put_own(std::to_string(ranks.rank()), {1. * ranks.rank()});
    for (const double value : {1, 2, 3})
      first.about("topic").put("key", {value, -value});
    EXPECT_FALSE(first.about("topic").find("key")) << "other ranks could not find it";

    CommonFolder::once([&] {
      cut_short(folder.path / "noteslog0");
      const Notes second = notes_in(folder, MPI_COMM_SELF);
      EXPECT_EQ(second.about("topic").find("key"), (Vector{2, -2}));
      EXPECT_FALSE(second.find("key"));
      for (unsigned int rank = 0; rank < ranks.size(); ++rank)
        EXPECT_EQ(second.find(std::to_string(rank)), Vector{1. * rank});
      second.about("topic").put("key", {4});
    });
    EXPECT_EQ(notes_in(folder, ranks).about("topic").find("key"), Vector{4});
  }

  TEST(Notes, AQuickRunWritesNone)
  {
    const CommonFolder folder;
    const Notes        notes = notes_in(folder, MPI_COMM_WORLD, 1e6);
    notes.put("key", {1});
    EXPECT_FALSE(KeptRows(notes, 0, {}, Communicator(MPI_COMM_WORLD)).is_due());
    EXPECT_TRUE(fs::is_empty(folder.path));
  }

  TEST(KeptRows, ASaveThatIsCutShortLeavesTheOneBefore)
  {
    const CommonFolder folder;
    const auto         loop = [&](const AffineSystem &system) {
      const Communicator &ranks = system.partition().communicator;
      return KeptRows(
                notes_in(folder, ranks), 1, [&] { return system.layout(); }, ranks);
    };
    const auto rows_at = [](const AffineSystem &system, double step) {
      Vector row;
      for (const std::uint64_t key : system.layout().keys)
        row.push_back(step * static_cast<double>(key));
      return row;
    };
    const auto shared = ThermalBlock().make();
    KeptRows   kept   = loop(*shared);
    for (const double step : {1, 2, 3})
      kept.save({step}, as_row(rows_at(*shared, step)));

    CommonFolder::once([&] {
      const auto alone = ThermalBlock().make(MPI_COMM_SELF);
      for (const double step : {3, 2})
        {
          const std::optional<KeptRows::State> state = loop(*alone).recall();
          ASSERT_TRUE(state);
          EXPECT_EQ(state->numbers, Vector{step});
          EXPECT_EQ(Vector(state->rows.row(0), state->rows.row(1)), rows_at(*alone, step));
          for (const fs::directory_entry &file : fs::directory_iterator(folder.path))
            if (file.path().string().back() == (step == 3 ? '1' : '0'))
              cut_short(file.path());
        }
      EXPECT_FALSE(loop(*alone).recall());
    });
  }

  TEST(Checkpoint, APodGoesOnWithinItsPassInOtherGroups)
  {
    // Stops once it has come so far, and notes the first report of each pass.
    const std::size_t     n_snapshots = 1000;
    std::map<int, double> first_reports;
    const auto decompose = [&](const CommonFolder &folder, const RankGroups &ranks, double stop) {
      const auto       system  = ThermalBlock().make(ranks.group.get());
      ReductionOptions options = resuming(folder, *system, ranks);
      first_reports.clear();
      options.progress = [&](const Progress &progress) {
        if (progress.stage != "POD" || progress.fraction == 0)
          return;
        first_reports.emplace(std::ceil(4 * progress.fraction), progress.fraction);
        if (progress.fraction > stop)
          throw Exception("stopped");
      };
      SnapshotSet set(*system, n_snapshots, 10, ranks, options);
      return proper_orthogonal_decomposition(set, 4, options).snapshots.remainders;
    };
    const RankGroups together(MPI_COMM_WORLD), apart(MPI_COMM_WORLD, 1);
    const Vector     expected = decompose(CommonFolder(), apart, 1);

    const CommonFolder folder;
    for (const int pass : {1, 3})
      {
        const double start = (pass - 1) / 4.;
        EXPECT_THROW(decompose(folder, pass == 1 ? apart : together, start), Exception);
        const double reached = first_reports[pass];
        ASSERT_LT(reached, start + 0.25);
        EXPECT_THROW(decompose(folder, pass == 1 ? together : apart, start + 0.25), Exception);
        EXPECT_GT(first_reports[pass], reached + 0.05);
      }
    EXPECT_THAT(decompose(folder, apart, 1),
                testing::Pointwise(testing::DoubleNear(1e-9), expected));
    EXPECT_EQ(first_reports.count(1) + first_reports.count(3), 0U) << "a sum was made again";
  }

  TEST(Checkpoint, ProjectionsOnTheSameBasisAreNotMadeAgain)
  {
    // Once the snapshots are gone, only what was kept can answer.
    const CommonFolder folder;
    const auto         project = [&](const RankGroups &ranks, double scale, bool loses_snapshots) {
      const auto             system  = ThermalBlock().make(ranks.group.get());
      const ReductionOptions options = resuming(folder, *system, ranks);
      SnapshotSet            set(*system, 20, 0, ranks, options);
      if (loses_snapshots)
        CommonFolder::once([&] { fs::resize_file(folder.path / "kept" / "snapshots", 0); });
      Vector vector = system->solve({1, 2, 3, 4});
      for (double &entry : vector)
        entry *= scale;
      return set.project(as_row(vector), [](double) {}).remainders;
    };
    const RankGroups together(MPI_COMM_WORLD), apart(MPI_COMM_WORLD, 1);
    const Vector     expected = project(apart, 1, false);
    EXPECT_EQ(project(together, 1, true), expected);
    EXPECT_THROW(project(together, -1, true), Exception);
  }

  TEST(Checkpoint, LiftingsAreNotSolvedAgainOnOtherRanks)
  {
    const CommonFolder folder;
    ThermalBlock       block;
    block.left_value = "k[0]";
    block.solver     = SolverOptions::Kind::multigrid;
    const auto first = block.make();
    resuming(folder, *first);
    const Vector kept = Communicator(MPI_COMM_WORLD).all_gather(first->liftings()[0].vector);
    CommonFolder::once([&] {
      // Another solver would not give the same bits.
      block.solver = SolverOptions::Kind::direct;
      ASSERT_NE(block.make(MPI_COMM_SELF)->liftings()[0].vector, kept);
      const auto second = block.make(MPI_COMM_SELF);
      resuming(folder, *second);
      EXPECT_EQ(second->liftings()[0].vector, kept);
    });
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
