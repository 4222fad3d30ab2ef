#include "support/by_method.h"
#include "support/files.h"

#include <ersatz/model/field_basis.h>
#include <ersatz/model/model.h>

#include <gmock/gmock.h>

namespace ersatz::tests
{
  using testing::DoubleNear;
  using testing::Pointwise;

  // These files are never made again: each later format version adds its own.
  TEST(StoredModels, EveryFormatVersionStillOpensWhole)
  {
    for (const char *name : {"version-1.ersatz", "version-2.ersatz"})
      {
        const std::filesystem::path path  = source_folder / "tests/model/stored" / name;
        const Model                 model = Model::load(path);
        const Vector                point = {2, 5, 4, 80};
        const double                flow  = (80 - 20) / (0.5 / 2 + 0.5 / 5 + 1 / 4.0);
        const Vector                truth = {20 + flow / 4, flow, 80};

        for (const Method method : {Method::reduced, Method::network})
          {
            const Answer answer = model.evaluate(point, by(method));
            for (std::size_t i = 0; i < truth.size(); ++i)
              {
                EXPECT_NEAR(answer.outputs[i], truth[i], answer.output_bounds[i] + 1e-10);
                EXPECT_LT(answer.output_bounds[i],
                          (method == Method::reduced ? 1e-6 : 0.1) * truth[i]);
              }
          }
        EXPECT_EQ(FieldBasis(basis_path(path), model).n_nodes(), 9U);
      }
  }

  TEST(StoredModels, ANetworkAloneOfEveryFormatVersionGivesTheAnswersThatItGave)
  {
    const std::vector<std::pair<std::string, Answer>> stored = {
      {"version-1-network.ersatz",
       {{3.9200694, -3.9645327, 1.7050336}, {0.39974097, 0.84600723, 0.069004803}, 0.33508824}},
      {"version-2-network.ersatz",
       {{3.9683386, -3.9683386, 1.7688459}, {0.2709553, 0.2709553, 0.0388034}, 0.1084933}}};
    for (const auto &[name, then] : stored)
      {
        SCOPED_TRACE(name);
        const std::filesystem::path path  = source_folder / "tests/model/stored" / name;
        const Model                 model = Model::load(path);
        const Answer                now   = model.evaluate({2, 0.5, 3});
        EXPECT_THAT(now.outputs, Pointwise(DoubleNear(1e-5), then.outputs));
        EXPECT_THAT(now.output_bounds, Pointwise(DoubleNear(1e-6), then.output_bounds));
        EXPECT_NEAR(now.error_bound, then.error_bound, 1e-7);
        EXPECT_EQ(FieldBasis(basis_path(path), model).n_nodes(), 25U);
      }
  }

  // It is version-1.ersatz with a network for one basis vector, and a seed of the fuzzer.
  TEST(StoredModels, AConstructedNetworkOfFormatVersion1GivesTheSameAnswer)
  {
    const Model model =
      Model::load(source_folder / "tests/model/stored/version-1-constructed.ersatz");
    EXPECT_NEAR(model.evaluate({2, 5, 4, 80}, by(Method::network)).outputs[0], 48.194348106791,
                1e-9);
  }
} // namespace ersatz::tests
