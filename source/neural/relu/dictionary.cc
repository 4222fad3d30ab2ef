#include "neural/relu/dictionary.h"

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
  } // namespace

  Dictionary::Dictionary(const ExpansionOptions &options)
    : resolution(static_cast<int>(options.resolution))
  {
    for (const double scale : {1, 2, 4})
      add_shape(bump(), {scale, 0, 0, scale}, {0.5 / scale, 0.5 / scale});

    const Network odd = shearlet_generator(1), even = shearlet_generator(2);
    const auto    add_both_axes = [&](const Network &generator, double across, double shear,
                                   double along) {
      add_shape(generator, {across, shear, 0, along}, {0.5 / across, 1 / along});
      add_shape(generator, {shear, across, along, 0}, {1 / along, 0.5 / across});
    };
    for (int j = 2; (2 << j) <= resolution; ++j)
      {
        const double across = std::ldexp(1, j);
        if (options.family == AffineFamily::wavelets)
          {
            add_shape(wavelet_generator(), {across, 0, 0, across}, {0.5 / across, 0.5 / across});
            add_both_axes(odd, across, 0, across);
            continue;
          }
        // The constant factor makes an element about as long as a typical edge stays within it.
        const double along    = 2 * std::sqrt(across);
        const int    n_shears = static_cast<int>(std::ceil(std::sqrt(across)));
        for (int k = -n_shears; k <= n_shears; ++k)
          for (const Network *generator : {&odd, &even})
            add_both_axes(*generator, across, across * k / n_shears, along);
      }
  }

  template <typename Work>
  void
  Dictionary::for_each_run(const Element &element, const Work &work) const
  {
    for (const Run &run : shapes[element.shape].runs)
      {
        const int row = element.row + run.row, start = element.column + run.column;
        const int first = std::max(start, 0);
        const int end   = std::min(start + static_cast<int>(run.values.size()), resolution);
        if (row >= 0 && row < resolution && first < end)
          work(&run.values[first - start], row * resolution + first, end - first);
      }
  }

  void
  Dictionary::add_shape(const Network               &generator,
                        const std::array<double, 4> &matrix,
                        const std::array<double, 2> &steps)
  {
    const auto [a, b, c, d] = matrix;
    const double  extent    = reach * resolution / std::abs(a * d - b * c);
    const int     width     = std::min<int>(extent * (std::abs(d) + std::abs(b)) + 1, resolution);
    const int     height    = std::min<int>(extent * (std::abs(c) + std::abs(a)) + 1, resolution);
    const Network centered  = affine_copy(generator, matrix, {0, 0});

    Shape  shape = {generator, matrix, {}};
    Matrix points(2 * width + 1, 2);
    for (int row = -height; row <= height; ++row)
      {
        for (int column = -width; column <= width; ++column)
          {
            points(column + width, 0) = static_cast<double>(column) / resolution;
            points(column + width, 1) = static_cast<double>(row) / resolution;
          }
        const Matrix  values = centered.evaluate(points);
        const double *end    = values.data() + values.size();
        const double *first  = std::find_if(values.data(), end, is_significant);
        while (end > first && !is_significant(end[-1]))
          --end;
        if (first < end)
          shape.runs.push_back(
            {row, static_cast<int>(first - values.data()) - width, Vector(first, end)});
      }
    shapes.push_back(std::move(shape));

    const auto stride = [&](double step) { return std::max<int>(step * resolution, 1); };
    for (int row = 0; row <= resolution; row += stride(steps[1]))
      for (int column = 0; column <= resolution; column += stride(steps[0]))
        {
          Element element = {shapes.size() - 1, row, column};
          double  squares = 0;
          for_each_run(element, [&](const double *values, int, int count) {
            squares += std::inner_product(values, values + count, values, 0.0);
          });
          element.scale = squares > 0 ? 1 / std::sqrt(squares) : 0;
          elements.push_back(element);
        }
  }

  std::size_t
  Dictionary::size() const
  {
    return elements.size();
  }

  double
  Dictionary::inner_product(std::size_t element, const Vector &image) const
  {
    double total = 0;
    for_each_run(elements[element], [&](const double *values, int place, int count) {
      total += std::transform_reduce(values, values + count, &image[place], 0.0);
    });
    return total * elements[element].scale;
  }

  void
  Dictionary::add(double factor, std::size_t element, Vector &image) const
  {
    factor *= elements[element].scale;
    for_each_run(elements[element], [&](const double *values, int place, int count) {
      for (int k = 0; k < count; ++k)
        image[place + k] += factor * values[k];
    });
  }

  Network
  Dictionary::network(const std::vector<std::size_t> &chosen, const Vector &coefficients) const
  {
    if (chosen.empty())
      return AffineMap(Matrix(1, 2));
    std::vector<Network> terms;
    Vector               factors;
    for (std::size_t k = 0; k < chosen.size(); ++k)
      {
        const Element &element = elements[chosen[k]];
        const Shape   &shape   = shapes[element.shape];
        terms.push_back(
          affine_copy(shape.generator, shape.matrix,
                      {(element.column + 0.5) / resolution, (element.row + 0.5) / resolution}));
        factors.push_back(coefficients[k] * element.scale);
      }
    return sum(std::move(terms), factors);
  }
} // namespace ersatz::relu
