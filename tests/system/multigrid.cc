// Ranks: 1 3
#include <ersatz/system/linear_solver.h>

#include "support/refusal.h"
#include "system/multigrid_cycle.h"
#include "system/solver_backend.h"

#include <cmath>
#include <optional>
#include <random>

namespace ersatz::tests
{
  namespace
  {
    enum class Sharing
    {
      stretches,

      /// Most ranks own nothing, and the last one node: fewer unknowns than rigid-body modes.
      lopsided,

      /// The first rank's nodes are all clamped, and the rest are dealt out in turn.
      scattered
    };

    /// A square or cube of nodes, each with springs to its neighbours, the diagonal ones too. It is
    /// clamped at x = 0 and slides on y = 0. Its size gives three levels.
    class Truss
    {
    public:
      Truss(int n_dimensions, Sharing sharing)
        : dimension(n_dimensions)
        , n_side(dimension == 2 ? 50 : 15)
        , n_nodes(static_cast<int>(std::pow(n_side, dimension)))
      {
        Partition  mine = {MPI_COMM_WORLD, std::size_t(n_nodes) * dimension, {}};
        SparseRows rows;
        Matrix     nodes(0, dimension);
        for (int node = 0; node < n_nodes; ++node)
          if (owner(node, sharing, mine.communicator.size()) == int(mine.communicator.rank()))
            {
              const Vector place = {1. * coordinate(node, 0), 1. * coordinate(node, 1),
                                    1. * coordinate(node, 2)};
              nodes.append_rows(as_row(place));
              for (int d = 0; d < dimension; ++d)
                {
                  mine.owned.push_back(node * dimension + d);
                  fixed.push_back(place[0] == 0 || (d == 1 && place[1] == 0));
                  add_row(node, d, rows);
                }
            }
        matrix.emplace(std::make_shared<Partition>(mine), rows);
        options.n_components    = dimension;
        options.near_null_space = rigid_body_modes(nodes, mine.communicator);
      }

      [[nodiscard]] Matrix
      random_loads(std::size_t n_loads) const
      {
        std::mt19937 random(partition().communicator.rank());
        Matrix       loads(n_loads, fixed.size());
        for (std::size_t k = 0; k < loads.size(); ++k)
          loads.data()[k] = std::uniform_real_distribution<>(0, 1)(random);
        zero_fixed(fixed, loads);
        return loads;
      }

      [[nodiscard]] Matrix
      solve(SolverOptions::Kind kind, const Matrix &loads) const
      {
        SolverOptions chosen = options;
        chosen.kind          = kind;
        const auto solver    = LinearSolver::create(partition(), fixed, chosen);
        solver->factor(*matrix);
        return solver->solve(loads);
      }

      /// The largest of the rows' relative errors in the energy norm.
      [[nodiscard]] double
      error(Matrix solutions, const Matrix &exact) const
      {
        for (std::size_t k = 0; k < exact.size(); ++k)
          solutions.data()[k] -= exact.data()[k];
        const Communicator &ranks    = partition().communicator;
        const Vector        errors   = row_dot_products(solutions, matrix->apply(solutions), ranks);
        const Vector        energies = row_dot_products(exact, matrix->apply(exact), ranks);
        double              largest  = 0;
        for (std::size_t v = 0; v < errors.size(); ++v)
          largest = std::max(std::sqrt(errors[v] / energies[v]), largest);
        return largest;
      }

      [[nodiscard]] const Partition &
      partition() const
      {
        return *matrix->partition();
      }

      std::optional<SparseMatrix> matrix;
      std::vector<bool>           fixed;
      SolverOptions               options;

    private:
      [[nodiscard]] int
      coordinate(int node, int axis) const
      {
        const int strides[3] = {1, n_side, n_side * n_side};
        return node / strides[axis] % n_side;
      }

