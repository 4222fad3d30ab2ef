#include "studies/posterior.h"

#include "studies/cholesky_factor.h"
#include "studies/statistics.h"

#include <cmath>
#include <map>

namespace ersatz::studies
{
  namespace
  {
    /// Beyond this score the probability rounds to 1.
    constexpr double largest_score = 8;

    /// Adds a residual whose derivatives are @p slopes.
    void
    add_residual(Misfit &misfit, double residual, const Vector &slopes)
    {
      misfit.energy += residual * residual / 2;
      for (std::size_t i = 0; i < slopes.size(); ++i)
        {
          misfit.gradient[i] += residual * slopes[i];
          for (std::size_t j = 0; j < slopes.size(); ++j)
            misfit.curvature(i, j) += slopes[i] * slopes[j];
        }
    }

    /// A Levenberg-Marquardt step from @p place, in which what presses on an edge stays there.
    Vector
    damped_step(Vector place, Misfit misfit, double damping, double lower, double upper)
    {
      double largest = 0;
      for (std::size_t i = 0; i < place.size(); ++i)
        {
          largest = std::max(largest, misfit.curvature(i, i));
          if (place[i] != (misfit.gradient[i] > 0 ? lower : upper))
            continue;
          misfit.gradient[i] = 0;
          for (std::size_t j = 0; j < place.size(); ++j)
            misfit.curvature(i, j) = misfit.curvature(j, i) = 0;
        }
      const Vector step =
        CholeskyFactor(std::move(misfit.curvature), damping * largest).solve(misfit.gradient);
      for (std::size_t i = 0; i < place.size(); ++i)
        if (std::isfinite(step[i]))
          place[i] = std::clamp(place[i] - step[i], lower, upper);
      return place;
    }
  } // namespace

  Posterior::Posterior(Subject studied, const std::vector<Measurement> &measurements)
    : subject(std::move(studied))
  {
    std::map<std::size_t, std::pair<double, double>> sums;
    for (const Measurement &measurement : measurements)
      {
        auto &[weighted_values, weights] = sums[output_named(subject.model, measurement.output)];
        const double weight              = 1 / (measurement.sigma * measurement.sigma);
        weighted_values += weight * measurement.value;
        weights += weight;
      }
    for (const auto &[output, sum] : sums)
      data.push_back({output, sum.first / sum.second, std::sqrt(sum.second)});
  }

  std::size_t
  Posterior::n_residuals() const
  {
    return data.size() + subject.n_free();
  }

  Matrix
  Posterior::fractions_at(ConstView scores) const
  {
    Matrix fractions(scores);
    std::transform(fractions.data(), fractions.data() + fractions.size(), fractions.data(),
                   normal_probability);
    subject.distribute(fractions);
    return fractions;
  }

  std::vector<Misfit>
  Posterior::misfits(ConstView places, Coordinates coordinates, With extra, ConstView noise) const
  {
    const bool        in_scores = coordinates == Coordinates::scores;
    const Matrix      fractions = in_scores ? fractions_at(places) : Matrix(places);
    const Values      values    = subject.answer(fractions, extra);
    const std::size_t n_slopes  = extra == With::gradients ? subject.n_free() : 0;

    std::vector<Misfit> result(places.n_rows, {0, Vector(n_slopes), Matrix(n_slopes, n_slopes)});
    Vector              stretch(n_slopes, 1), slopes(n_slopes);
    for (std::size_t i = 0; i < places.n_rows; ++i)
      {
        const auto noise_of = [&](std::size_t k) { return noise.n_rows > 0 ? noise(i, k) : 0; };
        for (std::size_t j = 0; j < subject.n_free(); ++j)
          {
            const Distribution &prior = subject.distribution(j);
            const double        slope = in_scores ? 1 : prior.score_slope();
            const double        residual =
              (in_scores ? places(i, j) : prior.score(places(i, j))) + noise_of(data.size() + j);
            result[i].energy += residual * residual / 2;
            if (n_slopes == 0)
              continue;
            result[i].gradient[j]     = residual * slope;
            result[i].curvature(j, j) = slope * slope;
            if (in_scores)
              stretch[j] = normal_density(places(i, j)) / (prior.density(fractions(i, j)) + 1e-300);
          }
        for (std::size_t k = 0; k < data.size(); ++k)
          {
            const auto [output, value, inverse_sigma] = data[k];
            for (std::size_t j = 0; j < n_slopes; ++j)
              slopes[j] = values.gradients(i, output * n_slopes + j) * stretch[j] * inverse_sigma;
            add_residual(result[i],
                         (values.outputs(i, output) - value) * inverse_sigma + noise_of(k), slopes);
          }
      }
    return result;
  }

  Vector
  Posterior::descend(Matrix     &places,
                     Coordinates coordinates,
                     double      tolerance,
                     ConstView   noise) const
  {
    const bool   in_scores = coordinates == Coordinates::scores;
    const double lower = in_scores ? -largest_score : 0, upper = in_scores ? largest_score : 1;

    std::vector<Misfit>      current = misfits(places, coordinates, With::gradients, noise);
    Vector                   dampings(places.n_rows(), 1e-2);
    std::vector<std::size_t> active(places.n_rows());
    std::iota(active.begin(), active.end(), 0);
    for (unsigned int step = 0; step < 200 && !active.empty(); ++step)
      {
        Matrix trials(0, places.n_columns()), trial_noise(0, noise.n_columns);
        for (const std::size_t i : active)
          {
            trials.append_rows(
              as_row(damped_step(row_of(places, i), current[i], dampings[i], lower, upper)));
            if (noise.n_rows > 0)
              trial_noise.append_rows(noise.rows(i, 1));
          }
        std::vector<Misfit>      tried = misfits(trials, coordinates, With::gradients, trial_noise);
        std::vector<std::size_t> unfinished;
        for (std::size_t t = 0; t < active.size(); ++t)
          {
            const std::size_t i    = active[t];
            const double      gain = current[i].energy - tried[t].energy;
            if (gain > 0)
              {
                std::copy(trials.row(t), trials.row(t + 1), places.row(i));
                current[i] = std::move(tried[t]);
              }
            dampings[i] = std::max(1e-15, dampings[i] * (gain > 0 ? 0.15 : 5));
            if (std::abs(gain) > tolerance * (1 + current[i].energy) && dampings[i] < 1e8)
              unfinished.push_back(i);
          }
        active = std::move(unfinished);
      }

    Vector energies;
    for (const Misfit &misfit : current)
      energies.push_back(misfit.energy);
    return energies;
  }

  double
  Posterior::in_sigmas(ConstView changes, std::size_t row) const
  {
    double length = 0;
    for (const Datum &datum : data)
      length = std::hypot(length, changes(row, datum.output) * datum.inverse_sigma);
    return length;
  }
} // namespace ersatz::studies
