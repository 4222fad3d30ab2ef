#pragma once

#include <ersatz/fem/discretization.h>
#include <ersatz/fem/problem.h>

namespace ersatz
{
  /// The leading terms of a Karhunen-Loeve expansion.
  struct RandomFieldModes
  {
    /// A row per local node and a column per mode, largest first. The field is the sum of the
    /// columns, each times a standard normal variable.
    Matrix nodal_values;

    /// The variance of that sum, averaged over the mesh, as a share of the whole field's.
    double variance_kept = 0;
  };

  /**
   * The eigenfunctions of the covariance of @p field on the mesh, each times the root of its
   * eigenvalue. With $r$ the distance in correlation lengths and $s = \sqrt{2\nu}\,r$, the
   * covariance is $\sigma^2 e^{-r^2/2}$ or $\sigma^2\,2^{1-\nu} s^\nu K_\nu(s) / \Gamma(\nu)$.
   *
   * Nystrom's method on $m \approx 12 k$ clusters of nodes, from 800 to 3000, gives a factor of the
   * covariance, which is then made orthogonal in the lumped mass matrix. The eigenvalues are
   * approached from below. For $k$ modes and $n$ nodes it takes $O(n m k + m^3)$ time and
   * $O(n k + m^2)$ memory. Modes whose eigenvalue is below $10^{-10}$ of the first are zero.
   *
   * Collective. The modes, with their signs, are the same to rounding on any number of ranks.
   *
   * @throws ExcInvalidInput on all ranks if the lengths or the number of modes do not fit the mesh.
   */
  [[nodiscard]] RandomFieldModes
  expand(const RandomField &field, const Discretization &discretization);
} // namespace ersatz
