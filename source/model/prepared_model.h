#pragma once

#include "model/output_evaluator.h"
#include "model/plain_outputs.h"
#include "model/precision_choice.h"
#include "reduced/made_on_demand.h"

#include <ersatz/model/model.h>
#include <ersatz/model/model_contents.h>

namespace ersatz
{
  /// A model's parts, checked against each other and laid out for evaluation.
  struct PreparedModel
  {
    /// @throws ExcInvalidInput if the parts do not fit together.
    explicit PreparedModel(ModelContents parts);

    const ModelContents      contents;
    std::vector<std::string> output_names;
    const PlainOutputs       plain_outputs;

    /// The ends of the parameters' ranges, for all_are_within().
    Vector lower;
    Vector upper;

    /// The formulas of the liftings, the admissibility and the other outputs.
    FormulaProgram                 table;
    std::vector<TableEntry>        liftings;
    TableEntry                     admissibility;
    std::optional<OutputEvaluator> outputs;

    /// The network gives the leading coefficients of a basis that has since grown, and then the
    /// learned outputs.
    std::size_t              n_network_coefficients = 0;
    std::vector<std::size_t> learned_outputs;

    /// The calibrated estimates, with the arguments of estimate_formulas().
    FormulaProgram estimates;

    MadeOnDemand<PrecisionChoice> precision;
  };

  /// Why the parts of a model do not fit together, or null if they do.
  [[nodiscard]] const char *
  find_misfit(const ModelContents &contents);

  /// The field's estimate and then the outputs', as formulas of the parameters followed by the
  /// norm of the coefficients and the values of all outputs.
  [[nodiscard]] std::vector<Formula>
  estimate_formulas(const CalibratedEstimates &estimates, std::size_t n_parameters);

  /// The inverse of estimate_formulas().
  [[nodiscard]] CalibratedEstimates
  estimates_from_formulas(const std::vector<Formula> &formulas, std::size_t n_parameters);
} // namespace ersatz
