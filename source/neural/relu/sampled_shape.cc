#include "neural/relu/sampled_shape.h"

#include <ersatz/neural/affine_systems.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace ersatz::relu
{
  namespace
  {
    /// No generator reaches further from its centre along an axis.
    constexpr double reach = 2.5;

    bool
    is_significant(double value)
    {
      return std::abs(value) > 1e-12;
    }

    /// Narrows the x from @p low to @p high to those with |slope x + offset| <= reach.
    void
    keep_within_reach(double slope, double offset, double &low, double &high)
    {
      if (slope == 0)
        return;
      low  = std::max(low, -offset / slope - reach / std::abs(slope));
      high = std::min(high, -offset / slope + reach / std::abs(slope));
    }

    template <typename Number>
    double
    dot(const float *x, const Number *y, int count)
    {
      return std::transform_reduce(x, x + count, y, 0.0, std::plus<>(), std::multiplies<double>());
    }
  } // namespace

  SampledShape::SampledShape(const Network               &generator,
                             const std::array<double, 4> &matrix,
                             int                          n_pixels,
                             double                       spacing)
    : size(n_pixels)
  {
    const auto [a, b, c, d] = matrix;
    const double extent     = reach * (std::abs(c) + std::abs(a)) / std::abs(a * d - b * c);
    height                  = std::min<int>(extent / spacing, size);

    const Network centered = affine_copy(generator, matrix, {0, 0});
    for (int row = -height; row <= height; ++row)
      {
        double low = -size, high = size;
        keep_within_reach(a * spacing, b * row * spacing, low, high);
        keep_within_reach(c * spacing, d * row * spacing, low, high);
        const int start = static_cast<int>(std::ceil(low));
        Matrix    points(std::max<int>(std::floor(high) + 1 - start, 0), 2, row * spacing);
        for (std::size_t k = 0; k < points.n_rows(); ++k)
          points(k, 0) = (start + static_cast<double>(k)) * spacing;

        const Matrix  values = centered.evaluate(points);
        const double *end    = values.data() + values.size();
        const double *first  = std::find_if(values.data(), end, is_significant);
        while (end > first && !is_significant(end[-1]))
          --end;
        runs.push_back({start + static_cast<int>(first - values.data()),
                        std::vector<float>(first, end),
                        std::inner_product(first, end, first, 0.0)});
        whole_squares += runs.back().squares;
        if (first < end)
          width = std::max(
            {width, -runs.back().column, runs.back().column + static_cast<int>(end - first)});
      }
  }

  std::pair<int, int>
  SampledShape::rows_at(Pixel center) const
  {
    return {std::max(center.row - height, 0), std::min(center.row + height + 1, size)};
  }

  SampledShape::Span
  SampledShape::span_at(Pixel center, int row) const
  {
    const Run &run   = runs[row - center.row + height];
    const int  start = center.column + run.column, first = std::max(start, 0);
    const int  end = std::min(start + static_cast<int>(run.values.size()), size);
    return first < end ? Span{run.values.data() + (first - start), first, end}
                       : Span{nullptr, 0, 0};
  }

  double
  SampledShape::norm(Pixel center) const
  {
    if (std::min(center.row, size - 1 - center.row) >= height &&
        std::min(center.column, size - center.column) >= width)
      return std::sqrt(whole_squares);
    double squares = 0;
    for (auto [row, last] = rows_at(center); row < last; ++row)
      {
        const Run &run                  = runs[row - center.row + height];
        const auto [values, first, end] = span_at(center, row);
        const bool is_whole             = end - first == static_cast<int>(run.values.size());
        squares += is_whole ? run.squares : dot(values, values, end - first);
      }
    return std::sqrt(squares);
  }

  double
  SampledShape::inner_product(Pixel center, const Matrix &image) const
  {
    double total = 0;
    for (auto [row, last] = rows_at(center); row < last; ++row)
      {
        const auto [values, first, end] = span_at(center, row);
        total += dot(values, image.row(row) + first, end - first);
      }
    return total;
  }

  double
  SampledShape::inner_product(Pixel center, const SampledShape &other, Pixel other_center) const
  {
    const auto [own_row, own_last]     = rows_at(center);
    const auto [other_row, other_last] = other.rows_at(other_center);
    double total                       = 0;
    for (int row = std::max(own_row, other_row); row < std::min(own_last, other_last); ++row)
      {
        const Span x = span_at(center, row), y = other.span_at(other_center, row);
        const int  first = std::max(x.first, y.first), end = std::min(x.end, y.end);
        if (first < end)
          total += dot(x.values + (first - x.first), y.values + (first - y.first), end - first);
      }
    return total;
  }

  void
  SampledShape::add(double factor, Pixel center, Matrix &image) const
  {
    for (auto [row, last] = rows_at(center); row < last; ++row)
      {
        const auto [values, first, end] = span_at(center, row);
        double *const pixels            = image.row(row) + first;
        for (int k = 0; k < end - first; ++k)
          pixels[k] += factor * values[k];
      }
  }
} // namespace ersatz::relu
