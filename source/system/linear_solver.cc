#include <ersatz/base/exceptions.h>

#include "system/solver_backend.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>

namespace ersatz
{
  namespace
  {
#ifdef ERSATZ_WITH_CHOLMOD
    constexpr bool has_cholmod = true;
#else
    constexpr bool has_cholmod = false;
#endif

    /// Up to here a factorisation is always the faster.
    constexpr std::size_t n_always_direct = 20'000;

    /// Beyond these it is not even analysed.
    constexpr std::size_t n_max_direct_2d = 4'000'000;
    constexpr std::size_t n_max_direct_3d = 250'000;

    /// A factorisation with this many operations per matrix entry takes as long as the handful of
    /// multigrid solves that it replaces in a step of the greedy search.
    constexpr double max_operations_per_entry = 25'000;

    /// Solutions whose relative energy error may be above this are refined.
    constexpr double wanted_accuracy = 1e-10;

    /// Chooses a backend, checks what it is given and refines what it returns.
    class RefiningSolver : public LinearSolver
    {
    public:
      RefiningSolver(const Partition  &partition,
                     std::vector<bool> fixed_unknowns,
                     SolverOptions     solver_options)
        : communicator(partition.communicator)
        , fixed(std::move(fixed_unknowns))
        , options(std::move(solver_options))
        , n_free(communicator.sum(std::count(fixed.begin(), fixed.end(), false)))
        , direct(options.kind == SolverOptions::Kind::direct ||
                 (options.kind == SolverOptions::Kind::automatic &&
                  n_free <= (options.dimension < 3 ? n_max_direct_2d : n_max_direct_3d)))
      {}

      void
      factor(const SparseMatrix &new_matrix) override
      {
        matrix.reset();
        diagonal = new_matrix.diagonal();
        if (!has_positive_diagonal() || (n_free > 0 && !backend_for(new_matrix).factor(new_matrix)))
          throw ExcNotPositiveDefinite(
            "The matrix is not positive definite. Check that the coefficients "
            "are positive and that enough values are fixed.");
        matrix = new_matrix;
      }

      Matrix
      solve(ConstView all_loads) const override
      {
        if (!matrix)
          throw ExcSolverFailure("LinearSolver::solve() needs a successful factor() before it.");
        Matrix loads(all_loads);
        zero_fixed(fixed, loads);
        if (n_free == 0 || loads.n_rows() == 0)
          return loads;

        Matrix solutions = loads;
        backend->solve_in_place(solutions);
        const Vector energies = row_dot_products(loads, solutions, communicator);
        if (!std::all_of(energies.begin(), energies.end(),
                         [](double e) { return std::isfinite(e); }))
          throw ExcSolverFailure("A solution is not finite. Check the loads and the coefficients.");
        if (rounding_error(solutions, energies) > (direct ? 1 : 100) * wanted_accuracy)
          refine(loads, energies, solutions);
        return solutions;
      }

      std::string
      name() const override
      {
        if (!direct)
          return multigrid_name;
        return uses_cholmod() ? "CHOLMOD" : "MUMPS";
      }

    private:
      [[nodiscard]] bool
      uses_cholmod() const
      {
        return has_cholmod && communicator.size() == 1;
      }

      [[nodiscard]] bool
      has_positive_diagonal() const
      {
        bool positive = true;
        for (std::size_t i = 0; i < fixed.size(); ++i)
          positive = positive && (fixed[i] || (diagonal[i] > 0 && std::isfinite(diagonal[i])));
        return communicator.min(positive ? 1 : 0) > 0;
      }

      [[nodiscard]] std::unique_ptr<DirectBackend>
      analyse(const SparseMatrix &pattern) const
      {
        if constexpr (has_cholmod)
          if (uses_cholmod())
            return make_cholmod_backend(pattern, fixed);
        return make_mumps_backend(pattern, fixed);
      }

      SolverBackend &
      backend_for(const SparseMatrix &pattern)
      {
        if (!backend && direct)
          {
            std::unique_ptr<DirectBackend> candidate = analyse(pattern);
            const double n_entries = communicator.sum(pattern.entries().n_entries);
            direct = options.kind == SolverOptions::Kind::direct || n_free <= n_always_direct ||
                     candidate->n_operations() <= max_operations_per_entry * n_entries;
            if (direct)
              backend = std::move(candidate);
          }
        if (!backend)
          backend = make_multigrid_backend(pattern, fixed, options);
        return *backend;
      }

