// Ranks: 1 2

#include "basis/calibration.h"
#include "basis/network_features.h"
#include "support/by_method.h"

#include "support/opaque_model.h"
#include "support/refusal.h"
#include "support/thermal_block.h"

#include <ersatz/base/dense_algebra.h>
#include <ersatz/basis/network_training.h>
#include <ersatz/parameters/formula_program.h>
#include <ersatz/parameters/sampling.h>
#include <ersatz/system/function_model.h>

#include <cmath>

namespace ersatz::tests
{
  namespace
  {
    using Labels = NetworkOptions::Labels;

    ThermalBlock
    two_blocks(const std::string &parameters, const std::string &source, const std::string &left)
    {
      return {6, 2, 1, parameters, source, left};
    }

    ThermalBlock
    heated_and_held()
    {
      return two_blocks("k[2] in [1e9, 2e11] log; q in [-1e5, 1e5]; g in [-1e-6, 1e-6]", "q", "g");
    }

    /// Each rank solves on its own, and all train together.
    ReductionOptions
    brief(Labels labels = Labels::automatic, unsigned int n_snapshots = 200)
    {
      ReductionOptions options;
      options.ranks                    = RankGroups(MPI_COMM_WORLD, 1);
      options.network.labels           = labels;
      options.network.n_snapshots      = n_snapshots;
      options.network.training.n_steps = 400;
      return options;
    }

    /// The network's relative errors in X, against solves.
    Vector
    errors_at(const Matrix &points, const Reduction &reduction, HighFidelityModel &model)
    {
      Vector errors;
      for (std::size_t i = 0; i < points.n_rows(); ++i)
        {
          const Vector point(points.row(i), points.row(i + 1));
          const Vector exact = model.solve(point);
          Vector       error = reduction.reconstruct(point, by(Method::network));
          for (std::size_t k = 0; k < error.size(); ++k)
            error[k] -= exact[k];
          const auto [above, below] = model.HighFidelityModel::energy_norms(point, error, exact);
          errors.push_back(above == 0 ? 0 : above / below);
        }
      return errors;
    }

    double
    mean_error(const Reduction &reduction, HighFidelityModel &model)
    {
      const Vector errors = errors_at(random_points(model.space(), 40, 7), reduction, model);
      return std::accumulate(errors.begin(), errors.end(), 0.) / 40;
    }

    TrainingProblem
    features_of(const std::string              &parameters,
                const std::vector<std::string> &thetas,
                const std::vector<std::string> &loads)
    {
      TrainingProblem problem;
      problem.space               = ParameterSpace(parameters);
      SolutionStructure structure = {{}, true, std::vector<Formula>()};
      for (const std::string &theta : thetas)
        structure.operator_features.push_back(parse_formula(theta, problem.space.symbols()));
      for (const std::string &load : loads)
        structure.load_coefficients->push_back(parse_formula(load, problem.space.symbols()));
      choose_features(structure, {}, {}, problem);
      return problem;
    }
  } // namespace

  TEST(NetworkTraining, EveryKindOfLabelGivesPhysicalUnitsAndExactZeros)
  {
    const auto system = heated_and_held().make(MPI_COMM_SELF);
    for (const Labels labels : {Labels::reduced, Labels::snapshots, Labels::ritz})
      {
        const Reduction reduction = reduce(*system, brief(labels));
        EXPECT_LT(mean_error(reduction, *system), 5e-3) << static_cast<int>(labels);
        EXPECT_EQ(reduction.model.evaluate({3e9, 1e11, 0, 0}, by(Method::network)).outputs[0], 0);

        const double mean =
          reduction.model.evaluate({3e9, 1e11, 1, 0}, by(Method::network)).outputs[0];
        const Communicator &ranks = reduction.ranks.all;
        EXPECT_EQ(ranks.min(mean), ranks.max(mean));
        const BuildRecord &record = reduction.model.contents().record;
        EXPECT_EQ(record.numbers.at("training_steps"), 400);
        EXPECT_GT(record.histories.at("training").n_rows(), 10U);
      }
  }

