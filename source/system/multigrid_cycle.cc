#include "system/multigrid_cycle.h"

#include <ersatz/base/exceptions.h>

#include "system/column_gather.h"
#include "system/compact_matrix.h"
#include "system/decoupled_matrix.h"
#include "system/solver_backend.h"

#include <ml_MultiLevelPreconditioner.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace ersatz
{
  namespace
  {
    std::unique_ptr<ML_Epetra::MultiLevelPreconditioner>
    set_up_ml(const DecoupledMatrix &matrix, unsigned int n_components, ConstView modes)
    {
      // ML takes a null pointer for a missing argument, also on a rank that owns nothing.
      Matrix null_space = modes.n_columns > 0 ? Matrix(modes) : Matrix(1, 1);

      Teuchos::ParameterList settings;
      ML_Epetra::SetDefaults("SA", settings);
      settings.set("ML output", 0);
      settings.set("initialize random seed", true);
      settings.set("PDE equations", static_cast<int>(n_components));
      settings.set("aggregation: type", "Uncoupled");
      settings.set("smoother: type", "Chebyshev");
      settings.set("coarse: max size", 600);
      settings.set("null space: type", "pre-computed");
      settings.set("null space: dimension", static_cast<int>(modes.n_rows));
      settings.set("null space: vectors", null_space.data());
      auto ml = std::make_unique<ML_Epetra::MultiLevelPreconditioner>(matrix, settings);
      if (!ml->IsPreconditionerComputed())
        throw ExcSolverFailure("ML could not set up its multigrid. Choose the direct solver.");
      return ml;
    }

    /// ML's columns are the owned ones, then those that it receives. Their owners number them.
    ColumnGather
    gather_for(ML_Operator &matrix, const Communicator &ranks)
    {
      const int n_owned = matrix.invec_leng;
      int       end     = 0;
      MPI_Scan(&n_owned, &end, 1, MPI_INT, MPI_SUM, ranks.get());
      Partition partition{ranks, static_cast<std::size_t>(ranks.sum(n_owned)),
                          std::vector<std::uint32_t>(n_owned)};
      std::iota(partition.owned.begin(), partition.owned.end(), end - n_owned);

      Vector numbers(partition.owned.begin(), partition.owned.end());
      if (ML_CommInfoOP *exchange = matrix.getrow->pre_comm)
        {
          numbers.resize(n_owned + ML_CommInfoOP_Compute_TotalRcvLength(exchange));
          ML_exchange_bdry(numbers.data(), exchange, n_owned, matrix.comm, ML_OVERWRITE, nullptr);
        }
      return {partition, {numbers.begin(), numbers.end()}};
    }

    CompactMatrix
    compact(ML_Operator        &matrix,
            const ColumnGather &gather,
            unsigned int        rows_per_node,
            double              magnitude)
    {
      int        capacity = 16;
      const auto get_row  = [&](std::size_t number, std::vector<int> &columns, Vector &values) {
        int row    = static_cast<int>(number);
        int length = 0;
        for (;; capacity *= 2)
          {
            columns.resize(capacity);
            values.resize(capacity);
            if (ML_Operator_Getrow(&matrix, 1, &row, capacity, columns.data(), values.data(),
                                    &length) != 0)
              break;
          }
        columns.resize(length);
        values.resize(length);
      };
      return {std::size_t(matrix.outvec_leng), gather.n_columns(), rows_per_node, magnitude,
              get_row};
    }

    Vector
    diagonal_of(ML_Operator &matrix)
    {
      double *diagonal = nullptr;
      ML_Operator_Get_Diag(&matrix, matrix.outvec_leng, &diagonal);
      return {diagonal, diagonal + matrix.outvec_leng};
    }

    /// Frees a matrix that has been copied, and leaves an empty one for ML to destroy.
    void
    release(ML_Operator &matrix)
    {
      ML_Comm *communicator = matrix.comm;
      ML_Operator_Clean(&matrix);
      ML_Operator_Init(&matrix, communicator);
    }

    /// Two Jacobi steps, weighted so that they make the Chebyshev polynomial of the upper spectrum.
    class Smoother
    {
    public:
      Smoother(ML_Operator &level, unsigned int rows_per_node, const Communicator &ranks)
        : inverse_diagonal(diagonal_of(level))
        , columns(gather_for(level, ranks))
        , matrix(compact(level,
                         columns,
                         rows_per_node,
                         std::accumulate(inverse_diagonal.begin(), inverse_diagonal.end(), 0.) /
                           static_cast<double>(inverse_diagonal.size() + 1)))
      {
        for (double &entry : inverse_diagonal)
          entry = entry > 0 ? 1 / entry : 0;
        // ML's estimate of the largest eigenvalue is from below.
        const double top    = 1.1 * level.lambda_max;
        const double bottom = top / 12;
        const double offset = (top - bottom) / std::sqrt(8.);
        weights = {1 / ((top + bottom) / 2 + offset), 1 / ((top + bottom) / 2 - offset)};
      }

      [[nodiscard]] Matrix
      residuals(const Matrix &loads, const Matrix &solutions) const
      {
        Matrix result = loads;
        matrix.add_product(columns.interleave(), solutions, -1, result);
        return result;
      }

      /// Smooths a start from zero.
      [[nodiscard]] Matrix
      start(const Matrix &loads) const
      {
        Matrix solutions(loads.n_rows(), loads.n_columns());
        correct(weights[0], loads, solutions);
        correct(weights[1], residuals(loads, solutions), solutions);
        return solutions;
      }

      void
      smooth(const Matrix &loads, Matrix &solutions) const
      {
        for (const double weight : weights)
          correct(weight, residuals(loads, solutions), solutions);
      }

    private:
      void
      correct(double weight, const Matrix &defects, Matrix &solutions) const
      {
        for (std::size_t v = 0; v < defects.n_rows(); ++v)
          for (std::size_t i = 0; i < inverse_diagonal.size(); ++i)
            solutions(v, i) += weight * inverse_diagonal[i] * defects(v, i);
      }

      Vector                inverse_diagonal;
      ColumnGather          columns;
      CompactMatrix         matrix;
      std::array<double, 2> weights = {};
    };

    /// Between a level and the next coarser one.
    class Transfer
    {
    public:
      Transfer(ML_Operator        &prolongator,
               unsigned int        rows_per_node,
               unsigned int        n_modes,
               const Communicator &ranks)
        : n_coarse(prolongator.invec_leng)
        , columns(gather_for(prolongator, ranks))
        , up(compact(prolongator, columns, rows_per_node, 1))
        , down(up.transposed(n_modes))
      {}

      [[nodiscard]] Matrix
      to_coarse(const Matrix &residuals) const
      {
        const auto interleave = [](ConstView vectors, std::size_t width) {
          Matrix block(vectors.n_columns, width);
          for (std::size_t i = 0; i < vectors.n_columns; ++i)
            for (std::size_t v = 0; v < vectors.n_rows; ++v)
              block(i, v) = vectors(v, i);
          return block;
        };
        Matrix sums(residuals.n_rows(), down.n_rows());
        down.add_product(interleave, residuals, 1, sums);
        Matrix coarse(residuals.n_rows(), n_coarse);
        columns.add_to_owners(sums, coarse);
        return coarse;
      }

      void
      add_to_fine(const Matrix &coarse, Matrix &solutions) const
      {
        up.add_product(columns.interleave(), coarse, 1, solutions);
      }

    private:
      std::size_t   n_coarse;
      ColumnGather  columns;
      CompactMatrix up;
      CompactMatrix down;
    };
  } // namespace

  struct MultigridCycle::State
  {
    State(const SparseMatrix      &matrix,
          const std::vector<bool> &fixed_unknowns,
          unsigned int             n_components,
          ConstView                modes)
      : fixed(fixed_unknowns)
      , finest(matrix, fixed)
      , hierarchy(set_up_ml(finest, n_components, modes))
      , ml(const_cast<ML *>(hierarchy->GetML()))
    {
      const Communicator &ranks   = matrix.partition()->communicator;
      const auto          n_modes = static_cast<unsigned int>(modes.n_rows);
      for (int level = 0; level + 1 < ml->ML_num_actual_levels; ++level)
        {
          const unsigned int rows_per_node = level == 0 ? n_components : n_modes;
          release(ml->Rmat[level]);
          transfers.emplace_back(ml->Pmat[level + 1], rows_per_node, n_modes, ranks);
          release(ml->Pmat[level + 1]);
          smoothers.emplace_back(ml->Amat[level], rows_per_node, ranks);
          release(ml->Amat[level]);
        }
    }

    [[nodiscard]] Matrix
    solve_coarsest(const Matrix &loads) const
    {
      Matrix solutions(0, loads.n_columns());
      for (std::size_t v = 0; v < loads.n_rows(); ++v)
        {
          // One more entry keeps the pointers from being null.
          Vector load(loads.n_columns() + 1);
          Vector solution(load.size());
          std::copy_n(loads.row(v), loads.n_columns(), load.begin());
          ML_Cycle_MG(&ml->SingleLevel[smoothers.size()], solution.data(), load.data(), ML_ZERO,
                      ml->comm, ML_NO_RES_NORM, ml);
          solutions.append_rows({solution.data(), 1, loads.n_columns()});
        }
      return solutions;
    }

    [[nodiscard]] Matrix
    cycle(std::size_t level, const Matrix &loads) const
    {
      if (level == smoothers.size())
        return solve_coarsest(loads);
      const Smoother &smoother  = smoothers[level];
      Matrix          solutions = smoother.start(loads);
      const Matrix    coarse    = transfers[level].to_coarse(smoother.residuals(loads, solutions));
      transfers[level].add_to_fine(cycle(level + 1, coarse), solutions);
      smoother.smooth(loads, solutions);
      return solutions;
    }

    const std::vector<bool>                             &fixed;
    DecoupledMatrix                                      finest;
    std::unique_ptr<ML_Epetra::MultiLevelPreconditioner> hierarchy;
    ML                                                  *ml;
    std::vector<Smoother>                                smoothers;
    std::vector<Transfer>                                transfers;
  };

  MultigridCycle::MultigridCycle(const SparseMatrix      &matrix,
                                 const std::vector<bool> &fixed,
                                 unsigned int             n_components,
                                 ConstView                modes)
    : state(std::make_unique<State>(matrix, fixed, n_components, modes))
  {}

  MultigridCycle::~MultigridCycle() = default;

  Matrix
  MultigridCycle::apply(const Matrix &loads) const
  {
    Matrix solutions = state->cycle(0, loads);
    zero_fixed(state->fixed, solutions);
    return solutions;
  }

  bool
  MultigridCycle::is_direct() const
  {
    return state->smoothers.empty();
  }
} // namespace ersatz
