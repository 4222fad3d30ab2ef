// The outputs of an AffineModel.

#include "fem/affine/affine_model.h"
#include "fem/outputs/site_outputs.h"

#include <numeric>

namespace ersatz::fem
{
  namespace
  {
    constexpr std::size_t n_max_sites = 1000;

    /// The terms of test . (A u - f).
    void
    add_residual_test(std::vector<FunctionalTerm> &terms,
                      const ResidualTest          &residual,
                      const AffineSystem          &system)
    {
      const Communicator &ranks = system.partition().communicator;
      const auto          add   = [&](const Formula &coefficient, const AssembledForm &form) {
        FunctionalTerm term = form.to_term(residual.coefficient * coefficient);
        if (ranks.max(term.indices.size()) > 0 || term.constant != 0)
          terms.push_back(std::move(term));
      };
      for (const auto &[coefficient, matrix] : system.operators())
        add(coefficient, {row_of(matrix.apply(as_row(residual.test)), 0), 0});
      for (const auto &[coefficient, load] : system.loads())
        add(coefficient,
            {{},
             -ranks.sum(std::inner_product(load.begin(), load.end(), residual.test.begin(), 0.0))});
    }
  } // namespace

  AffineModel::OutputTerms
  AffineModel::derive_terms(const OutputForm &output, double formula_tolerance) const
  {
    OutputTerms result;
    std::size_t n_forms  = 0;
    const auto  terms_of = [&](const Form &form) {
      const Notes notes =
        problem.setting.space.notes.about("output " + output.name).about(std::to_string(n_forms++));
      const Decomposition decomposition = decompose(
         form, problem.parameters(), {formula_tolerance, n_max_sites}, problem.ranks(), notes);
      if (!decomposition.obstacle.empty())
        result.obstacle =
          decomposition.origin + ": the output does not separate, and " + decomposition.obstacle;
      if (!decomposition.is_exact)
        result.error += std::max(decomposition.error, formula_tolerance);
      return assemble_terms(problem.setting.space, form, decomposition.terms);
    };

    if (!output.divisor.empty())
      {
        result.divisor = 0;
        for (const FunctionalTerm &term : terms_of(output.divisor))
          result.divisor = result.divisor + term.constant * term.coefficient;
      }
    if (output.kind == ReducedOutput::Kind::compliance && reason.empty())
      {
        result.components.emplace_back();
        for (const auto &[coefficient, load] : affine->loads())
          result.components[0].push_back(AssembledForm{load, 0}.to_term(coefficient));
        return result;
      }

    for (const Form &form : output.components)
      result.components.push_back(terms_of(form));
    for (const ResidualTest &residual : output.residual_tests)
      if (reason.empty())
        add_residual_test(result.components[0], residual, *affine);
      else
        result.obstacle = reason;
    for (std::vector<FunctionalTerm> &terms : result.components)
      for (FunctionalTerm &term : terms)
        term.coefficient = term.coefficient / result.divisor;
    return result;
  }

  void
  AffineModel::add_outputs(double formula_tolerance)
  {
    outputs.clear();
    for (const OutputForm &output : problem.outputs)
      {
        const OutputTerms &terms = outputs.emplace_back(derive_terms(output, formula_tolerance));
        if (reason.empty() && !terms.obstacle.empty())
          {
            reason = terms.obstacle;
            return;
          }
        if (reason.empty())
          affine->add_output(
            {output.name, output.kind,
             terms.components.size() == 1 ? terms.components[0] : std::vector<FunctionalTerm>(),
             terms.error});
      }
  }

  ReducedOutput
  AffineModel::project_output(std::size_t               index,
                              ConstView                 basis,
                              const CoefficientSamples &samples) const
  {
    const OutputForm  &output = problem.outputs[index];
    const OutputTerms &terms  = outputs[index];
    ReducedOutput      result;
    result.name = output.name;
    result.kind = terms.obstacle.empty() ? output.kind : ReducedOutput::Kind::learned;
    if (!terms.obstacle.empty())
      return result;

    if (output.components.empty())
      {
        const Notes notes = problem.setting.space.notes.about(
          "sites of " + output.name + " for " + digest(samples.points) + " on " +
          signature(basis, problem.layout, problem.ranks()));
        result =
          project_site_output(output, problem.setting.space, basis, samples, reason.empty(), notes);
        for (Formula &weight : result.site_weights)
          weight = weight / terms.divisor;
      }
    else
      {
        for (const std::vector<FunctionalTerm> &component : terms.components)
          result.quantities.push_back(project_terms(component, basis, problem.ranks()));
        result.n_components = result.quantities.size();
        if (result.n_components > 1)
          result.site_weights = {1};
      }
    return result;
  }
} // namespace ersatz::fem
