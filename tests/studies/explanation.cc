#include "studies/models.h"
#include "support/refusal.h"

#include <ersatz/neural/trained_surrogate.h>
#include <ersatz/parameters/sampling.h>
#include <ersatz/studies/explanation.h>

#include <numeric>

namespace ersatz::tests
{
  using testing::DoubleNear;
  using testing::Pointwise;

  namespace
  {
    Layer
    layer_of(std::size_t n_units, const std::vector<float> &weights, Activation activation)
    {
      Layer layer;
      layer.weights    = BasicMatrix<float>({weights.data(), weights.size() / n_units, n_units});
      layer.activation = activation;
      return layer;
    }

    /// With ReLU, f = relu(3 a + b + 1) + 2 relu(c / 4 + 1) + 5. The first parameter is an input
    /// too, whose weights are zero.
    Model
    small_network(Activation activation)
    {
      ModelContents contents;
      contents.space = ParameterSpace("idle in [-1, 1]; c in [-1, 1]; a in [-1, 1]; b in [-1, 1]");
      contents.outputs = {{"f", ReducedOutput::Kind::learned, {}, 1, {}, 0}};
      Encoding encoding;
      for (unsigned int j = 0; j < 4; ++j)
        encoding.inputs.push_back(Formula::parameter(j));
      encoding.outputs = {{5, 1, false}};
      contents.network = std::make_shared<TrainedSurrogate>(
        encoding, std::vector{layer_of(2, {0, 0, 0, 0.25, 3, 0, 1, 0, 1, 1}, activation),
                              layer_of(1, {1, 2, 0}, Activation::identity)});
      return Model(contents);
    }

    /// Random gated layers with a shortcut, behind which the load q is a factor.
    Model
    gated_network()
    {
      ModelContents contents =
        two_springs("a in [1, 4] log; b in [2, 9]; q in [-1, 3]", "a", "b", "q");
      std::mt19937 engine(1);
      const auto   random_layer = [&](std::size_t n_inputs, std::size_t n_units,
                                    Activation activation) {
        std::vector<float> weights((n_inputs + 1) * n_units);
        for (float &weight : weights)
          weight = static_cast<float>(engine() % 2001) / 2000 - 0.5F;
        return layer_of(n_units, weights, activation);
      };
      std::vector<Layer> layers = {random_layer(2, 6, Activation::silu),
                                   random_layer(6, 6, Activation::gated),
                                   random_layer(6, 2, Activation::identity)};
      layers[1].gates           = random_layer(6, 6, Activation::gated).weights;
      layers[1].shortcut        = 1;

      const Symbols symbols = contents.space.symbols();
      Encoding      encoding;
      encoding.inputs  = {parse_formula("log(a/b)", symbols), parse_formula("b/4 - 1", symbols)};
      encoding.factors = {parse_formula("q/a", symbols)};
      encoding.n_coefficients = 1;
      contents.network        = std::make_shared<TrainedSurrogate>(encoding, layers);
      return Model(contents);
    }

    Explanation
    explain_by(const Model &model, const Vector &point, const std::vector<Technique> &techniques)
    {
      ExplanationOptions options;
      options.output     = model.output_names()[0];
      options.techniques = techniques;
      return explain(model, point, options);
    }

    const Vector point = {0.9, 0.8, 0.7, 0.6};
  } // namespace

  TEST(Explanation, EachTechniqueRanksAnIdleParameterLastAndBeatsARandomOrder)
  {
    const Explanation result = explain_by(small_network(Activation::relu), point, {});
    ASSERT_EQ(result.relevances.size(), 4);
    for (const Relevance &relevance : result.relevances)
      {
        SCOPED_TRACE(to_string(relevance.technique));
        EXPECT_EQ(relevance.ranking.front(), 2);
        EXPECT_EQ(relevance.ranking.back(), 0);
        EXPECT_EQ(relevance.values[0], 0);
        EXPECT_LT(relevance.curve.area, 0.6 * result.random_order.area);
      }
  }

  TEST(Explanation, TheRulesGiveWhatTheyDoByHand)
  {
    const auto relevances = explain_by(small_network(Activation::relu), point, {}).relevances;
    EXPECT_THAT(relevances[0].values, Pointwise(DoubleNear(1e-5), Vector{0, 1, 6, 2}));

    // A uniform draw is at a root mean square distance of sqrt(y^2 + 1/3) from y. Without the
    // first unit's kink, which a's draws cross, that would be the distance of the root point.
    const Vector &lrp = relevances[1].values;
    EXPECT_NEAR(lrp[1], 0.5 * std::sqrt(0.64 + 1. / 3), 1e-3);
    EXPECT_NEAR(lrp[3], std::sqrt(0.36 + 1. / 3), 1e-3);
    EXPECT_NEAR(*relevances[1].absorbed, 11.1 - lrp[1] - lrp[2] - lrp[3], 1e-5);

    // The sum of the effects goes to the units as 3.7 to 2.4, and the first one's to a and b by
    // their distances from the lower end of the box, which is narrowed for b by its effect.
    const double total = lrp[1] + lrp[2] + lrp[3], first = total * 3.7 / 6.1;
    const double of_a = 3 * 1.7, of_b = 1.6 * lrp[3] / lrp[2];
    EXPECT_THAT(relevances[2].values,
                Pointwise(DoubleNear(5e-3), Vector{0, total - first, first * of_a / (of_a + of_b),
                                                   first * of_b / (of_a + of_b)}));
  }

