#include "basis/true_errors.h"
#include "model/model_file.h"
#include "support/files.h"

#include <ersatz/base/slices.h>
#include <ersatz/studies/calibration.h>
#include <ersatz/studies/optimization.h>

namespace ersatz::tests
{
  namespace
  {
    struct Case
    {
      const char  *name;
      ThermalBlock block;
      double       tolerance;
      unsigned int n_max_vectors;

      /// Whether single precision must be in use, so that the test does not pass idly.
      bool is_in_single;
    };

    const Case cases[] = {
      {"Mild", {9, 3, 3, "k[9] in [0.1, 1.1]"}, 1e-4, 100, true},
      {"CutShort", {9, 3, 3, "k[9] in [0.1, 1.1]"}, 1e-3, 36, true},
      {"CutShortOfATinyTolerance", {18, 3, 3, "k[9] in [0.1, 1.1]"}, 1e-9, 32, true},
      {"NoTolerance", {18, 3, 3, "k[9] in [0.1, 1.1]"}, 0, 32, true},
      {"BeyondSinglePrecision", {9, 3, 3, "k[9] in [0.1, 1.1]"}, 1e-9, 100, false},
      {"ContrastOfAThousand", {9, 3, 3, "k[9] in [0.001, 1] log"}, 1e-2, 100, false},
      {"ContrastOfAHundredMillion", {9, 3, 3, "k[9] in [1e-4, 1e4] log"}, 1e-3, 100, false},
      {"TinyUnits", {9, 3, 3, "k[9] in [1e-31, 1e-30]", "1e-60"}, 1e-3, 100, false},
      {"LoadsThatVanish",
       {9, 3, 3, "k[9] in [0.2, 1]; f in [-1, 1]; g in [-1, 1]", "f", "g"},
       1e-3,
       100,
       true}};

    Reduction
    reduce_case(AffineSystem &system, const Case &problem)
    {
      ReductionOptions options      = without_network(problem.n_max_vectors);
      options.basis.tolerance       = problem.tolerance;
      options.basis.dual_correction = false;
      return reduce(system, options);
    }

    /// @p built, as if it had been built for @p tolerance.
    Model
    with_tolerance(const Model &built, double tolerance)
    {
      ModelContents contents               = built.contents();
      contents.record.numbers["tolerance"] = tolerance;
      return Model(std::move(contents));
    }

    Model
    mild_model(double tolerance)
    {
      static const Model built = reduce_case(*cases[0].block.make(), cases[0]).model;
      return with_tolerance(built, tolerance);
    }

    EvaluationOptions
    without_bounds()
    {
      EvaluationOptions options;
      options.bounds = false;
      return options;
    }

    class Precision : public testing::TestWithParam<Case>
    {
    };
  } // namespace

  TEST_P(Precision, BatchesStayWithinTheToleranceOrNearTheBoundOfDoublePrecision)
  {
    const auto      system    = GetParam().block.make();
    const Reduction reduction = reduce_case(*system, GetParam());

    // The centre is a snapshot, so there the bound of double precision is only rounding.
    Matrix       points = fresh_points(system->space(), 60);
    const Vector centre = system->space().center();
    for (const double share : {0.0, 1e-8, 1e-6, 1e-5, 1e-4, 1e-3, 1e-2})
      {
        Vector near = centre;
        for (std::size_t j = 0; j < near.size(); ++j)
          near[j] += share * (points(0, j) - centre[j]);
        points.append_rows(as_row(near));
      }
    const TrueErrors in_double(*system, reduction, points);
    const TrueErrors quick(*system, reduction, points, without_bounds());
    in_double.expect_covered();
    for (std::size_t i = 0; i < points.n_rows(); ++i)
      EXPECT_LE(quick.errors[i],
                std::max(GetParam().tolerance, 1.1 * in_double.answers.error_bounds[i]))
        << "at point " << i;
    EXPECT_TRUE(!GetParam().is_in_single || quick.errors != in_double.errors);
  }

  INSTANTIATE_TEST_SUITE_P(Each, Precision, testing::ValuesIn(cases), [](const auto &each) {
    return each.param.name;
  });

