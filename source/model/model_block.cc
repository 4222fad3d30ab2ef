#include "model/model_block.h"

#include "base/strided_copy.h"
#include "model/point_check.h"
#include "parameters/box.h"
#include "reduced/block_algebra.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

namespace ersatz
{
  namespace
  {
    using Kind = ReducedOutput::Kind;

    constexpr double infinity = std::numeric_limits<double>::infinity();

    void
    replace_undefined(const View &bounds)
    {
      for (std::size_t i = 0; i < bounds.n_rows * bounds.n_columns; ++i)
        bounds.data[i] = bounds.data[i] >= 0 ? bounds.data[i] : infinity;
    }

    /// An estimate of the X-norm of the error, with what interpolation adds.
    double
    field_error(const Certificate &certificate, double absolute_bound, double interpolation_error)
    {
      return (absolute_bound + interpolation_error * certificate.norm) /
             std::sqrt(certificate.coercivity);
    }
  } // namespace

  ModelBlock::ModelBlock(const Request &batch, const RowSet &row_set, Method answering_method)
    : request(batch)
    , model(batch.model)
    , rows(row_set)
    , method(answering_method)
    , workspace(block_width(rows.size, batch.points.n_rows))
    , points(gather_points())
    , table(evaluate_block(model.table, points, workspace))
  {
    const bool all_are_in_box = all_are_within(model.lower, model.upper, points);
    for (std::size_t lane = 0; lane < rows.size; ++lane)
      if (!(all_are_in_box || lies_in_box(model.contents.space, points.transposed(), lane)) ||
          !(model.admissibility(table, lane) > 0))
        check_point(lane);
    find_coefficients();

    outputs = workspace.block(request.needs_outputs ? model.output_names.size() : 0);
    bounds  = workspace.block(request.needs_output_bounds ? 1 + outputs.n_rows : 1);
    if (request.needs_bounds && model.contents.reduced)
      certificates = reduced().certify();
    if (request.needs_outputs)
      evaluate_outputs();
    if (!request.needs_bounds)
      return;

    if (needs_calibrated_estimates())
      apply_calibrated_estimates();
    if (certificates != nullptr)
      for (std::size_t lane = 0; lane < workspace.width; ++lane)
        bounds(0, lane) = certificates[lane].relative_bound +
                          model.contents.reduced->operators().interpolation_error;
    replace_undefined(bounds.rows(0, 1));
    if (request.needs_output_bounds)
      for_held_outputs([&](std::size_t first, std::size_t count) {
        replace_undefined(bounds.rows(1 + first, count));
      });
  }

  bool
  ModelBlock::needs_calibrated_estimates() const
  {
    return request.needs_bounds && (certificates == nullptr || !model.learned_outputs.empty());
  }

  View
  ModelBlock::gather_points()
  {
    const ConstView &all   = request.points;
    const View       block = workspace.block(all.n_columns);
    if (rows.is_one_stretch() && rows.size == workspace.width && rows.size > 1)
      for (std::size_t j = 0; j < block.n_rows; ++j)
        copy_strided(&all(rows.rows[0], j), all.row_stride, rows.size, &block(j, 0), 1);
    else
      for (std::size_t lane = 0; lane < workspace.width; ++lane)
        copy_strided(all.rows(rows.rows[std::min(lane, rows.size - 1)], 1).data, all.column_stride,
                     all.n_columns, block.data + lane, workspace.width);
    return block;
  }

  ReducedBlock &
  ModelBlock::reduced()
  {
    if (!reduced_block)
      reduced_block.emplace(*model.contents.reduced, points,
                            request.options.smooth ? BoundEffort::smooth : BoundEffort::quick,
                            workspace);
    return *reduced_block;
  }

  void
  ModelBlock::refuse(std::size_t lane, const char *cause) const
  {
    Vector point(points.n_rows);
    for (std::size_t j = 0; j < point.size(); ++j)
      point[j] = points(j, lane);
    throw ExcInvalidPoint(rows.rows[lane],
                          fmt::format("At {} {}. Choose a point at which all coefficients are "
                                      "finite and the materials are physical.",
                                      model.contents.space.describe(point), cause));
  }

