#include <ersatz/neural/training.h>
#include <ersatz/parameters/sampling.h>

#include "neural/kernels.h"
#include "support/refusal.h"

#include <cmath>

using namespace ersatz;

namespace
{
  /// The solution of diag(a, b, a + b) u = q (1, 1, 1) + (0, 1, 0) / 10, times 1e-6.
  LabelledPoints
  solutions(const ParameterSpace &space, std::size_t n_points, std::uint64_t seed)
  {
    LabelledPoints labels{random_points(space, n_points, seed),
                          Matrix(n_points, 3),
                          {},
                          Vector(n_points),
                          Matrix(n_points, 0)};
    for (std::size_t i = 0; i < n_points; ++i)
      {
        const double a = labels.points(i, 0), b = labels.points(i, 1), q = labels.points(i, 2);
        double      *u = labels.coefficients.row(i);
        u[0]           = 1e-6 * q / a;
        u[1]           = 1e-6 * (q + 0.1) / b;
        u[2]           = 1e-6 * q / (a + b);
        labels.norms.push_back(std::hypot(u[0], u[1], u[2]));
      }
    return labels;
  }

  TrainingProblem
  springs(const std::string &ranges = "a in [1, 10]; b in [1, 10]; q in [-1, 1]")
  {
    TrainingProblem problem;
    problem.space      = ParameterSpace(ranges);
    problem.inputs     = {Formula::apply(Operation::log, {Formula::parameter(0)}),
                          Formula::apply(Operation::log, {Formula::parameter(1)})};
    problem.factors    = {Formula::parameter(2), 1};
    problem.training   = solutions(problem.space, 1000, 1);
    problem.validation = solutions(problem.space, 100, 2);
    return problem;
  }

  TrainingOptions
  brief(std::size_t n_steps = 500)
  {
    TrainingOptions options;
    options.n_steps    = n_steps;
    options.width      = 24;
    options.depth      = 3;
    options.batch_size = 64;
    return options;
  }

  double
  fresh_error(const TrainingProblem &problem, const TrainingResult &result)
  {
    const LabelledPoints fresh = solutions(problem.space, 300, 3);
    Matrix               u(300, result.network->n_results());
    result.network->evaluate(fresh.points, u);
    double sum = 0;
    for (std::size_t i = 0; i < 300; ++i)
      sum += std::hypot(u(i, 0) - fresh.coefficients(i, 0), u(i, 1) - fresh.coefficients(i, 1),
                        u(i, 2) - fresh.coefficients(i, 2)) /
             fresh.norms[i];
    return sum / 300;
  }

  double
  error_after(const TrainingOptions &options)
  {
    return fresh_error(springs(), train(springs(), options));
  }

  std::vector<float>
  weights_of(const TrainingResult &result)
  {
    std::vector<float> all;
    for (const Layer &layer : result.network->layers())
      for (const auto *matrix : {&layer.weights, &layer.gates})
        all.insert(all.end(), matrix->data(), matrix->data() + matrix->size());
    return all;
  }
} // namespace

TEST(Training, SoapBeatsAdamBeatsPlainDescent)
{
  TrainingOptions options = brief();
  const double    soap    = error_after(options);
  options.optimizer       = TrainingOptions::Optimizer::adam;
  const double adam       = error_after(options);
  options.optimizer       = TrainingOptions::Optimizer::sgd;
  const double sgd        = error_after(options);
  EXPECT_LT(soap, 3e-3);
  EXPECT_LT(soap, adam);
  EXPECT_LT(adam, sgd);
  EXPECT_LT(sgd, 0.7 * error_after(brief(1)));
}

TEST(Training, OnlyALargeNetworkIsRoundedToHalfPrecision)
{
  for (const unsigned int width : {24, 300})
    {
      TrainingOptions options           = brief(20);
      options.width                     = width;
      options.optimizer                 = TrainingOptions::Optimizer::adam;
      const TrainingResult       result = train(springs(), options);
      const auto                &hidden = result.network->layers()[1].weights;
      std::vector<std::uint16_t> halves(hidden.size());
      EXPECT_EQ(neural::convert_to_halves(hidden.size(), hidden.data(), halves.data()),
                width == 300);
      EXPECT_NEAR(fresh_error(springs(), result) / result.validation_error, 1, 0.3);
    }
}

TEST(Training, EveryActivationLearns)
{
  for (const Activation activation : {Activation::relu, Activation::silu, Activation::tanh})
    {
      TrainingOptions options     = brief();
      options.activation          = activation;
      const TrainingResult result = train(springs(), options);
      EXPECT_LT(fresh_error(springs(), result), 0.02);
      ASSERT_EQ(result.network->layers().size(), 4U);
      EXPECT_EQ(result.network->layers()[1].activation, activation);
      EXPECT_EQ(result.network->layers()[1].weights.n_columns(), 24U);
    }
}

