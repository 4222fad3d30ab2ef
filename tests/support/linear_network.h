#pragma once

#include <ersatz/base/exceptions.h>
#include <ersatz/model/model.h>
#include <ersatz/model/model_contents.h>

#include <atomic>

namespace ersatz::tests
{
  /// A stand-in for a network: result k is weights(0, k) + sum over j of weights(1 + j, k) y_j.
  class LinearNetwork : public NeuralSurrogate
  {
  public:
    explicit LinearNetwork(Matrix affine_map)
      : weights(std::move(affine_map))
    {}

    std::size_t
    n_results() const override
    {
      return weights.n_columns();
    }

    std::size_t
    n_weights() const override
    {
      return weights.size();
    }

    void
    evaluate(ConstView points, View results) const override
    {
      n_evaluated += points.n_rows;
      for (std::size_t i = 0; i < points.n_rows; ++i)
        for (std::size_t k = 0; k < n_results(); ++k)
          {
            results(i, k) = weights(0, k);
            for (std::size_t j = 0; j < points.n_columns; ++j)
              results(i, k) += weights(1 + j, k) * points(i, j);
          }
    }

    void
    pull_back(ConstView points, ConstView by_results, View gradients) const override
    {
      for (std::size_t i = 0; i < points.n_rows; ++i)
        for (std::size_t j = 0; j < points.n_columns; ++j)
          {
            gradients(i, j) = 0;
            for (std::size_t k = 0; k < n_results(); ++k)
              gradients(i, j) += weights(1 + j, k) * by_results(i, k);
          }
    }

    void
    save(ArchiveWriter) const override
    {
      throw Exception("This network cannot be saved.");
    }

    Matrix                           weights;
    mutable std::atomic<std::size_t> n_evaluated = 0;
  };
} // namespace ersatz::tests
