#include "cli/shell.h"

#include <gmock/gmock.h>

using namespace ersatz;
using namespace ersatz::tests;
using namespace testing;

namespace fs = std::filesystem;

namespace
{
  /// Each test has the problem of the wall in its folder, with a table of three points.
  class Offline : public Test, public Shell
  {
  protected:
    Offline()
    {
      write("wall.prm", read_file(source_folder / "tests/support/wall.prm"));
      write("points.csv", "q,k[0],k[1]\n2,1,2\n1,4,0.5\n1.5,3,3\n");
    }

    static std::string
    on_ranks(int n_ranks)
    {
      return "'" ERSATZ_MPIEXEC "' -n " + std::to_string(n_ranks) + " ";
    }

    [[nodiscard]] std::vector<std::string>
    files() const
    {
      std::vector<std::string> names;
      for (const fs::directory_entry &entry : fs::directory_iterator(path))
        names.push_back(entry.path().filename());
      return names;
    }

    /// Starts @p command behind @p launcher, and sends its ranks SIGKILL once the checkpoint's
    /// @p file has @p n_bytes.
    void
    kill_when(const std::string &launcher,
              const std::string &command,
              const std::string &file,
              int                n_bytes) const
    {
      write("rank.sh", "echo $$ >>ranks; exec " + command + "\n");
      run(launcher + "sh rank.sh & until [ \"$(wc -c <wall.checkpoint/" + file +
          " || echo 0)\" -ge " + std::to_string(n_bytes) +
          " ] || ! kill -0 $!; do sleep 0.02; done; kill -KILL $(cat ranks); wait; rm ranks");
      ASSERT_FALSE(fs::exists(path / "wall.ersatz"));
      ASSERT_TRUE(fs::exists(path / "wall.checkpoint" / file));
    }

    /// The wall as a chessboard on a finer mesh, whose build lasts long enough to be killed.
    const std::string build_board =
      "ersatz build wall.prm --set 'Mesh/Arguments=60, 60 : 0, 0 : 1, 1 : true' --set "
      "'Parameters=k[9] in [0.5, 4]; q in [1, 2]' --set 'Material/Conductivity=k[floor(3*x) + "
      "3*floor(3*y)]' ";
  };

  TEST_F(Offline, RanksShareTheRowsOfStandardInputAndWriteOneTable)
  {
    const Outcome outcome =
      run("cat points.csv | " + on_ranks(2) + "ersatz solve wall.prm - --field u.vtu");
    ASSERT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_THAT(outcome.out, StartsWith("q,k[0],k[1],interface,face,method\n"));
    EXPECT_THAT(outcome.cells("method"), AllOf(SizeIs(3), Each("high-fidelity")));
    EXPECT_NEAR(outcome.number("face", 0), 1.5, 1e-12);
    EXPECT_NEAR(outcome.number("face", 1), 1.125, 1e-12);
    EXPECT_NEAR(outcome.number("face", 2), 0.5, 1e-12);
    EXPECT_THAT(files(), UnorderedElementsAre("wall.prm", "points.csv", "u-0001.vtu", "u-0002.vtu",
                                              "u-0003.vtu"));
  }

