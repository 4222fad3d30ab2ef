#include "fem/affine/partial_structure.h"

#include "fem/affine/amplitudes.h"
#include "fem/affine/decomposition.h"
#include "fem/physics/formula_tools.h"

namespace ersatz::fem
{
  namespace
  {
    /// The coefficients of @p form, if it separates.
    std::optional<std::vector<Formula>>
    separated_coefficients(const DiscreteProblem &problem, const Form &form)
    {
      const Decomposition terms = decompose(form, problem.parameters(), {0, 0}, problem.ranks());
      return terms.is_exact ? std::optional(coefficients_of(terms.terms)) : std::nullopt;
    }

    /// The amplitudes of @p form. Its shape parameters join @p shape_parameters.
    std::vector<Formula>
    split_off_amplitudes(const Form &form, std::set<unsigned int> &shape_parameters)
    {
      Amplitudes amplitudes = find_amplitudes(form, shape_parameters);
      shape_parameters      = std::move(amplitudes.shape_parameters);
      return amplitudes.formulas;
    }

    bool
    is_force_or_flow(const OutputRequest &request)
    {
      return request.kind == OutputRequest::Kind::flux ||
             request.kind == OutputRequest::Kind::reaction || request.quantity == "von_mises" ||
             request.quantity.rfind("stress_", 0) == 0;
    }

    OutputStructure
    structure_of_output(const DiscreteProblem &problem, std::size_t index)
    {
      const OutputForm &output = problem.outputs[index];
      OutputStructure   result;
      for (const Formula &coordinate : problem.setting.geometry.physical_point)
        result.shape_parameters.merge(variables_of(coordinate, Operation::parameter));
      result.is_norm              = output.components.size() != 1;
      result.scales_with_operator = is_force_or_flow(problem.setting.problem.outputs[index]);
      if (result.is_norm || result.scales_with_operator)
        return result;

      Form on_solution, known;
      for (const Integrand &integrand : output.components[0])
        for (const Coupling &coupling : integrand.couplings)
          (coupling.test == problem.setting.space.constant_slot() ? known : on_solution)
            .push_back({integrand.formula, integrand.domain, {coupling}, integrand.origin, {}});
      result.weights   = split_off_amplitudes(on_solution, result.shape_parameters);
      result.constants = split_off_amplitudes(known, result.shape_parameters);
      return result;
    }
  } // namespace

  SolutionStructure
  find_partial_structure(const DiscreteProblem &problem, bool has_liftings)
  {
    const WeakForm   &weak = problem.weak;
    SolutionStructure result;
    if (const auto coefficients = separated_coefficients(problem, weak.operator_form))
      {
        result.operator_features  = *coefficients;
        result.operator_is_linear = true;
      }
    else
      {
        std::set<unsigned int> used;
        for (const Integrand &integrand : weak.operator_form)
          used.merge(variables_of(integrand.formula, Operation::parameter));
        for (const unsigned int index : used)
          result.operator_features.push_back(Formula::parameter(index));
      }

    result.load_coefficients = separated_coefficients(problem, weak.load);
    if (!result.load_coefficients)
      result.load_coefficients = split_off_amplitudes(weak.load, result.shape_parameters);
    if (!has_liftings)
      result.fixed_value_coefficients =
        split_off_amplitudes(weak.fixed_values, result.shape_parameters);
    for (std::size_t index = 0; index < problem.outputs.size(); ++index)
      result.outputs.push_back(structure_of_output(problem, index));
    return result;
  }
} // namespace ersatz::fem