  TEST(SinglePrecision, APointsAnswerDoesNotDependOnItsNeighbours)
  {
    const Reduction reduction = reduce_case(*cases[3].block.make(), cases[3]);
    const Model    &model     = reduction.model;
    Matrix          points    = fresh_points(model.space(), 10);
    const Matrix    apart     = model.evaluate_batch(points, without_bounds()).outputs;
    points.append_rows(as_row(model.space().center()));
    const Matrix together = model.evaluate_batch(points, without_bounds()).outputs;
    const Matrix exact    = model.evaluate_batch(points).outputs;
    for (std::size_t i = 0; i < apart.n_rows(); ++i)
      EXPECT_EQ(row_of(together, i), row_of(apart, i));
    EXPECT_NE(row_of(together, 0), row_of(exact, 0));
    EXPECT_EQ(row_of(together, apart.n_rows()), row_of(exact, apart.n_rows()));
  }

  TEST(SinglePrecision, AWideToleranceCostsOutputsNoDigits)
  {
    const Case   steep  = {"", {18, 3, 3, "k[9] in [0.005, 200] log"}, 1e-2, 34, false};
    const Model  model  = with_tolerance(reduce_case(*steep.block.make(), steep).model, 100);
    const Matrix points = fresh_points(model.space(), 1000);
    const Matrix quick  = model.evaluate_batch(points, without_bounds()).outputs;
    const Matrix exact  = model.evaluate_batch(points).outputs;
    double       worst  = 0;
    for (std::size_t k = 0; k < exact.size(); ++k)
      worst = std::max(worst, std::abs(quick.data()[k] / exact.data()[k] - 1));
    EXPECT_LE(worst, 2e-5);
  }

  TEST(SinglePrecision, AModelOpenedWithItsLeadingRowsAnswersTheSame)
  {
    const ScratchFolder folder;
    const Model         model = reduce_case(*cases[3].block.make(), cases[3]).model;
    model.save(folder.path / "a.ersatz");
    const Model  light  = load_model(folder.path / "a.ersatz", ResidualRows::leading);
    const Matrix points = fresh_points(model.space(), 20);
    const Vector quick  = column_of(model.evaluate_batch(points, without_bounds()).outputs, 0);
    ASSERT_NE(quick, column_of(model.evaluate_batch(points).outputs, 0));
    EXPECT_EQ(column_of(light.evaluate_batch(points, without_bounds()).outputs, 0), quick);
  }

  TEST(Smoothness, SinglePointsAndDerivativesNeverTakeSinglePrecision)
  {
    const Model  eager = mild_model(0.1), exact = mild_model(0);
    const Matrix points = fresh_points(exact.space(), 20);
    ASSERT_NE(column_of(eager.evaluate_batch(points, without_bounds()).outputs, 0),
              column_of(exact.evaluate_batch(points, without_bounds()).outputs, 0));

    EvaluationOptions smooth = without_bounds();
    smooth.smooth            = true;
    EXPECT_EQ(column_of(eager.evaluate_batch(points, smooth).outputs, 0),
              column_of(eager.evaluate_batch(points).outputs, 0));

    const auto with_gradients = [&](const Model &model) {
      Matrix      results(points.n_rows(), 3 + 3 * 9);
      AnswerViews views;
      views.outputs   = results.view().columns(0, 3);
      views.gradients = results.view().columns(3, 3 * 9);
      model.evaluate_into(points, views, without_bounds());
      return Vector(results.data(), results.data() + results.size());
    };
    EXPECT_EQ(with_gradients(eager), with_gradients(exact));

    // Noise would show in a second difference, as would any jump.
    Vector point = row_of(points, 0), values;
    for (int step = 0; step < 50; ++step, point[4] += 1e-8)
      values.push_back(eager.evaluate(point, without_bounds()).outputs[0]);
    for (std::size_t i = 2; i < values.size(); ++i)
      EXPECT_NEAR(values[i] - values[i - 1], values[i - 1] - values[i - 2], 1e-13 * values[i]);
  }

  TEST(Smoothness, OptimizationAndCalibrationNeverTakeSinglePrecision)
  {
    const Model         eager = mild_model(0.1), exact = mild_model(0);
    OptimizationOptions search;
    search.objective = "(mean - 0.06)^2 + (probe - 0.1)^2";
    search.n_starts  = 3;
    EXPECT_EQ(optimize(eager, search).best, optimize(exact, search).best);

    CalibrationOptions sampling;
    sampling.n_max_steps                = 200;
    const std::vector<Measurement> data = {{"mean", 0.06, 0.005}, {"probe", 0.12, 0.01}};
    const Calibration              one  = calibrate(eager, data, sampling),
                      other             = calibrate(exact, data, sampling);
    EXPECT_EQ(one.best, other.best);
    EXPECT_EQ(column_of(one.samples, 0), column_of(other.samples, 0));
  }
} // namespace ersatz::tests
