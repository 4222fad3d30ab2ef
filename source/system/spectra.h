#pragma once

#include <ersatz/parameters/interval.h>
#include <ersatz/system/coercivity.h>
#include <ersatz/system/matrix_sum.h>

namespace ersatz
{
  [[nodiscard]] std::vector<SparseMatrix>
  matrices_of(const std::vector<OperatorTerm> &terms);

  /// Collective.
  [[nodiscard]] bool
  is_all_fixed(const AffineSystem &system);

  /// Ritz values at both ends of a spectrum; the lower one's vector comes first.
  struct Extremes
  {
    Interval values;
    Matrix   vectors;
  };

  /// Eigenvalue bounds of a system's terms and operator, relative to its inner product X, among
  /// the vectors that are zero where fixed. All is collective.
  class Spectra
  {
  public:
    /// Each eigenproblem and factorisation goes through @p result_filter, unless that is empty.
    /// @throws ExcInvalidInput if X is singular.
    Spectra(AffineSystem              &affine_system,
            const CoercivityOptions   &options,
            AffineSystem::ResultFilter result_filter);

    /// Whether every result so far was confirmed by a factorisation.
    [[nodiscard]] bool
    are_proved() const;

    /// A tiny e with @p weight A_q >= -e X, for a weight that makes the term no larger than X;
    /// nothing if the term is indefinite.
    [[nodiscard]] std::optional<double>
    semidefiniteness_defect(std::size_t q, double weight);

    /// Holds the spectrum of term @p q.
    [[nodiscard]] Interval
    enclose_term(std::size_t q);

    /// Below the spectrum of the operator at @p point, whose coefficients are @p weights.
    /// @throws ExcInvalidInput if the operator is not positive definite.
    [[nodiscard]] double
    bound_operator(const Vector &point, const Vector &weights);

    /// For each approximate eigenvector v found so far, a row with (v, A_q v) / (v, X v).
    [[nodiscard]] const Matrix &
    rayleigh_quotients() const;

  private:
    /// Of term @p q, from inside.
    Interval
    estimate_term(std::size_t q, unsigned int n_steps);

    /// The largest of @p candidates that is below the spectrum of the terms with @p weights.
    std::optional<double>
    first_confirmed(Vector weights, Vector candidates);

    [[nodiscard]] Vector
    single_weight(std::size_t q, double weight) const;

    /// Whether the sum of the terms and X with these @p weights is positive definite.
    [[nodiscard]] bool
    can_factor(const Vector &weights);

    /// The values that @p eigenproblem finds. The quotients of its vectors are recorded.
    Interval
    solve(std::string_view name, const Vector &data, const std::function<Extremes()> &eigenproblem);

    /// The rows of rayleigh_quotients() for @p vectors.
    [[nodiscard]] Matrix
    quotients_of(const Matrix &vectors);

    [[nodiscard]] Matrix
    filtered(std::string_view               name,
             const Vector                  &data,
             const std::function<Matrix()> &compute) const;

    AffineSystem              &system;
    AffineSystem::ResultFilter filter;
    bool                       can_prove;
    bool                       proved = true;
    Matrix                     quotients;

    /// Of the terms and then X; made on first use.
    std::optional<MatrixSum>      sum;
    std::optional<SparseMatrix>   shifted;
    std::unique_ptr<LinearSolver> cholesky;
  };

  /// Bounds relative to the operator at the centre of the box: the ratios of the coefficients to
  /// their values there if these are positive and the terms semi-definite, else from successive
  /// constraints.
  [[nodiscard]] Coercivity
  find_coercivity(AffineSystem &system, const AffineSystem::ResultFilter &filter);

  /// Proved bounds for a system that is known to be coercive, if they can be had at a fair price.
  [[nodiscard]] std::optional<Coercivity>
  try_successive_constraints(AffineSystem &system, const AffineSystem::ResultFilter &filter);

  [[nodiscard]] Coercivity
  successive_constraints(const AffineSystem      &system,
                         Spectra                 &spectra,
                         const CoercivityOptions &options);
} // namespace ersatz
