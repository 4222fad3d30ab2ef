#pragma once

#include "studies/subject.h"

#include <ersatz/studies/calibration.h>

namespace ersatz::studies
{
  /// Half a sum of squared residuals r, and with their Jacobian J, J^T r and J^T J.
  struct Misfit
  {
    double energy = 0;
    Vector gradient;
    Matrix curvature;
  };

  /// The negative logarithm of a posterior density, up to a constant. Its residuals are one per
  /// measured output, then one per free parameter for the prior.
  class Posterior
  {
  public:
    enum class Coordinates
    {
      fractions,
      /// In which the prior is standard normal, so that there are no edges.
      scores
    };

    Posterior(Subject studied, const std::vector<Measurement> &measurements);

    [[nodiscard]] std::size_t
    n_residuals() const;

    [[nodiscard]] Matrix
    fractions_at(ConstView scores) const;

    /// At each row of @p places. That row of @p noise, if there are any, is added to the residuals.
    [[nodiscard]] std::vector<Misfit>
    misfits(ConstView places, Coordinates coordinates, With extra, ConstView noise = {}) const;

    /// Moves each row of @p places to a local minimum, until a step gains less than @p tolerance.
    /// @return The energies there.
    Vector
    descend(Matrix &places, Coordinates coordinates, double tolerance, ConstView noise = {}) const;

    /// The length, in sigmas, of a change of the outputs by row @p row of @p changes.
    [[nodiscard]] double
    in_sigmas(ConstView changes, std::size_t row) const;

    Subject subject;

  private:
    /// All measurements of one output, as their weighted mean.
    struct Datum
    {
      std::size_t output;
      double      value;
      double      inverse_sigma;
    };

    std::vector<Datum> data;
  };
} // namespace ersatz::studies
