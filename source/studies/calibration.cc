#include "studies/cholesky_factor.h"
#include "studies/markov_chains.h"
#include "studies/statistics.h"

#include <ersatz/base/table.h>
#include <ersatz/base/text.h>
#include <ersatz/parameters/sampling.h>

#include <fmt/core.h>

#include <cmath>

namespace ersatz
{
  using namespace studies;

  namespace
  {
    using Coordinates = Posterior::Coordinates;

    constexpr std::size_t n_max_measurements = 1000000;

    void
    check_measurement(const Model &model, const Measurement &measurement, const std::string &place)
    try
      {
        static_cast<void>(output_named(model, measurement.output));
        if (!(measurement.sigma > 1e-100 && measurement.sigma < 1e100))
          throw ExcInvalidInput(fmt::format("sigma is {}. Give the standard deviation of the "
                                            "measurement's noise, which is positive.",
                                            measurement.sigma));
        if (!(std::abs(measurement.value) < 1e14 * measurement.sigma))
          throw ExcInvalidInput(fmt::format("the value {} cannot be known to a sigma of {}. Give "
                                            "a sigma above the rounding of the value.",
                                            measurement.value, measurement.sigma));
      }

    catch (const ExcInvalidInput &error)
      {
        throw ExcInvalidInput(place + ": " + error.what());
      }

    void
    check(const Subject                  &subject,
          const std::vector<Measurement> &measurements,
          const CalibrationOptions       &options)
    {
      if (measurements.empty())
        throw ExcInvalidInput("There are no measurements. Give at least one.");
      for (std::size_t i = 0; i < measurements.size(); ++i)
        check_measurement(subject.model, measurements[i], fmt::format("Measurement {}", i + 1));
      check_option("number of parameters that are not fixed", subject.n_free(), 1, 500);
      check_option("number of starts", options.n_starts, 1, 1024);
      check_option("number of chains", options.n_chains, 4, 1024);
      check_option("number of effective samples", options.n_effective_samples, 10, 1e6);
      check_option("level of the credible intervals", options.level, 0.5, 0.9999);
    }

    /// The fractions of the best fit, and the scores at which the chains start.
    struct Starts
    {
      Matrix best;
      Matrix chains;
    };

    /// Each chain starts at the best fit to data and a prior that are shaken by their own noise.
    /// For a normal posterior that is a draw from it.
    Starts
    find_starts(const Posterior &posterior, const CalibrationOptions &options)
    {
      const Subject &subject = posterior.subject;
      Matrix         fits  = subject.draw(options.n_starts, derive_seed(options.seed, "best fit"));
      const auto     order = rising_order(posterior.descend(fits, Coordinates::fractions, 1e-8));

      const auto normal_draws = [&](std::size_t n_columns, const char *purpose) {
        Matrix draws = random_points(unit_cube(1), options.n_chains * n_columns,
                                     derive_seed(options.seed, purpose));
        std::transform(draws.data(), draws.data() + draws.size(), draws.data(), normal_quantile);
        return Matrix(ConstView{draws.data(), options.n_chains, n_columns});
      };
      Starts starts = {Matrix(fits.view().rows(order[0], 1)),
                       normal_draws(subject.n_free(), "chain starts")};

      // So that the best mode has chains, however small its basin is.
      for (std::size_t j = 0; j < subject.n_free(); ++j)
        for (std::size_t chain = 0; chain < 2; ++chain)
          starts.chains(chain, j) = std::clamp(
            normal_quantile(subject.distribution(j).probability_below(starts.best(0, j))), -3.0,
            3.0);
      posterior.descend(starts.chains, Coordinates::scores, 1e-4,
                        normal_draws(posterior.n_residuals(), "chain noise"));
      return starts;
    }

    /// In sigmas, at each row of @p fractions: how far the answers of @p used are from those of
    /// @p full, and with @p extra bounds from the high-fidelity ones.
    Vector
    errors_in_sigmas(const Posterior &used, const Posterior &full, ConstView fractions, With extra)
    {
      Matrix       errors = used.subject.answer(fractions).outputs;
      const Values best   = full.subject.answer(fractions, extra);
      for (std::size_t i = 0; i < errors.size(); ++i)
        errors.data()[i] = std::abs(errors.data()[i] - best.outputs.data()[i]) +
                           (extra == With::bounds ? best.bounds.data()[i] : 0);
      Vector lengths;
      for (std::size_t i = 0; i < errors.n_rows(); ++i)
        lengths.push_back(full.in_sigmas(errors, i));
      return lengths;
    }

