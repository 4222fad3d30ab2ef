// The solve in single precision, and the checks that its answers must pass.
#include "reduced/block_algebra.h"
#include "reduced/operator_file.h"
#include "reduced/reduced_block.h"

#include <algorithm>
#include <cmath>

namespace ersatz
{
  namespace
  {
    /// Below this size, the checks cost what single precision saves.
    constexpr std::size_t least_size = 32;

    /// The distance d to the Galerkin solution adds to its error e as sqrt(e^2 + d^2). If e is at
    /// least this many times d, the error grows by under a tenth.
    constexpr double error_per_distance = 2.19;

    /// Otherwise the error is at most this many times d.
    constexpr double largest_error_per_distance = 2.41;

    /// However wide the tolerance or the bound, d may be no larger share of the answer's norm than
    /// this: by the allowance for rounding, which is far too large, or as measured.
    constexpr double largest_allowed_distance  = 1e-2;
    constexpr double largest_measured_distance = 1e-5;
  } // namespace

  /// Collects the lanes in which a solution in single precision is shown to be good enough.
  class ReducedBlock::Acceptance
  {
  public:
    Acceptance(ReducedBlock &solved, double relative_tolerance)
      : block(solved)
      , width(block.workspace.width)
      , stability(block.stability())
      , tolerance(std::max(0.0, relative_tolerance - block.prepared.operators.interpolation_error))
    {}

    /// By the most that rounding can do. @return Whether all lanes are now accepted.
    bool
    check_allowance()
    {
      const ProblemBlock    &primal  = block.primal;
      const PreparedProblem &problem = primal.problem;
      const ConstView        v       = primal.basis_coefficients();
      const PerLane<double>  misses =
        problem.solve_rounding.get(problem.basis_terms(), problem.n_terms)
          .bound(primal.theta, stability.rows(1, 1), v);

      PerLane<double>       energies = block.test_residual(false).energies;
      const PerLane<double> squares  = sum_of_products(v, v);
      for (std::size_t lane = 0; lane < width; ++lane)
        energies[lane] -= std::sqrt(squares[lane]) * misses[lane];
      return accept(misses, energies, largest_allowed_distance);
    }

    /// By what rounding did, which is about a hundred times less and dearer to find.
    bool
    check_residual()
    {
      TestedResidual tested = block.test_residual(true);
      std::transform(tested.seen.begin(), tested.seen.begin() + width, tested.seen.begin(),
                     [](double square) { return std::sqrt(square); });
      return accept(tested.seen, tested.energies, largest_measured_distance);
    }

    PerLane<bool> accepted{};

  private:
    /// @p misses are upper bounds of |f - A v|, and @p energies lower bounds of v's squared norm.
    bool
    accept(const PerLane<double> &misses, const PerLane<double> &energies, double largest_distance)
    {
      PerLane<bool> is_near{};
      for (std::size_t lane = 0; lane < width; ++lane)
        {
          const double distance = misses[lane] / std::sqrt(stability(0, lane));
          const double error    = largest_error_per_distance * distance;
          const double norm     = std::sqrt(energies[lane]);
          is_near[lane]         = distance <= largest_distance * norm;
          accepted[lane] |= is_near[lane] && error <= tolerance * (norm - error);
        }
      if (all_are_accepted())
        return true;

      // The Galerkin solution's residual differs from this one by at most sqrt(continuity) d.
      const PerLane<double> &squares = leading_squares();
      for (std::size_t lane = 0; lane < width; ++lane)
        accepted[lane] |=
          is_near[lane] &&
          misses[lane] * (error_per_distance + std::sqrt(stability(1, lane) / stability(0, lane))) <
            std::sqrt(squares[lane]);
      return all_are_accepted();
    }

    /// Lower bounds of the squared norm of the residual.
    const PerLane<double> &
    leading_squares()
    {
      if (!leading)
        {
          block.need_products();
          const ConstView rows = block.primal.problem.residual.rows;
          Workspace       memory(width);
          const View      part = memory.block(std::min(n_leading_rows, rows.n_rows));
          multiply_block(rows.columns(0, block.primal.products.n_rows).rows(0, part.n_rows),
                         block.primal.products, part);
          leading = sum_of_products(part, part);
        }
      return *leading;
    }

    [[nodiscard]] bool
    all_are_accepted() const
    {
      return std::count(accepted.begin(), accepted.begin() + width, false) == 0;
    }

    ReducedBlock                  &block;
    const std::size_t              width;
    const ConstView                stability;
    const double                   tolerance;
    std::optional<PerLane<double>> leading;
  };

  double
  ReducedBlock::solve_quickly(double tolerance)
  {
    const std::size_t size = prepared.primal.basis_size;
    if (size < least_size || workspace.width == 1)
      {
        solve(size, false);
        return 1;
      }

    // Costs, as measured: the residual has twice the operations of summing the terms.
    const double summing = 3.0 * static_cast<double>(prepared.primal.n_terms);
    const double solving = 0.6, measuring = 1.5 * summing / (summing + static_cast<double>(size));

    primal.solve_in_single();
    Acceptance acceptance(*this, tolerance);
    if (acceptance.check_allowance())
      return solving;
    if (acceptance.check_residual())
      return solving + measuring;

    const View result = primal.basis_coefficients(), in_single = workspace.block(size);
    copy_block(result, in_single);
    primal.solve(size, false);
    for (std::size_t i = 0; i < size; ++i)
      for (std::size_t lane = 0; lane < workspace.width; ++lane)
        if (acceptance.accepted[lane])
          result(i, lane) = in_single(i, lane);
    has_products = false;
    return solving + measuring + 1;
  }
} // namespace ersatz
