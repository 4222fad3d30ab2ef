#include "reduced/residual_sum.h"

#include "reduced/block_algebra.h"

#include <algorithm>
#include <cmath>

namespace ersatz
{
  namespace
  {
    /// A smaller factor is too cheap beside the solve to be worth a second copy.
    constexpr std::size_t least_entries_in_single = std::size_t(1) << 22;

    /// The share of a squared norm that may be given away for taking fewer rows.
    constexpr double tail_slack = 0.05;

    /// The share of a norm that single precision may cost.
    constexpr double single_slack = 0.005;

    /// How many rows of a factor with @p n_rows are taken between two looks at the tail.
    std::size_t
    stage_length(std::size_t n_rows)
    {
      return 8 * (1 + n_rows / 256);
    }

    /// How a lane takes the next rows. It only ever moves down this list.
    enum class Phase
    {
      in_double,
      in_single,
      done
    };

    class RowSum
    {
    public:
      RowSum(const ResidualFactor  &residual_factor,
             const SingleFactor    *single_factor,
             const ConstView       &product_block,
             const PerLane<double> &product_sizes,
             const PerLane<double> &seen)
        : factor(residual_factor)
        , single(single_factor)
        , products(product_block)
        , sizes(product_sizes)
        , memory(products.n_columns)
        , stage(memory.block(stage_length(factor.rows.n_rows())))
      {
        for (std::size_t lane = 0; lane < memory.width; ++lane)
          {
            squares[lane] = seen[lane];
            norms[lane]   = 0;
            phases[lane]  = Phase::in_double;
          }
      }

      PerLane<double>
      run(double slack)
      {
        for (std::size_t first = 0;; first = std::min(first + stage.n_rows, factor.rows.n_rows()))
          {
            for (std::size_t lane = 0; lane < memory.width; ++lane)
              choose_phase(lane, first, slack);
            const bool needs_double = any_is(Phase::in_double),
                       needs_single = any_is(Phase::in_single);
            if (!needs_double && !needs_single)
              return norms;
            if (needs_double)
              add_in_double(first);
            if (needs_single)
              add_in_single(first);
          }
      }

    private:
      void
      choose_phase(std::size_t lane, std::size_t first, double slack)
      {
        if (phases[lane] == Phase::done)
          return;
        const double tail = factor.tails[first] * factor.tails[first] * sizes[lane];
        if (first == factor.rows.n_rows() || tail <= slack * squares[lane])
          {
            norms[lane] += std::sqrt(squares[lane] + tail);
            phases[lane] = Phase::done;
          }
        else if (single != nullptr && phases[lane] == Phase::in_double)
          if (const double error = single->squared_error(first) * sizes[lane];
              std::isnormal(error) && error <= single_slack * single_slack * squares[lane])
            {
              norms[lane]  = std::sqrt(error);
              phases[lane] = Phase::in_single;
            }
      }

      [[nodiscard]] bool
      any_is(Phase phase) const
      {
        return std::find(phases.begin(), phases.begin() + memory.width, phase) !=
               phases.begin() + memory.width;
      }

      void
      add_in_double(std::size_t first)
      {
        const View part = stage.rows(0, std::min(stage.n_rows, factor.rows.n_rows() - first));
        multiply_block(factor.rows.view().columns(0, products.n_rows).rows(first, part.n_rows),
                       products, part);
        const PerLane<double> added = sum_of_products(part, part);
        for (std::size_t lane = 0; lane < memory.width; ++lane)
          if (phases[lane] == Phase::in_double)
            squares[lane] += added[lane];
      }

      void
      add_in_single(std::size_t first)
      {
        if (converted.data == nullptr)
          converted = single->convert(products, sizes, memory);
        const PerLane<double> added = single->stage_squares(first, converted);
        for (std::size_t lane = 0; lane < memory.width; ++lane)
          if (phases[lane] == Phase::in_single)
            squares[lane] += added[lane] * sizes[lane];
      }

      const ResidualFactor   &factor;
      const SingleFactor     *single;
      const ConstView        &products;
      const PerLane<double>  &sizes;
      Workspace               memory;
      const View              stage;
      MatrixView<const float> converted;

      PerLane<double> squares;
      PerLane<Phase>  phases;

      /// The allowance for single precision and, once a lane is done, its whole bound.
      PerLane<double> norms;
    };
  } // namespace

  PerLane<double>
  sum_residual_rows(const ResidualFactor             &factor,
                    const MadeOnDemand<SingleFactor> &in_single,
                    const ConstView                  &products,
                    const PerLane<double>            &sizes,
                    const PerLane<double>            &seen,
                    BoundEffort                       effort)
  {
    const std::size_t   n_rows = factor.rows.n_rows();
    const SingleFactor *single = nullptr;
    if (effort == BoundEffort::quick && products.n_columns > 1 &&
        n_rows * products.n_rows >= least_entries_in_single)
      single = &in_single.get(factor, products.n_rows, stage_length(n_rows));
    return RowSum(factor, single, products, sizes, seen)
      .run(effort == BoundEffort::smooth ? 0 : tail_slack);
  }
} // namespace ersatz
