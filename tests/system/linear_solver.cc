// Ranks: 1 3
#include <ersatz/system/linear_solver.h>

#include "support/refusal.h"
#include "support/thermal_block.h"

#include <Epetra_CrsMatrix.h>

#include <random>

namespace ersatz::tests
{
  namespace
  {
    /// Unknown i belongs to rank i modulo the number of ranks.
    std::shared_ptr<const Partition>
    scattered_partition(std::size_t n_dofs)
    {
      Partition partition = {MPI_COMM_WORLD, n_dofs, {}};
      for (std::size_t i = partition.communicator.rank(); i < n_dofs;
           i += partition.communicator.size())
        partition.owned.push_back(i);
      return std::make_shared<Partition>(partition);
    }

    double
    test_value(std::size_t vector, std::size_t unknown)
    {
      return std::sin(1. + 3. * vector + 0.7 * unknown * (vector + 1));
    }

    Matrix
    test_vectors(const Partition &partition, std::size_t n_vectors)
    {
      Matrix vectors(n_vectors, partition.owned.size());
      for (std::size_t v = 0; v < n_vectors; ++v)
        for (std::size_t i = 0; i < partition.owned.size(); ++i)
          vectors(v, i) = test_value(v, partition.owned[i]);
      return vectors;
    }

    /// A chain of springs of which only the first unknown need be fixed.
    EntryMap
    chain(unsigned int n_dofs, double stiffness)
    {
      EntryMap entries;
      for (unsigned int i = 0; i + 1 < n_dofs; ++i)
        for (const unsigned int a : {i, i + 1})
          for (const unsigned int b : {i, i + 1})
            entries[a][b] += a == b ? stiffness : -stiffness;
      return entries;
    }

    std::vector<bool>
    fixed_below(const Partition &partition, std::size_t end)
    {
      std::vector<bool> fixed;
      for (const std::uint32_t i : partition.owned)
        fixed.push_back(i < end);
      return fixed;
    }

    SolverOptions
    of_kind(SolverOptions::Kind kind)
    {
      SolverOptions options;
      options.kind = kind;
      return options;
    }

    const auto both_kinds = {SolverOptions::Kind::direct, SolverOptions::Kind::multigrid};
  } // namespace

  TEST(SparseMatrix, ProductsMatchTheSumOverEntriesForEveryBlockSize)
  {
    const EntryMap entries = ThermalBlock().stiffness(1);
    for (const auto &partition : {even_partition(MPI_COMM_WORLD, 169), scattered_partition(169)})
      for (const std::size_t n_vectors : {0, 1, 2, 3, 7, 11})
        {
          const SparseMatrix matrix   = matrix_from(partition, entries);
          const Matrix       vectors  = test_vectors(*partition, n_vectors);
          const Matrix       products = matrix.apply(vectors);
          const Matrix       absolute = matrix.apply_absolute(vectors);
          for (std::size_t v = 0; v < n_vectors; ++v)
            for (std::size_t i = 0; i < partition->owned.size(); ++i)
              {
                double sum = 0, absolute_sum = 0;
                if (entries.count(partition->owned[i]) > 0)
                  for (const auto &[column, value] : entries.at(partition->owned[i]))
                    {
                      sum += value * test_value(v, column);
                      absolute_sum += std::abs(value * test_value(v, column));
                    }
                EXPECT_NEAR(products(v, i), sum, 1e-14);
                EXPECT_NEAR(absolute(v, i), absolute_sum, 1e-14);
              }
        }
  }

  TEST(SparseMatrix, StoresOnlyTheRowsAndColumnsThatItTouches)
  {
    const SparseMatrix matrix = matrix_from(even_partition(MPI_COMM_WORLD, 1000), chain(3, 1));
    EXPECT_EQ(matrix.trilinos_matrix().NumGlobalRows(), 3);
    EXPECT_LE(matrix.trilinos_matrix().NumMyCols(), 3);
  }

  TEST(SparseMatrix, AColumnOutOfRangeOnOneRankIsRefusedOnAll)
  {
    EXPECT_THAT(
      [] {
        matrix_from(even_partition(MPI_COMM_WORLD, 9), {{8, {{9, 1.}}}});
      },
      is_refused_with("do not fit"));
  }

  TEST(MatrixSum, EqualsTheSumOfProductsWithOverlappingAndEmptyTerms)
  {
    const auto                      partition = scattered_partition(169);
    const std::vector<SparseMatrix> terms = {matrix_from(partition, ThermalBlock().stiffness(0)),
                                             matrix_from(partition, {}),
                                             matrix_from(partition, chain(100, 2))};
    const MatrixSum                 sum(terms);
    SparseMatrix                    matrix  = sum.make({1, 1, 1});
    const Vector                    weights = {-2, 5, 0.25};
    sum.update(weights, matrix);

    const Matrix vectors    = test_vectors(*partition, 2);
    Matrix       difference = matrix.apply(vectors);
    for (std::size_t q = 0; q < terms.size(); ++q)
      terms[q].add_product(vectors, -weights[q], difference);
    for (std::size_t k = 0; k < difference.size(); ++k)
      EXPECT_NEAR(difference.data()[k], 0, 1e-13);
  }

