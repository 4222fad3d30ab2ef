#include "reduced/block_algebra.h"
#include "reduced/cholesky.h"
#include "reduced/panel_matrix.h"
#include "reduced/solve_rounding.h"

#include <ersatz/base/dense_algebra.h>
#include <ersatz/base/slices.h>

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <cmath>
#include <random>
#include <utility>

namespace ersatz::tests
{
  namespace
  {
    Matrix
    random_matrix(std::size_t n_rows, std::size_t n_columns, double lower = -1)
    {
      static std::mt19937                    generator(1);
      std::uniform_real_distribution<double> uniform(lower, 1);
      Matrix                                 matrix(n_rows, n_columns);
      std::generate_n(matrix.data(), matrix.size(), [&] { return uniform(generator); });
      return matrix;
    }

    /// Runs @p check with each instruction set that this processor has, and each block width.
    void
    for_all_targets_and_widths(const std::function<void(Workspace &)> &check)
    {
      for (std::int64_t targets = hwy::SupportedTargets(); targets != 0; targets &= targets - 1)
        for (const std::size_t width : {std::size_t(1), lane_group, max_lanes})
          {
            SCOPED_TRACE(std::string(hwy::TargetName(targets & -targets)) + ", width " +
                         std::to_string(width));
            hwy::SetSupportedTargetsForTest(targets);
            Workspace workspace(width);
            check(workspace);
          }
      hwy::SetSupportedTargetsForTest(0);
    }

    /// Positive definite terms of very different sizes, as PackedOperator takes them.
    Matrix
    random_terms(std::size_t size, const Vector &magnitudes)
    {
      Matrix terms(size, size * magnitudes.size());
      for (std::size_t q = 0; q < magnitudes.size(); ++q)
        {
          const Matrix root = random_matrix(size, 2 * size + 2);
          const Matrix term = product(root, root.view().transposed());
          for (std::size_t i = 0; i < size; ++i)
            for (std::size_t j = 0; j < size; ++j)
              terms(i, j * magnitudes.size() + q) = magnitudes[q] * term(i, j);
        }
      return terms;
    }

    /// Solves twice with the leading @p n_unknowns, and checks the residuals.
    template <typename Number>
    void
    check_solves(Workspace  &workspace,
                 std::size_t size,
                 std::size_t n_unknowns,
                 double      tolerance,
                 std::size_t n_terms = 3)
    {
      Vector magnitudes = {1e-60, 1, 1e60};
      magnitudes.resize(n_terms, 1);
      const Matrix                 terms = random_terms(size, magnitudes);
      const PackedOperator<Number> packed(terms, n_terms);
      const View theta = workspace.gather(random_matrix(workspace.width, n_terms, 0.1));
      for (std::size_t i = 0; i < n_terms * workspace.width; ++i)
        theta.data[i] /= magnitudes[i / workspace.width];

      BlockSolver<Number> solver(packed, theta, n_unknowns, true, workspace);
      for (int repeat = 0; repeat < 2; ++repeat)
        {
          const Matrix loads    = random_matrix(workspace.width, size);
          const View   solution = workspace.gather(loads);
          const View   products = workspace.block(n_terms * size);
          solver.solve(solution);
          form_products(theta, solution, products);
          const Matrix images = product(terms, products);
          for (std::size_t i = 0; i < size; ++i)
            for (std::size_t lane = 0; lane < workspace.width; ++lane)
              ASSERT_NEAR(i < n_unknowns ? loads(lane, i) + images(i, lane) : solution(i, lane), 0,
                          tolerance)
                << "size " << size << ", row " << i;
        }
    }

