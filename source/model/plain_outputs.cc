#include "model/plain_outputs.h"

#include "model/output_evaluator.h"

#include <ersatz/reduced/reduced_model.h>

#include <algorithm>
#include <cmath>

namespace ersatz
{
  namespace
  {
    bool
    is_plain(const ReducedOutput &output, const OutputSensitivity &sensitivity)
    {
      return output.kind == ReducedOutput::Kind::linear && output.site_error == 0 &&
             !sensitivity.dual && sensitivity.interpolation_error == 0 &&
             sensitivity.dual_norm.is_constant() && sensitivity.rounding.is_constant() &&
             std::all_of(output.quantities[0].begin(), output.quantities[0].end(),
                         [](const QuantityTerm &term) { return term.coefficient.is_constant(); });
    }

    void
    multiply(const PanelMatrix   &matrix,
             const ConstView     &block,
             const View          &result,
             PlainOutputs::Layout layout)
    {
      if (layout == PlainOutputs::Layout::block)
        matrix.multiply(block, result);
      else
        matrix.multiply_to_rows(block, result);
    }
  } // namespace

  PlainOutputs::PlainOutputs(const ModelContents &contents)
  {
    Matrix rows(0, contents.lifting_coefficients.size() + contents.basis_size), weights(0, 3);
    const OutputSensitivity none;
    for (std::size_t i = 0; i < contents.outputs.size(); ++i)
      {
        const OutputSensitivity &sensitivity =
          contents.reduced ? contents.reduced->operators().outputs[i] : none;
        if (!is_plain(contents.outputs[i], sensitivity))
          {
            others.push_back(i);
            continue;
          }
        rows.resize_rows(i + 1);
        weights.resize_rows(i + 1);
        weights(i, 0)   = sensitivity.dual_norm.value();
        weights(i, 1)   = sensitivity.rounding.value();
        double constant = 0;
        for (const QuantityTerm &term : contents.outputs[i].quantities[0])
          {
            const double factor = term.coefficient.value();
            for (std::size_t m = 0; m < term.functional.size(); ++m)
              rows(i, m) += factor * term.functional[m];
            constant += factor * term.constant;
            weights(i, 2) += constant_rounding * std::abs(factor * term.constant);
          }
        if (constant != 0)
          constants.emplace_back(i, constant);
      }
    functionals   = PanelMatrix(rows);
    bound_weights = PanelMatrix(weights);
  }

  bool
  PlainOutputs::contains(std::size_t output) const
  {
    return !std::binary_search(others.begin(), others.end(), output);
  }

  bool
  PlainOutputs::suit_rows_of(const View &answers) const
  {
    return functionals.is_tall() && answers.data != nullptr && answers.column_stride == 1 &&
           4 * others.size() <= answers.n_columns;
  }

  void
  PlainOutputs::evaluate(const ConstView &coefficients, const View &values, Layout layout) const
  {
    multiply(functionals, coefficients, values, layout);
    const View by_output = layout == Layout::block ? values : values.transposed();
    for (const auto &[output, constant] : constants)
      for (std::size_t lane = 0; lane < by_output.n_columns; ++lane)
        by_output(output, lane) += constant;
  }

  void
  PlainOutputs::bound(const ConstView &factors, const View &bounds, Layout layout) const
  {
    multiply(bound_weights, factors, bounds, layout);
  }

  void
  PlainOutputs::push_forward(const ConstView &coefficient_slopes, const View &slopes) const
  {
    functionals.multiply(coefficient_slopes, slopes);
  }

  ConstView
  PlainOutputs::functional(std::size_t output) const
  {
    return functionals.row(output);
  }
} // namespace ersatz
