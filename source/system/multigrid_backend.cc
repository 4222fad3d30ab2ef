#include <ersatz/base/exceptions.h>

#include "system/multigrid_cycle.h"
#include "system/solver_backend.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <numeric>
#include <optional>

namespace ersatz
{
  namespace
  {
    constexpr std::size_t n_max_iterations = 5000;

    /// Setting up a cycle takes about as long as so many iterations.
    constexpr std::size_t set_up_in_iterations = 60;

    /// An earlier matrix's cycle is tried if no two diagonal entries have changed by factors that
    /// differ more than this. The iterations grow with its square root.
    constexpr double max_change = 9;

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

    /// Conjugate gradients for several right-hand sides in step. Each stops by itself.
    class ConjugateGradients
    {
    public:
      ConjugateGradients(ConstView loads, double relative_tolerance)
        : solutions(loads.n_rows, loads.n_columns)
        , residuals(loads)
        , directions(solutions)
        , gains(loads.n_rows)
        , previous(loads.n_rows, std::numeric_limits<double>::infinity())
        , is_done(loads.n_rows)
        , tolerance(relative_tolerance)
      {}

      [[nodiscard]] bool
      has_finished() const
      {
        return std::find(is_done.begin(), is_done.end(), false) == is_done.end();
      }

      /// Returns false if the matrix or the cycle is found not to be positive definite.
      [[nodiscard]] bool
      step(const SparseMatrix &matrix, const std::vector<bool> &fixed, const MultigridCycle &cycle)
      {
        const Communicator &ranks   = matrix.partition()->communicator;
        Matrix              work    = cycle.apply(residuals);
        const Vector        current = row_dot_products(residuals, work, ranks);
        for (std::size_t v = 0; v < current.size(); ++v)
          {
            is_done[v]        = is_done[v] || current[v] == 0;
            const double kept = is_done[v] ? 0 : current[v] / previous[v];
            for (std::size_t i = 0; i < fixed.size(); ++i)
              directions(v, i) = work(v, i) + kept * directions(v, i);
          }
        previous = current;

        work = matrix.apply(directions);
        zero_fixed(fixed, work);
        const Vector curvatures = row_dot_products(directions, work, ranks);
        for (std::size_t v = 0; v < current.size(); ++v)
          if (!is_done[v])
            {
              if (!(current[v] > 0 && curvatures[v] > 0))
                return false;
              const double length = current[v] / curvatures[v];
              for (std::size_t i = 0; i < fixed.size(); ++i)
                {
                  solutions(v, i) += length * directions(v, i);
                  residuals(v, i) -= length * work(v, i);
                }
              gains[v].push_back(length * current[v]);
              is_done[v] = has_converged(gains[v], tolerance);
            }
        return true;
      }

      Matrix solutions;

    private:
      Matrix              residuals;
      Matrix              directions;
      std::vector<Vector> gains;
      Vector              previous;
      std::vector<bool>   is_done;
      double              tolerance;
    };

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
        const std::size_t n_modes = communicator.max(modes.n_rows());
        if (n_modes == 0)
          {
            modes = Matrix(n_components, fixed.size());
            for (std::size_t i = 0; i < fixed.size(); ++i)
              modes(i % n_components, i) = 1;
          }
        else if (fixed.empty())
          modes = Matrix(n_modes, 0);
      }

      bool
      factor(const SparseMatrix &new_matrix) override
      {
        matrix = new_matrix;
        if (cycle && !cycle->is_direct() && n_usual > 0 && change_since_set_up() <= max_change)
          n_spare = set_up_in_iterations;
        else
          set_up();
        return true;
      }

      void
      solve_in_place(Matrix &vectors) override
      {
        for (std::size_t first = 0; first < vectors.n_rows(); first += n_multigrid_loads)
          {
            const View some =
              vectors.view().rows(first, std::min(n_multigrid_loads, vectors.n_rows() - first));
            while (!try_to_solve(some))
              set_up();
          }
      }

    private:
      void
      set_up()
      {
        cycle.emplace(*matrix, fixed, n_components, modes);
        diagonal = matrix->diagonal();
        n_usual  = 0;
        n_spare.reset();
      }

      [[nodiscard]] double
      change_since_set_up() const
      {
        const Vector now      = matrix->diagonal();
        double       smallest = std::numeric_limits<double>::max();
        double       largest  = 0;
        for (std::size_t i = 0; i < fixed.size(); ++i)
          if (!fixed[i])
            {
              smallest = std::min(smallest, now[i] / diagonal[i]);
              largest  = std::max(largest, now[i] / diagonal[i]);
            }
        largest = communicator.max(largest);
        return largest / communicator.min(smallest);
      }

      /// Gives up, and leaves @p vectors, once an earlier matrix's cycle has cost a set-up's time.
      [[nodiscard]] bool
      try_to_solve(View vectors)
      {
        const std::size_t  limit = n_spare ? n_usual + *n_spare : n_max_iterations;
        ConjugateGradients iteration(vectors, tolerance);
        std::size_t        n_steps = 0;
        for (; !iteration.has_finished(); ++n_steps)
          if (n_steps == limit || !iteration.step(*matrix, fixed, *cycle))
            {
              if (n_spare)
                return false;
              throw ExcNotPositiveDefinite(
                fmt::format("Conjugate gradients with multigrid gave up after {} steps: the matrix "
                            "is not positive definite, or nearly singular. Check the supports and "
                            "the coefficients, or choose the direct solver.",
                            n_steps));
            }
        if (n_spare)
          *n_spare = std::min(*n_spare, limit - n_steps);
        else
          n_usual = std::max(n_usual, n_steps);
        std::copy_n(iteration.solutions.data(), iteration.solutions.size(), vectors.data);
        return true;
      }

      Communicator      communicator;
      std::vector<bool> fixed;
      unsigned int      n_components;
      double            tolerance;
      Matrix            modes;

      std::optional<SparseMatrix>   matrix;
      std::optional<MultigridCycle> cycle;

      /// Of the matrix that the cycle was set up for, and the iterations that it took there.
      Vector      diagonal;
      std::size_t n_usual = 0;

      /// If that was an earlier matrix: how many more than the usual iterations are still allowed.
      std::optional<std::size_t> n_spare;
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
