#include "cli/shell.h"

#include <gmock/gmock.h>

#include <memory>

using namespace ersatz;
using namespace ersatz::tests;
using namespace testing;

namespace
{
  /// Each test has the model of the wall alone in its folder, with a table of two points.
  class Eval : public Test, public Shell
  {
  protected:
    static void
    SetUpTestSuite()
    {
      const Shell       shell;
      const std::string build =
        "ersatz build '" + (source_folder / "tests/support/wall.prm").string() + "'";
      shell.run(build);
      model = read_file(shell.path / "wall.ersatz");
      shell.run(build + " --set 'Reduced basis/Maximum size=1' --set Network/Train=false");
      coarse_model = read_file(shell.path / "wall.ersatz");
    }

    Eval()
    {
      write("wall.ersatz", model);
      write("points.csv", "k[0],k[1],q\n1,2.5,2\n4,0.5,1.5\n");
    }

    /// Matches status 2 with all of @p parts in the message.
    template <typename... Parts>
    static auto
    is_refused(const Parts &...parts)
    {
      return AllOf(Field("status", &Outcome::status, 2),
                   Field("message", &Outcome::err, AllOf(HasSubstr(parts)...)));
    }

    /// A shell command that prints a table of @p n_rows different points.
    static std::string
    long_table(int n_rows)
    {
      return "awk 'BEGIN { print \"k[0],k[1],q\"; for (i = 0; i < " + std::to_string(n_rows) +
             "; ++i) printf \"1.%d,2.%d,1.5\\n\", i, i % 97 }'";
    }

    static inline std::string model, coarse_model;
  };
} // namespace

TEST_F(Eval, ModelFileAloneGivesTheClosedFormWithinItsBounds)
{
  const Outcome result = run("ersatz eval wall.ersatz points.csv");
  EXPECT_EQ(result.status, 0);
  EXPECT_EQ(result.err, "");
  EXPECT_THAT(
    result.out,
    StartsWith(
      "k[0],k[1],q,interface,interface_bound,face,face_bound,error_bound,method\n1,2.5,2,"));
  EXPECT_NEAR(result.number("face", 0), 1.4, result.number("face_bound", 0) + 1e-13);
  EXPECT_NEAR(result.number("face", 1), 1.6875, result.number("face_bound", 1) + 1e-13);
  EXPECT_LT(result.number("face_bound", 1), 1e-4);
  EXPECT_THAT(result.cells("method"), ElementsAre("reduced", "reduced"));
}

TEST_F(Eval, NetworkAnswersWithinItsBounds)
{
  const Outcome result = run("ersatz eval wall.ersatz points.csv --method network");
  EXPECT_NEAR(result.number("face"), 1.4, result.number("face_bound") + 1e-13);
  EXPECT_THAT(result.cells("method"), ElementsAre("network", "network"));
}

TEST_F(Eval, FilesPipesAndSpreadsheetsGiveOneTable)
{
  const Outcome clean = run("ersatz eval wall.ersatz points.csv");
  write("a=b.csv", "\xEF\xBB\xBFTrial 7;;\r\nK[0];K[1];Q\r\n1;\"2,5\";2\r\n;;\r\n4;0,5;1,5\r\n");
  EXPECT_EQ(run("ersatz eval wall.ersatz a=b.csv").out, clean.out);
  EXPECT_EQ(run("cat points.csv | ersatz eval wall.ersatz -").out, clean.out);
  EXPECT_EQ(run("ersatz eval -o out.csv wall.ersatz points.csv && cat out.csv").out, clean.out);

  write("moved.csv", "q,note,k[1],k[0]\n2,=A1,2.5,1\n1.5,b,0.5,4\n");
  const Outcome moved = run("ersatz eval wall.ersatz moved.csv");
  EXPECT_EQ(moved.cells("face"), clean.cells("face"));
  EXPECT_THAT(moved.cells("note"), ElementsAre("'=A1", "b"));
}

TEST_F(Eval, OldResultsInTheInputAreKeptApart)
{
  const Outcome result =
    run("ersatz eval wall.ersatz points.csv | ersatz eval wall.ersatz - --method network");
  EXPECT_THAT(result.cells("input_method"), Each("reduced"));
  EXPECT_THAT(result.cells("method"), Each("network"));
}

