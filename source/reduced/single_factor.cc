#include "reduced/single_factor.h"

#include "reduced/block_algebra.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace ersatz
{
  namespace
  {
    /// So many terms are summed in single precision, and these sums in double.
    constexpr std::size_t piece_length = 256;

    /// A rounding for each term and each factor; the rest covers to_single() and double precision.
    constexpr double relative_error = (piece_length + 4) * 0x1p-24;

    /// For an entry of a unit vector. No product of two results is a slow, subnormal number.
    float
    to_single(double x)
    {
      const auto single = static_cast<float>(x);
      return std::abs(single) > 1e-15F ? single : 0;
    }
  } // namespace

  SingleFactor::SingleFactor(const ResidualFactor &factor,
                             std::size_t           n_products,
                             std::size_t           n_stage_rows)
    : stage_rows(n_stage_rows)
    , column_scales(n_products)
    , squared_norms(factor.rows.n_rows())
    , squared_errors(squared_norms.size() + 1)
    , entries(allocate_aligned<float>(squared_norms.size() * n_products))
  {
    for (std::size_t k = 0; k < n_products; ++k)
      column_scales[k] = std::sqrt(factor.weights[k]);
    Vector row(n_products);
    for (std::size_t i = squared_norms.size(); i-- > 0;)
      {
        // An entry in a column without weight makes the error infinite, as it should.
        for (std::size_t k = 0; k < n_products; ++k)
          row[k] = factor.rows(i, k) == 0 ? 0 : factor.rows(i, k) / column_scales[k];
        squared_norms[i] = std::inner_product(row.begin(), row.end(), row.begin(), 0.0);
        squared_errors[i] =
          squared_errors[i + 1] + relative_error * relative_error * squared_norms[i];

        const double            scale  = 1 / std::sqrt(squared_norms[i]);
        const MatrixView<float> target = stage(i - i % stage_rows).rows(i % stage_rows, 1);
        for (std::size_t k = 0; k < n_products; ++k)
          target(0, k) = to_single(scale * row[k]);
      }
  }

  MatrixView<float>
  SingleFactor::stage(std::size_t first) const
  {
    const std::size_t n_rows = std::min(stage_rows, squared_norms.size() - first);
    return {entries.get() + first * column_scales.size(), n_rows, column_scales.size(), 1, n_rows};
  }

  double
  SingleFactor::squared_error(std::size_t first) const
  {
    return squared_errors[first];
  }

  MatrixView<const float>
  SingleFactor::convert(const ConstView       &products,
                        const PerLane<double> &sizes,
                        Workspace             &workspace) const
  {
    const std::size_t width  = products.n_columns;
    float *const      result = workspace.numbers<float>(products.n_rows * width);
    PerLane<double>   scales;
    for (std::size_t lane = 0; lane < width; ++lane)
      scales[lane] = 1 / std::sqrt(sizes[lane]);
    for (std::size_t k = 0; k < products.n_rows; ++k)
      for (std::size_t lane = 0; lane < width; ++lane)
        result[k * width + lane] =
          to_single(products.data[k * width + lane] * column_scales[k] * scales[lane]);
    return {result, products.n_rows, width};
  }

  PerLane<double>
  SingleFactor::stage_squares(std::size_t first, const MatrixView<const float> &products) const
  {
    const MatrixView<const float> rows = stage(first);
    Workspace                     memory(products.n_columns);
    const View                    sums = memory.zeros(rows.n_rows);
    const std::size_t             size = rows.n_rows * memory.width;
    float *const                  part = memory.numbers<float>(size);
    for (std::size_t k = 0; k < rows.n_columns; k += piece_length)
      {
        const std::size_t length = std::min(piece_length, rows.n_columns - k);
        multiply_in_single(rows.columns(k, length), products.rows(k, length),
                           {part, rows.n_rows, memory.width});
        for (std::size_t i = 0; i < size; ++i)
          sums.data[i] += part[i];
      }
    PerLane<double> squares{};
    for (std::size_t i = 0; i < rows.n_rows; ++i)
      for (std::size_t lane = 0; lane < memory.width; ++lane)
        squares[lane] += squared_norms[first + i] * sums(i, lane) * sums(i, lane);
    return squares;
  }
} // namespace ersatz