  TEST(Explanation, AParameterAtItsMedianKeepsItsRelevance)
  {
    const Explanation result = explain_by(small_network(Activation::relu), Vector(4), {});
    for (const Relevance &relevance : result.relevances)
      EXPECT_EQ(relevance.ranking, (std::vector<std::size_t>{2, 3, 1, 0}))
        << to_string(relevance.technique);
    EXPECT_NEAR(result.relevances[1].values[3], std::sqrt(1. / 3), 1e-3);
  }

  TEST(Explanation, AnIdleParameterIsLastEvenWhereAnotherHasNoEffect)
  {
    const Model model = formula_model("idle in [0, 1]; k in [1, 2]; q in [-1, 1]", {{"f", "q/k"}});
    for (const Relevance &relevance : explain_by(model, {0.5, 1.2, 0}, {}).relevances)
      EXPECT_EQ(relevance.ranking, (std::vector<std::size_t>{2, 1, 0}));
  }

  TEST(Explanation, RateDistortionRaisesItsPriceWhereChangesCancel)
  {
    const Model model =
      formula_model("k[5] in [0.1, 1]", {{"f", "1/k[0] + 1/k[1] + 1/k[2] + 1/k[3] + 1/k[4]"}});
    const Matrix       points = random_points(model.space(), 20, 1);
    ExplanationOptions options;
    options.output     = "f";
    options.techniques = {Technique::rate_distortion};
    double gain        = 0;
    for (std::size_t i = 0; i < points.n_rows(); ++i)
      {
        const Vector place(points.row(i), points.row(i + 1));
        options.lambda.reset();
        const Relevance chosen = explain(model, place, options).relevances[0];
        EXPECT_THAT(*chosen.lambda, testing::AnyOf(0.1 / 5, 1.5 / 5));
        options.lambda = 0.1 / 5;
        gain += explain(model, place, options).relevances[0].curve.area - chosen.curve.area;
      }
    EXPECT_GT(gain / points.n_rows(), 0.01);
  }

  TEST(Explanation, ARandomOrderHasItsExpectedCurve)
  {
    // Each parameter is redrawn with the same probability, and the variances add up to 7.
    const Model model = formula_model("k[3] in [-1, 1]", {{"f", "k[0] + 4*k[1] + 2*k[2]"}});
    EXPECT_THAT(explain_by(model, Vector(3), {Technique::sensitivity}).random_order.distortions,
                Pointwise(DoubleNear(0.1), Vector{7, 14. / 3, 7. / 3, 0}));
  }

  TEST(Explanation, PropagationConservesTheOutputThroughGatesShortcutsAndFactors)
  {
    const Explanation result    = explain_by(gated_network(), {3.5, 2.5, 2.5}, {Technique::lrp});
    const Relevance  &relevance = result.relevances[0];
    EXPECT_NEAR(
      std::accumulate(relevance.values.begin(), relevance.values.end(), *relevance.absorbed),
      result.network_answer->first, 1e-6);
    for (const double value : relevance.values)
      EXPECT_GT(std::abs(value), 1e-4);
  }

  TEST(Explanation, RateDistortionAndItsCurveMatchALinearClosedForm)
  {
    // The variances are 16 : 4 : 1, and s is 1 - lambda / (2 share) where that is positive.
    const Model        model = formula_model("k[4] in [-1, 1]", {{"f", "k[1] + 4*k[2] + 2*k[3]"}});
    ExplanationOptions options;
    options.output            = "f";
    options.techniques        = {Technique::rate_distortion};
    options.lambda            = 4.0 / 21;
    options.n_samples         = 2048;
    const Relevance relevance = explain(model, {0, 0, 0, 0}, options).relevances[0];
    EXPECT_THAT(relevance.values, Pointwise(DoubleNear(0.01), Vector{0, 0, 0.875, 0.5}));
    EXPECT_EQ(relevance.ranking, (std::vector<std::size_t>{2, 3, 1, 0}));
    EXPECT_THAT(relevance.curve.distortions,
                Pointwise(DoubleNear(0.02), Vector{7, 5.0 / 3, 1.0 / 3, 0, 0}));
  }

  TEST(Explanation, SensitivityTakesTheRangesOfTheDistributions)
  {
    const Model model =
      formula_model("a in [0, 4]; b in [1, 100] log; c in [0, 1]", {{"f", "3*a + log(b) + c"}});
    ExplanationOptions options;
    options.output        = "f";
    options.distributions = {"a in [1, 2]", "c = 0.5"};
    EXPECT_THAT(explain(model, {1.5, 7, 0.5}, options).relevances[0].values,
                Pointwise(DoubleNear(1e-12), Vector{3, std::log(100), 0}));
  }

  TEST(Explanation, DoesNotDependOnTheThreads)
  {
    const Model model = gated_network();
    const auto  run   = [&](unsigned int n_threads) {
      ExplanationOptions options;
      options.output    = "sum";
      options.n_threads = n_threads;
      return describe_as_json(model, {explain(model, {2, 3, 1}, options)});
    };
    EXPECT_EQ(run(1), run(3));
  }

  TEST(Explanation, SaysWhatATechniqueNeeds)
  {
    const Model model = small_network(Activation::tanh);
    EXPECT_THAT([&] { return explain_by(model, point, {Technique::deep_taylor}); },
                is_refused_with("needs ReLU"));
    EXPECT_THAT(explain_by(model, point, {}).notes,
                testing::ElementsAre(testing::HasSubstr("needs ReLU")));
    EXPECT_THAT(
      [] {
        return explain_by(coarse_model(), {2, 30}, {Technique::lrp});
      },
      is_refused_with("trained network"));
    EXPECT_THAT([&] { return explain(model, point, {}); }, is_refused_with("is not an output"));
    EXPECT_THAT([&] { return explain_by(model, {2, 0, 0, 0}, {}); }, is_refused_with("outside"));
  }
} // namespace ersatz::tests