  TEST_F(Offline, ABadRowThatOneRankMeetsGivesOneMessageAndNoFile)
  {
    write("points.csv", "q,k[0],k[1]\n2,1,2\n1,-4,0.5\n1.5,3,3\n");
    const Outcome outcome =
      run(on_ranks(3) + "ersatz solve wall.prm points.csv --extrapolate -o out.csv --field u.vtu");
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr("points.csv, row 2"));
    EXPECT_EQ(outcome.err.find("ersatz: "), outcome.err.rfind("ersatz: "));
    EXPECT_THAT(files(), SizeIs(2));
  }

  TEST_F(Offline, SolveLeavesTheRangesOnlyWhenAsked)
  {
    const Outcome refused = run("ersatz solve wall.prm k=1,1 q=10");
    EXPECT_EQ(refused.status, 2);
    EXPECT_THAT(refused.err, AllOf(HasSubstr("[1, 2]"), HasSubstr("--extrapolate")));
    EXPECT_NEAR(run("ersatz solve wall.prm k=1,1 q=10 --extrapolate").number("face"), 10, 1e-11);
  }

  TEST_F(Offline, AMissedToleranceGivesStatus3AndEnrichingMendsIt)
  {
    const Outcome built =
      run("ersatz build wall.prm --set 'Reduced basis/Maximum size=1' --set Network/Train=false");
    EXPECT_EQ(built.status, 3) << built.err;
    EXPECT_THAT(files(),
                UnorderedElementsAre("wall.prm", "points.csv", "wall.ersatz", "wall.basis"));

    const std::string eval = "ersatz eval wall.ersatz points.csv --tolerance 1e-6";
    EXPECT_EQ(run(eval).status, 3);
    const Outcome enriched = run("rm wall.prm; " + eval + " --enrich");
    EXPECT_EQ(enriched.status, 0) << enriched.err;
    EXPECT_THAT(enriched.cells("method"), Contains("high-fidelity"));
    EXPECT_NEAR(enriched.number("face", 1), 1.125, 1e-12);
    EXPECT_EQ(run(eval).status, 0);

    EXPECT_EQ(run("ersatz eval wall.ersatz k=1,2 q=2 --field u.vtu").status, 0);
    EXPECT_THAT(read_file(path / "u.vtu"), HasSubstr("Name=\"u\""));
    EXPECT_THAT(run("ersatz train wall.ersatz --set Network/Steps=20").out, HasSubstr("Use "));
    const Outcome checked = run(on_ranks(2) + "ersatz check wall.ersatz --samples 5 --json");
    for (const char *key :
         {"high_fidelity", "reduced", "network", "seconds_per_query", "mean_h1_error",
          "max_h1_error", "max_energy_error", "min_effectivity", "median_effectivity"})
      EXPECT_THAT(checked.out, HasSubstr(std::string("\"") + key + "\":"));
  }

  TEST_F(Offline, ANetworkAloneThatMissesAToleranceIsNotSentToEnrich)
  {
    const fs::path stored = source_folder / "tests/model/stored/version-1-network.ersatz";
    fs::copy(stored, path / "a.ersatz");
    const Outcome missed = run("ersatz eval a.ersatz k=2 c=0.5 T=3 --tolerance 1e-6");
    EXPECT_EQ(missed.status, 3);
    EXPECT_THAT(missed.err, AllOf(HasSubstr("ersatz solve"), Not(HasSubstr("--enrich"))));
  }

  TEST_F(Offline, TheTemplateBuildsAsItIs)
  {
    const Outcome outcome =
      run("ersatz template >new.prm && ersatz build new.prm --set Network/Steps=20");
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_THAT(outcome.out, HasSubstr("Wrote new.ersatz and new.basis"));
  }

  TEST_F(Offline, ResumingAFinishedBuildSaysThatNothingWasWritten)
  {
    const std::string build = "ersatz build wall.prm --set Network/Train=false --resume";
    EXPECT_THAT(run(build).out, StartsWith("Wrote wall.ersatz"));
    EXPECT_THAT(run(build).out, StartsWith("wall.ersatz is up to date"));
  }

  TEST_F(Offline, AKilledGreedyGoesOnOnMoreRanks)
  {
    const std::string build = build_board + "--set Network/Train=false --resume";
    ASSERT_NO_FATAL_FAILURE(kill_when("", build, "greedy", 100000));
    const Outcome resumed = run(on_ranks(2) + build + " --set 'Solver/Ranks per solve=2'");
    EXPECT_EQ(resumed.status, 0) << resumed.err;
    EXPECT_THAT(resumed.err, HasSubstr("basis vectors kept"));
    EXPECT_FALSE(fs::exists(path / "wall.checkpoint"));
  }

  TEST_F(Offline, KilledSnapshotsAndTrainingGoOnOnOtherRanks)
  {
    const std::string build =
      build_board + "--set 'Reduced basis/Method=pod' --set 'Reduced basis/Maximum size=20' "
                    "--set Network/Snapshots=300 --set 'Network/Time limit=4' --resume";
    ASSERT_NO_FATAL_FAILURE(kill_when(on_ranks(2), build, "snapshots", 1000000));
    ASSERT_NO_FATAL_FAILURE(kill_when("", build + " 2>log", "training", 1));
    EXPECT_THAT(read_file(path / "log"), ContainsRegex("300, of which [0-9]+ from the checkpoint"));

    const Outcome resumed = run(on_ranks(2) + build);
    EXPECT_EQ(resumed.status, 0) << resumed.err;
    EXPECT_THAT(resumed.err, AllOf(ContainsRegex("[1-9][0-9]* steps of training kept"),
                                   Not(HasSubstr("Snapshots"))));
    EXPECT_FALSE(fs::exists(path / "wall.checkpoint"));
  }
} // namespace
