// Ranks: 1 4

#include "basis/pod.h"

#include "support/opaque_model.h"
#include "support/thermal_block.h"

#include <ersatz/base/dense_algebra.h>

#include <cmath>

namespace ersatz::tests
{
  namespace
  {
    /// On four ranks, two groups of two.
    struct Decomposition
    {
      Decomposition(const ThermalBlock &block,
                    std::size_t         n_snapshots,
                    std::size_t         n_held_out,
                    std::size_t         n_modes)
        : ranks(MPI_COMM_WORLD, Communicator(MPI_COMM_WORLD).size() == 4 ? 2 : 1)
        , model(block.make(ranks.group))
        , set(model, n_snapshots, n_held_out, ranks, {})
        , pod(proper_orthogonal_decomposition(set, n_modes, {}))
      {}

      Matrix
      products(ConstView a, ConstView b)
      {
        return dot_products(a, model.inner_product().apply(b), ranks.group);
      }

      Vector
      solution(std::size_t index)
      {
        return model.solve(
          Vector(pod.snapshots.points.row(index), pod.snapshots.points.row(index + 1)));
      }

      RankGroups  ranks;
      OpaqueModel model;
      SnapshotSet set;
      Pod         pod;
    };

    ThermalBlock
    nine_blocks()
    {
      ThermalBlock block;
      block.n_blocks_x = block.n_blocks_y = 3;
      block.parameters                    = "k[9] in [0.1, 10] log";
      return block;
    }
  } // namespace

  TEST(Pod, RandomisedModesAreNearlyAsGoodAsExactOnes)
  {
    const std::size_t n_snapshots = 120, n_modes = 12;
    Decomposition     made(nine_blocks(), n_snapshots, 0, n_modes);

    Matrix solutions(0, made.pod.modes.n_columns());
    double achieved = 0;
    for (std::size_t i = 0; i < n_snapshots; ++i)
      {
        Vector solution = made.solution(i);
        for (double &entry : solution)
          entry /= made.pod.snapshots.norms[i];
        solutions.append_rows(as_row(solution));
        achieved += std::pow(made.pod.snapshots.remainders[i] / made.pod.snapshots.norms[i], 2);
      }
    const Vector energies = symmetric_eigenpairs(made.products(solutions, solutions).view()).values;
    const double best     = std::accumulate(energies.begin() + n_modes, energies.end(), 0.0);
    EXPECT_GE(achieved, best * (1 - 1e-9));
    EXPECT_LE(achieved, best * 1.01);
  }

  TEST(Pod, CoefficientsAndRemaindersAreThoseOfTheProjection)
  {
    ThermalBlock block;
    block.parameters = "k[4] in [0.5, 2]; g in [-1, 1]";
    block.left_value = "g";
    for (const std::size_t n_modes : {5, 25})
      {
        Decomposition    made(block, 80, 10, n_modes);
        const Snapshots &snapshots = made.pod.snapshots;
        const Matrix     gram      = made.products(made.pod.modes, made.pod.modes);
        for (std::size_t m = 0; m < gram.n_rows(); ++m)
          for (std::size_t n = 0; n < gram.n_rows(); ++n)
            EXPECT_NEAR(gram(m, n), m == n ? 1 : 0, 1e-12);

        for (const std::size_t i : {0, 37, 79})
          {
            Vector rest = made.solution(i);
            for (std::size_t j = 0; j < rest.size(); ++j)
              rest[j] -= snapshots.points(i, 4) * made.model.liftings()[0].vector[j];
            multiply(snapshots.coefficients.view().rows(i, 1), made.pod.modes, as_row(rest), -1, 1);
            EXPECT_NEAR(std::sqrt(made.products(as_row(rest), as_row(rest))(0, 0)),
                        snapshots.remainders[i], 1e-8 * snapshots.remainders[i] + 1e-13);
            EXPECT_NEAR(made.products(as_row(rest), made.pod.modes)(0, 0), 0, 1e-12);
          }
      }
  }

  TEST(Pod, HeldOutSnapshotsHaveNoPartInTheModes)
  {
    const Decomposition made(nine_blocks(), 10, 4, 100);
    ASSERT_EQ(made.pod.modes.n_rows(), 6U);
    for (std::size_t i = 0; i < 10; ++i)
      EXPECT_EQ(made.pod.snapshots.remainders[i] > 1e-10 * made.pod.snapshots.norms[i], i >= 6)
        << i;
  }

  TEST(Pod, DegenerateSetsGiveTheSmallestBasis)
  {
    const auto n_modes = [](const char *parameters, const char *source, unsigned int n_cells) {
      ThermalBlock block;
      block.n_cells    = n_cells;
      block.parameters = parameters;
      block.source     = source;
      return Decomposition(block, 60, 0, 10).pod.modes.n_rows();
    };
    EXPECT_EQ(n_modes("k[4] in [1, 1]; q in [-1, 1]", "max(q, 0)", 12), 1U);
    EXPECT_EQ(n_modes("k[4] in [1, 2]", "0", 12), 0U);
    // One unknown is free.
    EXPECT_EQ(n_modes("k[4] in [1, 2]", "1", 2), 1U);
  }
} // namespace ersatz::tests
