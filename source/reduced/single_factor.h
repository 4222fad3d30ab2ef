#pragma once

#include "reduced/aligned_memory.h"
#include "reduced/workspace.h"

#include <ersatz/reduced/reduced_operators.h>

namespace ersatz
{
  /**
   * The rows of a residual's factor in single precision, with a proved limit on what that costs.
   *
   * Column k is divided by sqrt(weights[k]) and the product z_k multiplied by it, so that these
   * have the squared norm s of ResidualFactor. Rows and products are then scaled to unit norm. Any
   * sum of n of their terms is wrong by at most about n roundings, by Cauchy's inequality.
   */
  class SingleFactor
  {
  public:
    /// The rows are asked for in stages of @p n_stage_rows.
    SingleFactor(const ResidualFactor &factor, std::size_t n_products, std::size_t n_stage_rows);

    /// Times s, a bound of the squared error of all the rows from @p first on together.
    [[nodiscard]] double
    squared_error(std::size_t first) const;

    /// The @p products as stage_squares() takes them, given each lane's s in @p sizes.
    [[nodiscard]] MatrixView<const float>
    convert(const ConstView &products, const PerLane<double> &sizes, Workspace &workspace) const;

    /// Times s, the sum of squares of the stage that starts at row @p first.
    [[nodiscard]] PerLane<double>
    stage_squares(std::size_t first, const MatrixView<const float> &products) const;

  private:
    /// It lies column by column.
    [[nodiscard]] MatrixView<float>
    stage(std::size_t first) const;

    std::size_t         stage_rows;
    Vector              column_scales;
    Vector              squared_norms;
    Vector              squared_errors;
    AlignedArray<float> entries;
  };
} // namespace ersatz