      [[nodiscard]] int
      owner(int node, Sharing sharing, unsigned int size) const
      {
        const int n_ranks = static_cast<int>(size);
        if (sharing == Sharing::stretches || n_ranks == 1)
          return node * n_ranks / n_nodes;
        if (sharing == Sharing::lopsided)
          return node + 1 == n_nodes ? n_ranks - 1 : n_ranks - 2;
        return coordinate(node, 0) == 0 ? 0 : 1 + node / 4 % (n_ranks - 1);
      }

      /// A spring along s has the stiffness matrix s s^T, for which rigid motions cost nothing.
      void
      add_row(int node, int d, SparseRows &rows) const
      {
        std::size_t own     = 0;
        double      sums[3] = {};
        for (int k = 0; k < 27; ++k)
          {
            const int s[3]      = {k % 3 - 1, k / 3 % 3 - 1, k / 9 - 1};
            const int neighbour = node + s[0] + n_side * (s[1] + n_side * s[2]);
            bool      is_there  = neighbour >= 0 && neighbour < n_nodes;
            for (int e = 0; e < 3; ++e)
              is_there = is_there && coordinate(neighbour, e) == coordinate(node, e) + s[e];
            if (k == 13)
              own = rows.values.size();
            for (int e = 0; is_there && e < dimension; ++e)
              {
                rows.columns.push_back(neighbour * dimension + e);
                rows.values.push_back(-2e11 * s[d] * s[e]);
                sums[e] -= rows.values.back();
              }
          }
        std::copy_n(sums, dimension, &rows.values[own]);
        rows.starts.push_back(rows.columns.size());
      }

      int dimension;
      int n_side;
      int n_nodes;
    };
  } // namespace

  TEST(Multigrid, ElasticityAgreesWithTheDirectSolverHoweverItsNodesAreShared)
  {
    const bool is_alone = Communicator(MPI_COMM_WORLD).size() == 1;
    for (const int dimension : {2, 3})
      for (const Sharing sharing : {Sharing::stretches, Sharing::lopsided, Sharing::scattered})
        if (!is_alone || sharing == Sharing::stretches)
          {
            const Truss  truss(dimension, sharing);
            const Matrix loads = truss.random_loads(3);
            EXPECT_LT(truss.error(truss.solve(SolverOptions::Kind::multigrid, loads),
                                  truss.solve(SolverOptions::Kind::direct, loads)),
                      1e-10)
              << dimension << "D, sharing " << static_cast<int>(sharing);
          }
  }

  // Conjugate gradients would hide a wrong level behind more iterations.
  TEST(Multigrid, TheCycleIsSymmetricAndConvergesOnItsOwn)
  {
    for (const int dimension : {2, 3})
      {
        const Truss          truss(dimension, Sharing::stretches);
        const MultigridCycle cycle(*truss.matrix, truss.fixed, dimension,
                                   truss.options.near_null_space);
        const Matrix         loads     = truss.random_loads(2);
        Matrix               solutions = cycle.apply(loads);
        const Matrix products = dot_products(loads, solutions, truss.partition().communicator);
        EXPECT_NEAR(products(0, 1) / products(1, 0), 1, 1e-7);

        for (unsigned int step = 1; step < 10; ++step)
          {
            Matrix residuals = loads;
            truss.matrix->add_product(solutions, -1, residuals);
            zero_fixed(truss.fixed, residuals);
            const Matrix corrections = cycle.apply(residuals);
            for (std::size_t k = 0; k < solutions.size(); ++k)
              solutions.data()[k] += corrections.data()[k];
          }
        const double error =
          truss.error(solutions, truss.solve(SolverOptions::Kind::direct, loads));
        EXPECT_LT(error, 2e-3) << dimension << "D";
      }
  }

  TEST(Multigrid, RanksThatDisagreeOnTheModesAreRefused)
  {
    Truss truss(2, Sharing::stretches);
    if (truss.partition().communicator.size() == 1)
      GTEST_SKIP() << "Needs several ranks.";
    if (truss.partition().communicator.rank() == 1)
      truss.options.near_null_space = {};
    EXPECT_THAT([&] { (void)LinearSolver::create(truss.partition(), truss.fixed, truss.options); },
                is_refused_with("null space"));
  }
} // namespace ersatz::tests
