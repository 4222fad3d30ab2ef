#include "support/files.h"
#include "support/refusal.h"

#include <ersatz/base/dense_algebra.h>
#include <ersatz/neural/affine_systems.h>
#include <ersatz/neural/relu_blocks.h>
#include <ersatz/parameters/formula_program.h>
#include <ersatz/parameters/sampling.h>

#include "neural/relu/formula_network.h"

#include <cmath>

namespace ersatz::tests
{
  namespace
  {
    using relu::AffineMap;
    using relu::Network;

    /// Random points of the cube of half-width @p bound, and then some of its corners.
    Matrix
    points_in(std::size_t dimension, double bound, std::size_t count = 200, std::uint64_t seed = 1)
    {
      const ParameterSpace cube("x[" + std::to_string(dimension) + "] in [-1, 1]");
      Matrix               points = random_points(cube, count, seed);
      points.append_rows(corner_points(cube, 16, seed));
      for (std::size_t i = 0; i < points.size(); ++i)
        points.data()[i] *= bound;
      return points;
    }

    Network
    random_network(const std::vector<std::size_t> &widths, std::uint64_t seed)
    {
      std::vector<AffineMap> maps;
      for (std::size_t l = 1; l < widths.size(); ++l)
        maps.emplace_back(
          points_in(widths[l - 1], 1, widths[l], seed + l).view().rows(0, widths[l]),
          Vector(widths[l], 0.3));
      return Network(maps);
    }

    double
    spectral_distance(ConstView a, ConstView b)
    {
      Matrix difference(a);
      for (std::size_t i = 0; i < a.n_rows; ++i)
        for (std::size_t j = 0; j < a.n_columns; ++j)
          difference(i, j) -= b(i, j);
      return right_singular_pairs(difference).values[0];
    }

    double
    value_at(const Network &network, const Vector &point)
    {
      return network.evaluate(as_row(point))(0, 0);
    }
  } // namespace

  TEST(ReluCalculus, JoinedNetworksComputeWhatTheirPartsDo)
  {
    const Network f = random_network({3, 5, 4, 2}, 10), g = random_network({3, 2}, 20);
    const Network h = random_network({2, 6, 3}, 30);
    const Matrix  x = points_in(3, 2), fx = f.evaluate(x), gx = g.evaluate(x);

    EXPECT_LT(spectral_distance(compose(h, f).evaluate(x), h.evaluate(fx)), 1e-13);
    EXPECT_EQ(spectral_distance(chain(h, f).evaluate(x), h.evaluate(fx)), 0);
    EXPECT_EQ(spectral_distance(relu::identity(3, 5).evaluate(x), x), 0);
    EXPECT_EQ(compose(h, f).depth(), 4);
    EXPECT_EQ(chain(h, f).depth(), 5);
    EXPECT_EQ(g.n_weights(), 8);
    EXPECT_EQ(relu::identity(3, 5).n_weights(), 2 * 3 * 5);

    const Matrix both = relu::parallel({f, g}).evaluate(x);
    const Matrix sum  = relu::sum({f, g}, {2, -3}).evaluate(x);
    EXPECT_EQ(spectral_distance(both.view().columns(0, 2), fx), 0);
    EXPECT_EQ(spectral_distance(both.view().columns(2, 2), gx), 0);
    for (std::size_t i = 0; i < sum.size(); ++i)
      EXPECT_NEAR(sum.data()[i], 2 * fx.data()[i] - 3 * gx.data()[i], 1e-13);
    EXPECT_THAT([&] { static_cast<void>(compose(f, g)); }, is_refused_with("cannot be joined"));
  }

  TEST(ReluCalculus, GradientOfAProductIsRightAtKinksToo)
  {
    const Network network = chain(relu::product(1e-11, 2, 2), relu::identity(2, 3));
    Matrix        points  = points_in(2, 1.9, 11);
    points.append_rows(as_row(Vector{0, 1}));
    Matrix gradients(points.n_rows(), 2);
    network.pull_back(points, Matrix(points.n_rows(), 1, 3), gradients);
    for (std::size_t i = 0; i < points.n_rows(); ++i)
      for (std::size_t j = 0; j < 2; ++j)
        EXPECT_NEAR(gradients(i, j), 3 * points(i, 1 - j), 1e-4);
  }

