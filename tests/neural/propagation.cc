#include <ersatz/neural/trained_surrogate.h>

#include "neural/propagation.h"
#include "support/files.h"
#include "support/refusal.h"

#include <hwy/targets.h>

#include <cmath>
#include <random>

using namespace ersatz;
using namespace ersatz::neural;

namespace
{
  FloatMatrix
  random_matrix(std::size_t n_rows, std::size_t n_columns, std::mt19937 &engine)
  {
    FloatMatrix matrix(n_rows, n_columns);
    for (std::size_t i = 0; i < matrix.size(); ++i)
      matrix.data()[i] = std::uniform_real_distribution<float>(-0.5, 0.5)(engine);
    return matrix;
  }

  /// Every activation and shortcut, from 3 inputs to 9 units.
  std::vector<Layer>
  mixed_layers()
  {
    std::mt19937 engine(1);
    const auto   matrix = [&](std::size_t m, std::size_t n) { return random_matrix(m, n, engine); };
    return {
      {matrix(4, 7), {}, Activation::tanh, 0},  {matrix(8, 7), matrix(8, 7), Activation::gated, 1},
      {matrix(8, 19), {}, Activation::relu, 0}, {matrix(20, 7), {}, Activation::identity, 2},
      {matrix(8, 7), {}, Activation::silu, 1},  {matrix(8, 9), {}, Activation::identity, 0}};
  }

  /// The layers as their documentation defines them, in double precision.
  Vector
  plain_forward(const std::vector<Layer> &layers, const Vector &input)
  {
    std::vector<Vector> values = {input};
    for (const Layer &layer : layers)
      {
        const auto sum = [&](const FloatMatrix &matrix, std::size_t unit) {
          double result = matrix(matrix.n_rows() - 1, unit);
          for (std::size_t k = 0; k + 1 < matrix.n_rows(); ++k)
            result += values.back()[k] * matrix(k, unit);
          return result;
        };
        Vector next(layer.weights.n_columns());
        for (std::size_t unit = 0; unit < next.size(); ++unit)
          {
            const double s     = sum(layer.weights, unit);
            const double share = 1 / (1 + std::exp(-s));
            next[unit]         = layer.activation == Activation::identity ? s
                                 : layer.activation == Activation::relu   ? std::max(s, 0.)
                                 : layer.activation == Activation::tanh   ? std::tanh(s)
                                 : layer.activation == Activation::silu
                                   ? s * share
                                   : 2 * share * sum(layer.gates, unit);
            if (layer.shortcut > 0)
              next[unit] += values[values.size() - layer.shortcut][unit];
          }
        values.push_back(next);
      }
    return values.back();
  }

  /// Two factors on 3 coefficients and one learned output, in units far from 1.
  Encoding
  physical_encoding()
  {
    const Formula modulus = Formula::parameter(0);
    const Formula load    = Formula::parameter(1);
    return {{Formula::apply(Operation::log, {modulus}) - 25, load, load * load},
            {1e5 * load / modulus, 1e-6},
            3,
            {{100, 2, true}}};
  }

  Vector
  plain_results(const Vector &y)
  {
    const Vector head = plain_forward(mixed_layers(), {std::log(y[0]) - 25, y[1], y[1] * y[1]});
    Vector       results(4);
    for (std::size_t k = 0; k < 3; ++k)
      results[k] =
        1e5 * y[1] / y[0] * std::exp(head[6]) * head[k] + 1e-6 * std::exp(head[7]) * head[3 + k];
    results[3] = std::exp(100 + 2 * head[8]);
    return results;
  }

  Matrix
  physical_points(std::size_t n_points)
  {
    Matrix points(n_points, 2);
    for (std::size_t i = 0; i < n_points; ++i)
      {
        points(i, 0) = 1e11 * (1.1 + std::sin(i));
        points(i, 1) = std::cos(3. * i);
      }
    return points;
  }

  Matrix
  results_of(const NeuralSurrogate &network, ConstView points)
  {
    Matrix results(points.n_rows, network.n_results());
    network.evaluate(points, results);
    return results;
  }