  TEST(NetworkTraining, DegenerateProblemsAreExact)
  {
    for (const ThermalBlock &block :
         {two_blocks("k[2] in [1, 2]", "", ""), two_blocks("k[2] in [3, 3]; g in [0, 1]", "", "g"),
          two_blocks("k[2] in [3, 3]; q in [-1, 1]", "max(q, 0)", "")})
      for (const Labels labels : {Labels::reduced, Labels::snapshots, Labels::ritz})
        {
          const auto system = block.make(MPI_COMM_SELF);
          EXPECT_LT(mean_error(reduce(*system, brief(labels, 20)), *system), 1e-6)
            << block.parameters;
        }
  }

  TEST(NetworkTraining, EstimatesCoverFreshPointsOfAProblemWithoutStructure)
  {
    OpaqueModel     model(ThermalBlock{6}.make(MPI_COMM_SELF));
    const Reduction reduction = reduce(model, brief(Labels::automatic, 1500));
    EXPECT_EQ(reduction.model.contents().record.numbers.at("estimate_coverage"), 0.99);

    const Matrix  points          = random_points(model.space(), 500, 3);
    const Vector  errors          = errors_at(points, reduction, model);
    const Answers answers         = reduction.model.evaluate_batch(points);
    std::size_t   n_missed_fields = 0, n_missed_outputs = 0;
    for (std::size_t i = 0; i < points.n_rows(); ++i)
      {
        const Vector point(points.row(i), points.row(i + 1));
        const double probe = model.compute_outputs(point, model.solve(point))[1];
        n_missed_fields += errors[i] > answers.error_bounds[i];
        n_missed_outputs += std::abs(probe - answers.outputs(i, 1)) > answers.output_bounds(i, 1);
      }
    EXPECT_LE(n_missed_fields, 5U);
    EXPECT_LE(n_missed_outputs, 5U);
    EXPECT_LT(std::accumulate(answers.error_bounds.begin(), answers.error_bounds.end(), 0.),
              15 * std::accumulate(errors.begin(), errors.end(), 0.));
  }

  TEST(NetworkTraining, AnyFunctionOfTheSolutionIsLearnedWithAnEstimateOfItsOwnSize)
  {
    const auto solve = [](const Vector &y) {
      return Vector{y[1] / y[0], std::sin(y[1]) / y[0], 1};
    };
    const auto    power = [](const Vector &, const Vector &u) { return u[0] * u[0] + u[1] * u[1]; };
    FunctionModel model(ParameterSpace("k in [0.1, 10] log; q in [1, 2]"), 3, solve);
    model.add_learned_output("power", power);
    const Model network = reduce(model, brief(Labels::automatic, 1500)).model;

    const Matrix points   = random_points(model.space(), 300, 3);
    std::size_t  n_missed = 0;
    for (std::size_t i = 0; i < points.n_rows(); ++i)
      {
        const Vector point(points.row(i), points.row(i + 1));
        const Answer answer = network.evaluate(point);
        const double exact  = power(point, solve(point));
        n_missed += std::abs(answer.outputs[0] - exact) > answer.output_bounds[0];
        ASSERT_LT(answer.output_bounds[0], 0.2 * exact);
      }
    EXPECT_LE(n_missed, 6U);
  }

  TEST(NetworkTraining, FewSnapshotsWorkAndSaySoOrAreRefusedWithTheMinimum)
  {
    OpaqueModel model(ThermalBlock{6}.make(MPI_COMM_SELF));
    for (const unsigned int n_snapshots : {1, 2})
      EXPECT_THAT([&] { (void)reduce(model, brief(Labels::automatic, n_snapshots)); },
                  is_refused_with("at least 5 snapshots"));
    EXPECT_EQ(model.n_solves, 0U);

    const Reduction reduction = reduce(model, brief(Labels::automatic, 9));
    EXPECT_LT(mean_error(reduction, model), 1.5);
    EXPECT_LT(reduction.model.contents().record.numbers.at("estimate_coverage"), 0.5);
    EXPECT_THAT([&] { (void)reduce(model, brief(Labels::ritz)); },
                is_refused_with("no reduced model"));
  }

