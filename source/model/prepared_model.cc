#include "model/prepared_model.h"

#include <ersatz/reduced/reduced_model.h>

#include <fmt/core.h>

#include <algorithm>

namespace ersatz
{
  namespace
  {
    using Kind = ReducedOutput::Kind;

    bool
    is_learned(const ReducedOutput &output)
    {
      return output.kind == Kind::learned;
    }

    bool
    has_fitting_sites(const ReducedOutput &output)
    {
      const std::size_t n_quantities = output.quantities.size();
      switch (output.kind)
        {
          case Kind::linear:
          case Kind::compliance:
            return n_quantities == 1 && output.site_weights.empty();
          case Kind::maximum:
            return n_quantities > 0 && output.n_components > 0 &&
                   n_quantities % output.n_components == 0;
          case Kind::weighted_sum:
            return output.n_components > 0 &&
                   n_quantities == output.site_weights.size() * output.n_components;
          case Kind::learned:
            return true;
        }
      return false;
    }

    bool
    has_fitting_functionals(const ReducedOutput &output, std::size_t n_coefficients)
    {
      for (const Quantity &quantity : output.quantities)
        for (const QuantityTerm &term : quantity)
          if (!term.functional.empty() && term.functional.size() != n_coefficients)
            return false;
      return true;
    }

    ModelContents
    checked(ModelContents contents)
    {
      if (const char *misfit = find_misfit(contents))
        throw ExcInvalidInput(
          fmt::format("These parts make no model: {}. Take them all from one build.", misfit));
      return contents;
    }
  } // namespace

  const char *
  find_misfit(const ModelContents &contents)
  {
    const std::size_t n_liftings = contents.lifting_coefficients.size();
    for (const ReducedOutput &output : contents.outputs)
      if (!has_fitting_sites(output) ||
          !has_fitting_functionals(output, n_liftings + contents.basis_size))
        return "an output does not fit its kind or the basis";

    if (const ReducedModel *reduced = contents.reduced.get())
      if (reduced->n_liftings() != n_liftings || reduced->basis_size() != contents.basis_size ||
          reduced->operators().outputs.size() != contents.outputs.size())
        return "the reduced operators do not fit the basis or the outputs";

    const std::size_t n_learned =
      std::count_if(contents.outputs.begin(), contents.outputs.end(), is_learned);
    if (const NeuralSurrogate *network = contents.network.get())
      {

        if (network->n_results() < n_learned ||
            network->n_results() > n_learned + contents.basis_size)
          return "the network does not fit the basis or the outputs";
      }
    if (contents.estimates && contents.estimates->outputs.size() != contents.outputs.size())
      return "the estimates do not fit the outputs";
    return nullptr;
  }

  std::vector<Formula>
  estimate_formulas(const CalibratedEstimates &estimates, std::size_t n_parameters)
  {
    std::vector<Formula> formulas = {estimates.error};
    formulas.insert(formulas.end(), estimates.outputs.begin(), estimates.outputs.end());
    for (std::size_t i = 0; i < formulas.size(); ++i)
      formulas[i] = substitute(formulas[i], [&](const Formula &node) -> std::optional<Formula> {
        if (node.operation() != Operation::position)
          return std::nullopt;
        return Formula::parameter(n_parameters + (node.index() == 0 ? 0 : i));
      });
    return formulas;
  }

  CalibratedEstimates
  estimates_from_formulas(const std::vector<Formula> &formulas, std::size_t n_parameters)
  {
    const auto to_position = [&](const Formula &node) -> std::optional<Formula> {
      if (node.operation() != Operation::parameter || node.index() < n_parameters)
        return std::nullopt;
      return Formula::position(node.index() == n_parameters ? 0 : 1);
    };
    CalibratedEstimates estimates{substitute(formulas[0], to_position), {}};
    for (std::size_t i = 1; i < formulas.size(); ++i)
      estimates.outputs.push_back(substitute(formulas[i], to_position));
    return estimates;
  }

  PreparedModel::PreparedModel(ModelContents parts)
    : contents(checked(std::move(parts)))
    , plain_outputs(contents)
  {
    for (const Parameter &parameter : contents.space.parameters())
      {
        lower.push_back(parameter.lower);
        upper.push_back(parameter.upper);
      }

    FormulaTable formulas;
    for (const Formula &coefficient : contents.lifting_coefficients)
      liftings.push_back(formulas.add(coefficient));
    admissibility = formulas.add(contents.admissibility);
    outputs.emplace(contents, plain_outputs.others, formulas);
    table = formulas.compile();

    for (const ReducedOutput &output : contents.outputs)
      {
        if (is_learned(output))
          learned_outputs.push_back(output_names.size());
        output_names.push_back(output.name);
      }
    if (contents.network)
      n_network_coefficients = contents.network->n_results() - learned_outputs.size();
    if (contents.estimates)
      estimates = FormulaProgram(estimate_formulas(*contents.estimates, contents.space.size()));
  }
} // namespace ersatz