    double
    variance_of_fraction(const Distribution &prior)
    {
      const auto [points, weights] = quadrature_of(prior);
      const double mean = std::inner_product(points.begin(), points.end(), weights.begin(), 0.0);
      double       sum  = 0;
      for (std::size_t i = 0; i < points.size(); ++i)
        sum += weights[i] * std::pow(points[i] - mean, 2);
      return sum;
    }

    /// What the data alone leave of each parameter's variance at @p best, to first order, as a
    /// share of the prior's. A prior that is this many times wider in variance keeps it finite.
    constexpr double widening = 1e4;

    Vector
    variances_left(const Posterior &posterior, const Matrix &best)
    {
      const Subject &subject = posterior.subject;
      Matrix         curvature =
        posterior.misfits(best, Coordinates::fractions, With::gradients)[0].curvature;
      Vector priors, shares;
      for (std::size_t j = 0; j < subject.n_free(); ++j)
        {
          priors.push_back(variance_of_fraction(subject.distribution(j)));
          curvature(j, j) +=
            1 / (widening * priors[j]) - std::pow(subject.distribution(j).score_slope(), 2);
        }
      const CholeskyFactor factor(std::move(curvature));
      for (std::size_t j = 0; j < subject.n_free(); ++j)
        {
          Vector unit(subject.n_free());
          unit[j] = 1;
          shares.push_back(squared_norm(factor.whiten(unit)) / priors[j]);
        }
      return shares;
    }

    /// Sets the best fit of @p result, and tests it, with @p n_fitted directions fitted.
    void
    judge_fit(const Posterior                &posterior,
              const std::vector<Measurement> &measurements,
              const Matrix                   &best,
              double                          n_fitted,
              Calibration                    &result)
    {
      const Subject &subject = posterior.subject;
      const Values   values  = subject.answer(best, With::bounds);
      result.best            = row_of(subject.points_at(best), 0);
      for (const Measurement &measurement : measurements)
        {
          const std::size_t k = output_named(subject.model, measurement.output);
          result.measurements.push_back({measurement, values.outputs(0, k), values.bounds(0, k),
                                         subject.model.is_certified(k)});
          result.chi_square +=
            std::pow((values.outputs(0, k) - measurement.value) / measurement.sigma, 2);
        }
      const double error      = posterior.in_sigmas(values.bounds, 0);
      result.chi_square_error = error * (2 * std::sqrt(result.chi_square) + error);
      result.p_value          = chi_square_tail(result.chi_square,
                                                std::max(1.0, measurements.size() - std::round(n_fitted)));
      result.fits             = result.p_value >= 1e-3;
    }

    ParameterPosterior
    summarize(Vector values, double level)
    {
      std::sort(values.begin(), values.end());
      ParameterPosterior result;
      result.mean      = mean_of(values);
      result.deviation = std::sqrt(variance_of(values));
      result.median    = values[values.size() / 2];
      result.lower     = values[rank_at((1 - level) / 2, values.size())];
      result.upper     = values[rank_at((1 + level) / 2, values.size())];
      result.histogram = histogram_of(values);
      return result;
    }

    Matrix
    correlations_of(ConstView samples)
    {
      const Matrix covariances = covariance_of(samples).second;
      Matrix       result      = covariances;
      for (std::size_t i = 0; i < result.n_rows(); ++i)
        for (std::size_t j = 0; j < result.n_rows(); ++j)
          result(i, j) /= std::sqrt(covariances(i, i) * covariances(j, j)) + 1e-300;
      return result;
    }