  TEST(NetworkTraining, GoingOnAddsToTheRecordAndSolvesNothing)
  {
    OpaqueModel      model(ThermalBlock{6}.make(MPI_COMM_SELF));
    ReductionOptions options         = brief();
    options.network.training.n_steps = 30;
    Reduction         reduction      = reduce(model, options);
    const double      before         = mean_error(reduction, model);
    const std::size_t n_solves       = model.n_solves;

    options.network.training.go_on   = true;
    options.network.training.n_steps = 400;
    train_network(reduction, model, options);
    EXPECT_EQ(model.n_solves, n_solves);
    EXPECT_EQ(reduction.model.contents().record.numbers.at("training_steps"), 430);
    EXPECT_LT(mean_error(reduction, model), 0.5 * before);
  }

  TEST(NetworkTraining, ASparseNetworkThatGoesOnKeepsItsMaskAndOneTrainedAfreshDoesNot)
  {
    OpaqueModel      model(ThermalBlock{6}.make(MPI_COMM_SELF));
    ReductionOptions options  = brief();
    TrainingOptions &training = options.network.training;
    training.n_steps          = 60;
    training.density          = 0.2;
    Reduction  reduction      = reduce(model, options);
    const auto n_weights      = [&] { return reduction.model.contents().network->n_weights(); };
    const auto error          = [&] {
      return reduction.model.contents().record.numbers.at("validation_error");
    };
    const std::size_t n_sparse = n_weights();

    training.go_on = true;
    for (const double density : {0.2, 1.})
      {
        const double before = error();
        training.density    = density;
        train_network(reduction, model, options);
        EXPECT_EQ(n_weights(), n_sparse);
        EXPECT_LT(error(), before);
      }
    training.go_on = false;
    train_network(reduction, model, options);
    EXPECT_GT(n_weights(), 2 * n_sparse);
  }

  TEST(NetworkFeatures, ACommonFactorOfTheOperatorIsDividedOut)
  {
    const TrainingProblem problem = features_of("E in [1e9, 2e11]; nu in [-0.3, 0.3]; g in [-1, 1]",
                                                {"E/(1 + nu)", "E*nu/(1 - nu^2)"}, {"g"});
    const Vector          soft = {2e9, 0.2, 1}, stiff = {2e11, 0.2, 1};
    ASSERT_EQ(problem.inputs.size(), 1U);
    EXPECT_NEAR(evaluate(problem.inputs[0], soft), evaluate(problem.inputs[0], stiff), 1e-12);
    EXPECT_NEAR(evaluate(problem.factors.at(0), soft) / evaluate(problem.factors[0], stiff), 100,
                1e-9);
  }

  TEST(NetworkFeatures, HundredsOfInterpolatedTermsCostNoMoreThanTheirParameters)
  {
    std::vector<std::string> thetas, loads = {"T"};
    for (unsigned int k = 1; k <= 200; ++k)
      {
        thetas.push_back("exp(b/" + std::to_string(k) + ")");
        loads.push_back("q*exp(-(c - " + std::to_string(k) + "/200)^2)");
      }
    const TrainingProblem problem =
      features_of("b in [-1, 1]; c in [0, 1]; q in [0, 5]; T in [0, 1]", thetas, loads);
    EXPECT_EQ(problem.inputs.size(), 3U);
    ASSERT_EQ(problem.factors.size(), 2U);
    for (const Formula &factor : problem.factors)
      EXPECT_EQ(evaluate(factor, {0.5, 0.5, 0, 0}), 0);
  }

  TEST(Calibration, NinetyNinePercentAreCoveredInNearlyEveryTrial)
  {
    // An exponential variable exceeds t with probability exp(-t).
    std::mt19937 engine(1);
    for (const std::size_t n_samples : {300, 2000})
      {
        unsigned int n_short = 0;
        for (unsigned int trial = 0; trial < 100; ++trial)
          {
            Vector errors(n_samples);
            for (double &error : errors)
              error = std::exponential_distribution<double>()(engine);
            const double missed = std::exp(-covering_value(errors));
            n_short += missed > 0.01;
            EXPECT_GT(missed, 1e-8);
          }
        EXPECT_LE(n_short, 5U);
      }
  }
} // namespace ersatz::tests
