#pragma once

#include <ersatz/reduced/reduced_operators.h>

#include <memory>

namespace ersatz
{
  /// What is known of the error of an approximation v of the solution u at one point y.
  struct Certificate
  {
    /// An upper bound of the residual's X'-norm, and the part of it that allows for rounding.
    double residual = 0;
    double rounding = 0;

    /// alpha(y). Where it is not positive, the bounds are infinite.
    double coercivity = 0;

    /// Delta = residual / sqrt(alpha) bounds the energy norm of u - v.
    double absolute_bound = 0;

    /// The energy norm of v, less the best constant where constants do not count.
    double norm = 0;

    /// Delta over a lower bound of the same norm of u, without any interpolation error.
    double relative_bound = 0;

    /// f(v) - a(v, v), where there are no liftings: f(u) - f(v) exceeds it by at most Delta^2.
    double defect = 0;

    /// The sum of the magnitudes of the coefficients, by which rounding errors scale.
    double size = 0;
  };

  /**
   * The Galerkin projection of sum_q theta_q(y) A_q u = sum_j phi_j(y) f_j on liftings and an
   * X-orthonormal basis, with error bounds for any coefficients.
   *
   * Points and coefficients have a row each; coefficients are the liftings' and then the basis
   * vectors'. Points are not checked: Model does that. It is safe to share between threads.
   */
  class ReducedModel
  {
  public:
    /// @p operators must not change while the model lives.
    explicit ReducedModel(std::shared_ptr<const ReducedOperators> operators);
    ~ReducedModel();

    /// The coefficient formulas, the coercivity and continuity bounds, and all else.
    [[nodiscard]] const ReducedOperators &
    operators() const;

    [[nodiscard]] std::size_t
    n_liftings() const;
    [[nodiscard]] std::size_t
    basis_size() const;

    /// Q, the number of terms of the operator.
    [[nodiscard]] std::size_t
    n_terms() const;

    /// Whether the coercivity bound is proved and nothing is interpolated.
    [[nodiscard]] bool
    is_certified() const;

    /// A_q between all liftings and basis vectors.
    [[nodiscard]] Matrix
    operator_term(std::size_t q) const;

    /// Row j is f_j on all liftings and basis vectors.
    [[nodiscard]] Matrix
    loads() const;

    /**
     * The Galerkin coefficients in double precision, on the first @p n_vectors basis vectors (by
     * default all) and zero on the rest. NaN where the operator is not positive definite.
     *
     * Cost per point: N^3 / 6 + Q N^2 / 2 multiplications, on one thread.
     */
    [[nodiscard]] Matrix
    solve(ConstView points, std::optional<std::size_t> n_vectors = {}) const;

    /// The same on the whole basis, but in single precision at the points of a batch where the
    /// relative error is shown to be within @p tolerance, or within 1.1 times the bound of solve().
    [[nodiscard]] Matrix
    solve_quickly(ConstView points, double tolerance = 0) const;

    /// The certificates of the Galerkin solutions on the whole basis.
    [[nodiscard]] std::vector<Certificate>
    certify(ConstView points) const;

    /// The certificates of any @p coefficients whose liftings' part is right.
    [[nodiscard]] std::vector<Certificate>
    certify(ConstView points, ConstView coefficients) const;

    /// The operators, laid out for the kernels.
    struct Prepared;
    [[nodiscard]] const Prepared &
    prepared() const;

  private:
    std::shared_ptr<const ReducedOperators> numbers;
    std::unique_ptr<const Prepared>         layout;
  };
} // namespace ersatz
