#include "neural/head.h"

#include <ersatz/base/dense_algebra.h>

#include "neural/propagation.h"

#include <algorithm>
#include <cmath>

namespace ersatz::neural
{
  namespace
  {
    /// Of the units that give the logarithm of a size.
    constexpr float size_unit = 0.3F;

    Matrix
    in_double(ConstFloats view)
    {
      Matrix matrix(view.n_rows, view.n_columns);
      convert(view, matrix.view());
      return matrix;
    }
  } // namespace

  Head::Head(const ExampleEncoder &encoder, ConstFloats examples)
    : directions(encoder.directions)
    , layout(encoder.layout)
    , baseline(layout.n_factors, layout.n_directions)
    , scales(layout.n_directions, 1)
  {
    if (baseline.size() == 0)
      return;
    examples             = examples.rows(0, std::min<std::size_t>(examples.n_rows, 8192));
    const Matrix factors = in_double(examples.columns(layout.factors, layout.n_factors));
    Matrix       misfits = in_double(examples.columns(layout.targets, layout.n_directions));

    // Without inputs the fit is the answer. With them, it must not start from large terms that
    // cancel.
    baseline = least_squares(factors, misfits, layout.n_inputs == 0 ? 1e-6 : 1e-2);
    multiply(factors, baseline, misfits, -1, 1);

    Vector spreads(layout.n_directions);
    for (std::size_t k = 0; k < spreads.size(); ++k)
      spreads[k] =
        1e-6 + length(misfits.view().transposed().rows(k, 1)) / std::sqrt(examples.n_rows);

    // The error that is left in the end is far more even over the directions than their spreads.
    const double largest = *std::max_element(spreads.begin(), spreads.end());
    for (std::size_t k = 0; k < spreads.size(); ++k)
      scales[k] = static_cast<float>(std::sqrt(largest * spreads[k]));
  }

  void
  Head::start_at_baseline(Layer &layer) const
  {
    float *biases = layer.weights.row(layer.weights.n_rows() - 1);
    for (std::size_t j = 0; j < layout.n_factors; ++j)
      for (std::size_t k = 0; k < layout.n_directions; ++k)
        biases[j * layout.n_directions + k] = static_cast<float>(baseline(j, k) / scales[k]);
  }

  void
  Head::predict(ConstFloats examples, ConstFloats units, Floats predictions) const
  {
    const std::size_t size = layout.n_directions;
    for (std::size_t i = 0; i < examples.n_rows; ++i)
      {
        const float *sizes      = &units(i, layout.n_factors * size);
        float       *prediction = &predictions(i, 0);
        std::fill_n(prediction, size + layout.n_outputs, 0.F);
        for (std::size_t j = 0; j < layout.n_factors; ++j)
          combine(size, examples(i, layout.factors + j) * std::exp(size_unit * sizes[j]),
                  &units(i, j * size), 1, prediction);
        scale_entries(size, scales.data(), prediction);
        for (std::size_t j = 0; j < layout.output_of_unit.size(); ++j)
          prediction[size + layout.output_of_unit[j]] +=
            examples(i, layout.output_weights + j) * sizes[layout.n_factors + j];
      }
  }

  void
  Head::pull_back(ConstFloats examples, ConstFloats slopes, Floats units) const
  {
    const std::size_t  size = layout.n_directions;
    std::vector<float> scaled(size);
    for (std::size_t i = 0; i < examples.n_rows; ++i)
      {
        float *sizes = &units(i, layout.n_factors * size);
        std::copy_n(&slopes(i, 0), size, scaled.data());
        scale_entries(size, scales.data(), scaled.data());
        for (std::size_t j = 0; j < layout.n_factors; ++j)
          {
            const float weight = examples(i, layout.factors + j) * std::exp(size_unit * sizes[j]);
            sizes[j]           = size_unit * weight * dot(size, scaled.data(), &units(i, j * size));
            combine(size, weight, scaled.data(), 0, &units(i, j * size));
          }
        for (std::size_t j = 0; j < layout.output_of_unit.size(); ++j)
          sizes[layout.n_factors + j] =
            examples(i, layout.output_weights + j) * slopes(i, size + layout.output_of_unit[j]);
      }
  }

  FloatMatrix
  Head::fold(const FloatMatrix &weights) const
  {
    Matrix map = directions;
    for (std::size_t k = 0; k < map.n_rows(); ++k)
      for (std::size_t n = 0; n < map.n_columns(); ++n)
        map(k, n) *= scales[k];
    return map_blocks(weights, map, size_unit);
  }

  FloatMatrix
  Head::unfold(const FloatMatrix &weights) const
  {
    Matrix map = directions;
    for (std::size_t k = 0; k < map.n_rows(); ++k)
      for (std::size_t n = 0; n < map.n_columns(); ++n)
        map(k, n) /= scales[k];
    return map_blocks(weights, map.view().transposed(), 1 / size_unit);
  }

  FloatMatrix
  Head::map_blocks(const FloatMatrix &weights, ConstView map, float size_scale) const
  {
    const std::size_t n_blocks = layout.n_factors;
    const std::size_t n_others = n_blocks + layout.output_of_unit.size();
    FloatMatrix       result(weights.n_rows(), n_blocks * map.n_columns + n_others);
    for (std::size_t j = 0; j < n_blocks; ++j)
      convert(product(in_double(weights.view().columns(j * map.n_rows, map.n_rows)), map).view(),
              result.view().columns(j * map.n_columns, map.n_columns));
    for (std::size_t i = 0; i < weights.n_rows(); ++i)
      for (std::size_t k = 0; k < n_others; ++k)
        result(i, n_blocks * map.n_columns + k) =
          (k < n_blocks ? size_scale : 1) * weights(i, n_blocks * map.n_rows + k);
    return result;
  }
} // namespace ersatz::neural
