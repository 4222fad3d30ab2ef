// How a ModelBlock's answers and their derivatives get into the caller's memory.
#include "base/strided_copy.h"
#include "model/model_block.h"
#include "reduced/block_algebra.h"

#include <algorithm>
#include <cmath>

namespace ersatz
{
  namespace
  {
    /// So many rows of a block stay in the first cache while it is transposed.
    constexpr std::size_t scatter_rows = 64;
  } // namespace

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
  ModelBlock::deliver_outputs() const
  {
    const AnswerViews &answers = request.answers;
    if (defers_plain_outputs)
      {
        constexpr auto layout = PlainOutputs::Layout::row_per_point;
        model.plain_outputs.evaluate(coefficients, answers.outputs.rows(rows.rows[0], rows.size),
                                     layout);
        if (request.needs_output_bounds)
          model.plain_outputs.bound(bound_factors,
                                    answers.output_bounds.rows(rows.rows[0], rows.size), layout);
      }
    for_held_outputs([&](std::size_t first, std::size_t count) {
      if (answers.outputs.data != nullptr)
        scatter(outputs.rows(first, count), answers.outputs.columns(first, count));
      if (request.needs_output_bounds)
        scatter(bounds.rows(1 + first, count), answers.output_bounds.columns(first, count));
    });
  }

  void
  ModelBlock::deliver(bool is_provisional)
  {
    // A plain output is finite if the coefficients are.
    PerLane<double> squares = sum_of_products(coefficients, coefficients);
    for_held_outputs([&](std::size_t first, std::size_t count) {
      const PerLane<double> added =
        sum_of_products(outputs.rows(first, count), outputs.rows(first, count));
      for (std::size_t lane = 0; lane < rows.size; ++lane)
        squares[lane] += added[lane];
    });
    for (std::size_t lane = 0; lane < rows.size; ++lane)
      if (!is_provisional && !std::isfinite(squares[lane]))
        refuse(lane, "the answer is not finite: a formula is undefined or overflows there, or the "
                     "problem is not coercive");

    const AnswerViews &answers = request.answers;
    deliver_outputs();
    scatter(coefficients, answers.coefficients);
    if (request.needs_bounds && request.options.bounds)
      scatter(bounds.rows(0, 1), answers.error_bounds);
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
