#include "basis/calibration.h"

#include <ersatz/base/dense_algebra.h>
#include <ersatz/base/slices.h>
#include <ersatz/parameters/formula_program.h>

#include "basis/checkpoint/notes.h"
#include "basis/error_shapes.h"

#include <algorithm>
#include <cmath>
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

    /// The share of an output's value that is allowed for its parts in double precision.
    constexpr double fine_rounding = 1e-12;

    constexpr std::size_t n_max_shaping_snapshots = 2000;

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

    /// The network's answers at some snapshots, beside the truth.
    class Trial
    {
    public:
      Trial(const Reduction &reduction_, std::size_t first_, std::size_t count)
        : reduction(reduction_)
        , first(first_)
        , points(reduction.snapshots.points.view().rows(first, count))
        , outputs(count, reduction.model.output_names().size())
        , coefficients(count, reduction.model.n_coefficients())
      {
        AnswerViews answers;
        answers.outputs      = outputs;
        answers.coefficients = coefficients;
        EvaluationOptions options;
        options.method    = Method::network;
        options.bounds    = false;
        options.n_threads = 1;
        reduction.model.evaluate_into(points, answers, options);
      }

      /// Those of ErrorShapes, for the field or an @p output.
      [[nodiscard]] Matrix
      arguments(std::optional<std::size_t> output = std::nullopt) const
      {
        Matrix result(points.n_rows, points.n_columns + 2);
        for (std::size_t i = 0; i < points.n_rows; ++i)
          {
            for (std::size_t j = 0; j < points.n_columns; ++j)
              result(i, j) = points(i, j);
            result(i, points.n_columns)     = length(coefficients.row(i), coefficients.n_columns());
            result(i, points.n_columns + 1) = output ? outputs(i, *output) : 0;
          }
        return result;
      }

      /// The relative errors that `error_estimate` stands for. @p on_progress is told how many are
      /// done. Collective.
      [[nodiscard]] Vector
      field_errors(HighFidelityModel                      &high_fidelity,
                   const Notes                            &notes,
                   const std::function<void(std::size_t)> &on_progress) const
      {
        const Communicator &groups = reduction.ranks.across;
        Vector              errors(points.n_rows);
        for (std::size_t i = groups.rank(); i < errors.size(); i += groups.size())
          {
            const ConstView predicted = coefficients.view().rows(i, 1);
            std::string     key       = std::to_string(first + i) + " " + digest(predicted);
            reduction.ranks.group.broadcast(key);
            const std::optional<Vector> known = notes.find(key);
            errors[i] =
              known ? known->front() : field_error(reduction, high_fidelity, first + i, predicted);
            if (!known && reduction.ranks.group.rank() == 0)
              notes.put_own(key, {errors[i]});
            on_progress(i + 1);
          }
        groups.sum(errors.data(), errors.size());
        for (double &error : errors)
          error += error > 0 ? rounding : 0;
        return errors;
      }

      /// The absolute errors of @p output, less what fine rounding explains.
      [[nodiscard]] Vector
      output_errors(std::size_t output) const
      {
        Vector errors(points.n_rows);
        for (std::size_t i = 0; i < errors.size(); ++i)
          {
            const double error =
              reduction.snapshots.outputs(first + i, output) - outputs(i, output);
            errors[i] =
              std::max(0., std::abs(error) - fine_rounding * std::abs(outputs(i, output)));
          }
        return errors;
      }

    private:
      const Reduction &reduction;
      std::size_t      first;
      ConstView        points;
      Matrix           outputs;
      Matrix           coefficients;
    };

    /// The multiple of @p shape that covers @p errors. It is a constant if the shape vanishes where
    /// errors do not.
    Formula
    covering_multiple(const Formula &shape, ConstView arguments, const Vector &errors)
    {
      const Matrix sizes = evaluate({shape}, arguments);
      Vector       ratios(errors.size());
      for (std::size_t i = 0; i < errors.size(); ++i)
        {
          ratios[i] = ratio(errors[i], sizes(i, 0));
          if (!std::isfinite(ratios[i]))
            return covering_value(errors);
        }
      // A shape has the size of the usual error on the training snapshots.
      return std::max(covering_value(ratios), 1.) * shape;
    }

    /// By how much the relative @p estimate exceeds its values at nearly all @p arguments, or 1.
    Formula
    excess_over_usual(const Formula &estimate, ConstView arguments)
    {
      const double usual = covering_value(column_of(evaluate({estimate}, arguments), 0));
      return Formula::apply(Operation::max, {estimate - std::min(usual, 1.), 0});
    }

    /// @p formula of the arguments of ErrorShapes, as CalibratedEstimates holds it.
    Formula
    with_positions(const Formula &formula, std::size_t n_parameters)
    {
      return substitute(formula, [&](const Formula &node) -> std::optional<Formula> {
        if (node.operation() != Operation::parameter || node.index() < n_parameters)
          return std::nullopt;
        return Formula::position(node.index() - n_parameters);
      });
    }

    Matrix
    lifting_products(const Reduction &reduction, HighFidelityModel &high_fidelity)
    {
      const std::size_t n_liftings = reduction.model.contents().lifting_coefficients.size();
      if (n_liftings == 0)
        return {};
      const ConstView liftings = reduction.basis.view().rows(0, n_liftings);
      return dot_products(liftings, high_fidelity.inner_product().apply(liftings),
                          high_fidelity.partition().communicator);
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
  calibrate_estimates(const Reduction        &reduction,
                      const Encoding         &encoding,
                      HighFidelityModel      &high_fidelity,
                      std::size_t             n_held_out,
                      const ReductionOptions &options)
  {
    report(options.progress, {"Estimates", 0, ""});
    const ModelContents &model     = reduction.model.contents();
    const std::size_t    n_trained = reduction.snapshots.points.n_rows() - n_held_out;
    const std::size_t    n_shaping = std::min(n_trained, n_max_shaping_snapshots);
    const Trial          seen(reduction, n_trained - n_shaping, n_shaping);
    const Trial          fresh(reduction, n_trained, n_held_out);
    const ErrorShapes    shapes(model, encoding, lifting_products(reduction, high_fidelity));

    // Each error of the field costs an assembly, so fewer snapshots give its shape.
    const std::size_t n_few = std::min(n_shaping, 2 * n_held_out);
    const Trial       few(reduction, n_trained - n_few, n_few);
    const Notes       notes     = notes_of(options).about("errors of " + model.record.basis_id);
    const auto        errors_of = [&](const Trial &trial, std::size_t n_before) {
      return trial.field_errors(high_fidelity, notes, [&](std::size_t n_done) {
        report(options.progress,
                      {"Estimates",
                static_cast<double>(n_before + n_done) / static_cast<double>(n_few + n_held_out),
                ""});
      });
    };
    const Formula field_shape = shapes.of_field(few.arguments(), errors_of(few, 0));
    const Formula of_field =
      covering_multiple(field_shape, fresh.arguments(), errors_of(fresh, n_few));

    // A maximum may lie in one easy place in all snapshots. Where the field is worse than in any of
    // them it can lie anywhere, and is no better than the field.
    const Formula unusual = excess_over_usual(of_field, fresh.arguments());

    CalibratedEstimates estimates;
    estimates.error = with_positions(of_field, model.space.size());
    for (std::size_t k = 0; k < model.outputs.size(); ++k)
      {
        const Matrix  arguments = seen.arguments(k);
        const Formula shape     = shapes.of_output(k, arguments, seen.output_errors(k));
        estimates.outputs.push_back(
          with_positions(covering_multiple(shape, fresh.arguments(k), fresh.output_errors(k)) +
                           unusual * shapes.nonlinear_size(k, arguments),
                         model.space.size()) +
          fine_rounding * Formula::apply(Operation::abs, {Formula::position(1)}));
      }
    return estimates;
  }
} // namespace ersatz
