#include "basis/calibration.h"

#include <ersatz/base/dense_algebra.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

namespace ersatz
{
  namespace
  {
    constexpr double wanted_coverage = 0.99;
    constexpr double doubt           = 0.05;

    /// The snapshots also picked the best network, which flatters it a little.
    constexpr double margin = 1.1;

    /// Below this, single precision decides the error, and it varies between processors.
    constexpr double rounding = 1e-6;

    /// How many of @p n_samples may lie above the estimate: the m-th largest covers too little only
    /// if fewer than m samples fell into the worst 1%, which has a binomial probability.
    std::size_t
    n_allowed_above(std::size_t n_samples)
    {
      const double odds        = (1 - wanted_coverage) / wanted_coverage;
      double       probability = std::pow(wanted_coverage, n_samples);
      double       sum         = probability;
      std::size_t  count       = 0;
      while (count + 1 < n_samples)
        {
          probability *= odds * (n_samples - count) / (count + 1);
          if ((sum += probability) > doubt)
            break;
          ++count;
        }
      return count;
    }

    double
    ratio(double error, double scale)
    {
      return error == 0 ? 0 : error / scale;
    }

    double
    length(const double *entries, std::size_t size)
    {
      return std::sqrt(std::inner_product(entries, entries + size, entries, 0.));
    }

    /// The network's relative error at snapshot @p row: in X, or in the energy if that is larger.
    double
    field_error(const Reduction   &reduction,
                HighFidelityModel &high_fidelity,
                std::size_t        row,
                ConstView          predicted)
    {
      const Snapshots  &snapshots  = reduction.snapshots;
      const std::size_t n_liftings = predicted.n_columns - snapshots.coefficients.n_columns();
      Matrix            pair(2, predicted.n_columns);
      for (std::size_t k = 0; k < predicted.n_columns; ++k)
        {
          pair(1, k) =
            k < n_liftings ? predicted(0, k) : snapshots.coefficients(row, k - n_liftings);
          pair(0, k) = pair(1, k) - predicted(0, k);
        }
      const double within = length(pair.row(0), pair.n_columns());
      const double in_norm =
        ratio(std::hypot(within, snapshots.remainders[row]), snapshots.norms[row]);

      // The part outside the basis is no longer at hand. It is taken to weigh as the part inside.
      const Matrix fields      = product(pair, reduction.basis);
      const auto [error, norm] = high_fidelity.energy_norms(
        Vector(snapshots.points.row(row), snapshots.points.row(row + 1)),
        Vector(fields.row(0), fields.row(1)), Vector(fields.row(1), fields.row(2)));
      if (within == 0 || norm == 0)
        return in_norm;
      return in_norm * std::max(1., error / norm * snapshots.norms[row] / within);
    }

    /// The error of an output as a multiple of 1, of the coefficients' norm or of the output's own
    /// size, whichever gives the smallest estimates.
    Formula
    output_estimate(ConstView exact, ConstView predicted, const Matrix &coefficients)
    {
      const std::size_t n_samples  = exact.n_rows;
      const Formula     formulas[] = {Formula::position(0),
                                      Formula::apply(Operation::abs, {Formula::position(1)}), 1};
      Formula           best;
      double            smallest = std::numeric_limits<double>::infinity();
      for (std::size_t choice = 0; choice < 3; ++choice)
        {
          Vector ratios(n_samples);
          double sum = 0;
          for (std::size_t i = 0; i < n_samples; ++i)
            {
              const double scales[] = {length(coefficients.row(i), coefficients.n_columns()),
                                       std::abs(predicted(i, 0)), 1};
              const double error    = std::abs(exact(i, 0) - predicted(i, 0));
              ratios[i] = ratio(error + rounding * std::abs(exact(i, 0)), scales[choice]);
              sum += scales[choice];
            }
          const double factor = covering_value(ratios);
          if (factor * sum < smallest)
            {
              smallest = factor * sum;
              best     = factor * formulas[choice];
            }
        }
      return best;
    }
  } // namespace

  double
  assured_coverage(std::size_t n_samples)
  {
    return std::min(wanted_coverage, std::pow(doubt, 1. / n_samples));
  }

  double
  covering_value(Vector errors)
  {
    const std::size_t n_samples = errors.size();
    const auto        chosen    = errors.end() - 1 - n_allowed_above(n_samples);
    std::nth_element(errors.begin(), chosen, errors.end());
    return *chosen * margin * std::max(1., std::log(300.) / std::log(n_samples + 1.));
  }

  CalibratedEstimates
  calibrate_estimates(const Reduction   &reduction,
                      HighFidelityModel &high_fidelity,
                      std::size_t        n_held_out)
  {
    const Model      &model     = reduction.model;
    const Snapshots  &snapshots = reduction.snapshots;
    const std::size_t first     = snapshots.points.n_rows() - n_held_out;

    Matrix      outputs(n_held_out, model.output_names().size());
    Matrix      coefficients(n_held_out, model.n_coefficients());
    AnswerViews answers;
    answers.outputs      = outputs;
    answers.coefficients = coefficients;
    EvaluationOptions options;
    options.method    = Method::network;
    options.bounds    = false;
    options.n_threads = 1;
    model.evaluate_into(snapshots.points.view().rows(first, n_held_out), answers, options);

    const Communicator &groups = reduction.ranks.across;
    Vector              errors(n_held_out);
    for (std::size_t i = groups.rank(); i < n_held_out; i += groups.size())
      errors[i] = field_error(reduction, high_fidelity, first + i, coefficients.view().rows(i, 1));
    groups.sum(errors.data(), errors.size());

    CalibratedEstimates estimates;
    estimates.error = covering_value(errors) + rounding;
    for (std::size_t k = 0; k < outputs.n_columns(); ++k)
      estimates.outputs.push_back(
        output_estimate(snapshots.outputs.view().rows(first, n_held_out).columns(k, 1),
                        outputs.view().columns(k, 1), coefficients));
    return estimates;
  }
} // namespace ersatz
