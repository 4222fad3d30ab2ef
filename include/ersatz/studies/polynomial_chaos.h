#pragma once

#include <ersatz/studies/study.h>

namespace ersatz
{
  /// How a PolynomialChaos is fitted.
  struct ChaosOptions : StudyOptions
  {
    /// The total degree. By default the highest, up to 8, that has at most 750 terms.
    std::optional<unsigned int> degree;
  };

  /// What an expansion says of one output.
  struct ChaosStatistics
  {
    double mean      = 0;
    double deviation = 0;

    /// By parameter.
    Vector sobol_first;
    Vector sobol_total;

    /// The root mean square of its difference from the model at fresh points, over the deviation.
    double relative_error = 0;

    /// An estimate of its error against the high-fidelity model: what covers that difference and
    /// the model's own bound at 99% of those points.
    double error_estimate = 0;
  };

  /**
   * A model's outputs as sums of products of polynomials that are orthonormal under the parameters'
   * distributions: in the logarithm where a distribution is logarithmic. Moments and Sobol indices
   * are then sums of squared coefficients. The object is immutable and safe to share between
   * threads.
   */
  class PolynomialChaos
  {
  public:
    static constexpr std::size_t  n_max_terms = 3000;
    static constexpr unsigned int max_degree  = 20;

    /// Fits M terms by least squares to max(4 M, 2048) answers of @p model, in O(M^3) operations.
    /// @throws ExcInvalidInput if a distribution is refused, or the degree or M exceeds its limit.
    explicit PolynomialChaos(const Model &model, const ChaosOptions &options = {});

    [[nodiscard]] unsigned int
    degree() const;
    [[nodiscard]] std::size_t
    n_terms() const;

    /// By output.
    [[nodiscard]] const std::vector<ChaosStatistics> &
    statistics() const;

    /// The outputs at each row of @p points, at M multiplications each.
    /// @throws ExcInvalidPoint if a point is outside the distributions' intervals.
    [[nodiscard]] Matrix
    evaluate(ConstView points) const;

  private:
    struct Expansion;
    std::shared_ptr<const Expansion> expansion;
  };
} // namespace ersatz
