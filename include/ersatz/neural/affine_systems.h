#pragma once

#include <ersatz/neural/relu_network.h>

#include <array>
#include <functional>

/**
 * @file
 * Wavelets and shearlets in the plane as networks of depth 3, after Bölcskei, Grohs, Kutyniok and
 * Petersen.
 */

namespace ersatz::relu
{
  /// $\rho(t(x_1) + t(x_2) - 1)$, for the trapezoid t that is 1 on [-1/2, 1/2] and 0 outside
  /// [-3/2, 3/2].
  [[nodiscard]] Network
  bump();

  /// Four bumps less their four neighbours. It is orthogonal to all affine functions.
  [[nodiscard]] Network
  wavelet_generator();

  /// The difference of order @p n_moments of bumps along $x_1$. It has that many vanishing moments
  /// on each such line.
  [[nodiscard]] Network
  shearlet_generator(unsigned int n_moments = 2);

  /// $x \mapsto \psi(A (x - c))$, for @p matrix = A by rows. W is below twice the generator's.
  [[nodiscard]] Network
  affine_copy(const Network               &generator,
              const std::array<double, 4> &matrix,
              const std::array<double, 2> &center);

  /// Both kinds have bumps as their coarsest elements, and first differences beside their
  /// generator.
  enum class AffineFamily
  {
    /// Scaled by diag(2^j, 2^j).
    wavelets,
    /// Scaled by diag(2^j, 2^(j/2)) and sheared, along either axis.
    shearlets
  };

  /// How approximate() works.
  struct ExpansionOptions
  {
    AffineFamily family = AffineFamily::shearlets;

    /// The function is sampled at the centres of so many squares along each side, from 8 to 4096.
    /// The finest elements change across one of them.
    unsigned int resolution = 128;
  };

  /**
   * For each M of the increasing @p n_terms, a sum of at most M elements that is near @p function
   * in $L^2([0, 1]^2)$, as a network of O(M) weights. The elements are chosen greedily and fitted
   * by least squares, so the sum need not be the best of M terms.
   *
   * Cost: O(log M) passes over the r^2 samples and over the elements at the M places of each scale
   * where most is left to fit, and O(M^2) inner products, most of them empty. Memory is O(r^2).
   *
   * @throws ExcInvalidInput if an option is out of range or the function is not finite.
   */
  [[nodiscard]] std::vector<Network>
  approximate(const std::function<double(double, double)> &function,
              const std::vector<std::size_t>              &n_terms,
              const ExpansionOptions                      &options = {});
} // namespace ersatz::relu
