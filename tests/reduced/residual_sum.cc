#include "reduced/residual_sum.h"
#include "reduced/block_algebra.h"

#include <ersatz/base/dense_algebra.h>

#include <gtest/gtest.h>

#include <cmath>
#include <random>

namespace ersatz::tests
{
  namespace
  {
    constexpr std::size_t n_rows = 259, n_products = 16200;

    /// Rows that shrink slowly, in columns of very different sizes, and products to fit them. The
    /// tails are so loose that all rows are taken.
    struct LargeResidual
    {
      LargeResidual()
      {
        std::mt19937                           generator(1);
        std::uniform_real_distribution<double> uniform(-1, 1);
        factor.rows = Matrix(n_rows, n_products);
        for (std::size_t k = 0; k < n_products; ++k)
          {
            const double size = std::pow(10, 60 * uniform(generator));
            factor.weights.push_back(1 / (size * size));
            for (std::size_t i = 0; i < n_rows; ++i)
              factor.rows(i, k) = uniform(generator) / size / double(50 + i);
            for (std::size_t lane = 0; lane < max_lanes; ++lane)
              products(lane, k) = size * uniform(generator);
          }
        factor.tails.assign(n_rows, 100);
        factor.tails.push_back(0);
      }

      /// The bounds of @p count points from @p first on, as one block.
      [[nodiscard]] PerLane<double>
      bounds(std::size_t first, std::size_t count, BoundEffort effort) const
      {
        Workspace  workspace(count);
        const View block = workspace.gather(products.view().rows(first, count));
        return sum_residual_rows(factor, in_single, block, sum_of_squares(factor.weights, block),
                                 {}, effort);
      }

      ResidualFactor             factor;
      Matrix                     products{max_lanes, n_products};
      MadeOnDemand<SingleFactor> in_single;
    };
  } // namespace

  TEST(ResidualSum, SinglePrecisionWidensABoundALittleAndOnlyWhereItSuffices)
  {
    LargeResidual residual;

    // No row sees all but 1e-7 of the last point's products.
    Matrix scaled = residual.factor.rows;
    for (std::size_t i = 0; i < scaled.size(); ++i)
      scaled.data()[i] /= residual.factor.weights[i % n_products];
    const View   last  = residual.products.view().rows(max_lanes - 1, 1);
    const Matrix along = least_squares(product(residual.factor.rows, scaled.view().transposed()),
                                       product(residual.factor.rows, last.transposed()));
    multiply(along.view().transposed(), scaled, last, -(1 - 1e-7), 1);

    const PerLane<double> exact = residual.bounds(0, max_lanes, BoundEffort::smooth);
    const PerLane<double> quick = residual.bounds(0, max_lanes, BoundEffort::quick);
    const PerLane<double> half  = residual.bounds(lane_group, lane_group, BoundEffort::quick);
    for (std::size_t lane = 0; lane + 1 < max_lanes; ++lane)
      {
        EXPECT_GT(quick[lane], exact[lane]);
        EXPECT_LT(quick[lane], 1.0051 * exact[lane]);
      }
    EXPECT_LT(exact.back(), 1e-6 * exact.front());
    EXPECT_EQ(quick.back(), exact.back());
    for (std::size_t lane = 0; lane < lane_group; ++lane)
      EXPECT_EQ(half[lane], quick[lane_group + lane]);
    EXPECT_NEAR(residual.bounds(0, 1, BoundEffort::quick)[0] / exact[0], 1, 1e-12);
  }
} // namespace ersatz::tests
