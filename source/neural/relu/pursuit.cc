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
    constexpr unsigned int n_fitting_steps = 200;

    /// At each scale, as many places are tried as there will be terms, and so many more.
    constexpr std::size_t n_spare_places = 64;

    double
    dot(const Vector &a, const Vector &b)
    {
      return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
    }

    Matrix
    sample(const std::function<double(double, double)> &function, unsigned int resolution)
    {
      Matrix image(resolution, resolution);
      for (unsigned int row = 0; row < resolution; ++row)
        for (unsigned int column = 0; column < resolution; ++column)
          {
            const double x = (column + 0.5) / resolution, y = (row + 0.5) / resolution;
            image(row, column) = function(x, y);
            if (!std::isfinite(image(row, column)))
              throw ExcInvalidInput(fmt::format("The function is {} at ({}, {}). Give one that is "
                                                "finite on the unit square.",
                                                image(row, column), x, y));
          }
      return image;
    }

    /// Orthogonal matching pursuit, with several new elements between two fits.
    class Pursuit
    {
    public:
      Pursuit(const Matrix &samples, const ExpansionOptions &options)
        : image(samples)
        , residual(samples)
        , dictionary(options)
      {}

      /// Adds up to @p count elements. Only the best one's score is brought up to date each time.
      void
      choose(std::size_t count)
      {
        std::priority_queue queue(
          std::less<>(), dictionary.candidates(residual, chosen.size() + count + n_spare_places));
        while (count > 0 && !queue.empty() && queue.top().score > 0)
          {
            const Dictionary::Element element = queue.top().element;
            const SampledShape       &shape   = dictionary.samples_of(element);
            const double              norm    = shape.norm(element.center);
            const double              overlap =
              norm > 0 ? shape.inner_product(element.center, residual) / norm : 0;
            queue.pop();
            if (!queue.empty() && std::abs(overlap) < queue.top().score)
              queue.push({element, std::abs(overlap)});
            else if (overlap != 0)
              {
                append(element, norm);
                move(chosen.size() - 1, overlap);
                --count;
              }
          }
      }

      /// Conjugate gradients on the normal equations, from the present coefficients.
      void
      fit()
      {
        Vector slopes = gram_times(coefficients), direction(chosen.size()), change(chosen.size());
        for (std::size_t k = 0; k < chosen.size(); ++k)
          slopes[k] = chosen[k].with_image - slopes[k];
        const double enough         = 1e-14 * dot(coefficients, coefficients);
        double       squares_before = 1;
        for (unsigned int step = 0; step < n_fitting_steps; ++step)
          {
            const double squares = dot(slopes, slopes);
            if (!(squares > enough))
              break;
            for (std::size_t k = 0; k < chosen.size(); ++k)
              direction[k] = slopes[k] + squares / squares_before * direction[k];
            const Vector bent   = gram_times(direction);
            const double length = squares / dot(direction, bent);
            for (std::size_t k = 0; k < chosen.size(); ++k)
              {
                change[k] += length * direction[k];
                slopes[k] -= length * bent[k];
              }
            squares_before = squares;
          }
        for (std::size_t k = 0; k < chosen.size(); ++k)
          move(k, change[k]);
      }

      [[nodiscard]] Network
      network() const
      {
        std::vector<Dictionary::Element> elements;
        Vector                           factors;
        for (std::size_t k = 0; k < chosen.size(); ++k)
          {
            elements.push_back(chosen[k].element);
            factors.push_back(coefficients[k] / chosen[k].norm);
          }
        return dictionary.network(elements, factors);
      }

    private:
      /// An element, and the inner products that it has when it is scaled to norm 1.
      struct Member
      {
        Dictionary::Element element;
        double              norm;
        double              with_image;

        /// With the earlier members that it meets.
        std::vector<Term> with_others;
      };

      void
      append(const Dictionary::Element &element, double norm)
      {
        const SampledShape &shape = dictionary.samples_of(element);
        Member member = {element, norm, shape.inner_product(element.center, image) / norm, {}};
        for (std::size_t k = 0; k < chosen.size(); ++k)
          {
            const Dictionary::Element &other = chosen[k].element;
            const double               overlap =
              shape.inner_product(element.center, dictionary.samples_of(other), other.center);
            if (overlap != 0)
              member.with_others.push_back({k, overlap / (norm * chosen[k].norm)});
          }
        chosen.push_back(std::move(member));
        coefficients.push_back(0);
      }

      /// Adds @p change to the coefficient of member @p k.
      void
      move(std::size_t k, double change)
      {
        const Dictionary::Element &element = chosen[k].element;
        coefficients[k] += change;
        dictionary.samples_of(element).add(-change / chosen[k].norm, element.center, residual);
      }

      [[nodiscard]] Vector
      gram_times(const Vector &vector) const
      {
        Vector result = vector;
        for (std::size_t k = 0; k < chosen.size(); ++k)
          for (const auto &[other, overlap] : chosen[k].with_others)
            {
              result[k] += overlap * vector[other];
              result[other] += overlap * vector[k];
            }
        return result;
      }

      const Matrix        image;
      Matrix              residual;
      Dictionary          dictionary;
      std::vector<Member> chosen;
      Vector              coefficients;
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

    Pursuit              pursuit(sample(function, options.resolution), options);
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
        networks.push_back(pursuit.network());
      }
    return networks;
  }
} // namespace ersatz::relu