      /// About the worst relative energy error that rounding can have caused: the unit roundoff
      /// times the cancellation in the energy of a solution.
      [[nodiscard]] double
      rounding_error(const Matrix &solutions, const Vector &energies) const
      {
        Vector uncancelled(solutions.n_rows());
        for (std::size_t v = 0; v < solutions.n_rows(); ++v)
          for (std::size_t i = 0; i < diagonal.size(); ++i)
            uncancelled[v] += diagonal[i] * solutions(v, i) * solutions(v, i);
        communicator.sum(uncancelled.data(), uncancelled.size());
        return std::numeric_limits<double>::epsilon() * largest_ratio(uncancelled, energies);
      }

      [[nodiscard]] static double
      largest_ratio(const Vector &values, const Vector &energies)
      {
        double largest = 0;
        for (std::size_t v = 0; v < values.size(); ++v)
          if (energies[v] > 0)
            largest = std::max(largest, values[v] / energies[v]);
        return largest;
      }

      /// Each step multiplies the error by about the relative size of the first correction.
      void
      refine(const Matrix &loads, const Vector &energies, Matrix &solutions) const
      {
        const unsigned int n_max_steps = 4;
        for (unsigned int step = 0; step < n_max_steps; ++step)
          {
            Matrix residuals = loads;
            matrix->add_precise_product(solutions, -1, residuals);
            zero_fixed(fixed, residuals);
            Matrix corrections = residuals;
            backend->solve_in_place(corrections);
            for (std::size_t k = 0; k < solutions.size(); ++k)
              solutions.data()[k] += corrections.data()[k];
            if (largest_ratio(row_dot_products(residuals, corrections, communicator), energies) <
                wanted_accuracy / 100)
              return;
          }
      }

      Communicator      communicator;
      std::vector<bool> fixed;
      SolverOptions     options;
      std::size_t       n_free;
      bool              direct;

      std::unique_ptr<SolverBackend> backend;
      std::optional<SparseMatrix>    matrix;
      Vector                         diagonal;
    };
  } // namespace

  Matrix
  rigid_body_modes(ConstView nodes, const Communicator &communicator)
  {
    // About the centroid, so that far from the origin the rotations do not resemble translations.
    const std::size_t dimension = nodes.n_columns;
    const double      n_nodes   = communicator.sum(nodes.n_rows);
    Vector            centroid(dimension);
    for (std::size_t i = 0; i < nodes.n_rows; ++i)
      for (std::size_t d = 0; d < dimension; ++d)
        centroid[d] += nodes(i, d) / n_nodes;
    communicator.sum(centroid.data(), dimension);

    Matrix modes(dimension * (dimension + 1) / 2, nodes.n_rows * dimension);
    for (std::size_t i = 0; i < nodes.n_rows; ++i)
      for (std::size_t d = 0, rotation = dimension; d < dimension; ++d)
        {
          modes(d, i * dimension + d) = 1;
          for (std::size_t e = 0; e < d; ++e, ++rotation)
            {
              modes(rotation, i * dimension + d) = nodes(i, e) - centroid[e];
              modes(rotation, i * dimension + e) = centroid[d] - nodes(i, d);
            }
        }
    return modes;
  }

  std::unique_ptr<LinearSolver>
  LinearSolver::create(const Partition         &partition,
                       const std::vector<bool> &fixed,
                       const SolverOptions     &options)
  {
    const Matrix     &modes   = options.near_null_space;
    const std::size_t n_modes = partition.communicator.max(modes.n_rows());
    partition.communicator.throw_together([&] {
      const std::size_t n_owned = partition.owned.size();
      if (fixed.size() != n_owned || options.n_components == 0 ||
          n_owned % options.n_components != 0 || modes.size() != n_modes * n_owned)
        throw ExcInvalidInput("A solver needs a flag `fixed`, and an entry of each null space "
                              "vector, per owned unknown, and a whole number of nodes per rank.");
      if (!(options.tolerance > 0 && options.tolerance < 1))
        throw ExcInvalidInput("The solver's tolerance must be between 0 and 1.");
    });
    return std::make_unique<RefiningSolver>(partition, fixed, options);
  }
} // namespace ersatz
