#include <ersatz/base/text.h>

#include <gmock/gmock.h>

using namespace ersatz;
using namespace testing;

TEST(Text, SplitsOnlyOutsideBracketsAndQuotes)
{
  EXPECT_THAT(split_top_level(R"( f(a, b), k[1, 2] ,"x, (y",, z)", ','),
              ElementsAre("f(a, b)", "k[1, 2]", R"("x, (y")", "", "z"));
  EXPECT_THAT(split_top_level(" \t", ','), IsEmpty());
}

TEST(Text, SuggestsOnlyNamesThatAreNear)
{
  const std::vector<std::string> known = {"Reaction", "Conductivity"};
  EXPECT_THAT(suggest_names("condutcivity", known), HasSubstr("mean \"Conductivity\"?"));
  EXPECT_EQ(suggest_names("Density", known), " The names are: Reaction, Conductivity.");
  EXPECT_THAT(suggest_names("x", std::vector<std::string>(1000, "name")), EndsWith("960 more."));
}
