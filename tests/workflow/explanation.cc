#include "workflow/built_problem.h"

#include <ersatz/studies/explanation.h>

#include <numeric>

namespace ersatz::tests
{
  namespace
  {
    const Settings rectifiers =
      small_network + Settings{"Network/Activation=relu", "Network/Steps=800", "Network/Width=32",
                               "Mesh/Arguments=6, 6 : 0, 0 : 1, 1 : true"};

    /// The centre of the box, fresh points, and those again with one parameter at its median.
    Matrix
    points_to_explain(const BuiltProblem &built)
    {
      const Vector center = built.model.space().center();
      Matrix       points = built.fresh_points(20);
      points.append_rows(Matrix(points));
      for (std::size_t i = 0; i < points.n_rows() / 2; ++i)
        points(i, i % center.size()) = center[i % center.size()];
      points.append_rows(as_row(center));
      return points;
    }

    /// The output does not depend on the first parameter.
    void
    expect_sound_explanations(const Settings &settings)
    {
      const BuiltProblem built(plate(rectifiers + settings));
      const Matrix       points = points_to_explain(built);
      ExplanationOptions options;
      options.output    = built.model.output_names()[0];
      options.n_threads = 1;
      for (std::size_t i = 0; i < points.n_rows(); ++i)
        {
          const Explanation result =
            explain(built.model, {points.row(i), points.row(i + 1)}, options);
          ASSERT_EQ(result.relevances.size(), 4);
          for (const Relevance &own : result.relevances)
            {
              SCOPED_TRACE(to_string(own.technique) +
                           (" at " + built.model.space().describe(result.point)));
              EXPECT_EQ(own.ranking.back(), 0);
              EXPECT_LT(own.curve.area, result.random_order.area);
            }
          const Relevance &lrp = result.relevances[1];
          EXPECT_NEAR(std::accumulate(lrp.values.begin(), lrp.values.end(), *lrp.absorbed),
                      result.network_answer->first,
                      1e-3 * std::sqrt(result.random_order.distortions[0]));
        }
    }

    const Settings beam = {"Physics=plane strain",   "Outputs=tip = value(u_y, 1, 1)",
                           "Material/Conductivity=", "Loads/Source=",
                           "Boundary/Value=",        "Boundary/Displacement=0: 0, 0"};
  } // namespace

  TEST(Explanations, BeatARandomOrderOnABeam)
  {
    expect_sound_explanations(
      beam +
      Settings{"Parameters=idle in [0, 1]; E in [1e11, 2e11]; nu in [0.2, 0.4]; t in [1e5, 1e6]",
               "Material/Young modulus=E", "Material/Poisson ratio=nu",
               "Boundary/Traction=1: 0, -t"});
  }

  TEST(Explanations, BeatARandomOrderWhereTheLoadsChangeSign)
  {
    expect_sound_explanations(
      beam + Settings{"Parameters=idle in [0, 1]; E[2] in [5e10, 2e11] log; t[2] in [-1e6, 1e6]",
                      "Material/Young modulus=E[floor(2*x)]", "Material/Poisson ratio=0.3",
                      "Boundary/Traction=1: t[0], t[1]"});
  }

  TEST(Explanations, BeatARandomOrderOnAThermalBlock)
  {
    expect_sound_explanations({"Parameters=idle in [0, 1]; k[4] in [0.1, 1]; q in [0.5, 2]",
                               "Outputs=probe = value(u, 0.3, 0.2)", "Loads/Source=q"});
  }

  TEST(Explanations, RankLastAnInputThatOnlyOtherOutputsDependOn)
  {
    // All heat passes both layers, so the outer one does not change the temperature between them.
    expect_sound_explanations({"Parameters=outer in [1, 3]; inner in [1, 2]; q in [10, 50]",
                               "Outputs=between = value(u, 0.5, 0.5)",
                               "Material/Conductivity=if(x < 0.5, inner, outer)", "Loads/Source=0",
                               "Boundary/Value=0: 290", "Boundary/Flux=1: q"});
  }

  TEST(Explanations, ACrudeNetworkThatStartsTheSearchDoesNotDecideTheMask)
  {
    const Settings large_basis = {"Parameters=k[9] in [0.2, 5] log",
                                  "Material/Conductivity=k[floor(3*x) + 3*floor(3*y)]",
                                  "Mesh/Arguments=12, 12 : 0, 0 : 1, 1 : true"};
    const Settings crude       = small_network + Settings{"Network/Width=4", "Network/Steps=20"};
    const auto     mask_of     = [](const Settings &settings) {
      const BuiltProblem built(plate(settings));
      ExplanationOptions options;
      options.output     = "probe";
      options.techniques = {Technique::rate_distortion};
      options.lambda     = 0.02;
      return explain(built.model, {0.3, 4, 1, 0.5, 2, 1, 3, 0.4, 1}, options).relevances[0].values;
    };
    const Vector alone = mask_of(large_basis), started = mask_of(large_basis + crude);
    EXPECT_NE(started, alone);
    EXPECT_THAT(started, testing::Pointwise(testing::DoubleNear(0.1), alone));
  }
} // namespace ersatz::tests