  void
  ModelBlock::check_point(std::size_t lane)
  {
    check_entries(model.contents.space, points.transposed().rows(lane, 1), rows.rows[lane],
                  request.options.extrapolate);
    if (!(model.admissibility(table, lane) > 0))
      refuse(lane, "the problem is not coercive");
    if (model.contents.reduced && !(reduced().coercivity(lane) > 0))
      refuse(lane, "the problem is not coercive, as far as the model's bound can tell");
  }

  void
  ModelBlock::find_coefficients()
  {
    const ModelContents &contents = model.contents;
    if (contents.network && (method == Method::network || !model.learned_outputs.empty()))
      {
        network_results = workspace.block(contents.network->n_results());
        contents.network->evaluate(points.transposed(), network_results.transposed());
      }

    if (method == Method::reduced)
      {
        const bool derivatives = request.answers.gradients.data != nullptr;
        const bool corrected =
          request.options.dual_correction && contents.reduced->prepared().has_duals;

        // A bound would have to measure single precision's error, at more cost than was saved.
        if (request.needs_bounds || request.options.smooth || derivatives || corrected ||
            workspace.width == 1 || !model.precision.get(contents).single_pays)
          reduced().solve(contents.basis_size, derivatives);
        else
          reduced().solve_quickly(model.precision.get(contents).tolerance);
        coefficients = reduced().coefficients();
        return;
      }

    const std::size_t n_liftings = model.liftings.size();
    const View        all        = workspace.block(n_liftings + contents.basis_size);
    const View        on_basis   = all.rows(n_liftings, contents.basis_size);
    for (std::size_t l = 0; l < n_liftings; ++l)
      for (std::size_t lane = 0; lane < workspace.width; ++lane)
        all(l, lane) = model.liftings[l](table, lane);
    copy_block(network_results.rows(0, model.n_network_coefficients), on_basis);
    std::fill(on_basis.data + model.n_network_coefficients * workspace.width,
              on_basis.data + on_basis.n_rows * workspace.width, 0.0);
    coefficients = all;
    if (request.needs_bounds && contents.reduced)
      reduced().assign(on_basis);
  }

  bool
  ModelBlock::is_corrected(std::size_t output) const
  {
    return method == Method::reduced && request.options.dual_correction &&
           model.contents.outputs[output].kind == Kind::linear &&
           model.contents.reduced->operators().outputs[output].dual;
  }

  void
  ModelBlock::evaluate_plain_outputs(bool with_bounds)
  {
    const PlainOutputs &plain = model.plain_outputs;
    if (plain.others.size() == outputs.n_rows)
      return;
    defers_plain_outputs = plain.suit_rows_of(request.answers.outputs) && rows.is_one_stretch() &&
                           !needs_calibrated_estimates() &&
                           (!with_bounds || plain.suit_rows_of(request.answers.output_bounds));
    if (with_bounds)
      {
        const double inexact = model.contents.reduced->operators().interpolation_error;
        bound_factors        = workspace.block(3);
        for (std::size_t lane = 0; lane < workspace.width; ++lane)
          {
            const Certificate &certificate = certificates[lane];
            bound_factors(0, lane) = field_error(certificate, certificate.absolute_bound, inexact);
            bound_factors(1, lane) = certificate.size;
            bound_factors(2, lane) = 1;

            // Only in the block are undefined bounds replaced.
            defers_plain_outputs &= std::isfinite(bound_factors(0, lane) + certificate.size);
          }
      }
    if (defers_plain_outputs)
      return;
    plain.evaluate(coefficients, outputs);
    if (with_bounds)
      plain.bound(bound_factors, bounds.rows(1, outputs.n_rows), PlainOutputs::Layout::block);
  }

