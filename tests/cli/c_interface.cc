#include "cli/shell.h"

#include <ersatz/ersatz.h>

#include <gmock/gmock.h>

#include <thread>

using namespace ersatz::tests;
using namespace testing;

TEST(CInterface, AnswersGoodCallsAndRefusesBadOnes)
{
  const Shell shell;
  shell.run("ersatz build '" + (source_folder / "tests/support/wall.prm").string() +
            "' --set Network/Train=false");
  ersatz_model *model = ersatz_load((shell.path / "wall.ersatz").c_str());
  ASSERT_NE(model, nullptr) << ersatz_last_error();

  const double points[] = {1, 2.5, 2, /* out of range: */ 1, 9, 2};
  double       outputs[4];
  EXPECT_EQ(ersatz_evaluate(model, 0, 1, points, outputs, nullptr), 0);
  EXPECT_NEAR(outputs[1], 1.4, 1e-9);
  EXPECT_EQ(ersatz_evaluate(model, 0, 0, nullptr, nullptr, nullptr), 0);

  EXPECT_EQ(ersatz_evaluate(model, 0, 2, points, outputs, nullptr), 2);
  EXPECT_THAT(ersatz_last_error(), AllOf(HasSubstr("Point 1"), HasSubstr("k[1]")));
  EXPECT_EQ(ersatz_evaluate(model, 1, 1, points, outputs, nullptr), 2);
  EXPECT_THAT(ersatz_last_error(), HasSubstr("network"));
  EXPECT_EQ(ersatz_evaluate(model, 7, 1, points, outputs, nullptr), 2);
  EXPECT_EQ(ersatz_evaluate(model, 0, 1, nullptr, outputs, nullptr), 2);
  EXPECT_EQ(ersatz_evaluate(model, 0, 1, points, nullptr, nullptr), 2);
  EXPECT_EQ(ersatz_evaluate(nullptr, 0, 1, points, outputs, nullptr), 2);
  EXPECT_EQ(ersatz_parameter_name(model, 3), nullptr);
  EXPECT_EQ(ersatz_load_basis(model, (shell.path / "wall.ersatz").c_str()), nullptr);
  ersatz_free(model);
}

TEST(CInterface, EachThreadHasItsOwnLastError)
{
  EXPECT_EQ(ersatz_load("first.ersatz"), nullptr);
  std::thread([] { ersatz_free(ersatz_load("second.ersatz")); }).join();
  EXPECT_THAT(ersatz_last_error(), HasSubstr("first.ersatz"));
}
