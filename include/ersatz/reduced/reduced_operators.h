#pragma once

#include <ersatz/base/archive.h>
#include <ersatz/base/matrix.h>
#include <ersatz/parameters/formula.h>

#include <optional>

/**
 * @file
 * The numbers that make up a reduced model.
 *
 * An approximation is v = sum_m w_m W_m, where W holds the liftings and then the X-orthonormal
 * basis. Its residual is linear in the *products* z: first the J load coefficients phi_j, then
 * z[J + m Q + q] = -theta_q w_m for the Q operator terms.
 */

namespace ersatz
{
  /// What gives the X'-norm of the part of a residual that the basis vectors do not see.
  struct ResidualFactor
  {
    /// The norm is |rows z|. Columns beyond the products are ignored.
    Matrix rows;

    /// With s = sum_k weights[k] z_k^2, the rows from i on, with those that were cut, add at most
    /// tails[i]^2 s to the squared norm. There is one more tail than rows.
    Vector weights;
    Vector tails;

    /// What the representers lost when they were orthonormalised is at most this times sqrt(s).
    double truncation = 0;

    /// Rounding and the sparse solvers move the norm by up to sum_k rounding[k] |z_k|.
    Vector rounding;
  };

  /// A right-hand side and the operator, projected on a basis.
  struct ProjectedProblem
  {
    std::vector<Formula> load_coefficients;

    /// Row m times z is the residual tested with W_m. Columns beyond the products are ignored.
    Matrix         terms;
    ResidualFactor residual;
  };

  /// The problem whose load is an output's functional, on a basis of its own.
  struct DualProblem
  {
    ProjectedProblem problem;

    /// Row n times the primal products is the primal residual tested with dual basis vector n.
    Matrix coupling;
  };

  /// What the bound of a linear output needs.
  struct OutputSensitivity
  {
    /// An upper bound of the functional's X'-norm.
    Formula dual_norm;

    /// The rounding error of the value, per unit of Certificate::size.
    Formula rounding;

    /// An estimate of the functional's relative error, if it is interpolated.
    double interpolation_error = 0;

    std::optional<DualProblem> dual;
  };

  /// All that a ReducedModel is made of.
  struct ReducedOperators
  {
    std::vector<Formula> operator_coefficients;
    std::vector<Formula> lifting_coefficients;
    ProjectedProblem     primal;

    /// Bounds of a(v, v; y) / (v, v)_X from below and above, and whether they are proved.
    Formula coercivity;
    Formula continuity;
    bool    coercivity_is_proved = true;

    /// An estimate of the relative error of the solution that interpolated terms cause.
    double interpolation_error = 0;

    /// What a lifting counts for in rounding errors, where a basis vector counts for 1.
    Vector lifting_sizes;

    /// If constants do not count in the solution's norm: -a(v, 1) is constant_terms . z, and
    /// a(1, 1) is constant_energies . theta. Else both are empty.
    Vector constant_terms;
    Vector constant_energies;

    /// One for each output of the system.
    std::vector<OutputSensitivity> outputs;

    /// The length of z for @p problem.
    [[nodiscard]] std::size_t
    n_products(const ProjectedProblem &problem) const
    {
      return problem.load_coefficients.size() +
             operator_coefficients.size() * problem.terms.n_rows();
    }

    void
    save(ArchiveWriter archive) const;

    /// @throws ExcInvalidInput unless all sizes agree and all numbers are finite.
    [[nodiscard]] static ReducedOperators
    load(const ArchiveReader &archive, std::size_t n_parameters);
  };
} // namespace ersatz
