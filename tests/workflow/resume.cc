// Ranks: 1 4

#include "support/refusal.h"
#include "workflow/built_problem.h"

#include <ersatz/model/model_contents.h>

#include <fstream>

namespace ersatz::tests
{
  namespace fs = std::filesystem;

  namespace
  {
    /// Builds in one folder, which may be stopped, on all ranks or on the first alone.
    struct Builds
    {
      /// Stops at the @p n_reports-th report of @p stage, leaving what a kill would.
      void
      stop(const ProblemFile &problem, const std::string &stage, unsigned int n_reports) const
      {
        BuildOptions options;
        options.progress = [&](const Progress &progress) {
          if (progress.stage == stage && --n_reports == 0)
            throw ExcSolverFailure("stopped");
        };
        EXPECT_THROW(build(problem, path, MPI_COMM_WORLD, options), ExcSolverFailure);
        EXPECT_FALSE(fs::exists(path));
      }

      Reduction
      resume(const ProblemFile &problem, const Communicator &ranks = MPI_COMM_WORLD)
      {
        last_reports.clear();
        BuildOptions options;
        options.resume   = true;
        options.progress = [&](const Progress &progress) {
          last_reports[progress.stage] = progress;
        };
        return build(problem, path, ranks, options);
      }

      CommonFolder                    folder;
      const fs::path                  path       = folder.path / "plate.ersatz";
      const fs::path                  checkpoint = folder.path / "plate.checkpoint";
      std::map<std::string, Progress> last_reports;
    };

    Settings
    in_pairs()
    {
      return {Communicator(MPI_COMM_WORLD).size() == 4 ? "Solver/Ranks per solve=2" : "Seed=1"};
    }

    const Vector some_point = {0.3, 2, 4, 1};
  } // namespace

  TEST(Resume, TheGreedyGoesOnFromItsVectorsOnAnotherNumberOfRanks)
  {
    Builds builds;
    builds.stop(plate(in_pairs()), "Greedy", 8);
    CommonFolder::once([&] {
      // A record cut short counts as absent.
      fs::resize_file(builds.checkpoint / "greedy",
                      fs::file_size(builds.checkpoint / "greedy") - 9);
      const Reduction resumed = builds.resume(plate(), MPI_COMM_SELF);
      EXPECT_THAT(builds.last_reports["Resuming"].detail,
                  testing::ContainsRegex("^[5-8] basis vectors"));
      EXPECT_TRUE(resumed.reached_tolerance);
      EXPECT_FALSE(fs::exists(builds.checkpoint));
    });
    const CheckReport report = BuiltModel(builds.path, MPI_COMM_WORLD, in_pairs()).check();
    EXPECT_GE(report.reduced->min_effectivity, 1);
    EXPECT_LE(report.reduced->median_bound, 1e-4);
  }

  TEST(Resume, SnapshotsGiveTheModelOfAnUnbrokenBuild)
  {
    const Settings pod = {"Reduced basis/Method=pod", "Reduced basis/Maximum size=8",
                          "Network/Snapshots=60"};
    Builds         builds;
    builds.stop(plate(pod + in_pairs()), "Snapshots", 10);
    CommonFolder::once(
      [&] { std::fstream(builds.checkpoint / "snapshots").seekp(200).write("damage", 6); });
    const Answer resumed = builds.resume(plate(pod)).model.evaluate(some_point);
    EXPECT_THAT(builds.last_reports["Snapshots"].detail, testing::ContainsRegex("which 1?9 from"));
    const Answer unbroken = BuiltProblem(plate(pod)).model.evaluate(some_point);
    EXPECT_NEAR(resumed.error_bound / unbroken.error_bound, 1, 1e-6);
    EXPECT_NEAR(resumed.outputs[1] / unbroken.outputs[1], 1, 1e-8);
  }

  TEST(Resume, AChangedProblemOrMeshIsRefused)
  {
    Builds builds;
    builds.stop(plate(), "Greedy", 3);
    for (const char *refused : {"plate.checkpoint", "plate.ersatz"})
      {
        for (const char *change :
             {"Loads/Source=2", "Mesh/Arguments=10, 10 : 0, 0 : 1, 0.9 : true"})
          EXPECT_THAT([&] { builds.resume(plate({change})); },
                      is_refused_with(refused, "another problem"));
        EXPECT_TRUE(builds.resume(plate()).reached_tolerance);
      }
  }

