#pragma once

#include <ersatz/base/matrix.h>

namespace ersatz::studies
{
  /// L in A + shift I = L L^T, for one symmetric matrix A that is positive semi-definite. A pivot
  /// that rounding has wiped out is raised, so that there is always a factor.
  class CholeskyFactor
  {
  public:
    explicit CholeskyFactor(Matrix matrix = {}, double shift = 0);

    /// L x.
    [[nodiscard]] Vector
    times(const Vector &x) const;

    /// L^T x.
    [[nodiscard]] Vector
    transposed_times(const Vector &x) const;

    /// L^-1 x.
    [[nodiscard]] Vector
    whiten(Vector x) const;

    /// (L L^T)^-1 x.
    [[nodiscard]] Vector
    solve(const Vector &x) const;

    /// Of L.
    [[nodiscard]] double
    log_determinant() const;

  private:
    /// L^T, on and above the diagonal.
    Matrix upper;
  };

  [[nodiscard]] double
  squared_norm(const Vector &x);
} // namespace ersatz::studies
