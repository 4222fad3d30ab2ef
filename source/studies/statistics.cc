#include "studies/statistics.h"

#include <ersatz/base/dense_algebra.h>

#include <boost/math/quadrature/gauss.hpp>
#include <boost/math/special_functions/erf.hpp>
#include <boost/math/special_functions/gamma.hpp>

#include <cmath>

namespace ersatz::studies
{
  namespace
  {
    namespace math = boost::math;

    using InDouble = math::policies::policy<math::policies::promote_double<false>>;
  } // namespace

  double
  normal_density(double z)
  {
    return std::exp(-z * z / 2) * math::double_constants::one_div_root_two_pi;
  }

  double
  normal_probability(double z)
  {
    return std::erfc(-z * math::double_constants::half_root_two) / 2;
  }

  double
  normal_quantile(double probability)
  {
    return -math::double_constants::root_two *
           math::erfc_inv(2 * std::clamp(probability, 1e-300, 1 - 0x1p-53), InDouble());
  }

  double
  chi_square_tail(double value, double n_degrees)
  {
    return std::isfinite(value) ? math::gamma_q(n_degrees / 2, value / 2, InDouble()) : 0;
  }

  Quadrature
  gauss_rule(double lower, double upper, unsigned int n_panels)
  {
    using Rule = math::quadrature::gauss<double, 20>;
    Quadrature rule;
    for (unsigned int panel = 0; panel < n_panels; ++panel)
      for (std::size_t i = 0; i < Rule::abscissa().size(); ++i)
        for (const double side : {-0.5, 0.5})
          {
            const double place = (panel + 0.5 + side * Rule::abscissa()[i]) / n_panels;
            rule.points.push_back(lower + place * (upper - lower));
            rule.weights.push_back(Rule::weights()[i] / (2 * n_panels));
          }
    return rule;
  }

  Quadrature
  quadrature_of(const Distribution &distribution)
  {
    // A narrow bell would fall between the points of a rule for the whole interval.
    const double reach = 14, slope = distribution.score_slope();
    const auto   place = [&](double score) {
      return std::clamp((score - distribution.score(0)) / slope, 0.0, 1.0);
    };
    Quadrature rule = slope > 0 ? gauss_rule(place(-reach), place(reach), 8) : gauss_rule(0, 1, 2);
    for (std::size_t i = 0; i < rule.points.size(); ++i)
      rule.weights[i] *= distribution.density(rule.points[i]);
    const double total = std::accumulate(rule.weights.begin(), rule.weights.end(), 0.0);
    for (double &weight : rule.weights)
      weight /= total;
    return rule;
  }

  double
  mean_of(const Vector &values)
  {
    return std::accumulate(values.begin(), values.end(), 0.0) / values.size();
  }

  double
  variance_of(const Vector &values)
  {
    const double mean = mean_of(values);
    double       sum  = 0;
    for (const double value : values)
      sum += (value - mean) * (value - mean);
    return sum / (values.size() - 1);
  }

  bool
  varies(double deviation, double mean)
  {
    return deviation > 1e-13 * std::abs(mean);
  }

  double
  standard_error(const Vector &values)
  {
    return std::sqrt(variance_of(values) / values.size());
  }

  std::size_t
  rank_at(double level, std::size_t size)
  {
    return std::min(size - 1, static_cast<std::size_t>(std::max(0.0, level * size)));
  }

  Histogram
  histogram_of(const Vector &sorted)
  {
    const std::size_t size = sorted.size(), n_bins = std::clamp<std::size_t>(size / 100, 8, 48);
    Histogram         histogram = {sorted[rank_at(0.001, size)], sorted[rank_at(0.999, size)], {}};
    const double      width     = (histogram.upper - histogram.lower) / n_bins;
    if (!varies(width, histogram.upper))
      return histogram;
    const auto edge = [&](std::size_t bin) {
      return std::lower_bound(sorted.begin(), sorted.end(), histogram.lower + bin * width);
    };
    for (std::size_t bin = 0; bin < n_bins; ++bin)
      histogram.densities.push_back((edge(bin + 1) - edge(bin)) / (size * width));
    return histogram;
  }

  std::pair<Vector, Matrix>
  covariance_of(ConstView samples)
  {
    Matrix centred(samples);
    Vector means;
    for (std::size_t j = 0; j < samples.n_columns; ++j)
      {
        means.push_back(mean_of(column_of(samples, j)));
        for (std::size_t i = 0; i < samples.n_rows; ++i)
          centred(i, j) -= means[j];
      }
    Matrix covariances(means.size(), means.size());
    multiply(centred.view().transposed(), centred, covariances, 1.0 / (samples.n_rows - 1));
    return {means, covariances};
  }
} // namespace ersatz::studies
