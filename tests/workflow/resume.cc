// Ranks: 1 4

#include "basis/checkpoint/notes.h"
#include "support/refusal.h"
#include "workflow/built_problem.h"
#include "workflow/identity.h"

#include <ersatz/model/model_contents.h>

#include <fstream>
#include <random>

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
      stop(const ProblemFile  &problem,
           const std::string  &stage,
           unsigned int        n_reports,
           const Communicator &ranks = MPI_COMM_WORLD) const
      {
        const bool   had_model = fs::exists(path);
        BuildOptions options   = resuming;
        options.progress       = [&](const Progress &progress) {
          if (progress.stage == stage && --n_reports == 0)
            throw ExcSolverFailure("stopped");
        };
        EXPECT_THROW(build(problem, path, ranks, options), ExcSolverFailure);
        EXPECT_EQ(fs::exists(path), had_model);
      }

      Reduction
      resume(const ProblemFile &problem, const Communicator &ranks = MPI_COMM_WORLD)
      {
        last_reports.clear();
        BuildOptions options = resuming;
        options.progress     = [&](const Progress &progress) {
          last_reports[progress.stage] = progress;
        };
        return build(problem, path, ranks, options);
      }

      /// A run that notes anything down adds a file.
      [[nodiscard]] std::size_t
      n_files_of_notes() const
      {
        std::size_t count = 0;
        for (const fs::directory_entry &file : fs::directory_iterator(checkpoint))
          count += file.path().filename().string().rfind("notes", 0) == 0 ? 1 : 0;
        return count;
      }

      BuildOptions                    resuming = {true, {}};
      CommonFolder                    folder;
      const fs::path                  path       = folder.path / "plate.ersatz";
      const fs::path                  checkpoint = folder.path / "plate.checkpoint";
      const fs::path                  snapshots  = folder.path / "plate.snapshots";
      std::map<std::string, Progress> last_reports;
    };

    /// Builds that save at every step, as long ones do every few seconds.
    struct LongBuilds : Builds
    {
      LongBuilds()
      {
        resuming.seconds_between_saves = 0;
      }
    };

    /// The modulus and the fixed values are interpolated, and two outputs need sites.
    const Settings searches = {"Physics=plane stress",
                               "Parameters=k[3] in [0.3, 0.7]; c in [1, 2]",
                               "Material/Conductivity=",
                               "Loads/Source=",
                               "Boundary/Value=",
                               "Material/Young modulus=1 + 1/(2 + (x - k[0])^2 + (y - k[1])^2)",
                               "Material/Poisson ratio=0.3",
                               "Boundary/Displacement=0: sin(c*y), 0; 1: 0, 0",
                               "Reduced basis/Tolerance=1e-3",
                               "Outputs=peak = maximum(von_mises); usual = mean(von_mises)"};

    const Settings random_field =
      small_network +
      Settings{"Parameters=", "Random fields=g = matern(nu=1.5, length=0.3, deviation=1, modes=30)",
               "Material/Conductivity=if(g > 0, 2, 1)", "Outputs=peak = maximum(u)",
               "Network/Snapshots=40"};

    const Settings by_pod = {"Reduced basis/Method=pod", "Network/Snapshots=60"};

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

  TEST(Resume, NoSearchLabelOrEstimateIsRepeatedOnOtherRanks)
  {
    const Settings labels = small_network + Settings{"Network/Batch size=192"};
    for (const Settings &settings : {searches, random_field, labels})
      {
        SCOPED_TRACE(settings.back());
        LongBuilds builds;
        builds.stop(plate(settings + in_pairs()), "Saving", 1);
        CommonFolder::once([&] {
          const std::size_t n_files = builds.n_files_of_notes();
          EXPECT_GT(n_files, 0U);
          builds.stop(plate(settings), "Saving", 1, MPI_COMM_SELF);
          EXPECT_EQ(builds.n_files_of_notes(), n_files);
        });
      }
  }

  TEST(Resume, FilesCutShortAnywhereGiveAModelAsGoodAsAnUnbrokenOne)
  {
    const Answer unbroken = BuiltProblem(plate(searches)).model.evaluate({0.4, 0.6, 0.5, 1.3});
    std::mt19937 random(1);
    for (const bool is_cut : {false, true, true, true})
      {
        LongBuilds builds;
        builds.stop(plate(searches + in_pairs()), "Saving", 1);
        CommonFolder::once([&] {
          // As if the set-up had not ended.
          fs::rename(builds.checkpoint, builds.folder.path / "all");
          Checkpoint(builds.checkpoint, MPI_COMM_SELF, identity_of(plate(searches)), true, 0)
            .notes()
            .put("", {});
          const std::set<fs::path> files(fs::directory_iterator(builds.folder.path / "all"), {});
          for (const fs::path &file : files)
            if (file.filename() != "identity")
              {
                const bool has_notes = file.filename().string().rfind("notes.part-log", 0) == 0;
                if (is_cut && (has_notes || random() % 3 == 0))
                  fs::resize_file(file, random() % (fs::file_size(file) + 1));
                fs::rename(file, builds.checkpoint / file.filename());
              }
        });
        const Reduction resumed = builds.resume(plate(searches));
        const Answer    answer  = resumed.model.evaluate({0.4, 0.6, 0.5, 1.3});
        EXPECT_TRUE(resumed.reached_tolerance);
        for (std::size_t k = 0; k < answer.outputs.size(); ++k)
          EXPECT_NEAR(answer.outputs[k] / unbroken.outputs[k], 1, 1e-3);
      }
  }

  TEST(Resume, AChangedProblemIsRefusedAfterAKillInTheSetUp)
  {
    LongBuilds       builds;
    const Checkpoint checkpoint(builds.checkpoint, MPI_COMM_WORLD, identity_of(plate(searches)),
                                false, 0);
    Simulation(plate(searches), MPI_COMM_WORLD, 1, &checkpoint).model->check_ranges();
    EXPECT_THAT([&] { builds.resume(plate(searches + Settings{"Material/Poisson ratio=0.2"})); },
                is_refused_with("plate.checkpoint", "another problem"));
    EXPECT_TRUE(builds.resume(plate(searches)).reached_tolerance);
  }

  TEST(Resume, AFinishedPodKeepsItsSnapshotsForATighterToleranceAndForMore)
  {
    // The liftings change with the tolerance.
    const Settings  wavy    = by_pod + Settings{"Parameters=k[4] in [1, 2]; c in [1, 3]",
                                            "Boundary/Value=0: sin(c*y); 1: 0"};
    const Settings  tighter = wavy + Settings{"Reduced basis/Tolerance=1e-5"};
    LongBuilds      builds;
    const Reduction coarse =
      builds.resume(plate(wavy + in_pairs() + Settings{"Reduced basis/Tolerance=1e-2"}));
    EXPECT_THAT(builds.last_reports["Snapshots kept"].detail,
                testing::HasSubstr("plate.snapshots"));
    EXPECT_FALSE(fs::exists(builds.checkpoint));

    builds.stop(plate(tighter), "POD", 1);
    const Reduction fine = builds.resume(plate(tighter));
    EXPECT_THAT(builds.last_reports["Snapshots"].detail, testing::HasSubstr("which 60 from"));
    EXPECT_GT(fine.model.basis_size(), coarse.model.basis_size());
    const Vector point = {1.2, 1.9, 1.4, 1, 2};
    EXPECT_NEAR(fine.model.evaluate(point).error_bound /
                  BuiltProblem(plate(tighter)).model.evaluate(point).error_bound,
                1, 0.01);

    builds.resume(plate(tighter + Settings{"Network/Snapshots=80"}));
    EXPECT_THAT(builds.last_reports["Snapshots"].detail, testing::HasSubstr("which 60 from"));
    CommonFolder::once([&] { fs::remove_all(builds.snapshots); });
    builds.resume(plate(tighter + Settings{"Network/Snapshots=70"}));
    EXPECT_EQ(builds.last_reports["Snapshots"].detail, "70 of 70");
  }

  TEST(Resume, HeldOutSnapshotsServeAgainAndALongerTrainingKeepsTheBasis)
  {
    const Settings more = moving_inclusion + Settings{"Network/Snapshots=50"};
    LongBuilds     builds;
    builds.resume(plate(moving_inclusion + Settings{"Network/Snapshots=40"}));
    const Reduction first = builds.resume(plate(more));
    EXPECT_THAT(builds.last_reports["Snapshots"].detail, testing::HasSubstr("which 40 from"));

    const Reduction longer = builds.resume(plate(more + Settings{"Network/Steps=150"}));
    EXPECT_EQ(builds.last_reports.count("Snapshots") + builds.last_reports.count("POD"), 0U);
    EXPECT_EQ(longer.model.contents().record.basis_id, first.model.contents().record.basis_id);
    EXPECT_EQ(longer.model.contents().record.numbers.at("training_steps"), 150);
  }

  TEST(Resume, KeptSnapshotsServeNoOtherProblemAndRefuseNoBuild)
  {
    LongBuilds builds;
    builds.resume(plate(by_pod));
    CommonFolder::once([&] { fs::remove(builds.path); });
    builds.resume(plate(by_pod + Settings{"Loads/Source=2"}));
    EXPECT_EQ(builds.last_reports["Snapshots"].detail, "60 of 60");

    build(plate(), builds.path, MPI_COMM_WORLD);
    EXPECT_FALSE(fs::exists(builds.snapshots));
  }

  TEST(Resume, AFolderOfTheUsersWithTheSnapshotsNameIsLeftAlone)
  {
    LongBuilds builds;
    CommonFolder::once([&] {
      fs::create_directory(builds.snapshots);
      std::ofstream(builds.snapshots / "snapshots") << "mine";
    });
    builds.resume(plate(by_pod));
    EXPECT_EQ(fs::file_size(builds.snapshots / "snapshots"), 4U);
    EXPECT_EQ(builds.last_reports.count("Snapshots kept"), 0U);
    EXPECT_THAT(builds.last_reports["Snapshots not kept"].detail,
                testing::HasSubstr("not from ersatz"));
  }

  TEST(Resume, AUsersFilesStayInBothFoldersAndSnapshotsAreKeptBesideThem)
  {
    LongBuilds     builds;
    const fs::path own[] = {builds.snapshots / "notes", builds.snapshots / "training",
                            builds.checkpoint / "notes"};
    CommonFolder::once([&] {
      for (const fs::path &file : own)
        {
          fs::create_directory(file.parent_path());
          std::ofstream(file) << "mine";
        }
    });
    builds.resume(plate(by_pod));
    EXPECT_EQ(builds.last_reports.count("Snapshots kept"), 1U);
    build(plate({"Loads/Source=2"}), builds.path, MPI_COMM_WORLD);
    EXPECT_FALSE(fs::exists(builds.snapshots / "snapshots"));
    for (const fs::path &file : own)
      EXPECT_TRUE(fs::exists(file)) << file;
  }

  TEST(Resume, KeptSnapshotsServeWhereTheCheckpointHasFewer)
  {
    LongBuilds builds;
    builds.resume(plate(by_pod));
    builds.resuming.resume = false;
    builds.stop(plate(by_pod), "Snapshots", 3);
    builds.resuming.resume = true;
    builds.resume(plate(by_pod));
    EXPECT_THAT(builds.last_reports["Snapshots"].detail, testing::HasSubstr("which 60 from"));
  }

  TEST(Resume, AStoppedExtensionKeepsItsVectorsWhenTheFormerToleranceIsAskedFor)
  {
    const Settings    loose = small_network + Settings{"Reduced basis/Tolerance=1e-1"};
    LongBuilds        builds;
    const std::size_t size = builds.resume(plate(loose)).model.basis_size();
    builds.stop(plate(loose + Settings{"Reduced basis/Tolerance=1e-6"}), "Greedy", 4);
    EXPECT_GT(builds.resume(plate(loose)).model.basis_size(), size);
  }

  TEST(Resume, ARefusalNamesADamagedIdentityOrAnInterpolantsTolerance)
  {
    Builds builds;
    builds.stop(plate(searches), "Greedy", 3);
    EXPECT_THAT([&] { builds.resume(plate(searches + Settings{"Reduced basis/Tolerance=1e-5"})); },
                is_refused_with("plate.checkpoint", "another tolerance"));
    CommonFolder::once([&] { fs::resize_file(builds.checkpoint / "identity", 20); });
    EXPECT_THAT([&] { builds.resume(plate(searches)); },
                is_refused_with("damaged", "remove the folder"));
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
