#include "cli/shell.h"

#include <gmock/gmock.h>

using namespace ersatz;
using namespace ersatz::tests;
using namespace testing;

namespace
{
  /// Each test has a model of the wall, without a network, in its folder.
  class Construct : public Test, public Shell
  {
  protected:
    void
    build(const std::string &settings = "") const
    {
      write("wall.prm", read_file(source_folder / "tests/support/wall.prm"));
      const Outcome outcome = run("ersatz build wall.prm --set Network/Train=false " + settings);
      ASSERT_EQ(outcome.status, 0) << outcome.err;
    }
  };
} // namespace

TEST_F(Construct, CopyServesEvalInfoAndCheck)
{
  build();
  const Outcome made = run("ersatz construct wall.ersatz --epsilon 1e-4 -o proved.ersatz");
  ASSERT_EQ(made.status, 0) << made.err;
  EXPECT_THAT(made.out, AllOf(HasSubstr("Predicted"), HasSubstr("within 5e-05")));
  EXPECT_THAT(run("ersatz info proved.ersatz").out, HasSubstr("Guaranteed"));
  EXPECT_LT(run("ersatz eval proved.ersatz q=2 k=4,0.5 --method network").number("error_bound"),
            1e-4);
  EXPECT_THAT(run("ersatz check proved.ersatz --samples 2 --json").out, HasSubstr("\"network\""));

  EXPECT_EQ(run("ersatz construct wall.ersatz --epsilon 1e-4 --basis-size 1").status, 3);
  EXPECT_TRUE(std::filesystem::exists(path / "wall-constructed.ersatz"));

  for (const std::string words : {"--epsilon 2 -o no.ersatz", "--epsilon 1e-4 -o wall.ersatz",
                                  "--epsilon 1e-4 --memory 1e-6 -o no.ersatz"})
    EXPECT_EQ(run("ersatz construct wall.ersatz " + words).status, 2) << words;
  EXPECT_FALSE(std::filesystem::exists(path / "no.ersatz"));
}

TEST_F(Construct, BasisOfAnotherModelIsRefused)
{
  build("--set 'Material/Conductivity=k[0] + k[1]' -o other.ersatz");
  build();
  const Outcome outcome =
    run("mv other.basis wall.basis && ersatz construct wall.ersatz --epsilon 1e-2 -o no.ersatz");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("wall.basis: this basis belongs to another model"));
  EXPECT_FALSE(std::filesystem::exists(path / "no.ersatz"));
  EXPECT_FALSE(std::filesystem::exists(path / "no.basis"));
}

TEST_F(Construct, CoefficientThatJumpsIsRefusedByName)
{
  build("--set 'Material/Conductivity=if(x < 0.5, k[0], 1 + floor(k[1]))'");
  const Outcome outcome = run("ersatz construct wall.ersatz --epsilon 1e-2");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("floor(k[1])"), HasSubstr("ersatz train")));
}