  TEST(ReluCalculus, SavedNetworksLoadUnlessTheyAreUnsound)
  {
    const ScratchFolder folder;
    const Network       network = random_network({3, 4, 2}, 1);
    const auto          reload  = [&](const std::function<void(ArchiveWriter &)> &change) {
      ArchiveWriter archive("network");
      network.save(archive);
      change(archive);
      archive.save(folder.path / "file");
      return Network::load(ArchiveReader(folder.path / "file", "network"), 3);
    };
    const Matrix x = points_in(3, 1);
    EXPECT_EQ(spectral_distance(reload([](auto &) {}).evaluate(x), network.evaluate(x)), 0);

    const auto expect_refusal = [&](const char *name, const auto &entries, const char *cause) {
      EXPECT_THAT([&] { reload([&](ArchiveWriter &archive) { archive.put(name, entries); }); },
                  is_refused_with(cause));
    };
    using Indices = std::vector<std::int64_t>;
    expect_refusal("1/columns", Indices(8, 4), "an input that it does not have");
    expect_refusal("1/columns", Indices(8, -1), "out of range");
    expect_refusal("1/starts", Indices{0, 9, 8}, "do not fit");
    expect_refusal("0/biases", Vector(3), "do not fit");
    expect_refusal("0/biases", Vector(4, NAN), "not finite");
  }

  TEST(ReluBlocks, SquaresErrorIsExactlyAQuarterToTheLevelsPlusOne)
  {
    Matrix grid(4097, 1);
    for (std::size_t i = 0; i < grid.size(); ++i)
      grid(i, 0) = static_cast<double>(i) / 4096;
    for (unsigned int n = 0; n < 12; ++n)
      {
        const Matrix values = relu::sawtooth_square(n).evaluate(grid);
        Vector       errors;
        for (std::size_t i = 0; i < grid.size(); ++i)
          errors.push_back(values(i, 0) - grid(i, 0) * grid(i, 0));
        EXPECT_EQ(*std::min_element(errors.begin(), errors.end()), 0);
        EXPECT_EQ(*std::max_element(errors.begin(), errors.end()), std::pow(4, -(n + 1.0)));
        EXPECT_EQ(relu::sawtooth_square(n).n_weights(), n == 0 ? 1 : 8 * n - 1);
      }
  }

  TEST(ReluBlocks, SquareAndProductMeetEpsilon)
  {
    for (const double bound : {1e-3, 1.0, 2e11})
      for (const double share : {1e-1, 1e-4, 1e-8, 1e-13})
        {
          const double epsilon = share * bound * bound;
          Matrix       x       = points_in(2, bound);
          for (std::size_t i = 0; i < x.n_rows(); ++i)
            x(i, 1) /= 2;
          const Matrix squares  = relu::square(epsilon, bound).evaluate(x.view().columns(0, 1));
          const Matrix products = relu::product(epsilon, bound, bound / 2).evaluate(x);
          for (std::size_t i = 0; i < x.n_rows(); ++i)
            {
              ASSERT_NEAR(squares(i, 0), x(i, 0) * x(i, 0), epsilon);
              ASSERT_NEAR(products(i, 0), x(i, 0) * x(i, 1), epsilon);
            }
        }
    EXPECT_THAT([] { static_cast<void>(relu::square(1e-17, 1)); }, is_refused_with("rounding"));
  }

  TEST(ReluBlocks, MatrixProductMeetsEpsilon)
  {
    const Matrix x = points_in(12 + 8, 5, 50);
    for (const double epsilon : {1e-1, 1e-5, 1e-9})
      {
        const Matrix results = relu::matrix_product({3, 4, 2}, epsilon, 5).evaluate(x);
        for (std::size_t i = 0; i < x.n_rows(); ++i)
          ASSERT_LE(spectral_distance({results.row(i), 3, 2},
                                      product({x.row(i), 3, 4}, {x.row(i) + 12, 4, 2})),
                    epsilon);
      }
  }

