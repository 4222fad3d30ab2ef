#include "model/construction/truncated_system.h"

#include "model/construction/box_bounds.h"
#include "neural/relu/scalar_functions.h"

#include <ersatz/base/dense_algebra.h>
#include <ersatz/model/model_contents.h>
#include <ersatz/reduced/reduced_model.h>

#include <fmt/core.h>

#include <algorithm>

namespace ersatz::construction
{
  namespace
  {
    /// The model's bounds take its basis to be orthonormal, which it is to far better than this.
    constexpr double orthonormality = 1e-4;

    Interval
    finite_range(const Formula &coefficient, const ParameterSpace &space)
    {
      const Interval range = enclose(coefficient, box_of(space));
      if (!std::isfinite(range.lower + range.upper))
        throw ExcInvalidInput(fmt::format("The coefficient {} could not be shown to stay finite in "
                                          "the box. Narrow the parameters' ranges, or train a "
                                          "network instead (ersatz train).",
                                          to_string(coefficient, space.symbols())));
      return range;
    }

    /// The symmetric matrix with the lower triangle of @p block.
    Matrix
    symmetric(ConstView block)
    {
      Matrix result(block);
      for (std::size_t i = 0; i < block.n_rows; ++i)
        for (std::size_t j = 0; j < i; ++j)
          result(j, i) = result(i, j);
      return result;
    }
  } // namespace

  TruncatedSystem::TruncatedSystem(const Model &model, std::size_t n_vectors)
    : size(n_vectors)
    , load_terms(0, n_vectors)
  {
    const ReducedModel     &reduced   = *model.contents().reduced;
    const ReducedOperators &operators = reduced.operators();
    const ParameterSpace   &space     = model.space();
    const std::size_t       first     = reduced.n_liftings();

    const auto add_load = [&](const Formula &coefficient, ConstView row) {
      const double norm = frobenius_norm(row);
      if (norm == 0)
        return;
      load_coefficients.push_back(coefficient);
      load_terms.append_rows(row);
      load_bound += relu::magnitude(finite_range(coefficient, space)) * norm;
    };
    const Matrix loads = reduced.loads();
    for (std::size_t j = 0; j < loads.n_rows(); ++j)
      add_load(operators.primal.load_coefficients[j], loads.view().rows(j, 1).columns(first, size));

    operator_coefficients = operators.operator_coefficients;
    for (std::size_t q = 0; q < reduced.n_terms(); ++q)
      {
        const Matrix    term   = reduced.operator_term(q);
        const ConstView tested = term.view().rows(first, size);
        operator_ranges.push_back(finite_range(operator_coefficients[q], space));
        operator_terms.push_back(symmetric(tested.columns(first, size)));
        for (std::size_t l = 0; l < first; ++l)
          add_load(-operators.lifting_coefficients[l] * operator_coefficients[q],
                   tested.columns(l, 1).transposed());
      }

    // The formulas know how the coefficients move together, and the matrices know the basis.
    const MatrixRange range = enclose_sum(operator_terms, operator_ranges);
    coercivity              = std::max(symmetric_eigenpairs(range.lower.view()).values.back(),
                                       (1 - orthonormality) * positive_lower_bound(operators.coercivity, space));
    continuity =
      std::min(symmetric_eigenpairs(range.upper.view()).values.front(),
               (1 + orthonormality) / positive_lower_bound(1 / operators.continuity, space));
    if (!(coercivity > 0))
      throw ExcInvalidInput(
        "No positive lower bound of the coercivity could be proved on the whole "
        "box. Narrow the parameters' ranges, or train a network instead (ersatz "
        "train).");
  }

  TruncatedSystem
  TruncatedSystem::narrowed_to(const ParameterSpace &part) const
  {
    TruncatedSystem result = *this;
    for (std::size_t q = 0; q < operator_terms.size(); ++q)
      result.operator_ranges[q] = finite_range(operator_coefficients[q], part);
    const MatrixRange range = enclose_sum(operator_terms, result.operator_ranges);
    result.coercivity =
      std::max(coercivity, symmetric_eigenpairs(range.lower.view()).values.back());
    result.continuity =
      std::min(continuity, symmetric_eigenpairs(range.upper.view()).values.front());

    result.load_bound = 0;
    for (std::size_t j = 0; j < load_terms.n_rows(); ++j)
      result.load_bound += relu::magnitude(finite_range(load_coefficients[j], part)) *
                           frobenius_norm(load_terms.view().rows(j, 1));
    return result;
  }
} // namespace ersatz::construction
