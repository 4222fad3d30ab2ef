#include "system/spectra.h"

#include <ersatz/base/dense_algebra.h>
#include <ersatz/base/exceptions.h>

#include "system/checks.h"
#include "system/probe.h"
#include "system/solver_backend.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace ersatz
{
  namespace
  {
    /// A linear map of each row.
    using Action = std::function<Matrix(ConstView)>;

    /// The same on any number of ranks, so that kept solves are of use there, if the layout allows.
    Matrix
    start_vector(const AffineSystem &system)
    {
      return system.layout().keys.empty() ? probe_vectors(system.partition(), 1)
                                          : probe_vector(system.layout());
    }

    /// Lanczos' method, with full orthogonalisation, for matrix v = value metric v.
    Extremes
    lanczos(const AffineSystem &system,
            const Action       &matrix,
            const Action       &metric,
            const Action       &inverse_metric,
            unsigned int        n_steps)
    {
      const Communicator &ranks = system.partition().communicator;
      Matrix              next  = start_vector(system);
      Matrix              basis(0, next.n_columns());
      Matrix              images(0, next.n_columns());
      zero_fixed(system.fixed(), next);
      while (true)
        {
          Matrix       weighted = metric(next);
          const double before   = row_dot_products(next, weighted, ranks)[0];
          for (unsigned int pass = 0; pass < 2 && basis.n_rows() > 0; ++pass)
            {
              multiply(dot_products(weighted, basis, ranks), basis, next, -1, 1);
              weighted = metric(next);
            }
          const double after = row_dot_products(next, weighted, ranks)[0];
          if (!(after > 1e-14 * before))
            break;
          for (std::size_t i = 0; i < next.size(); ++i)
            next(0, i) /= std::sqrt(after);
          basis.append_rows(next);
          images.append_rows(matrix(next));
          if (basis.n_rows() == n_steps)
            break;
          next = inverse_metric(images.view().rows(basis.n_rows() - 1, 1));
        }

      Spectrum<double> ritz = symmetric_eigenpairs(dot_products(basis, images, ranks));
      ranks.broadcast(ritz.values);
      ranks.broadcast(ritz.vectors);
      Matrix ends(ritz.vectors.view().rows(basis.n_rows() - 1, 1));
      ends.append_rows(ritz.vectors.view().rows(0, 1));
      return {{ritz.values.back(), ritz.values.front()}, product(ends, basis)};
    }

    /// Rounding can let the factorisation of a singular matrix succeed. Inverse iteration then
    /// finds a vector whose energy is rounding too.
    bool
    has_singular_inner_product(AffineSystem &system)
    {
      const Communicator &ranks    = system.partition().communicator;
      const Vector        diagonal = system.inner_product().diagonal();
      const auto          weigh    = [&](Matrix vector) {
        for (std::size_t i = 0; i < diagonal.size(); ++i)
          vector(0, i) *= diagonal[i];
        return vector;
      };
      const Matrix vector = system.riesz_representers(weigh(probe_vectors(system.partition(), 1)));
      Matrix       image(1, diagonal.size());
      system.inner_product().add_precise_product(vector, 1, image);
      return !(row_dot_products(vector, image, ranks)[0] >
               1e-15 * row_dot_products(vector, weigh(vector), ranks)[0]);
    }

    std::size_t
    default_proof_limit(const SolverOptions &solver)
    {
      if (solver.kind == SolverOptions::Kind::direct)
        return SIZE_MAX;
      return solver.dimension < 3 ? 4'000'000 : 300'000;
    }

    /// Shifts that rounding in a semi-definite matrix may need, the more the worse X's condition.
    const Vector rounding_shifts = {-1e-10, -1e-7, -1e-4};

    /// Values to try below @p estimate, for a spectrum of about @p size.
    Vector
    candidates_below(double estimate, double size)
    {
      Vector candidates;
      for (const double margin : {0.005, 0.02, 0.1, 0.5, 2., 10., 100.})
        candidates.push_back(estimate - margin * size);
      for (const double shift : rounding_shifts)
        if (shift * size < estimate)
          candidates.push_back(shift * size);
      return candidates;
    }

    double
    require(const std::optional<double> &bound)
    {
      if (!bound)
        throw ExcSolverFailure("No factorisation confirmed an eigenvalue bound: the matrices are "
                               "too ill-conditioned. State the coercivity with set_coercivity().");
      return *bound;
    }
  } // namespace

  std::vector<SparseMatrix>
  matrices_of(const std::vector<OperatorTerm> &terms)
  {
    std::vector<SparseMatrix> matrices;
    for (const OperatorTerm &term : terms)
      matrices.push_back(term.matrix);
    return matrices;
  }

  bool
  is_all_fixed(const AffineSystem &system)
  {
    const std::vector<bool> &fixed = system.fixed();
    return system.partition().communicator.sum(std::count(fixed.begin(), fixed.end(), false)) == 0;
  }

  Spectra::Spectra(AffineSystem              &affine_system,
                   const CoercivityOptions   &options,
                   AffineSystem::ResultFilter result_filter)
    : system(affine_system)
    , filter(std::move(result_filter))
    , can_prove(system.partition().n_dofs <=
                options.n_max_proved_dofs.value_or(default_proof_limit(system.solver_options())))
    , quotients(0, system.operators().size())
  {
    const auto is_singular = [&] {
      return Matrix(1, 1, has_singular_inner_product(system) ? 1 : 0);
    };
    if (filtered("singularity", {}, is_singular)(0, 0) > 0)
      throw ExcInvalidInput(
        "The operator is not coercive: it is singular at the centre of the parameters' ranges. "
        "Constrain the solution so that it cannot shift or turn freely, in every part of the "
        "mesh.");
  }

  bool
  Spectra::are_proved() const
  {
    return proved;
  }

  std::optional<double>
  Spectra::semidefiniteness_defect(std::size_t q, double weight)
  {
    if (system.is_known_semidefinite(q))
      return 0;
    if (!can_prove && weight * estimate_term(q, 10).lower < rounding_shifts.back())
      return std::nullopt;
    const std::optional<double> shift = first_confirmed(single_weight(q, weight), rounding_shifts);
    return shift ? std::optional(-*shift) : std::nullopt;
  }

  Interval
  Spectra::enclose_term(std::size_t q)
  {
    const auto [lowest, highest] = estimate_term(q, 30);
    const double size            = std::max({-lowest, highest, 1e-100});
    return {require(first_confirmed(single_weight(q, 1), candidates_below(lowest, size))),
            -require(first_confirmed(single_weight(q, -1), candidates_below(-highest, size)))};
  }

  double
  Spectra::bound_operator(const Vector &point, const Vector &weights)
  {
    const auto inner_product = [&](ConstView v) { return system.inner_product().apply(v); };
    const auto inverse       = [&](ConstView v) { return system.solve_homogeneous(point, v); };
    const auto at_point      = [&](ConstView v) {
      Matrix result(v.n_rows, v.n_columns);
      for (std::size_t q = 0; q < weights.size(); ++q)
        system.operators()[q].matrix.add_product(v, weights[q], result);
      return result;
    };

    // The largest eigenvalue of the inverse converges to a relative accuracy, at any contrast.
    const double largest  = solve("operator", weights, [&] {
                             try
                               {
                                 static_cast<void>(inverse(Matrix(0, system.fixed().size())));
                                 return lanczos(system, inner_product, at_point, inverse, 20);
                               }
                             catch (const ExcNotPositiveDefinite &)
                               {
                                 return Extremes{{0, 0}, Matrix(0, system.fixed().size())};
                               }
                           }).upper;
    const double estimate = largest > 0 ? 1 / largest : 0;

    double size = 0;
    for (std::size_t q = 0; q < weights.size() && estimate > 0; ++q)
      size += std::abs(weights[q] * quotients(quotients.n_rows() - 2, q));
    if (!(estimate > 1e-12 * size))
      throw ExcInvalidInput(fmt::format("The operator is not coercive at {}: it is not positive "
                                        "definite there. Narrow the parameters' ranges.",
                                        system.space().describe(point)));
    return require(
      first_confirmed(weights, {0.98 * estimate, 0.9 * estimate, 0.6 * estimate, 0.1 * estimate}));
  }

  const Matrix &
  Spectra::rayleigh_quotients() const
  {
    return quotients;
  }

  Interval
  Spectra::estimate_term(std::size_t q, unsigned int n_steps)
  {
    return solve("term", {static_cast<double>(q), static_cast<double>(n_steps)}, [&] {
      return lanczos(
        system, [&](ConstView v) { return system.operators()[q].matrix.apply(v); },
        [&](ConstView v) { return system.inner_product().apply(v); },
        [&](ConstView v) { return system.riesz_representers(v); }, n_steps);
    });
  }

  Interval
  Spectra::solve(std::string_view                 name,
                 const Vector                    &data,
                 const std::function<Extremes()> &eigenproblem)
  {
    // One row: the two values, and then the quotients.
    const Matrix      found   = filtered(name, data, [&] {
      const Extremes extremes = eigenproblem();
      const Matrix   rows     = quotients_of(extremes.vectors);
      Vector         numbers  = {extremes.values.lower, extremes.values.upper};
      numbers.insert(numbers.end(), rows.data(), rows.data() + rows.size());
      return Matrix(as_row(numbers));
    });
    const std::size_t n_terms = quotients.n_columns();
    quotients.append_rows({found.data() + 2, (found.size() - 2) / n_terms, n_terms});
    return {found(0, 0), found(0, 1)};
  }

  Matrix
  Spectra::filtered(std::string_view               name,
                    const Vector                  &data,
                    const std::function<Matrix()> &compute) const
  {
    return filter ? filter(name, data, compute) : compute();
  }

  std::optional<double>
  Spectra::first_confirmed(Vector weights, Vector candidates)
  {
    std::sort(candidates.rbegin(), candidates.rend());
    if (!can_prove)
      {
        proved = false;
        return candidates.front();
      }

    weights.push_back(0);
    for (const double candidate : candidates)
      {
        weights.back() = -candidate;
        if (filtered("factorisation", weights,
                     [&] { return Matrix(1, 1, can_factor(weights) ? 1 : 0); })(0, 0) > 0)
          return candidate;
      }
    return std::nullopt;
  }

  bool
  Spectra::can_factor(const Vector &weights)
  {
    if (!sum)
      {
        std::vector<SparseMatrix> matrices = matrices_of(system.operators());
        matrices.push_back(system.inner_product());
        shifted = sum.emplace(std::move(matrices)).make(weights);
        SolverOptions direct;
        direct.kind = SolverOptions::Kind::direct;
        cholesky    = LinearSolver::create(system.partition(), system.fixed(), direct);
      }
    try
      {
        sum->update(weights, *shifted);
        cholesky->factor(*shifted);
        return true;
      }
    catch (const ExcNotPositiveDefinite &)
      {
        return false;
      }
  }

  Vector
  Spectra::single_weight(std::size_t q, double weight) const
  {
    Vector weights(system.operators().size());
    weights[q] = weight;
    return weights;
  }

  Matrix
  Spectra::quotients_of(const Matrix &vectors)
  {
    const auto energies = [&](const SparseMatrix &matrix) {
      return row_dot_products(vectors, matrix.apply(vectors), system.partition().communicator);
    };
    const Vector norms = energies(system.inner_product());
    Matrix       rows(vectors.n_rows(), quotients.n_columns());
    for (std::size_t q = 0; q < quotients.n_columns(); ++q)
      {
        const Vector term = energies(system.operators()[q].matrix);
        for (std::size_t v = 0; v < vectors.n_rows(); ++v)
          rows(v, q) = term[v] / norms[v];
      }
    return rows;
  }
} // namespace ersatz
