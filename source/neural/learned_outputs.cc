#include "neural/learned_outputs.h"

#include <algorithm>
#include <cmath>

namespace ersatz::neural
{
  namespace
  {
    /// Of the table in a file. With the first three alone, an output has no formulas.
    constexpr std::size_t n_plain_columns = 3, n_columns = 4;

    /// What a factor is multiplied by.
    double
    multiplier(const LearnedOutput &output, float unit)
    {
      const double value = output.offset + output.scale * unit;
      return output.logarithmic ? std::exp(value) : value;
    }
  } // namespace

  std::vector<Formula>
  formulas_of(const Encoding &encoding)
  {
    std::vector<Formula> formulas = encoding.inputs;
    formulas.insert(formulas.end(), encoding.factors.begin(), encoding.factors.end());
    for (const LearnedOutput &output : encoding.outputs)
      {
        formulas.push_back(output.baseline);
        formulas.insert(formulas.end(), output.factors.begin(), output.factors.end());
      }
    return formulas;
  }

  void
  decode_outputs(const std::vector<LearnedOutput> &outputs,
                 const float                      *units,
                 ConstView                         formulas,
                 double                           *results)
  {
    for (std::size_t k = 0, unit = 0; k < outputs.size(); unit += outputs[k++].factors.size())
      {
        results[k] = formulas(0, unit + k);
        for (std::size_t j = unit; j < unit + outputs[k].factors.size(); ++j)
          results[k] += formulas(0, j + k + 1) * multiplier(outputs[k], units[j]);
      }
  }

  void
  decode_outputs_backward(const std::vector<LearnedOutput> &outputs,
                          const float                      *units,
                          ConstView                         formulas,
                          ConstView                         weights,
                          double                           *unit_slopes,
                          View                              formula_slopes)
  {
    for (std::size_t k = 0, unit = 0; k < outputs.size(); unit += outputs[k++].factors.size())
      {
        const LearnedOutput &output = outputs[k];
        formula_slopes(0, unit + k) = weights(0, k);
        for (std::size_t j = unit; j < unit + output.factors.size(); ++j)
          {
            const double value           = multiplier(output, units[j]);
            formula_slopes(0, j + k + 1) = weights(0, k) * value;
            unit_slopes[j]               = weights(0, k) * formulas(0, j + k + 1) * output.scale *
                             (output.logarithmic ? value : 1);
          }
      }
  }

  void
  save_outputs(const std::vector<LearnedOutput> &outputs, ArchiveWriter &archive)
  {
    Matrix table(0, n_columns);
    for (const LearnedOutput &output : outputs)
      table.append_rows(as_row(
        Vector{output.offset, output.scale, 1. * output.logarithmic, 1. * output.factors.size()}));
    archive.put("outputs", table);
  }

  std::vector<LearnedOutput>
  load_outputs(const ArchiveReader &archive, std::vector<Formula> &formulas)
  {
    const ConstView table = archive.view("outputs");
    archive.require(table.n_columns == n_plain_columns || table.n_columns == n_columns,
                    "the network's outputs are of an unknown kind");
    std::vector<LearnedOutput> outputs(table.n_rows);
    for (std::size_t k = table.n_rows; k-- > 0;)
      {
        outputs[k] = {table(k, 0), table(k, 1), table(k, 2) != 0};
        if (table.n_columns == n_plain_columns)
          continue;
        const double n_factors = table(k, 3);
        archive.require(n_factors >= 0 && n_factors < formulas.size(),
                        "the network's outputs lack formulas");
        const auto baseline = formulas.end() - 1 - static_cast<std::ptrdiff_t>(n_factors);
        outputs[k].baseline = *baseline;
        outputs[k].factors.assign(baseline + 1, formulas.end());
        formulas.erase(baseline, formulas.end());
      }
    return outputs;
  }
} // namespace ersatz::neural