  /// Runs a test once with each instruction set of this processor.
  struct Kernels : testing::TestWithParam<std::int64_t>
  {
    void
    SetUp() override
    {
      hwy::SetSupportedTargetsForTest(GetParam());
    }

    void
    TearDown() override
    {
      hwy::SetSupportedTargetsForTest(0);
    }
  };
} // namespace

INSTANTIATE_TEST_SUITE_P(Each,
                         Kernels,
                         testing::ValuesIn(hwy::SupportedAndGeneratedTargets()),
                         [](const auto &target) {
                           return std::string(hwy::TargetName(target.param));
                         });

TEST_P(Kernels, ProductIsRightForEveryShapeStrideAndStart)
{
  std::mt19937 engine(2);
  for (unsigned int trial = 0; trial < 120; ++trial)
    {
      const std::size_t m = engine() % 16, k = engine() % 20, n = engine() % 150;
      const auto        start  = static_cast<Start>(trial % 3);
      const std::size_t b_rows = k + (start == Start::biases);
      const bool        flip   = trial % 2 == 0;
      const FloatMatrix a_data = random_matrix(flip ? k : m, flip ? m : k, engine);
      const FloatMatrix b_data = random_matrix(flip ? n : b_rows, flip ? b_rows : n, engine);
      const ConstFloats a      = flip ? a_data.view().transposed() : a_data.view();
      const ConstFloats b      = flip ? b_data.view().transposed() : b_data.view();
      const FloatMatrix before = random_matrix(m, n + 1, engine);
      FloatMatrix       c      = before;
      multiply_tiled(a, b, c.view().columns(0, n), start);
      for (std::size_t i = 0; i < m; ++i)
        {
          ASSERT_EQ(c(i, n), before(i, n));
          for (std::size_t j = 0; j < n; ++j)
            {
              double sum = start == Start::zero     ? 0
                           : start == Start::biases ? b(k, j)
                                                    : before(i, j);
              for (std::size_t l = 0; l < k; ++l)
                sum += a(i, l) * b(l, j);
              ASSERT_NEAR(c(i, j), sum, 1e-5) << m << " x " << k << " x " << n;
            }
        }
    }
}

TEST_P(Kernels, WeightsInHalfPrecisionGiveOneRowTheSameBits)
{
  std::mt19937      engine(4);
  const FloatMatrix rows = random_matrix(2, 30, engine), exact = random_matrix(31, 150, engine);
  FloatMatrix       weights = exact;
  round_to_halves(weights.size(), weights.data());
  for (std::size_t i = 0; i < weights.size(); ++i)
    ASSERT_NEAR(weights.data()[i], exact.data()[i], 1e-3 * std::abs(exact.data()[i]) + 0x1p-14);

  for (const bool is_half : {true, false})
    {
      weights(30, 149) = is_half ? 0.5F : 0.1F;
      PackedMatrix packed;
      packed.pack(weights);
      packed.try_halves();
      EXPECT_EQ(packed.half_panel(0) != nullptr, is_half);
      FloatMatrix both(2, 150), alone(1, 150);
      multiply_tiled(rows, packed, both, Start::biases);
      multiply_tiled(rows.view().rows(0, 1), packed, alone, Start::biases);
      EXPECT_TRUE(std::equal(alone.data(), alone.row(1), both.data()));
    }
}

TEST_P(Kernels, BackPropagationMatchesCentralDifferences)
{
  std::mt19937       engine(3);
  std::vector<Layer> layers    = mixed_layers();
  std::vector<Layer> gradients = layers;
  const FloatMatrix  inputs    = random_matrix(3, 3, engine);
  const FloatMatrix  slopes    = random_matrix(3, 9, engine);

  PackedNetwork network;
  Trace         trace;
  network.pack(layers);
  convert(inputs.view(), trace.inputs(3, 3));
  network.forward(trace, true);
  network.backward(trace, slopes, &gradients);

  const auto loss = [&] {
    double sum = 0;
    for (std::size_t i = 0; i < 3; ++i)
      {
        const Vector head = plain_forward(layers, Vector(inputs.row(i), inputs.row(i + 1)));
        for (std::size_t k = 0; k < 9; ++k)
          sum += slopes(i, k) * head[k];
      }
    return sum;
  };
  for (std::size_t m = 0; m < matrices_of(layers).size(); ++m)
    for (std::size_t i = 0; i < matrices_of(layers)[m]->size(); ++i)
      {
        float      &weight = matrices_of(layers)[m]->data()[i];
        const float middle = weight, above = middle + 1e-5F, below = middle - 1e-5F;
        weight            = above;
        const double high = loss();
        weight            = below;
        const double low  = loss();
        weight            = middle;
        ASSERT_NEAR(matrices_of(gradients)[m]->data()[i], (high - low) / (above - below), 1e-5)
          << "matrix " << m << ", entry " << i;
      }
}