  TEST(LinearSolver, RecoversKnownSolutionsInAnyUnitsAndAfterRefactoring)
  {
    const ThermalBlock plate = {40, 1, 1};
    for (const auto kind : both_kinds)
      for (const auto &partition :
           {even_partition(MPI_COMM_WORLD, 1681), scattered_partition(1681)})
        {
          const std::vector<bool> fixed  = fixed_below(*partition, 41);
          const auto              solver = LinearSolver::create(*partition, fixed, of_kind(kind));
          const MatrixSum         sum({matrix_from(partition, plate.stiffness(0))});
          Matrix exact = test_vectors(*partition, kind == SolverOptions::Kind::direct ? 35 : 3);
          for (std::size_t v = 0; v < exact.n_rows(); ++v)
            for (std::size_t i = 0; i < fixed.size(); ++i)
              exact(v, i) *= fixed[i] || v == 1 ? 0 : 1;

          for (const double scale : {2e11, 1e-9})
            {
              const SparseMatrix matrix = sum.make({scale});
              solver->factor(matrix);
              const Matrix solutions = solver->solve(matrix.apply(exact));
              double       error     = 0;
              for (std::size_t k = 0; k < exact.size(); ++k)
                error = std::max(error, std::abs(solutions.data()[k] - exact.data()[k]));
              EXPECT_LT(error, 1e-10) << solver->name() << " at the scale " << scale;
            }
        }
  }

  TEST(LinearSolver, MultigridSolvesEachOfManyLoadsAsTheMatrixDrifts)
  {
    // Of these changes, some keep the last cycle. The springs hardly show on the diagonal, but
    // without them the kept cycle converges so slowly that it is given up.
    const ThermalBlock plate     = {40, 2, 1};
    const auto         partition = scattered_partition(1681);
    EntryMap           springs;
    for (std::uint32_t i = 41; i < 1681; ++i)
      springs[i][i] = 1;
    const MatrixSum         sum({matrix_from(partition, plate.stiffness(0)),
                                 matrix_from(partition, plate.stiffness(1)),
                                 matrix_from(partition, springs)});
    const std::vector<bool> fixed = fixed_below(*partition, 41);
    const auto              solver =
      LinearSolver::create(*partition, fixed, of_kind(SolverOptions::Kind::multigrid));
    Matrix exact = test_vectors(*partition, 11);
    for (std::size_t v = 0; v < exact.n_rows(); ++v)
      for (std::size_t i = 0; i < fixed.size(); ++i)
        exact(v, i) *= fixed[i] ? 0 : 1;

    for (const Vector &weights : std::vector<Vector>{
           {1, 1, 0}, {1, 3, 0}, {1e60, 2e60, 0}, {1e-60, 1e-57, 0}, {1, 1, 1}, {1, 1, 0}})
      {
        const SparseMatrix matrix = sum.make(weights);
        solver->factor(matrix);
        const Matrix solutions = solver->solve(matrix.apply(exact));
        double       error     = 0;
        for (std::size_t k = 0; k < exact.size(); ++k)
          error = std::max(error, std::abs(solutions.data()[k] - exact.data()[k]));
        EXPECT_LT(error, 1e-8) << weights[0] << ", " << weights[1] << ", " << weights[2];
      }
  }

  TEST(LinearSolver, ASlenderBeamIsSolvedToNineDigits)
  {
    // Fourth differences have a condition number near 1e12 here, and exact entries.
    const unsigned int n = 500;
    EntryMap           entries;
    const double       stencil[3] = {1, -2, 1};
    for (unsigned int i = 0; i + 2 < n; ++i)
      for (unsigned int a = 0; a < 3; ++a)
        for (unsigned int b = 0; b < 3; ++b)
          entries[i + a][i + b] += 2e11 * stencil[a] * stencil[b];
    const auto partition = even_partition(MPI_COMM_WORLD, n);
    const auto solver    = LinearSolver::create(*partition, fixed_below(*partition, 2), {});
    solver->factor(matrix_from(partition, entries));

    Vector load;
    for (const std::uint32_t i : partition->owned)
      load.push_back(i == n - 1 ? 2e11 : 0);
    const Matrix solution = solver->solve(as_row(load));
    for (std::size_t k = 0; k < load.size(); ++k)
      {
        const double i = partition->owned[k];
        EXPECT_NEAR(solution(0, k), i * (i - 1) * (3. * n - 2 - i - 2) / 6, 1e-9 * n * n * n / 3);
      }
  }

  TEST(LinearSolver, WorksWhereRanksOwnNothingOrAllIsFixed)
  {
    const auto partition = even_partition(MPI_COMM_WORLD, 2);
    for (const auto kind : both_kinds)
      for (const std::size_t n_fixed : {1, 2})
        {
          const auto solver =
            LinearSolver::create(*partition, fixed_below(*partition, n_fixed), of_kind(kind));
          solver->factor(matrix_from(partition, chain(2, 4)));
          const Matrix solution = solver->solve(Matrix(1, partition->owned.size(), 1.));
          for (std::size_t i = 0; i < solution.size(); ++i)
            EXPECT_NEAR(solution(0, i), partition->owned[i] < n_fixed ? 0 : 0.25, 1e-12);
        }
  }

  TEST(LinearSolver, AnIndefiniteMatrixIsReportedAndTheNextOneSolved)
  {
    const auto partition = even_partition(MPI_COMM_WORLD, 50);
    EntryMap   entries   = chain(50, 1);
    entries[25][25]      = 1.5;
    const auto solver    = LinearSolver::create(*partition, fixed_below(*partition, 1), {});
    EXPECT_THROW(solver->factor(matrix_from(partition, entries)), ExcSolverFailure);

    solver->factor(matrix_from(partition, chain(50, 1)));
    const Matrix solution = solver->solve(Matrix(1, partition->owned.size(), 1.));
    for (std::size_t k = 0; k < solution.size(); ++k)
      EXPECT_NEAR(solution(0, k), partition->owned[k] * (99. - partition->owned[k]) / 2, 1e-9);
  }
} // namespace ersatz::tests
