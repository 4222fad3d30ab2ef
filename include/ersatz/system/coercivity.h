#pragma once

#include <ersatz/system/affine_system.h>

namespace ersatz
{
  /// How much work goes into a coercivity bound.
  struct CoercivityOptions
  {
    /// The search ends when the bound is at least this share of the true constant at all points
    /// tried. Error bounds grow with the inverse of its square root. After 40 eigenproblems and
    /// pieces, the share asked for falls in inverse proportion to their number.
    double sharpness = 0.5;

    /// At parameter points, each with two factorisations and 20 solves. Before them each term
    /// takes two factorisations and 30 solves.
    unsigned int n_max_eigenproblems = 200;

    /// The bound is a maximum of this many formulas at most, which every answer evaluates.
    unsigned int n_max_pieces = 300;

    /// Beyond this many unknowns nothing is factored, and the result is an estimate. By default
    /// 4 million in 2D and 300,000 in 3D, and no limit if the system's solver is set to be direct.
    std::optional<std::size_t> n_max_proved_dofs;
  };

  /**
   * Bounds of $a(v, v; y) / (v, v)_X$ for the system's inner product $X$, by the successive
   * constraint method, for terms and coefficients of any sign.
   *
   * Let $[l_q, h_q]$ hold the spectrum of $A_q$, and let $\alpha_j$ be below that of $A(y_j)$, all
   * relative to $X$. For any multipliers $\lambda_j \ge 0$ and
   * $r = \theta(y) - \sum_j \lambda_j \theta(y_j)$,
   * $\alpha(y) \ge \sum_j \lambda_j \alpha_j + \sum_q \min(r_q l_q, r_q h_q)$. The best
   * multipliers solve a linear program, and near one point they are linear in $\theta$. The result
   * is the maximum of such pieces, with multipliers cut off at zero, so it holds for every $y$.
   * Lanczos' method proposes each $l_q$, $h_q$ and $\alpha_j$, and a shifted Cholesky factorisation
   * confirms it.
   *
   * Collective. Pass the result to AffineSystem::set_coercivity().
   *
   * @throws ExcInvalidInput on all ranks if the operator is not coercive at some point, or if the
   * work allowed does not make the bound positive at all points tried.
   */
  [[nodiscard]] Coercivity
  successive_constraints(AffineSystem &system, const CoercivityOptions &options = {});
} // namespace ersatz
