#include "model/construction/stages.h"

#include "model/construction/box_bounds.h"

#include <algorithm>
#include <cmath>

namespace ersatz::construction
{
  namespace
  {
    /// The most of the tolerance that the coefficients and the assembly may take.
    constexpr double coefficient_share = 0.25;

    /// The computed B and g may differ from the exact ones by this share of the coercivity and of
    /// the bound of g.
    constexpr double leeway = 0.01;

    Vector
    norms_of_terms(const TruncatedSystem &system)
    {
      Vector norms;
      for (const Matrix &term : system.operator_terms)
        norms.push_back(frobenius_norm(term));
      for (std::size_t j = 0; j < system.load_terms.n_rows(); ++j)
        norms.push_back(frobenius_norm(system.load_terms.view().rows(j, 1)));
      return norms;
    }

    /// The relative error of the solution per unit of error in B and in g.
    std::pair<double, double>
    sensitivities(const TruncatedSystem &system, const SolutionScale &scale)
    {
      const double factor = 1 / ((1 - leeway) * std::sqrt(system.coercivity));
      return {factor * scale.coefficient_ratio, factor / scale.norm};
    }

    relu::FormulaNetwork
    compile_coefficients(const TruncatedSystem &system,
                         const SolutionScale   &scale,
                         const ParameterSpace  &space,
                         double                 tolerance)
    {
      std::vector<Formula> formulas = system.operator_coefficients;
      formulas.insert(formulas.end(), system.load_coefficients.begin(),
                      system.load_coefficients.end());

      // Half of what is allowed is left to the rounding of the assembly.
      const auto [to_operator, to_load] = sensitivities(system, scale);
      const double allowed              = coefficient_share * tolerance;
      Vector       weights              = norms_of_terms(system);
      for (std::size_t k = 0; k < weights.size(); ++k)
        weights[k] *= 2 * (k < system.operator_terms.size()
                             ? std::max(to_operator / allowed, 1 / (leeway * system.coercivity))
                             : std::max(to_load / allowed, 1 / (leeway * system.load_bound)));
      return relu::compile(formulas, space, weights);
    }
  } // namespace

  Stages::Stages(const TruncatedSystem &truncated,
                 const SolutionScale   &scale,
                 const ParameterSpace  &space,
                 double                 tolerance)
    : system(truncated)
    , least_eigenvalue((1 - leeway) * system.coercivity)
    , load_bound((1 + leeway) * system.load_bound)
    , damping(2 / (system.coercivity + system.continuity))
    , term_norms(norms_of_terms(system))
    , coefficients(compile_coefficients(system, scale, space, tolerance))
  {
    const double rounding       = static_cast<double>(term_norms.size() + 4) * relu::roundoff;
    double       operator_error = rounding * std::sqrt(system.size) / damping, load_error = 0;
    for (std::size_t k = 0; k < term_norms.size(); ++k)
      (k < system.operator_terms.size() ? operator_error : load_error) +=
        term_norms[k] * (coefficients.errors[k] + rounding * coefficients.bounds[k]);

    const auto [to_operator, to_load] = sensitivities(system, scale);
    const double spent                = to_operator * operator_error + to_load * load_error;
    has_accurate_coefficients         = spent <= coefficient_share * tolerance &&
                                operator_error <= leeway * system.coercivity &&
                                load_error <= leeway * system.load_bound;

    // The series gives c / (damping load_bound). Scaling that back rounds too.
    const double ratio = scale.coefficient_ratio + spent / std::sqrt(system.coercivity);
    const double left =
      (tolerance - std::min(spent, coefficient_share * tolerance)) / std::sqrt(system.continuity) -
      4 * relu::roundoff * ratio;
    has_accurate_coefficients = has_accurate_coefficients && left > 0;
    series                    = {system.size,  1,
                                 true,         1 - damping * least_eigenvalue + 4 * relu::roundoff,
                                 left / ratio, left * scale.norm / (damping * load_bound)};
  }

  bool
  Stages::is_accurate() const
  {
    return has_accurate_coefficients && relu::NeumannSeries(series).share_of_tolerance() <= 1;
  }

  std::size_t
  Stages::n_squarings() const
  {
    return relu::NeumannSeries(series).n_steps();
  }

  double
  Stages::n_weights(std::size_t size) const
  {
    relu::NeumannProblem resized = series;
    resized.size                 = size;
    const std::size_t n_terms    = system.operator_terms.size();
    const std::size_t in_assembly =
      n_terms * resized.n_matrix_entries() + (term_norms.size() - n_terms + 1) * size;
    const relu::AffineMap &last = coefficients.network.layers().back();

    // chain() doubles the layers at each joint.
    return static_cast<double>(coefficients.network.n_weights() + last.weights.size() +
                               last.n_rows() + 4 * in_assembly + 2 * size) +
           relu::NeumannSeries(resized).n_weights();
  }

  double
  Stages::coefficient_bound() const
  {
    const double largest = load_bound / least_eigenvalue;
    return largest * (1 + series.relative_tolerance) +
           series.absolute_tolerance * damping * load_bound;
  }

  relu::AffineMap
  Stages::assembly() const
  {
    const std::size_t n_terms = system.operator_terms.size();
    relu::AffineMap   map(term_norms.size());
    for (std::size_t i = 0; i < system.size; ++i)
      for (std::size_t j = 0; j <= i; ++j)
        {
          std::vector<relu::Term> terms;
          for (std::size_t q = 0; q < n_terms; ++q)
            terms.push_back({q, -damping * system.operator_terms[q](i, j)});
          map.add_row(terms, i == j ? 1 : 0);
        }
    for (std::size_t i = 0; i < system.size; ++i)
      {
        std::vector<relu::Term> terms;
        for (std::size_t j = 0; j < system.load_terms.n_rows(); ++j)
          terms.push_back({n_terms + j, system.load_terms(j, i) / load_bound});
        map.add_row(terms);
      }
    return map;
  }

  relu::Network
  Stages::build() const
  {
    relu::AffineMap scaling(system.size);
    for (std::size_t i = 0; i < system.size; ++i)
      scaling.add_row({{i, damping * load_bound}});
    return relu::chain(scaling, relu::chain(relu::NeumannSeries(series).build(),
                                            relu::chain(assembly(), coefficients.network)));
  }
} // namespace ersatz::construction
