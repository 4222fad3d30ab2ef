#include <ersatz/base/dense_algebra.h>
#include <ersatz/base/exceptions.h>

#include <gmock/gmock.h>

#include <cmath>
#include <random>

using namespace ersatz;

namespace
{
  Matrix
  random_matrix(std::size_t n_rows, std::size_t n_columns, std::mt19937 &engine)
  {
    Matrix matrix(n_rows, n_columns);
    std::generate_n(matrix.data(), matrix.size(),
                    [&] { return std::uniform_real_distribution(-1.0, 1.0)(engine); });
    return matrix;
  }
} // namespace

TEST(DenseAlgebra, ProductMatchesItsDefinitionForAnyStridesAndSizes)
{
  std::mt19937 engine(1);
  const auto   part_of = [&](Matrix &store, std::size_t n_rows, std::size_t n_columns) {
    return (engine() % 2 ? store.view() : store.view().transposed())
      .rows(1, n_rows)
      .columns(2, n_columns);
  };
  for (int trial = 0; trial < 500; ++trial)
    {
      Matrix            stores[] = {random_matrix(7, 8, engine), random_matrix(8, 7, engine),
                                    random_matrix(7, 9, engine)};
      const std::size_t m = engine() % 5, n = engine() % 5, k = engine() % 5;
      View              a = part_of(stores[0], m, k);
      const View        b = part_of(stores[1], k, n), c = part_of(stores[2], m, n);
      if (trial % 5 == 0)
        a.row_stride = 0;

      Matrix expected(c);
      multiply(a, b, c, 2, -1);
      for (std::size_t i = 0; i < m; ++i)
        for (std::size_t j = 0; j < n; ++j)
          {
            for (std::size_t l = 0; l < k; ++l)
              expected(i, j) -= 2 * a(i, l) * b(l, j);
            ASSERT_NEAR(c(i, j), -expected(i, j), 1e-14) << trial;
          }
    }
}

TEST(DenseAlgebra, EigenpairsOfTheSecondDifferenceAreSines)
{
  const std::size_t  n = 7;
  Matrix             matrix(n, n);
  BasicMatrix<float> single(n, n);
  for (std::size_t i = 0; i < n; ++i)
    for (std::size_t j = 0; j < n; ++j)
      matrix(i, j) = single(i, j) = i == j ? 2 : i == j + 1 || j == i + 1 ? -1 : 0;

  const Spectrum<double> spectrum = symmetric_eigenpairs(matrix);
  for (std::size_t i = 0; i < n; ++i)
    {
      const double angle = M_PI * (n - i) / (n + 1);
      EXPECT_NEAR(spectrum.values[i], 2 - 2 * std::cos(angle), 1e-14);
      EXPECT_NEAR(symmetric_eigenpairs(single).values[i], 2 - 2 * std::cos(angle), 1e-5);
      EXPECT_NEAR(spectrum.vectors(i, 1) / spectrum.vectors(i, 0), 2 * std::cos(angle), 1e-13);
    }
  matrix(0, 0) = NAN;
  EXPECT_THROW((void)symmetric_eigenpairs(matrix), ExcSolverFailure);
}

TEST(DenseAlgebra, SingularVectorsDiagonaliseTheGramMatrix)
{
  std::mt19937 engine(2);
  for (const Matrix &a : {random_matrix(3, 8, engine), random_matrix(8, 3, engine)})
    {
      const Spectrum<double> spectrum = right_singular_pairs(a);
      ASSERT_EQ(spectrum.values.size(), 3);
      EXPECT_TRUE(std::is_sorted(spectrum.values.rbegin(), spectrum.values.rend()));
      const Matrix images = product(a, spectrum.vectors.view().transposed());
      const Matrix gram   = product(images.view().transposed(), images);
      for (std::size_t i = 0; i < 3; ++i)
        for (std::size_t j = 0; j < 3; ++j)
          EXPECT_NEAR(gram(i, j), i == j ? std::pow(spectrum.values[i], 2) : 0, 1e-13);
    }
}

TEST(DenseAlgebra, LeastSquaresGivesTheSolutionOfLeastNorm)
{
  const double heights[] = {1, 2, 6};
  const Matrix tall      = least_squares(Matrix(3, 2, 1.0), {heights, 3, 1});
  EXPECT_THAT(Vector(tall.data(), tall.data() + tall.size()),
              testing::Pointwise(testing::DoubleNear(1e-14), Vector{1.5, 1.5}));

  const Matrix wide = least_squares(Matrix(1, 4, 1.0), {heights, 1, 3});
  ASSERT_EQ(wide.n_rows(), 4);
  EXPECT_NEAR(wide(3, 2), 1.5, 1e-14);
}