  TEST(ReluBlocks, InverseMeetsEpsilonAtTheLargestNorm)
  {
    const Vector unit = {1, 0, 0, 0, 1, 0, 0, 0, 1};
    for (const double contraction : {0.0, 0.3, 0.99})
      for (const double epsilon : {1e-2, 1e-7})
        {
          Matrix x = points_in(9, 1, 30);
          x.append_rows(as_row(unit));
          for (std::size_t i = 0; i < x.n_rows(); ++i)
            {
              const double norm = spectral_distance({x.row(i), 3, 3}, Matrix(3, 3));
              std::for_each(x.row(i), x.row(i + 1), [&](double &a) { a *= contraction / norm; });
            }
          const Matrix results = relu::inverse(3, epsilon, contraction).evaluate(x);
          for (std::size_t i = 0; i < x.n_rows(); ++i)
            {
              Vector matrix(9);
              std::transform(unit.begin(), unit.end(), x.row(i), matrix.begin(), std::minus<>());
              ASSERT_LE(
                spectral_distance({results.row(i), 3, 3},
                                  least_squares({matrix.data(), 3, 3}, {unit.data(), 3, 3})),
                epsilon);
            }
        }
    EXPECT_EQ(relu::n_squarings(1e-3, 10.0 / 12), 6);
    EXPECT_EQ(relu::n_squarings(1e-3, 1000.0 / 1002), 13);
  }

  TEST(ReluBlocks, PiecewiseLinearFunctionsAreExactOnPatchesThatAreNotConvex)
  {
    // A star around node 0, with one triangle missing.
    const std::size_t        n_rays = 10;
    Matrix                   nodes(1 + n_rays, 2);
    std::vector<std::size_t> triangles;
    for (std::size_t k = 1; k <= n_rays; ++k)
      {
        nodes(k, 0) = (k % 2 == 0 ? 3 : 0.4) * std::cos(2 * M_PI * k / n_rays);
        nodes(k, 1) = (k % 2 == 0 ? 3 : 0.4) * std::sin(2 * M_PI * k / n_rays);
        if (k < n_rays)
          triangles.insert(triangles.end(), {0, k, k + 1});
      }
    const Matrix  values  = points_in(nodes.n_rows(), 1, 1);
    const Network network = relu::piecewise_linear(nodes, triangles, values);
    for (std::size_t k = 1; k < n_rays; ++k)
      for (double a = 0; a <= 1; a += 0.0625)
        for (double b = 0; a + b <= 1; b += 0.0625)
          ASSERT_NEAR(value_at(network, {a * nodes(k, 0) + b * nodes(k + 1, 0),
                                         a * nodes(k, 1) + b * nodes(k + 1, 1)}),
                      (1 - a - b) * values(0, 0) + a * values(0, k) + b * values(0, k + 1), 1e-10);
  }

  TEST(FormulaNetwork, ErrorsStayWithinTheirBounds)
  {
    const ParameterSpace space("E in [1e9, 2e11] log; nu in [0.1, 0.49]; a in [-1, 2]");
    Matrix               points = random_points(space, 100, 3);
    points.append_rows(corner_points(space, 8, 3));
    for (const char *text :
         {"3*E - 1e9*a + 2", "E/(1 + nu)", "E*nu/((1 + nu)*(1 - 2*nu))", "a^3*nu - 1/(a - 3)",
          "exp(2*a)*sqrt(E)", "log(E) + sin(3*a)*tanh(nu)", "nu^a + nu^-1.5",
          "abs(a) + min(a, nu) - max(a*a, 1)", "if(nu < 1, a, E) + floor(nu)"})
      {
        const Formula formula = parse_formula(text, space.symbols());
        const Matrix  exact   = evaluate({formula}, points);
        const double  allowed = 1e-6 * spectral_distance(exact, Matrix(exact.n_rows(), 1));
        const relu::FormulaNetwork compiled = relu::compile({formula}, space, {1 / allowed});
        EXPECT_LE(compiled.errors[0], allowed) << text;
        const Matrix values = compiled.network.evaluate(points);
        for (std::size_t i = 0; i < values.size(); ++i)
          {
            ASSERT_NEAR(values(i, 0), exact(i, 0), compiled.errors[0]) << text;
            ASSERT_LE(std::abs(values(i, 0)), compiled.bounds[0]) << text;
          }
      }
  }

