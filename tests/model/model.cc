#include "support/by_method.h"
#include "support/files.h"
#include "support/linear_network.h"
#include "support/refusal.h"

#include <ersatz/model/model_info.h>
#include <ersatz/parameters/sampling.h>
#include <ersatz/reduced/reduced_model.h>

#include <cmath>

namespace
{
  std::atomic<std::size_t> n_allocations = 0;
}

void *
operator new(std::size_t size)
{
  ++n_allocations;
  if (void *memory = std::malloc(size))
    return memory;
  throw std::bad_alloc();
}

void
operator delete(void *memory) noexcept
{
  std::free(memory);
}

void
operator delete(void *memory, std::size_t) noexcept
{
  std::free(memory);
}

namespace ersatz::tests
{
  namespace
  {
    using Kind = ReducedOutput::Kind;

    Matrix
    matrix_of(std::size_t n_rows, const Vector &entries)
    {
      return Matrix(ConstView{entries.data(), n_rows, entries.size() / n_rows});
    }

    /**
     * Two springs, a u_1 = f and b u_2 = f, with X = I and only the first unit vector as a basis.
     * The residual is (f - a w, f), and the compliance f^2 / a + f^2 / b.
     */
    ModelContents
    springs()
    {
      const Formula a = Formula::parameter(0), b = Formula::parameter(1), f = Formula::parameter(2);
      auto          operators          = std::make_shared<ReducedOperators>();
      operators->operator_coefficients = {a, b};
      operators->coercivity            = Formula::apply(Operation::min, {a, b});
      operators->continuity            = Formula::apply(Operation::max, {a, b});
      operators->primal                = {
                       {f}, matrix_of(1, {1, 1, 0}), {matrix_of(1, {1, 0, 0}), {1, 0, 0}, {1, 0}, 0, {0, 0, 0}}};
      operators->outputs = {{}, {std::sqrt(2.0), 0, 0, std::nullopt}};

      ModelContents contents;
      contents.space      = ParameterSpace("a in [1, 4]; b in [1, 100] log; f in [-2, 2]");
      contents.basis_size = 1;
      contents.outputs    = {{"work", Kind::compliance, {{{f, {1}, 0}}}, 1, {}, 0},
                             {"sum", Kind::linear, {{{1, {1}, 10}}}, 1, {}, 0}};
      contents.reduced    = std::make_shared<ReducedModel>(operators);
      contents.record.numbers["n_dofs"]   = 2;
      contents.record.texts["note"]       = "caf\xe9 \"quoted\"";
      contents.record.histories["greedy"] = matrix_of(2, {0, 1, 1, 0.5});
      return contents;
    }

    /// No reduced model; the network gives the coefficient f, and the learned output a + b.
    ModelContents
    network_alone()
    {
      ModelContents contents = springs();
      contents.reduced.reset();
      contents.outputs[0] = {"learned", Kind::learned, {}, 1, {}, 0};
      contents.network    = std::make_shared<LinearNetwork>(matrix_of(4, {0, 0, 0, 1, 0, 1, 1, 0}));
      contents.estimates  = {0.01 * Formula::parameter(0),
                             {0.1 * Formula::position(1), 0.5 * Formula::position(0)}};
      return contents;
    }
  } // namespace

  TEST(Model, OutputsAndBoundsOfTwoSpringsMatchTheClosedForm)
  {
    const Answer answer = Model(springs()).evaluate({4, 100, 2});
    EXPECT_THAT(answer.outputs, testing::Pointwise(testing::DoubleNear(1e-14), {1.0, 10.5}));
    EXPECT_THAT(answer.output_bounds,
                testing::Pointwise(testing::DoubleNear(1e-11), {1.0, std::sqrt(0.5)}));
    EXPECT_NEAR(answer.error_bound, 1, 1e-12);
  }

  TEST(Model, TheComplianceOfANetworkIsBoundedFromBothSides)
  {
    ModelContents contents = springs();
    contents.network       = std::make_shared<LinearNetwork>(matrix_of(4, {3, 0, 0, 0}));
    const Model model(contents);
    for (const double b : {1.0, 100.0})
      {
        const Answer answer = model.evaluate({1, b, 1}, by(Method::network));
        EXPECT_EQ(answer.outputs[0], 3);
        EXPECT_NEAR(answer.output_bounds[0], 6, 1e-12);
        EXPECT_GE(answer.error_bound, std::sqrt((4 + 1 / b) / (1 + 1 / b)));
      }
  }

  TEST(Model, ANetworkAloneGivesLearnedOutputsAndCalibratedEstimates)
  {
    const Model  model(network_alone());
    const Answer answer = model.evaluate({2, 5, -1});
    EXPECT_FALSE(model.is_certified());
    EXPECT_EQ(answer.method, Method::network);
    EXPECT_THAT(answer.outputs, testing::ElementsAre(7, 9));
    EXPECT_THAT(answer.output_bounds, testing::Pointwise(testing::DoubleEq(), {0.7, 0.5}));
    EXPECT_DOUBLE_EQ(answer.error_bound, 0.02);
    EXPECT_THAT(describe(model), testing::HasSubstr("calibrated on snapshots"));

    Vector      gradients(6);
    AnswerViews views;
    views.gradients = as_row(gradients);
    model.evaluate_into(as_row(Vector{2, 5, -1}), views);
    EXPECT_THAT(gradients, testing::ElementsAre(1, 1, 0, 0, 0, 1));
  }

