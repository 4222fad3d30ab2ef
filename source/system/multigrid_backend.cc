#include <ersatz/base/exceptions.h>

#include "system/decoupled_matrix.h"
#include "system/solver_backend.h"

#include <Epetra_Vector.h>
#include <fmt/core.h>
#include <ml_MultiLevelPreconditioner.h>

#include <algorithm>
#include <numeric>

namespace ersatz
{
  namespace
  {
    constexpr unsigned int n_max_iterations = 5000;

    /**
     * Each step of conjugate gradients lowers the squared energy error by a known amount, so the
     * last few of these @p gains estimate the error of a few steps ago (Hestenes and Stiefel), and
     * all of them the solution's energy. The slower the iteration, the more steps are looked at.
     */
    bool
    has_converged(const Vector &gains, double tolerance)
    {
      const std::size_t delay = 1 + gains.size() / 12;
      return gains.size() > delay &&
             std::accumulate(gains.end() - delay, gains.end(), 0.) <=
               tolerance * tolerance * std::accumulate(gains.begin(), gains.end(), 0.);
    }

    class MultigridBackend : public SolverBackend
    {
    public:
      MultigridBackend(const Partition         &partition,
                       const std::vector<bool> &fixed_unknowns,
                       const SolverOptions     &options)
        : communicator(partition.communicator)
        , fixed(fixed_unknowns)
        , n_components(options.n_components)
        , tolerance(options.tolerance)
        , modes(options.near_null_space)
      {
        if (communicator.max(modes.n_rows()) == 0)
          {
            modes = Matrix(n_components, fixed.size());
            for (std::size_t i = 0; i < fixed.size(); ++i)
              modes(i % n_components, i) = 1;
          }
        n_modes = static_cast<int>(communicator.max(modes.n_rows()));
        // ML takes a null pointer for a missing argument, also on a rank that owns nothing.
        if (fixed.empty())
          modes = Matrix(1, 1);
      }

      bool
      factor(const SparseMatrix &new_matrix) override
      {
        preconditioner.reset();
        matrix = std::make_unique<DecoupledMatrix>(new_matrix, fixed);

        Teuchos::ParameterList settings;
        ML_Epetra::SetDefaults("SA", settings);
        settings.set("ML output", 0);
        settings.set("initialize random seed", true);
        settings.set("PDE equations", static_cast<int>(n_components));
        settings.set("aggregation: type", "Uncoupled");
        settings.set("smoother: type", "Chebyshev");
        settings.set("smoother: sweeps", 2);
        settings.set("smoother: Chebyshev alpha", 10.);
        settings.set("coarse: max size", 600);
        settings.set("null space: type", "pre-computed");
        settings.set("null space: dimension", n_modes);
        settings.set("null space: vectors", modes.data());
        preconditioner = std::make_unique<ML_Epetra::MultiLevelPreconditioner>(*matrix, settings);
        if (!preconditioner->IsPreconditionerComputed())
          throw ExcSolverFailure("ML could not set up its multigrid. Choose the direct solver.");
        return true;
      }

      void
      solve_in_place(Matrix &vectors) override
      {
        for (std::size_t v = 0; v < vectors.n_rows(); ++v)
          {
            Epetra_Vector residual(matrix->RowMatrixRowMap());
            std::copy_n(vectors.row(v), vectors.n_columns(), residual.Values());
            const Epetra_Vector solution = conjugate_gradients(residual);
            std::copy_n(solution.Values(), vectors.n_columns(), vectors.row(v));
          }
        zero_fixed(fixed, vectors);
      }

    private:
      Epetra_Vector
      conjugate_gradients(Epetra_Vector &residual) const
      {
        Epetra_Vector solution(residual.Map());
        Epetra_Vector direction(residual.Map());
        Epetra_Vector work(residual.Map());
        Vector        gains;
        double        previous = 1;
        while (!has_converged(gains, tolerance))
          {
            double current   = 0;
            double curvature = 0;
            preconditioner->ApplyInverse(residual, work);
            residual.Dot(work, &current);
            if (current == 0)
              break;
            direction.Update(1, work, gains.empty() ? 0 : current / previous);
            matrix->Multiply(false, direction, work);
            direction.Dot(work, &curvature);
            if (!(current > 0 && curvature > 0) || gains.size() == n_max_iterations)
              throw ExcNotPositiveDefinite(
                fmt::format("Conjugate gradients with multigrid gave up after {} steps: the matrix "
                            "is not positive definite, or nearly singular. Check the supports and "
                            "the coefficients, or choose the direct solver.",
                            gains.size()));

            const double step = current / curvature;
            solution.Update(step, direction, 1);
            residual.Update(-step, work, 1);
            gains.push_back(step * current);
            previous = current;
          }
        return solution;
      }

      Communicator      communicator;
      std::vector<bool> fixed;
      unsigned int      n_components;
      double            tolerance;
      Matrix            modes;
      int               n_modes = 0;

      std::unique_ptr<DecoupledMatrix>                     matrix;
      std::unique_ptr<ML_Epetra::MultiLevelPreconditioner> preconditioner;
    };
  } // namespace

  std::unique_ptr<SolverBackend>
  make_multigrid_backend(const SparseMatrix      &pattern,
                         const std::vector<bool> &fixed,
                         const SolverOptions     &options)
  {
    return std::make_unique<MultigridBackend>(*pattern.partition(), fixed, options);
  }
} // namespace ersatz