TEST(Training, SeedAndStepCountDecideEveryBit)
{
  TrainingProblem problem = springs();
  const auto      first   = weights_of(train(problem, brief(60)));
  EXPECT_EQ(weights_of(train(problem, brief(60))), first);
  problem.seed = 2;
  EXPECT_NE(weights_of(train(problem, brief(60))), first);
}

TEST(Training, FarTooHighARateKeepsTheBestNetworkSeen)
{
  for (const double rate : {3., 1e4, 1e30})
    {
      TrainingOptions options     = brief(100);
      options.learning_rate       = rate;
      const TrainingResult result = train(springs(), options);
      for (std::size_t i = 0; i < result.history.n_rows(); ++i)
        EXPECT_LE(result.validation_error, result.history(i, 3));
      EXPECT_NEAR(fresh_error(springs(), result) / result.validation_error, 1, 0.3);
      EXPECT_TRUE(result.diverged || rate < 1e30);
    }
}

TEST(Training, NoFiniteNetworkIsAnError)
{
  // A network counts only once it is pruned, and this one is not finite by then.
  TrainingOptions options = brief(100);
  options.learning_rate   = 1e30;
  options.density         = 0.5;
  EXPECT_THROW((void)train(springs(), options), ExcSolverFailure);
}

TEST(Training, FixedOperatorNeedsNoStepAndIsExact)
{
  const TrainingProblem problem = springs("a in [2, 2]; b in [3, 3]; q in [-1, 1]");
  const TrainingResult  result  = train(problem);
  EXPECT_EQ(result.n_steps, 0U);
  EXPECT_LT(fresh_error(problem, result), 1e-6);
}

TEST(Training, GoingOnStartsWhereTheLastRunEnded)
{
  TrainingProblem      problem = springs();
  const TrainingResult first   = train(problem, brief(100));
  problem.start                = first.network;
  const TrainingResult second  = train(problem, brief(400));
  EXPECT_NEAR(second.history(0, 3) / first.validation_error, 1, 1e-3);
  EXPECT_LT(fresh_error(problem, second), 0.5 * fresh_error(problem, first));
}

TEST(Training, PruningAndMasksGiveTheDensityAskedFor)
{
  const auto n_dense = static_cast<double>(train(springs(), brief(10)).network->n_weights());
  for (const auto sparsity :
       {TrainingOptions::Sparsity::pruning, TrainingOptions::Sparsity::fixed_mask})
    {
      TrainingOptions options       = brief();
      options.density               = 0.4;
      options.sparsity              = sparsity;
      const TrainingResult result   = train(springs(), options);
      const double         n_biases = 9 * 24 + 8;
      EXPECT_NEAR(result.network->n_weights(), n_biases + 0.4 * (n_dense - n_biases), 12);
      EXPECT_LT(fresh_error(springs(), result), 0.05);
    }
}

TEST(Training, PenaltiesShrinkTheWeights)
{
  const auto size_after = [](double l1_penalty, double l2_penalty) {
    TrainingOptions options = brief(300);
    options.l1_penalty      = l1_penalty;
    options.l2_penalty      = l2_penalty;
    double sum              = 0;
    for (const float weight : weights_of(train(springs(), options)))
      sum += std::abs(weight);
    return sum;
  };
  EXPECT_LT(size_after(1e-3, 0), 0.7 * size_after(0, 0));
  EXPECT_LT(size_after(0, 1e-2), 0.7 * size_after(0, 0));
}

TEST(Training, OutputsAreLearnedWithoutAnyBasis)
{
  TrainingProblem problem = springs();
  for (LabelledPoints *labels : {&problem.training, &problem.validation})
    {
      labels->coefficients = Matrix(labels->points.n_rows(), 0);
      labels->outputs      = Matrix(labels->points.n_rows(), 3, 7);
      for (std::size_t i = 0; i < labels->points.n_rows(); ++i)
        {
          labels->outputs(i, 0) = 2e11 * std::pow(labels->points(i, 0), 3);
          labels->outputs(i, 1) = 300 + std::sin(labels->points(i, 1) / 3);
        }
    }
  Vector results(3);
  train(problem, brief()).network->evaluate(as_row(Vector{2, 6, 0}), as_row(results));
  EXPECT_NEAR(results[0] / 1.6e12, 1, 0.02);
  EXPECT_NEAR(results[1], 300 + std::sin(2), 0.01);
  EXPECT_EQ(results[2], 7);
}

TEST(Training, BadOptionsAndLabelsAreRefused)
{
  TrainingOptions options;
  options.density = 0;
  EXPECT_THAT([&] { (void)train(springs(), options); }, tests::is_refused_with("density is 0"));

  TrainingProblem problem             = springs();
  problem.training.coefficients(5, 1) = NAN;
  EXPECT_THAT([&] { (void)train(problem); }, tests::is_refused_with("a = ", "not finite"));
  problem.training = {};
  EXPECT_THAT([&] { (void)train(problem); }, tests::is_refused_with("empty"));
}