  void
  ModelBlock::evaluate_outputs()
  {
    const bool with_bounds = certificates != nullptr && request.needs_output_bounds;
    evaluate_plain_outputs(with_bounds);
    if (model.plain_outputs.others.empty())
      return;

    state                 = model.outputs->prepare(table, coefficients, workspace);
    std::size_t n_learned = 0;
    for (const std::size_t i : model.plain_outputs.others)
      {
        if (model.contents.outputs[i].kind != Kind::learned)
          model.outputs->evaluate(i, state, &outputs(i, 0));
        else if (model.contents.network)
          copy_block(network_results.rows(model.n_network_coefficients + n_learned++, 1),
                     outputs.rows(i, 1));
        else
          throw ExcInvalidInput(fmt::format("Only a network can give the output \"{}\", and this "
                                            "model has none. Train one.",
                                            model.output_names[i]));
        if (is_corrected(i))
          reduced().correct(i, &outputs(i, 0), with_bounds ? &bounds(1 + i, 0) : nullptr);
        if (with_bounds && model.contents.outputs[i].kind != Kind::learned)
          bound_output(i);
      }
  }

  void
  ModelBlock::bound_output(std::size_t output)
  {
    const ReducedOutput    &definition = model.contents.outputs[output];
    const ReducedOperators &operators  = model.contents.reduced->operators();
    const double            inexact    = operators.interpolation_error;
    double *const           result     = &bounds(1 + output, 0);
    PerLane<double>         relative_errors;
    std::fill_n(relative_errors.begin(), workspace.width,
                operators.outputs[output].interpolation_error + definition.site_error);

    if (definition.kind == Kind::maximum || definition.kind == Kind::weighted_sum)
      {
        PerLane<double> field_errors;
        for (std::size_t lane = 0; lane < workspace.width; ++lane)
          {
            const Certificate &certificate = certificates[lane];
            field_errors[lane] = field_error(certificate, certificate.absolute_bound, inexact);
            relative_errors[lane] += std::min(1.0, certificate.relative_bound + inexact);
          }
        model.outputs->estimate(output, state, field_errors.data(), result);

        // The sites were chosen inside the ranges. Outside, a maximum can be anywhere.
        for (std::size_t lane = 0; lane < workspace.width; ++lane)
          if (definition.kind == Kind::maximum &&
              !lies_in_box(model.contents.space, points.transposed(), lane))
            result[lane] = infinity;
      }
    else
      {
        const bool is_compliance = definition.kind == Kind::compliance && model.liftings.empty();
        if (!is_corrected(output))
          reduced().bound_output(output, is_compliance, result);
        model.outputs->add_rounding(output, state, result);
        for (std::size_t lane = 0; inexact > 0 && lane < workspace.width; ++lane)
          if (is_compliance)
            relative_errors[lane] += 2 * inexact;
          else
            result[lane] +=
              reduced().dual_norm(output, lane) * field_error(certificates[lane], 0, inexact);
      }
    for (std::size_t lane = 0; lane < workspace.width; ++lane)
      result[lane] += relative_errors[lane] * std::abs(outputs(output, lane));
  }

  void
  ModelBlock::apply_calibrated_estimates()
  {
    Workspace memory(workspace.width);
    View      estimates = memory.block(bounds.n_rows);
    std::fill_n(estimates.data, estimates.n_rows * memory.width, infinity);
    if (model.contents.estimates)
      {
        const View arguments          = memory.zeros(points.n_rows + 1 + model.output_names.size());
        const PerLane<double> squares = sum_of_products(coefficients, coefficients);
        copy_block(points, arguments);
        for (std::size_t lane = 0; lane < memory.width; ++lane)
          arguments(points.n_rows, lane) = std::sqrt(squares[lane]);
        copy_block(outputs, arguments.rows(points.n_rows + 1, outputs.n_rows));
        estimates = evaluate_block(model.estimates, arguments, memory);
      }
    if (certificates == nullptr)
      copy_block(estimates.rows(0, bounds.n_rows), bounds);
    else if (request.needs_output_bounds)
      for (const std::size_t i : model.learned_outputs)
        copy_block(estimates.rows(1 + i, 1), bounds.rows(1 + i, 1));
  }

  double
  ModelBlock::error_bound(std::size_t lane) const
  {
    return bounds(0, lane);
  }
} // namespace ersatz
