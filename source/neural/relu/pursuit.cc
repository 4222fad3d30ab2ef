#include "neural/relu/dictionary.h"

#include <ersatz/base/exceptions.h>

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <queue>

namespace ersatz::relu
{
  namespace
  {
    constexpr unsigned int n_fitting_steps = 20;

    double
    squared_norm(const Vector &vector)
    {
      return std::inner_product(vector.begin(), vector.end(), vector.begin(), 0.0);
    }

    Vector
    sample(const std::function<double(double, double)> &function, unsigned int resolution)
    {
      Vector image;
      for (unsigned int row = 0; row < resolution; ++row)
        for (unsigned int column = 0; column < resolution; ++column)
          {
            const double x = (column + 0.5) / resolution, y = (row + 0.5) / resolution;
            image.push_back(function(x, y));
            if (!std::isfinite(image.back()))
              throw ExcInvalidInput(fmt::format("The function is {} at ({}, {}). Give one that is "
                                                "finite on the unit square.",
                                                image.back(), x, y));
          }
      return image;
    }

    /// Orthogonal matching pursuit, with several new elements between two fits.
    struct Pursuit
    {
      /// Adds up to @p count elements. Only the best one's score is brought up to date each time.
      void
      choose(std::size_t count)
      {
        std::vector<std::pair<double, std::size_t>> scores(dictionary.size());
        for (std::size_t e = 0; e < scores.size(); ++e)
          scores[e] = {std::abs(dictionary.inner_product(e, residual)), e};
        std::priority_queue queue(std::less<>(), std::move(scores));
        while (count > 0 && queue.size() > 1 && queue.top().first > 0)
          {
            const std::size_t element = queue.top().second;
            const double      overlap = dictionary.inner_product(element, residual);
            queue.pop();
            if (std::abs(overlap) < queue.top().first)
              {
                queue.emplace(std::abs(overlap), element);
                continue;
              }
            dictionary.add(-overlap, element, residual);
            chosen.push_back(element);
            coefficients.push_back(overlap);
            --count;
          }
      }

      /// Conjugate gradients on the normal equations, from the present coefficients.
      void
      fit()
      {
        Vector slopes(chosen.size()), direction(chosen.size());
        double squares_before = 1;
        for (unsigned int step = 0; step < n_fitting_steps; ++step)
          {
            for (std::size_t k = 0; k < chosen.size(); ++k)
              slopes[k] = dictionary.inner_product(chosen[k], residual);
            const double squares = squared_norm(slopes);
            if (!(squares > 1e-16 * squared_norm(residual)))
              return;

            Vector image(residual.size());
            for (std::size_t k = 0; k < chosen.size(); ++k)
              {
                direction[k] = slopes[k] + squares / squares_before * direction[k];
                dictionary.add(direction[k], chosen[k], image);
              }
            const double length = squares / squared_norm(image);
            for (std::size_t k = 0; k < chosen.size(); ++k)
              coefficients[k] += length * direction[k];
            for (std::size_t i = 0; i < image.size(); ++i)
              residual[i] -= length * image[i];
            squares_before = squares;
          }
      }

      Vector                   residual;
      Dictionary               dictionary;
      std::vector<std::size_t> chosen       = {};
      Vector                   coefficients = {};
    };
  } // namespace

  std::vector<Network>
  approximate(const std::function<double(double, double)> &function,
              const std::vector<std::size_t>              &n_terms,
              const ExpansionOptions                      &options)
  {
    const std::size_t resolution = options.resolution;
    if (resolution < 8 || resolution > 4096)
      throw ExcInvalidInput(
        fmt::format("The resolution is {}. Choose one from 8 to 4096.", resolution));
    if (!std::is_sorted(n_terms.begin(), n_terms.end()) ||
        (!n_terms.empty() && n_terms.back() > resolution * resolution))
      throw ExcInvalidInput(fmt::format("The numbers of terms must increase, up to the {} samples "
                                        "at most. Sort them, or raise the resolution.",
                                        resolution * resolution));

    Pursuit              pursuit = {sample(function, options.resolution), Dictionary(options)};
    std::vector<Network> networks;
    std::size_t          n_tried = 0;
    for (const std::size_t target : n_terms)
      {
        while (n_tried < target)
          {
            const std::size_t count = std::min(n_tried / 4 + 2, target - n_tried);
            pursuit.choose(count);
            pursuit.fit();
            n_tried += count;
          }
        networks.push_back(pursuit.dictionary.network(pursuit.chosen, pursuit.coefficients));
      }
    return networks;
  }
} // namespace ersatz::relu