TEST_F(Eval, WordsGiveAPointAndItsGradient)
{
  const Outcome result = run("ersatz eval wall.ersatz q=2 k=1,2.5 --gradient --no-bounds");
  EXPECT_THAT(result.out, StartsWith("q,k[0],k[1],interface,face,method,d(interface)/d(k[0]),"));
  EXPECT_NEAR(result.number("d(face)/d(k[1])"), -0.16, 1e-9);
  EXPECT_NEAR(result.number("d(interface)/d(q)"), 0.5, 1e-9);
  EXPECT_NEAR(run("ersatz eval wall.ersatz 'k[1]=2.5' Q=2 'k[0]=1'").number("face"), 1.4, 1e-9);

  EXPECT_THAT(run("ersatz eval wall.ersatz k=1,2"), is_refused("\"q\" has no value"));
  EXPECT_THAT(run("ersatz eval wall.ersatz k=1,2 q=1,5"), is_refused("q takes 1"));
  EXPECT_THAT(run("ersatz eval wall.ersatz k=1,2 q=1 q=2"), is_refused("twice"));
  EXPECT_THAT(run("ersatz eval wall.ersatz k=1,2 qq=1"), is_refused("Did you mean \"q\""));
}

TEST_F(Eval, PointsOutOfRangeNeedExtrapolateAndMustBeCoercive)
{
  EXPECT_THAT(run("ersatz eval wall.ersatz k=1,5 q=2"), is_refused("k[1]"));
  EXPECT_NEAR(run("ersatz eval wall.ersatz k=1,5 q=2 --extrapolate").number("face"), 1.2, 1e-9);
  EXPECT_EQ(run("ersatz eval wall.ersatz k=1,-5 q=2 --extrapolate").status, 2);
}

TEST_F(Eval, BadRowIsNamedAndReplacesNoFile)
{
  write("out.csv", "old");
  for (const std::string cell : {"nan", "", "9"})
    EXPECT_THAT(run("(" + long_table(5000) + "; echo 1," + cell +
                    ",1) | ersatz eval wall.ersatz - -o out.csv"),
                is_refused("row 5001 (line 5002)", "k[1]"));
  EXPECT_EQ(run("cat out.csv; ls -A | wc -l").out, "old3\n");
  EXPECT_THAT(run("ersatz eval wall.ersatz points.csv -o wall.ersatz"),
              is_refused("would replace"));
}

TEST_F(Eval, FullDiskIsReportedAndReplacesNoFile)
{
  write("out.csv", "old");
  EXPECT_THAT(run("ulimit -f 8; " + long_table(5000) + " | ersatz eval wall.ersatz - -o out.csv"),
              is_refused("out.csv", "Free some space"));
  EXPECT_EQ(run("cat out.csv; ls -A | wc -l").out, "old3\n");
  EXPECT_THAT(run("ersatz eval wall.ersatz points.csv >/dev/full"), is_refused("No space"));
}

TEST_F(Eval, DamagedModelsAreRefused)
{
  std::string flipped = model, newer = model;
  flipped[model.size() - 100] ^= 1;
  newer.replace(newer.find(R"("version":"2")"), 13, R"("version":"9")");
  write("cut.ersatz", model.substr(0, model.size() / 2));
  write("flipped.ersatz", flipped);
  write("newer.ersatz", newer);
  EXPECT_THAT(run("ersatz eval cut.ersatz points.csv"), is_refused("cut.ersatz", "damaged"));
  EXPECT_THAT(run("ersatz eval flipped.ersatz points.csv"), is_refused("checksum"));
  EXPECT_THAT(run("ersatz info newer.ersatz"), is_refused("newer than", "Update"));
  EXPECT_THAT(run("ersatz info absent.ersatz"), is_refused("No such file"));
}

TEST_F(Eval, MissedToleranceWritesTheTableAndGivesStatusThree)
{
  write("coarse.ersatz", coarse_model);
  const Outcome missed = run("ersatz eval coarse.ersatz points.csv --tolerance 1e-9 --no-bounds");
  EXPECT_EQ(missed.status, 3);
  EXPECT_THAT(missed.cells("face"), SizeIs(2));
  EXPECT_THAT(missed.err, HasSubstr("miss the tolerance"));
  EXPECT_EQ(run("ersatz eval wall.ersatz points.csv --tolerance 1e-3").status, 0);
}

