#include "cli/shell.h"

#include <gmock/gmock.h>

using namespace ersatz;
using namespace ersatz::tests;
using namespace testing;

namespace
{
  /// The wall's outputs are interface = q / (2 k[0]) and face = interface + q / (2 k[1]).
  const Shell &
  wall()
  {
    static const Shell   shell;
    static const Outcome built =
      shell.run("ersatz build '" + (source_folder / "tests/support/wall.prm").string() + "'");
    EXPECT_EQ(built.status, 0) << built.err;
    return shell;
  }
} // namespace

TEST(StudyVerbs, UqWritesThePointsThatItHasSampled)
{
  const Outcome uq =
    wall().run("ersatz uq wall.ersatz --samples 64 --fix k=1,2 --points samples.csv "
               "--distribution 'q ~ uniform(1, 1.5)' --probability 'face > 1.03125' --json");
  EXPECT_THAT(uq.out, HasSubstr("\"probability\": 0.25,")) << uq.err;
  const Outcome table = wall().run("ersatz eval wall.ersatz samples.csv");
  EXPECT_THAT(table.cells("k[1]"), AllOf(SizeIs(64), Each("2")));
}

TEST(StudyVerbs, CountsMayHaveAnExponent)
{
  const Outcome uq = wall().run("ersatz uq wall.ersatz --samples 2.5e3 --threads 1e0 --json");
  EXPECT_THAT(uq.out, HasSubstr("\"n_samples\": 2500,")) << uq.err;
  for (const std::string words :
       {"--samples 1.00005e3", "--samples -1e3", "--samples 1e30", "--threads 4294967297"})
    {
      const Outcome outcome = wall().run("ersatz uq wall.ersatz " + words);
      EXPECT_EQ(outcome.status, 2) << words;
      EXPECT_THAT(outcome.err, HasSubstr("count")) << words;
    }
}

TEST(StudyVerbs, ChaosAnswersATable)
{
  const Outcome table = wall().run("ersatz chaos wall.ersatz k=1,2 q=1.6");
  EXPECT_NEAR(table.number("face"), 1.2, table.number("face_estimate"));
  EXPECT_LT(table.number("face_estimate"), 0.1);

  // The answers of `eval` can come back as input, to be compared.
  const Outcome both =
    wall().run("ersatz eval wall.ersatz k=1,2 q=1.6 | ersatz chaos wall.ersatz -");
  EXPECT_NEAR(both.number("input_face"), 1.2, 1e-6);
  EXPECT_EQ(both.number("face"), table.number("face"));
  EXPECT_EQ(both.cells("method").at(0), "chaos");
}

TEST(StudyVerbs, TheOptimumGoesIntoEval)
{
  const Outcome table =
    wall().run("ersatz optimize wall.ersatz --minimize '4*k[0] + k[1]' --fix q=2 --subject-to "
               "'face <= 1' --points best.csv -o log && ersatz eval wall.ersatz best.csv");
  EXPECT_NEAR(table.number("k[0]"), 1.5, 1e-4);
  EXPECT_NEAR(table.number("k[1]"), 3, 1e-4);
}

TEST(StudyVerbs, AnInfeasibleProblemHasStatusThree)
{
  const Outcome outcome =
    wall().run("ersatz optimize wall.ersatz --minimize q --subject-to 'face <= 0' --json");
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(outcome.err, HasSubstr("infeasible"));
  EXPECT_THAT(outcome.out, HasSubstr("\"feasible\": false"));
}

TEST(StudyVerbs, ExplainWritesAFieldOfRelevance)
{
  const Outcome outcome =
    wall().run("ersatz explain wall.ersatz k=1,2 q=1.5 --output face --field why.vtu");
  EXPECT_THAT(outcome.out, HasSubstr("rate-distortion")) << outcome.err;
  EXPECT_THAT(read_file(wall().path / "why.vtu"), HasSubstr("Name=\"relevance\""));
}

TEST(StudyVerbs, BadInputHasStatusTwoAndWritesNothing)
{
  wall().write("data.csv", "output,value,sigma\nface,1,0\n");
  for (const auto &[command, cause] :
       {std::pair("uq wall.ersatz --fix c=1", "\"c\" is not a parameter"),
        {"uq wall.ersatz --distribution 'q ~ uniform(0, 2)'", "outside [1, 2]"},
        {"calibrate wall.ersatz --data data.csv", "row 1"},
        {"optimize wall.ersatz --minimize fase", "Did you mean \"face\""},
        {"optimize wall.ersatz", "--minimize"},
        {"explain wall.ersatz k=1,1 q=3 --output face", "outside [1, 2]"},
        {"report wall.ersatz --study data.csv", "data.csv"}})
    {
      const Outcome outcome = wall().run(std::string("ersatz ") + command + " -o result");
      EXPECT_EQ(outcome.status, 2) << command;
      EXPECT_THAT(outcome.err, HasSubstr(cause));
      EXPECT_FALSE(std::filesystem::exists(wall().path / "result")) << command;
    }
  EXPECT_EQ(wall().run("ersatz uq wall.ersatz -o wall.basis").status, 2);
}