    /// For solutions whose entries fall by about @p decay from one to the next.
    double
    largest_share_of_allowance(Workspace &workspace, std::size_t size, double decay)
    {
      const Matrix terms      = random_terms(size, {1, 1});
      const View   theta      = workspace.gather(random_matrix(workspace.width, 2, 0.1));
      const View   continuity = workspace.zeros(1);
      for (std::size_t q = 0; q < 2; ++q)
        {
          const Matrix term(ConstView{terms.data() + q, size, size, 2 * size, 2});
          const double largest = symmetric_eigenpairs(term.view()).values.front();
          for (std::size_t lane = 0; lane < workspace.width; ++lane)
            continuity(0, lane) += theta(q, lane) * largest;
        }

      const View solution = workspace.gather(random_matrix(workspace.width, size));
      const View products = workspace.block(2 * size);
      for (std::size_t i = 0; i < size * workspace.width; ++i)
        solution.data[i] *= std::pow(decay, i / workspace.width);
      form_products(theta, solution, products);
      const Matrix loads = product(terms, products);
      copy_block(loads, solution);
      const PackedOperator<float> packed(terms, 2);
      BlockSolver<float>(packed, theta, size, false, workspace).solve(solution);

      form_products(theta, solution, products);
      const View misses = workspace.block(size);
      multiply_block(terms, products, misses);
      add_block(loads, misses);
      const PerLane<double> squares = sum_of_products(misses, misses),
                            bounds  = SolveRounding(terms, 2).bound(theta, continuity, solution);
      double share                  = 0;
      for (std::size_t lane = 0; lane < workspace.width; ++lane)
        share = std::max(share, std::sqrt(squares[lane]) / bounds[lane]);
      return share;
    }
  } // namespace

  TEST(Kernels, CholeskySolvesAnyLeadingPartInBothPrecisions)
  {
    for_all_targets_and_widths([](Workspace &workspace) {
      for (const std::size_t size : {0, 1, 3, 4, 5, 8, 9, 11, 12, 13, 16, 21, 46})
        for (const std::size_t n_unknowns : {size, size * 2 / 3})
          {
            check_solves<double>(workspace, size, n_unknowns, 1e-13);
            if (workspace.width > 1)
              check_solves<float>(workspace, size, n_unknowns, 2e-5);
            else
              check_solves<double>(workspace, size, n_unknowns, 1e-13, 25);
          }
    });
  }

  TEST(Kernels, SinglePrecisionMissesItsEquationsByNoMoreThanItsAllowance)
  {
    for_all_targets_and_widths([](Workspace &workspace) {
      for (const std::size_t size : {1, 6, 37})
        for (const double decay : {1.0, 0.5, 1e-3})
          if (workspace.width > 1)
            {
              const double share = largest_share_of_allowance(workspace, size, decay);
              EXPECT_LE(share, 1) << "size " << size << ", decay " << decay;
              EXPECT_GE(share, 1e-3) << "size " << size << ", decay " << decay;
            }
    });
  }

  TEST(Kernels, AnIndefiniteMatrixSpoilsOnlyItsOwnLane)
  {
    const PackedOperator<double> packed(random_terms(6, {1}), 1);
    Workspace                    workspace(lane_group);
    const View                   theta = workspace.gather(Matrix(1, 1, 1.0));
    const View                   sides = workspace.gather(Matrix(1, 6, 1.0));
    theta(0, 3)                        = -1;
    BlockSolver<double>(packed, theta, 6, false, workspace).solve(sides);
    for (std::size_t lane = 0; lane < lane_group; ++lane)
      EXPECT_EQ(std::isnan(sides(0, lane)), lane == 3);
  }

  TEST(Kernels, AnIndefiniteMatrixGivesOnePointNaN)
  {
    for (const std::size_t size : {1, 6, 20})
      {
        const PackedOperator<double> packed(random_terms(size, {1}), 1);
        Workspace                    workspace(1);
        const View                   sides = workspace.gather(Matrix(1, size, 1.0));
        const Matrix                 theta(1, 1, -1.0);
        BlockSolver<double>(packed, theta, size, false, workspace).solve(sides);
        EXPECT_TRUE(std::isnan(sides(0, 0))) << size;
      }
  }