TEST_F(Eval, ThreadsDoNotChangeTheTable)
{
  run(long_table(10000) + " >long.csv");
  const Outcome serial = run("ersatz eval wall.ersatz long.csv --threads 1");
  EXPECT_THAT(serial.cells("face"), SizeIs(10000));
  EXPECT_TRUE(run("ersatz eval wall.ersatz long.csv --threads 4").out == serial.out);
}

TEST_F(Eval, MemoryDoesNotGrowWithTheRows)
{
  const auto peak_kilobytes = [&](int n_rows) {
    return std::stol(run(long_table(n_rows) +
                         " | env time -f %M ersatz eval wall.ersatz - --threads 2 -o /dev/null")
                       .err);
  };
  EXPECT_LT(peak_kilobytes(1000000), peak_kilobytes(50000) + 4000);
}

TEST_F(Eval, AnswersARowWhileThePipeIsOpen)
{
  // The pipe is held open until two lines have come back.
  const Outcome result = run("mkfifo answers; (cat points.csv; head -n 2 answers >first; true) | "
                             "timeout 20 ersatz eval wall.ersatz - >answers; cat first");
  EXPECT_NEAR(result.number("face"), 1.4, 1e-6);
  EXPECT_EQ(result.err, "");
}

TEST_F(Eval, BadOptionsAreRefusedWithTheRemedy)
{
  EXPECT_THAT(run("ersatz evl"), is_refused("Did you mean \"eval\""));
  EXPECT_THAT(run("ersatz eval"), is_refused("MODEL", "Example"));
  const std::string command = "ersatz eval wall.ersatz points.csv ";
  EXPECT_THAT(run(command + "--gradeint"), is_refused("Did you mean \"--gradient\""));
  EXPECT_THAT(run(command + "--method fem"), is_refused("--method", "reduced, network"));
  EXPECT_THAT(run(command + "--tolerance nan"), is_refused("--tolerance", "1e-3"));
  EXPECT_THAT(run(command + "--threads -1"), is_refused("--threads"));
  EXPECT_THAT(run(command + "--enrich"), is_refused("needs --tolerance"));
}

TEST_F(Eval, InfoDescribesTheModel)
{
  EXPECT_THAT(run("ersatz info wall.ersatz").out, AllOf(HasSubstr("k[1]"), HasSubstr("face")));
  EXPECT_THAT(run("ersatz info wall.ersatz --json").out, ContainsRegex("\"n_dofs\": ?15\\b"));
}

TEST(Program, EveryVerbHasHelpWithAnExample)
{
  const Shell       shell;
  const std::string overview = shell.run("ersatz --help").out;
  for (const std::string verb : {
#define ERSATZ_ONLINE_VERB(name, summary) #name,
#define ERSATZ_OFFLINE_VERB(name, summary) #name,
#include "cli/verbs.inc"
       })
    {
      const Outcome help = shell.run("ersatz " + verb + " --help");
      EXPECT_EQ(help.status, 0) << verb;
      EXPECT_THAT(help.out, ContainsRegex("Example:.*ersatz " + verb));
      EXPECT_THAT(overview, HasSubstr("  " + verb + " "));
    }
  EXPECT_THAT(shell.run("ersatz --version").out, MatchesRegex("ersatz [0-9]+\\.[0-9]+\\.[0-9]+\n"));
}

TEST(Program, SaysWhatIsMissingWithoutItsOfflinePart)
{
  const Outcome result =
    Shell().run("program=$(command -v ersatz); cp \"$program\" .; "
                "LD_LIBRARY_PATH=${program%/bin/ersatz}/lib ./ersatz template");
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.err, HasSubstr("needs deal.II"));
}

TEST(StoredModel, NoOutputReplacesItsBasisFile)
{
  const Shell       shell;
  const std::string basis = read_file(source_folder / "tests/model/stored/version-1.basis");
  shell.write("wall.basis", basis);
  shell.write("wall.ersatz", read_file(source_folder / "tests/model/stored/version-1.ersatz"));
  for (const std::string command :
       {"eval wall.ersatz k=2,5 h=4 T=80 -o", "uq wall.ersatz -o", "export wall.ersatz --onnx"})
    {
      EXPECT_EQ(shell.run("ersatz " + command + " wall.basis").status, 2) << command;
      EXPECT_EQ(read_file(shell.path / "wall.basis"), basis) << command;
    }
}
