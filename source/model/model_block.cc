#include "model/model_block.h"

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

    /// So many rows of a block stay in the first cache while it is transposed.
    constexpr std::size_t scatter_rows = 64;

    void
    copy_strided(const double *source,
                 std::size_t   source_stride,
                 std::size_t   count,
                 double       *target,
                 std::size_t   target_stride)
    {
      // Stores are the scarcer, so numbers that will lie side by side are stored together.
      std::size_t i = 0;
      for (; target_stride == 1 && i + 4 <= count; i += 4, source += 4 * source_stride)
        {
          const std::array four = {source[0], source[source_stride], source[2 * source_stride],
                                   source[3 * source_stride]};
          std::copy(four.begin(), four.end(), target + i);
        }
      for (std::size_t k = 0; i < count; ++i, ++k)
        target[i * target_stride] = source[k * source_stride];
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
    for (std::size_t lane = 0; lane < rows.size; ++lane)
      if (!lies_in_box(model.contents.space, request.points, rows.rows[lane]) ||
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

    if (certificates == nullptr || !model.learned_outputs.empty())
      apply_calibrated_estimates();
    if (certificates != nullptr)
      for (std::size_t lane = 0; lane < workspace.width; ++lane)
        bounds(0, lane) = certificates[lane].relative_bound +
                          model.contents.reduced->operators().interpolation_error;
    for (std::size_t i = 0; i < bounds.n_rows * workspace.width; ++i)
      bounds.data[i] = bounds.data[i] >= 0 ? bounds.data[i] : infinity;
  }

  View
  ModelBlock::gather_points()
  {
    const View block = workspace.block(request.points.n_columns);
    for (std::size_t lane = 0; lane < workspace.width; ++lane)
      {
        const ConstView point = request.points.rows(rows.rows[std::min(lane, rows.size - 1)], 1);
        for (std::size_t j = 0; j < block.n_rows; ++j)
          block(j, lane) = point(0, j);
      }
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
  ModelBlock::evaluate_outputs()
  {
    const bool with_bounds = certificates != nullptr && request.needs_output_bounds;
    model.plain_outputs.evaluate(coefficients, outputs);
    if (with_bounds)
      {
        const double    inexact = model.contents.reduced->operators().interpolation_error;
        PerLane<double> field_errors;
        for (std::size_t lane = 0; lane < workspace.width; ++lane)
          field_errors[lane] =
            field_error(certificates[lane], certificates[lane].absolute_bound, inexact);
        model.plain_outputs.bound(certificates, field_errors.data(),
                                  bounds.rows(1, outputs.n_rows));
      }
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

  void
  ModelBlock::differentiate(std::size_t output, const View &gradient)
  {
    Workspace   memory(workspace.width);
    const View  by_results = memory.zeros(network_results.n_rows);
    const auto &learned    = model.learned_outputs;
    const auto  place      = std::lower_bound(learned.begin(), learned.end(), output);
    std::fill_n(gradient.data, gradient.n_rows * memory.width, 0.0);
    if (place != learned.end() && *place == output)
      {
        std::fill_n(&by_results(model.n_network_coefficients + (place - learned.begin()), 0),
                    memory.width, 1.0);
        return model.contents.network->pull_back(points.transposed(), by_results.transposed(),
                                                 gradient.transposed());
      }

    const View by_table = memory.zeros(table.n_rows);
    const View by_all   = memory.block(coefficients.n_rows);
    if (model.plain_outputs.contains(output))
      copy_block(memory.gather(model.plain_outputs.functional(output)), by_all);
    else
      model.outputs->pull_back(output, state, by_table, by_all);
    if (method == Method::reduced)
      reduced().pull_back(by_all, is_corrected(output) ? std::optional(output) : std::nullopt,
                          gradient);
    else
      {
        copy_block(by_all.rows(model.liftings.size(), model.n_network_coefficients), by_results);
        model.contents.network->pull_back(points.transposed(), by_results.transposed(),
                                          gradient.transposed());
        for (std::size_t l = 0; l < model.liftings.size(); ++l)
          for (std::size_t lane = 0; lane < memory.width; ++lane)
            by_table(model.liftings[l].row, lane) += model.liftings[l].factor * by_all(l, lane);
      }
    add_pull_back(model.table, points, by_table, gradient);
  }

  void
  ModelBlock::scatter(const ConstView &block, const View &target) const
  {
    if (target.data == nullptr)
      return;
    for (std::size_t first = 0; first < block.n_rows; first += scatter_rows)
      {
        const ConstView part = block.rows(first, std::min(scatter_rows, block.n_rows - first));
        for (std::size_t lane = 0; lane < rows.size; ++lane)
          copy_strided(&part(0, lane), part.row_stride, part.n_rows,
                       &target(rows.rows[lane], first), target.column_stride);
      }
  }

  void
  ModelBlock::deliver(bool is_provisional)
  {
    const PerLane<double> of_field   = sum_of_products(coefficients, coefficients);
    const PerLane<double> of_outputs = sum_of_products(outputs, outputs);
    for (std::size_t lane = 0; lane < rows.size; ++lane)
      if (!is_provisional && !std::isfinite(of_field[lane] + of_outputs[lane]))
        refuse(lane, "the answer is not finite: a formula is undefined or overflows there, or the "
                     "problem is not coercive");

    const AnswerViews &answers = request.answers;
    scatter(outputs, answers.outputs);
    scatter(coefficients, answers.coefficients);
    if (request.needs_bounds && request.options.bounds)
      {
        scatter(bounds.rows(0, 1), answers.error_bounds);
        scatter(bounds.rows(1, bounds.n_rows - 1), answers.output_bounds);
      }
    if (answers.methods != nullptr)
      for (std::size_t lane = 0; lane < rows.size; ++lane)
        answers.methods[rows.rows[lane]] = method;
    if (answers.gradients.data != nullptr)
      deliver_gradients();
  }

  bool
  ModelBlock::deliver_plain_gradients()
  {
    // Either way each takes a solve; and this way each term's coefficient takes a sweep.
    const std::size_t n_plain = outputs.n_rows - model.plain_outputs.others.size();
    if (method != Method::reduced || n_plain <= points.n_rows + model.contents.reduced->n_terms())
      return false;
    const ConstView all_slopes = reduced().coefficient_slopes();
    const View      slopes     = workspace.zeros(outputs.n_rows);
    for (std::size_t j = 0; j < points.n_rows; ++j)
      {
        model.plain_outputs.push_forward(
          all_slopes.rows(j * coefficients.n_rows, coefficients.n_rows), slopes);
        View target = request.answers.gradients.columns(j, outputs.n_rows);
        target.column_stride *= points.n_rows;
        scatter(slopes, target);
      }
    return true;
  }

  void
  ModelBlock::deliver_gradients()
  {
    const bool plain_are_done = deliver_plain_gradients();
    const View gradient       = workspace.block(points.n_rows);
    for (std::size_t i = 0; i < outputs.n_rows; ++i)
      if (!plain_are_done || !model.plain_outputs.contains(i))
        {
          differentiate(i, gradient);
          scatter(gradient, request.answers.gradients.columns(i * points.n_rows, points.n_rows));
        }
  }
} // namespace ersatz