TEST(TrainedSurrogate, GivesPhysicalUnitsAsDocumented)
{
  const Matrix points  = physical_points(200);
  const Matrix results = results_of(TrainedSurrogate(physical_encoding(), mixed_layers()), points);
  for (std::size_t i = 0; i < points.n_rows(); ++i)
    {
      const Vector expected = plain_results({points(i, 0), points(i, 1)});
      for (std::size_t k = 0; k < 3; ++k)
        ASSERT_NEAR(results(i, k), expected[k], 1e-6 * (1e-6 + 1e5 / points(i, 0)));

      ASSERT_NEAR(results(i, 3) / expected[3], 1, 1e-5);
    }
}

TEST(TrainedSurrogate, ResultsDependOnNeitherBatchNorStrides)
{
  const TrainedSurrogate network(physical_encoding(), mixed_layers());
  const Matrix           points = physical_points(105);
  Matrix                 by_columns(4, 105);
  network.evaluate(points, by_columns.view().transposed());
  for (std::size_t i = 0; i < points.n_rows(); ++i)
    {
      const Matrix alone = results_of(network, points.view().rows(i, 1));
      for (std::size_t k = 0; k < 4; ++k)
        ASSERT_EQ(alone(0, k), by_columns(k, i));
    }
}

TEST(TrainedSurrogate, PullBackMatchesCentralDifferences)
{
  const TrainedSurrogate network(physical_encoding(), mixed_layers());
  const Matrix           points = physical_points(100);
  for (const std::size_t k : {0, 2, 3})
    {
      Vector weights(4);
      weights[k] = 1;
      Matrix gradients(100, 2);
      network.pull_back(points, {weights.data(), 100, 4, 0, 1}, gradients);
      for (std::size_t i = 0; i < 100; i += 9)
        for (std::size_t j = 0; j < 2; ++j)
          {
            const double unit  = j == 0 ? points(i, 0) : 1;
            Vector       above = {points(i, 0), points(i, 1)}, below = above;
            above[j] += 1e-6 * unit;
            below[j] -= 1e-6 * unit;
            const double size = k == 3 ? plain_results(above)[3] : 1e-6 + 1e5 / points(i, 0);
            ASSERT_NEAR(gradients(i, j) * unit,
                        (plain_results(above)[k] - plain_results(below)[k]) / 2e-6, 1e-5 * size);
          }
    }
}

TEST(TrainedSurrogate, ReloadedGivesTheSameBits)
{
  const tests::ScratchFolder folder;
  const TrainedSurrogate     network(physical_encoding(), mixed_layers());
  const ArchiveWriter        archive("network");
  network.save(archive);
  archive.save(folder.path / "network");
  const auto reloaded = NeuralSurrogate::load(ArchiveReader(folder.path / "network", "network"), 2);

  const Matrix before = results_of(network, physical_points(7));
  const Matrix after  = results_of(*reloaded, physical_points(7));
  EXPECT_EQ(Vector(before.data(), before.row(7)), Vector(after.data(), after.row(7)));
  EXPECT_EQ(reloaded->n_weights(), 4 * 7 + 3 * 8 * 7 + 8 * 19 + 20 * 7 + 8 * 9);
}

TEST(TrainedSurrogate, LayersThatDoNotFitAreRefused)
{
  std::vector<Layer> layers = mixed_layers();
  layers[2].shortcut        = 1;
  EXPECT_THAT([&] { TrainedSurrogate(physical_encoding(), layers); },
              tests::is_refused_with("do not fit"));
}
