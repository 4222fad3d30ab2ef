#include "model/point_shortcut.h"

#include "base/strided_copy.h"
#include "parameters/box.h"
#include "reduced/block_algebra.h"

#include <algorithm>
#include <cmath>

namespace ersatz
{
  namespace
  {
    std::vector<Formula>
    all_formulas(const PreparedModel &model)
    {
      if (!model.contents.reduced)
        return {};
      const ReducedOperators &operators = model.contents.reduced->operators();
      std::vector<Formula>    all       = model.table.formulas();
      for (const auto *part : {&operators.operator_coefficients, &operators.lifting_coefficients,
                               &operators.primal.load_coefficients})
        all.insert(all.end(), part->begin(), part->end());
      return all;
    }

    void
    put_row(const double *values, const View &target)
    {
      if (target.data != nullptr)
        copy_strided(values, 1, target.n_columns, target.data, target.column_stride);
    }

    bool
    is_in_range(const PreparedModel &model, const ConstView &point)
    {
      return point.n_columns > few_numbers && point.column_stride == 1
               ? all_are_within(model.lower, model.upper, {point.data, point.n_columns, 1})
               : lies_in_box(model.contents.space, point);
    }
  } // namespace

  PointShortcut::PointShortcut(const PreparedModel &prepared)
    : model(prepared)
    , formulas(all_formulas(prepared))
    , table_size(prepared.table.n_results())
  {
    if (model.contents.reduced && model.learned_outputs.empty())
      reduced = &model.contents.reduced->prepared();
  }

  bool
  PointShortcut::answer(const Request &request) const
  {
    const AnswerViews &answers = request.answers;
    if (reduced == nullptr || request.points.n_rows != 1 || request.needs_bounds ||
        answers.gradients.data != nullptr ||
        (reduced->has_duals && request.options.dual_correction && request.needs_outputs) ||
        !is_in_range(model, request.points))
      return false;

    // One piece of memory: the formulas' values run on into the liftings' products.
    const PreparedProblem &problem = reduced->primal;
    const std::size_t      n_all = problem.terms.n_rows, n_liftings = problem.n_liftings;
    const std::size_t      n_outputs  = request.needs_outputs ? model.output_names.size() : 0;
    const std::size_t      n_products = problem.load_terms.n_columns;
    Workspace              workspace(1);
    double *const          steps =
      workspace.numbers<double>(formulas.steps.size() + table_size + problem.n_terms + n_liftings +
                                n_products + n_all + n_outputs);
    const View table        = {steps + formulas.steps.size(), table_size, 1};
    const View theta        = {table.data + table_size, problem.n_terms, 1};
    const View liftings     = {theta.data + theta.n_rows, n_liftings, 1};
    const View products     = {liftings.data + n_liftings, n_products, 1};
    const View coefficients = {products.data + n_products, n_all, 1};
    const View outputs      = {coefficients.data + n_all, n_outputs, 1};

    formulas.run_point(request.points, 0, steps);
    for (std::size_t k = 0; k < formulas.results.size(); ++k)
      table.data[k] = steps[formulas.results[k]];
    if (!(model.admissibility(table, 0) > 0))
      return false;
    if (n_liftings > 0)
      {
        copy_block(liftings, coefficients);
        form_products(theta, liftings, products.rows(problem.n_loads, n_liftings * theta.n_rows));
      }
    const View on_basis = coefficients.rows(n_liftings, problem.basis_size);
    multiply_block(problem.load_terms, products, on_basis);
    BlockSolver<double>(problem.packed, theta, problem.basis_size, false, workspace)
      .solve(on_basis);

    // A plain output is finite if the coefficients are.
    double     squares  = sum_of_products(coefficients, coefficients)[0];
    const bool in_place = model.plain_outputs.suit_rows_of(answers.outputs);
    double    *values   = in_place ? answers.outputs.data : outputs.data;
    if (!std::isfinite(squares))
      return false;
    if (in_place)
      model.plain_outputs.evaluate(coefficients, answers.outputs.rows(0, 1),
                                   PlainOutputs::Layout::row_per_point);
    else if (n_outputs > 0)
      model.plain_outputs.evaluate(coefficients, outputs);
    if (n_outputs > 0 && !model.plain_outputs.others.empty())
      {
        const OutputEvaluator::State state = model.outputs->prepare(table, coefficients, workspace);
        for (const std::size_t i : model.plain_outputs.others)
          {
            model.outputs->evaluate(i, state, values + i);
            squares += values[i] * values[i];
          }
      }
    if (!std::isfinite(squares))
      return false;

    if (!in_place)
      put_row(values, answers.outputs);
    put_row(coefficients.data, answers.coefficients);
    if (answers.methods != nullptr)
      *answers.methods = Method::reduced;
    return true;
  }
} // namespace ersatz