    void
    add_warnings(const ParameterSpace &space, double error_in_sigmas, Calibration &result)
    {
      std::string unidentified, at_edge;
      for (const ParameterPosterior &posterior : result.posteriors)
        {
          const std::size_t j      = posterior.parameter;
          const auto        add_to = [&](std::string &list) {
            list += (list.empty() ? "" : ", ") + space.parameters()[j].name;
          };
          if (!posterior.is_identified)
            add_to(unidentified);
          if ((posterior.is_identified || !result.fits) &&
              (result.best[j] == result.priors[j].lower() ||
               result.best[j] == result.priors[j].upper()))
            add_to(at_edge);
        }
      std::vector<std::string> &warnings = result.warnings;
      if (!result.fits)
        warnings.push_back(fmt::format(
          "The model cannot fit the data: noise alone gives a chi-square of {:.4g} with a "
          "probability of {:.2g}. The credible intervals mean little. Check the values, their "
          "units, the sigmas and the ranges.",
          result.chi_square, result.p_value));
      if (!unidentified.empty())
        warnings.push_back(fmt::format(
          "The data cannot identify {}: other values fit about as well, and the prior shapes the "
          "result. Measure more outputs or more precisely, or fix a parameter.",
          unidentified));
      if (!at_edge.empty())
        warnings.push_back(fmt::format(
          "The best fit is at the end of the range of {}. The truth may lie beyond it.", at_edge));
      if (!(error_in_sigmas < 0.3))
        warnings.push_back(fmt::format("The surrogate's error may be {:.2g} sigmas, enough to move "
                                       "the result. Use a more accurate method or model.",
                                       error_in_sigmas));
      if (!result.is_converged)
        warnings.push_back(fmt::format("The chains have not converged in {} steps, so the "
                                       "intervals are unreliable. Allow more steps, or fix what "
                                       "the data cannot identify.",
                                       result.n_steps));
    }
  } // namespace

  std::vector<Measurement>
  read_measurements(const std::filesystem::path &path, const Model &model)
  {
    TableReader              table(path, {{"value", "sigma"}, {"output"}});
    std::vector<Measurement> measurements;
    for (TableRows rows; table.read(rows);)
      for (std::size_t i = 0; i < rows.size(); ++i)
        {
          measurements.push_back(
            {std::string(trim(rows.text(i, 0))), rows.numbers()(i, 0), rows.numbers()(i, 1)});
          check_measurement(model, measurements.back(), rows.place(i));
          if (measurements.size() > n_max_measurements)
            throw ExcInvalidInput(fmt::format("{}: at most {} measurements are allowed. Give the "
                                              "means of repeated ones, with their sigmas.",
                                              rows.place(i), n_max_measurements));
        }
    if (measurements.empty())
      throw ExcInvalidInput(
        fmt::format("{}: there are no measurements. Add a row for each.", path.string()));
    return measurements;
  }

  Calibration
  calibrate(const Model                    &model,
            const std::vector<Measurement> &measurements,
            const CalibrationOptions       &options)
  {
    const Subject subject(model, options);
    check(subject, measurements, options);
    report(options.progress, {"Best fit", 0, ""});

    // Dual corrections cost a solve per output, and are left out where the noise drowns them.
    const Posterior full(subject, measurements);
    Posterior       used                    = full;
    used.subject.evaluation.dual_correction = false;
    Starts starts                           = find_starts(used, options);
    if (mean_of(errors_in_sigmas(used, full, used.fractions_at(starts.chains), With::nothing)) >
        0.05)
      {
        used   = full;
        starts = find_starts(used, options);
      }
    const ChainSamples chains    = sample_posterior(used, starts.chains, options);
    const Matrix       fractions = used.fractions_at(chains.scores);
    full.descend(starts.best, Coordinates::fractions, 1e-15);

    Calibration result;
    result.method       = *subject.evaluation.method;
    result.seed         = options.seed;
    result.priors       = subject.distributions;
    result.level        = options.level;
    result.samples      = subject.points_at(fractions);
    result.correlations = correlations_of(fractions);
    result.n_chains     = options.n_chains;
    result.n_steps      = chains.n_steps;
    result.is_converged = chains.is_converged;

    const std::size_t n_last   = 4 * options.n_chains;
    const double      error    = mean_of(errors_in_sigmas(
              used, full, fractions.view().rows(fractions.n_rows() - n_last, n_last), With::bounds));
    const Vector      left     = variances_left(full, starts.best);
    double            n_fitted = 0;
    for (std::size_t j = 0; j < subject.n_free(); ++j)
      {
        ParameterPosterior own =
          summarize(column_of(result.samples, subject.free[j]), options.level);
        own.parameter           = subject.free[j];
        own.n_effective_samples = chains.mixing[j].n_effective_samples;
        own.r_hat               = chains.mixing[j].r_hat;
        own.shift_estimate      = error * own.deviation;
        const double kept =
          variance_of(column_of(fractions, j)) / variance_of_fraction(subject.distribution(j));
        own.is_identified = kept < (left[j] < 1 ? 0.49 : 0.01);
        result.posteriors.push_back(own);
        n_fitted += 1 - left[j] / widening;
      }
    judge_fit(full, measurements, starts.best, n_fitted, result);
    add_warnings(model.space(), error, result);
    return result;
  }
} // namespace ersatz
