#pragma once

#include "model/construction/truncated_system.h"
#include "neural/relu/formula_network.h"
#include "neural/relu/neumann_series.h"

namespace ersatz::construction
{
  /// The parts of the network for a system with loads: the coefficients' formulas, the affine
  /// assembly of A = I - omega B and g, and the series for (I - A)^-1 g.
  class Stages
  {
  public:
    /// Splits @p tolerance, of the relative error in the energy norm, between the parts.
    /// @p truncated must outlive this object.
    Stages(const TruncatedSystem &truncated,
           const SolutionScale   &scale,
           const ParameterSpace  &space,
           double                 tolerance);

    /// Whether the tolerance is proved. If not, rounding or interpolation stands in the way.
    [[nodiscard]] bool
    is_accurate() const;

    [[nodiscard]] std::size_t
    n_squarings() const;

    /// An upper bound of W, if the same problem had @p size basis vectors.
    [[nodiscard]] double
    n_weights(std::size_t size) const;

    /// Of the magnitudes of the network's results.
    [[nodiscard]] double
    coefficient_bound() const;

    [[nodiscard]] relu::Network
    build() const;

  private:
    [[nodiscard]] relu::AffineMap
    assembly() const;

    const TruncatedSystem &system;

    /// Bounds that hold for B and g as the network computes them, and omega.
    double least_eigenvalue;
    double load_bound;
    double damping;

    /// How far a unit error of each coefficient can move B or g.
    Vector               term_norms;
    relu::FormulaNetwork coefficients;
    relu::NeumannProblem series;
    bool                 has_accurate_coefficients = false;
  };
} // namespace ersatz::construction