  TEST(Kernels, APanelMatrixKeepsItsRowsAndProducts)
  {
    for_all_targets_and_widths([](Workspace &workspace) {
      for (const std::size_t n_rows : {3, 64, 150, 450})
        {
          const Matrix      matrix = random_matrix(n_rows, 19);
          const PanelMatrix panels(matrix);
          const View        block    = workspace.gather(random_matrix(workspace.width, 19));
          const View        result   = workspace.block(n_rows);
          const Matrix      expected = product(matrix, block);
          panels.multiply(block, result);
          for (std::size_t i = 0; i < expected.size(); ++i)
            ASSERT_NEAR(result.data[i], expected.data()[i], 1e-13);
          for (std::size_t i = 0; i < n_rows; ++i)
            ASSERT_EQ(row_of(panels.row(i), 0), row_of(matrix, i));
        }
    });
  }

  TEST(Kernels, OneNumberOutOfRangeIsFoundInAnyPlace)
  {
    for_all_targets_and_widths([](Workspace &workspace) {
      const Vector lower(19, -1), upper(19, 1);
      const View   block = workspace.gather(random_matrix(workspace.width, lower.size()));
      block(3, 0)        = 1;
      ASSERT_TRUE(all_are_within(lower, upper, block));
      for (std::size_t i = 0; i < block.n_rows * block.n_columns; ++i)
        for (const double outside : {-1.001, 1.001, std::nan("")})
          {
            const double inside = std::exchange(block.data[i], outside);
            ASSERT_FALSE(all_are_within(lower, upper, block));
            block.data[i] = inside;
          }
    });
  }

  TEST(Kernels, ProductsMatchBlasForAllShapesAndBothOrders)
  {
    for_all_targets_and_widths([](Workspace &workspace) {
      for (const std::size_t n_rows : {1, 7, 79})
        for (const std::size_t length : {0, 1, 11, 1030})
          {
            const Matrix matrix = random_matrix(n_rows, length);
            const Matrix turned(matrix.view().transposed());
            const View   block    = workspace.gather(random_matrix(workspace.width, length));
            const Matrix expected = product(matrix, block);
            for (const ConstView view : {matrix.view(), turned.view().transposed()})
              {
                const View result = workspace.block(n_rows);
                multiply_block(view, block, result);
                for (std::size_t i = 0; i < expected.size(); ++i)
                  ASSERT_NEAR(result.data[i], expected.data()[i], 1e-12);
              }
          }
    });
  }

  TEST(Kernels, ProductsOfLongRowsMatchBlas)
  {
    const Matrix many = random_matrix(23, 1301), few = random_matrix(11, 1301);
    const Matrix dots = product(few, many.view().transposed());
    Matrix       sums = few;
    multiply(dots, many, sums, 1, 1);
    for_all_targets_and_widths([&](Workspace &) {
      Matrix found_dots(11, 23), found_sums = few;
      add_dot_products(few, many, found_dots);
      add_combinations(found_dots, many, found_sums);
      for (std::size_t i = 0; i < sums.size(); ++i)
        ASSERT_NEAR(found_sums.data()[i], sums.data()[i], 1e-11);
    });
  }

  TEST(Kernels, SumsMatchPlainLoops)
  {
    for_all_targets_and_widths([](Workspace &workspace) {
      const Matrix row = random_matrix(1, 19);
      const Vector weights(row.data(), row.row(1));
      const View   a = workspace.gather(random_matrix(workspace.width, 19));
      const View   b = workspace.gather(random_matrix(workspace.width, 19));
      for (std::size_t lane = 0; lane < workspace.width; ++lane)
        {
          double products = 0, squares = 0, magnitudes = 0;
          for (std::size_t k = 0; k < 19; ++k)
            {
              products += a(k, lane) * b(k, lane);
              squares += weights[k] * b(k, lane) * b(k, lane);
              magnitudes += weights[k] * std::abs(b(k, lane));
            }
          EXPECT_NEAR(sum_of_products(a, b)[lane], products, 1e-14);
          EXPECT_NEAR(sum_of_squares(weights, b)[lane], squares, 1e-14);
          EXPECT_NEAR(sum_of_magnitudes(weights, b)[lane], magnitudes, 1e-14);
        }
    });
  }
} // namespace ersatz::tests
