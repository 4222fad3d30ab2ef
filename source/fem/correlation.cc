#include "fem/correlation.h"

#include <boost/math/interpolators/cubic_hermite.hpp>

#include <cmath>

namespace ersatz::internal
{
  namespace
  {
    /// Past this argument of the Bessel function, the correlation is below 1e-30 for nu up to 50.
    constexpr double farthest_argument = 150;

    /// Bessel functions are slow, so the correlation is tabulated. That is done in the root t of
    /// their argument s, which smooths the cusp at zero.
    Correlation
    matern(double nu)
    {
      constexpr std::size_t n_intervals = 8192;
      const double          spacing     = std::sqrt(farthest_argument) / n_intervals;
      Vector                values = {1}, slopes = {0};
      for (std::size_t i = 1; i <= n_intervals; ++i)
        {
          // The two factors overflow double precision for large nu.
          const long double t = i * spacing, s = t * t;
          const long double scale = 2 * std::pow(s / 2, nu) / std::tgamma(nu);
          values.push_back(scale * std::cyl_bessel_kl(nu, s));
          slopes.push_back(-2 * t * scale * std::cyl_bessel_kl(std::abs(nu - 1), s));
        }
      const boost::math::interpolators::cardinal_cubic_hermite<Vector> table(
        std::move(values), std::move(slopes), 0, spacing);
      const double last = (n_intervals - 1) * spacing;
      return [table, nu, last](double *numbers, std::size_t n_numbers) {
        for (std::size_t i = 0; i < n_numbers; ++i)
          {
            const double t = std::sqrt(std::sqrt(2 * nu * numbers[i]));
            numbers[i]     = t < last ? table(t) : 0;
          }
      };
    }

    void
    squared_exponential(double *numbers, std::size_t n_numbers)
    {
      // Cutting the tail keeps slow subnormal numbers out of the matrix products.
      for (std::size_t i = 0; i < n_numbers; ++i)
        numbers[i] = numbers[i] < farthest_argument ? std::exp(-numbers[i] / 2) : 0;
    }
  } // namespace

  Correlation
  correlation_of(const RandomField &field)
  {
    return field.covariance == RandomField::Covariance::matern ? matern(field.smoothness)
                                                               : squared_exponential;
  }
} // namespace ersatz::internal