  TEST(Model, TheFirstBadPointIsRefusedWithItsRowAndCause)
  {
    ModelContents contents = springs();
    contents.admissibility = Formula::parameter(1) - Formula::parameter(2);
    const Model model(contents);
    for (const auto &[point, cause] :
         {std::pair(Vector{5, 3, 0}, "\"a\" is 5, outside [1, 4]"),
          std::pair(Vector{2, NAN, 0}, "\"b\" is nan"), std::pair(Vector{2, 1, 2}, "not coercive")})
      {
        Matrix points(2000, 3, 1.5);
        for (std::size_t i = 0; i < points.n_rows(); ++i)
          points(i, 2) = 0;
        for (const std::size_t row : {700, 701, 1900})
          std::copy(point.begin(), point.end(), points.row(row));
        EXPECT_THAT([&] { return model.evaluate_batch(points); },
                    testing::Throws<ExcInvalidPoint>(testing::AllOf(
                      testing::Field(&ExcInvalidPoint::row, 700u),
                      testing::Property(&std::exception::what, testing::HasSubstr(cause)))));
      }
  }

  TEST(Model, RequestsThatDoNotFitAreRefused)
  {
    const Model model(springs());
    EXPECT_THAT(
      [&] {
        return model.evaluate({1, 1});
      },
      is_refused_with("2 values", "3 parameters"));
    EXPECT_THAT(
      [&] {
        return model.evaluate({1, 1, 1}, by(Method::network));
      },
      is_refused_with("no network"));
    Vector      too_short(1);
    AnswerViews views;
    views.outputs = as_row(too_short);
    EXPECT_THAT(
      [&] {
        model.evaluate_into(as_row(Vector{1, 1, 1}), views);
      },
      is_refused_with("outputs", "1 x 2"));

    ModelContents contents = springs();
    contents.basis_size    = 2;
    EXPECT_THAT([&] { return Model(contents); }, is_refused_with("does not fit"));
  }

  TEST(Model, ARepeatedCallAllocatesNothing)
  {
    const Model  model(springs());
    const Matrix points = random_points(model.space(), 1200, 1);
    Matrix       outputs(1200, 2), bounds(1200, 2), gradients(1200, 6);
    AnswerViews  views;
    views.outputs       = outputs;
    views.output_bounds = bounds;
    views.gradients     = gradients;
    EvaluationOptions options;
    options.n_threads = 1;
    for (const std::size_t n_points : {1, 1200})
      for (const AnswerViews &wanted : {views, AnswerViews{outputs, {}, {}, {}, {}, nullptr}})
        {
          model.evaluate_into(points.view().rows(0, n_points), wanted, options);
          const std::size_t before = n_allocations;
          model.evaluate_into(points.view().rows(0, n_points), wanted, options);
          EXPECT_EQ(n_allocations, before);
        }
  }

  TEST(Model, TheFileKeepsAnswersEstimatesAndTheRecord)
  {
    const ScratchFolder folder;
    ModelContents       contents = springs();
    contents.estimates           = network_alone().estimates;
    Model(contents).save(folder.path / "a.ersatz");
    const Model loaded = Model::load(folder.path / "a.ersatz");
    EXPECT_EQ(loaded.evaluate({2, 3, 1}).output_bounds,
              Model(contents).evaluate({2, 3, 1}).output_bounds);
    EXPECT_TRUE(loaded.contents().estimates->outputs == contents.estimates->outputs);
    EXPECT_EQ(describe_as_json(loaded), describe_as_json(Model(contents)));
    for (const char *entry : {"\"n_dofs\": 2,", "\"basis_size\": 1,", "\"n_terms\": 2,",
                              "\"certified\": true", "\"network_weights\": 0", "training_seconds"})
      EXPECT_THAT(describe_as_json(loaded), testing::HasSubstr(entry));
  }

  TEST(Model, AFileWhosePartsDisagreeIsRefusedDespiteItsChecksum)
  {
    const ScratchFolder                                        folder;
    const std::vector<std::function<void(ReducedOperators &)>> faults = {
      [](ReducedOperators &o) { o.primal.residual.tails.pop_back(); },
      [](ReducedOperators &o) { o.primal.residual.rounding[0] = -1; },
      [](ReducedOperators &o) { o.primal.terms(0, 0) = NAN; },
      [](ReducedOperators &o) { o.primal.residual.rows = Matrix(1, 2); },
      [](ReducedOperators &o) { o.coercivity = Formula::parameter(3); },
      [](ReducedOperators &o) {
        o.outputs[1].dual = DualProblem{o.primal, Matrix(2, 3)};
      }};
    for (const auto &fault : faults)
      {
        ModelContents contents  = springs();
        auto          operators = std::make_shared<ReducedOperators>(contents.reduced->operators());
        fault(*operators);
        contents.reduced = std::make_shared<ReducedModel>(operators);
        Model(contents).save(folder.path / "a.ersatz");
        EXPECT_THAT([&] { return Model::load(folder.path / "a.ersatz"); },
                    is_refused_with("a.ersatz", "damaged"));
      }
  }
} // namespace ersatz::tests
