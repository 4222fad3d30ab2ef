#pragma once

#include <ersatz/base/matrix.h>
#include <ersatz/parameters/formula.h>

#include <string>

namespace ersatz
{
  /// coefficient(y) (functional . w + constant), where w holds the coefficients of the liftings and
  /// then those of the basis. An empty functional is zero.
  struct QuantityTerm
  {
    Formula coefficient;
    Vector  functional;
    double  constant = 0;
  };

  /// A sum of terms: an affine function of the solution.
  using Quantity = std::vector<QuantityTerm>;

  /// An output as a function of the reduced coefficients.
  struct ReducedOutput
  {
    enum class Kind
    {
      /// quantities[0].
      linear,
      /// quantities[0], which is the load; the fixed values are zero.
      compliance,
      /// The largest value at any site. Its error is estimated.
      maximum,
      /// The sum over the sites of weight times value. Its error is estimated.
      weighted_sum,
      /// No function of the coefficients is known: the network learns the output itself.
      learned
    };

    std::string name;
    Kind        kind = Kind::linear;

    /// For a maximum or weighted sum, n_components consecutive ones per site. A site's value is its
    /// one quantity, or the Euclidean norm of its several.
    std::vector<Quantity> quantities;
    unsigned int          n_components = 1;
    std::vector<Formula>  site_weights;

    /// An estimate of what keeping only these sites costs, relative to the output's value.
    double site_error = 0;
  };
} // namespace ersatz