  TEST(FormulaNetwork, JumpsPolesAndInfiniteSlopesAreRefusedByName)
  {
    const ParameterSpace space("a in [0, 2]");
    const auto           compiling = [&](const char *text) {
      return [&space, text] {
        static_cast<void>(relu::compile({parse_formula(text, space.symbols())}, space, {1}));
      };
    };
    EXPECT_THAT(compiling("2 + floor(a)"), is_refused_with("floor(a)", "jump"));
    EXPECT_THAT(compiling("1/(a - 1)"), is_refused_with("divisor"));
    EXPECT_THAT(compiling("sqrt(a)"), is_refused_with("sqrt(a)", "slope"));
  }

  TEST(AffineSystems, GeneratorsHaveDepthThreeAndVanishingMoments)
  {
    EXPECT_EQ(value_at(relu::bump(), {0.5, -0.5}), 1);
    EXPECT_EQ(value_at(relu::bump(), {1, 0.75}), 0.25);
    EXPECT_EQ(value_at(relu::bump(), {0, 1.5}), 0);
    EXPECT_EQ(value_at(relu::affine_copy(relu::bump(), {4, 2, 0, 1}, {3, 5}), {2.875, 5.75}), 0.25);
    for (const Network &generator : {relu::wavelet_generator(), relu::shearlet_generator()})
      {
        EXPECT_EQ(generator.depth(), 3);
        EXPECT_GE(value_at(generator, {0, 0}), 1);
        for (const auto &[a, b] : {std::pair(0, 0), {1, 0}, {0, 1}})
          {
            double moment = 0;
            for (double x = -3.125; x < 3; x += 0.25)
              for (double y = -3.0625; y < 3; y += 0.25)
                moment += std::pow(x, a) * std::pow(y, b) * value_at(generator, {x, y});
            EXPECT_NEAR(moment, 0, 1e-12);
          }
      }
  }

  TEST(AffineSystems, AnElementIsRecoveredAtAnyResolution)
  {
    const Matrix points = sobol_points(ParameterSpace("x[2] in [0, 1]"), 512, 1);
    for (const unsigned int resolution : {32, 45})
      {
        // Its centre is the corner pixel's, so that the square cuts it off.
        const Network element  = relu::affine_copy(relu::shearlet_generator(2), {4, 2, 0, 4},
                                                   {0.5 / resolution, 0.5 / resolution});
        const auto    function = [&](double x, double y) {
          return element.evaluate(as_row(Vector{x, y}))(0, 0);
        };
        const Network sum =
          relu::approximate(function, {4}, {relu::AffineFamily::shearlets, resolution})[0];
        EXPECT_LT(spectral_distance(sum.evaluate(points), element.evaluate(points)), 1e-4);
      }
    EXPECT_EQ(relu::approximate([](double, double) { return 0; }, {4})[0].n_weights(), 0);
  }

  TEST(AffineSystems, ShearletsBeatWaveletsOnACurvedEdgeWithLinearlyManyWeights)
  {
    const auto   disc   = [](double x, double y) { return std::hypot(x - 0.5, y - 0.45) < 0.33; };
    const Matrix points = sobol_points(ParameterSpace("x[2] in [0, 1]"), 4096, 1);
    Matrix       exact(points.n_rows(), 1);
    for (std::size_t i = 0; i < exact.size(); ++i)
      exact(i, 0) = disc(points(i, 0), points(i, 1));

    Vector last_errors;
    for (const auto family : {relu::AffineFamily::wavelets, relu::AffineFamily::shearlets})
      {
        const std::vector<Network> sums = relu::approximate(disc, {16, 128}, {family, 64});
        EXPECT_LE(sums[1].n_weights(), 128 * 2 * relu::wavelet_generator().n_weights());
        last_errors.push_back(spectral_distance(sums[1].evaluate(points), exact));
        EXPECT_LT(last_errors.back(), 0.7 * spectral_distance(sums[0].evaluate(points), exact));
      }
    EXPECT_LT(last_errors[1], last_errors[0]);
  }
} // namespace ersatz::tests