  TEST(Resume, LongWorkIsNotDiscardedUnasked)
  {
    Builds builds;
    builds.stop(plate(), "Greedy", 3);
    CommonFolder::once([&] {
      const fs::path first_file = builds.checkpoint / "identity";
      fs::last_write_time(first_file, fs::last_write_time(first_file) - std::chrono::hours(1));
    });
    EXPECT_THAT([&] { build(plate(), builds.path, MPI_COMM_WORLD); }, is_refused_with("--resume"));
    builds.resume(plate());
    EXPECT_EQ(builds.last_reports.count("Resuming"), 1U);
  }

  TEST(Resume, AnInterpolatedModelKeepsItsBasisWhenItsLiftingsChange)
  {
    const Settings  wavy = {"Parameters=k[4] in [1, 2]; c in [1, 3]",
                            "Boundary/Value=0: sin(c*y); 1: 0"};
    Builds          builds;
    const Reduction coarse = builds.resume(plate(wavy + Settings{"Reduced basis/Tolerance=1e-2"}));
    const Reduction fine   = builds.resume(plate(wavy + Settings{"Reduced basis/Tolerance=1e-6"}));
    ASSERT_GT(fine.model.contents().lifting_coefficients.size(),
              coarse.model.contents().lifting_coefficients.size());
    EXPECT_EQ(builds.last_reports["Resuming"].detail,
              std::to_string(coarse.model.basis_size()) + " basis vectors kept");
    EXPECT_LE(BuiltModel(builds.path, MPI_COMM_WORLD).check().reduced->mean_energy_error, 1e-6);
  }

  TEST(Resume, AFinishedModelGrowsToATighterTolerance)
  {
    Builds          builds;
    const Reduction coarse = builds.resume(plate({"Reduced basis/Tolerance=1e-2"}));
    const Reduction fine   = builds.resume(plate({"Reduced basis/Tolerance=1e-6"}));
    ASSERT_GT(fine.model.basis_size(), coarse.model.basis_size());
    EXPECT_TRUE(std::equal(coarse.basis.data(), coarse.basis.data() + coarse.basis.size(),
                           fine.basis.data()));
    EXPECT_LE(fine.model.evaluate(some_point).error_bound, 1e-6);

    const Reduction same = builds.resume(plate({"Reduced basis/Tolerance=1e-6"}));
    EXPECT_EQ(same.model.contents().record.basis_id, fine.model.contents().record.basis_id);
  }

  TEST(Ranks, MoreRanksThanCellsAgreeWithOne)
  {
    const Settings one_cell = {"Mesh/Arguments=1, 1 : 0, 0 : 1, 1 : true", "Mesh/Degree=2",
                               "Boundary/Value=0: 1"};
    const Settings together = {"Solver/Ranks per solve=" +
                               std::to_string(Communicator(MPI_COMM_WORLD).size())};
    BuiltProblem   built(plate(one_cell + together + small_network));
    built.expect_bounds_to_hold(built.fresh_points(5));

    BuiltModel   alone(built.path, MPI_COMM_SELF);
    const Answer answer = alone.reduction.model.evaluate(some_point);
    EXPECT_NEAR(alone.simulation.solve(as_row(some_point))(0, 0), answer.outputs[0],
                answer.output_bounds[0] + 1e-12);
    EXPECT_GE(alone.check().reduced->min_effectivity, 1);
  }

  TEST(Ranks, ABadRowThatOneGroupMeetsIsThrownOnAll)
  {
    Simulation simulation(plate(), MPI_COMM_WORLD, 100);
    Matrix     points(7, 4, 1.);
    points(6, 2) = -1;
    SolveOptions options;
    for (const bool extrapolate : {false, true})
      {
        options.extrapolate = extrapolate;
        EXPECT_THAT([&] { static_cast<void>(simulation.solve(points, options)); },
                    testing::Throws<ExcInvalidPoint>(testing::Field(&ExcInvalidPoint::row, 6U)));
      }
  }

  TEST(Ranks, GroupsGrowWithTheProblemAndShrinkWithTheSolvesToShare)
  {
    const auto size = [](const char *refinements, std::size_t n_solves) {
      return choose_group_size(plate({std::string("Mesh/Refinements=") + refinements}), 24,
                               n_solves);
    };
    EXPECT_EQ(size("0", 1), 1U);
    EXPECT_EQ(size("7", 1000), 6U);
    EXPECT_EQ(size("7", 1), 12U);
    EXPECT_EQ(size("9", 1000), 24U);
  }
} // namespace ersatz::tests
