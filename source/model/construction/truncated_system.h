#pragma once

#include <ersatz/model/model.h>
#include <ersatz/parameters/interval.h>

namespace ersatz::construction
{
  /// B(y) c = g(y) on the leading basis vectors of a reduced model, and what is proved of it on the
  /// whole box. g holds the loads, less what the liftings take up.
  struct TruncatedSystem
  {
    /// For @p n_vectors > 0. @throws ExcInvalidInput if B cannot be shown to be positive definite.
    TruncatedSystem(const Model &model, std::size_t n_vectors);

    /// The same with ranges and bounds that need only hold on @p part of the box.
    [[nodiscard]] TruncatedSystem
    narrowed_to(const ParameterSpace &part) const;

    std::size_t size;

    /// B = sum of operator_coefficients[q] operator_terms[q].
    std::vector<Formula>  operator_coefficients;
    std::vector<Interval> operator_ranges;
    std::vector<Matrix>   operator_terms;

    /// g = sum of load_coefficients[j] times row j of load_terms.
    std::vector<Formula> load_coefficients;
    Matrix               load_terms;

    /// Bounds of the eigenvalues of B, and of |g|.
    double coercivity = 0;
    double continuity = 0;
    double load_bound = 0;
  };

  /// What errors are measured against.
  struct SolutionScale
  {
    /// A lower bound of the solution's energy norm at every point or, if `is_largest`, at some.
    double norm       = 0;
    bool   is_largest = false;

    /// An upper bound of |c| over the norm that the error is relative to.
    double coefficient_ratio = 0;
  };

  /// How hard find_scale() looks for a lower bound of the norm.
  enum class ScaleSearch
  {
    /// It takes the largest norm.
    none,
    /// Any bound will do.
    quick,
    /// It goes on until the coefficients' ratio is near the true one, if it can.
    sharp
  };

  /// For the solutions of @p system, which is @p model's, liftings included.
  [[nodiscard]] SolutionScale
  find_scale(const Model &model, const TruncatedSystem &system, ScaleSearch search);
} // namespace ersatz::construction
