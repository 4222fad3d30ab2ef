#include "model/construction/box_bounds.h"
#include "model/construction/truncated_system.h"

#include <ersatz/base/dense_algebra.h>
#include <ersatz/model/model_contents.h>
#include <ersatz/parameters/sampling.h>
#include <ersatz/reduced/reduced_model.h>

#include <algorithm>
#include <cmath>

// For any constant t, the energy of u - t splits into that of its projection on the basis, which is
// at least |f - t a(1, .)|^2 / continuity, and that of the rest, which only the liftings and t
// give.

namespace ersatz::construction
{
  namespace
  {
    /// A solution that can be smaller than this share of the largest counts as vanishing.
    constexpr double vanishing_share = 1e-7;

    /// Covers the rounding of the small eigenvalue problems and of the formulas made from them.
    constexpr double margin = 0.99;

    /// Branch and bound gets nowhere with more products of a load and a convection or reaction.
    constexpr std::size_t max_pairs = 64;

    /// The sum of weights[i] (row i of @p directions . @p coefficients)^2.
    Formula
    quadratic_form(const Vector               &weights,
                   const Matrix               &directions,
                   const std::vector<Formula> &coefficients)
    {
      std::vector<Formula> squares = {0};
      for (std::size_t i = 0; i < weights.size(); ++i)
        {
          std::vector<Formula> terms;
          for (std::size_t j = 0; j < coefficients.size(); ++j)
            terms.push_back(directions(i, j) * coefficients[j]);
          const Formula along = fold(Operation::add, terms);
          squares.push_back(weights[i] * (along * along));
        }
      return fold(Operation::add, squares);
    }

    /// a_q(W_m, 1), for lifting or basis vector @p m.
    double
    with_constant(const ReducedOperators &operators, std::size_t m, std::size_t q)
    {
      return operators.constant_terms[operators.primal.load_coefficients.size() +
                                      m * operators.operator_coefficients.size() + q];
    }

    /// The sum of coefficients[j] times row j of `rows`.
    struct VectorSum
    {
      std::vector<Formula> coefficients;
      Matrix               rows;
    };

    Formula
    squared_norm(VectorSum sum)
    {
      if (sum.rows.size() == 0)
        return 0;
      // Terms in very different units must not be mixed before they are scaled alike.
      for (std::size_t j = 0; j < sum.rows.n_rows(); ++j)
        {
          const double norm   = frobenius_norm(sum.rows.view().rows(j, 1));
          sum.coefficients[j] = norm * sum.coefficients[j];
          for (std::size_t n = 0; n < sum.rows.n_columns() && norm > 0; ++n)
            sum.rows(j, n) /= norm;
        }
      Spectrum<double> spectrum = right_singular_pairs(sum.rows.view().transposed());
      for (double &value : spectrum.values)
        value *= value;
      return quadratic_form(spectrum.values, spectrum.vectors, sum.coefficients);
    }

    /// All a_m b_n - a_n b_m. Their norm is |b| times the distance of a from the multiples of b.
    VectorSum
    exterior_product(const VectorSum &a, const VectorSum &b)
    {
      const std::size_t size   = a.rows.n_columns();
      VectorSum         result = {{}, Matrix(0, size * (size - 1) / 2)};
      for (std::size_t i = 0; i < a.rows.n_rows(); ++i)
        for (std::size_t j = 0; j < b.rows.n_rows(); ++j)
          {
            Vector row;
            for (std::size_t m = 0; m < size; ++m)
              for (std::size_t n = 0; n < m; ++n)
                row.push_back(a.rows(i, m) * b.rows(j, n) - a.rows(i, n) * b.rows(j, m));
            result.coefficients.push_back(a.coefficients[i] * b.coefficients[j]);
            result.rows.append_rows(as_row(row));
          }
      return result;
    }

    VectorSum
    load_on_basis(const ReducedModel &reduced, std::size_t size)
    {
      return {reduced.operators().primal.load_coefficients,
              Matrix(reduced.loads().view().columns(reduced.n_liftings(), size))};
    }

    /// a(1, .) on the basis, up to its sign.
    VectorSum
    image_of_constant(const ReducedModel &reduced, std::size_t size)
    {
      const ReducedOperators &operators = reduced.operators();
      const std::size_t       first     = reduced.n_liftings();
      VectorSum               image     = {{}, Matrix(0, size)};
      for (std::size_t q = 0; q < operators.constant_energies.size(); ++q)
        {
          Vector row(size);
          for (std::size_t n = 0; n < size; ++n)
            row[n] = with_constant(operators, first + n, q);
          if (frobenius_norm(as_row(row)) == 0)
            continue;
          image.coefficients.push_back(operators.operator_coefficients[q]);
          image.rows.append_rows(as_row(row));
        }
      return image;
    }

    /// A lower bound of |f - t a(1, .)|^2 on the basis, for all t.
    Formula
    squared_load(const ReducedModel &reduced, std::size_t size)
    {
      const VectorSum load  = load_on_basis(reduced, size);
      const VectorSum image = image_of_constant(reduced, size);
      if (image.coefficients.empty() || load.coefficients.empty())
        return squared_norm(load);

      // The distance from the span of all terms is zero between two ambient temperatures.
      VectorSum    outside = load;
      const Matrix span    = right_singular_pairs(image.rows).vectors;
      multiply(product(load.rows, span.view().transposed()), span, outside.rows, -1, 1);
      const std::size_t n_pairs = image.coefficients.size() * load.coefficients.size();
      if (image.coefficients.size() == 1 || n_pairs > max_pairs)
        return squared_norm(outside);
      return Formula::apply(Operation::max,
                            {squared_norm(outside), squared_norm(exterior_product(load, image)) /
                                                      (squared_norm(image) + 1e-200)});
    }

    /// The operator's terms between the liftings, the basis vectors and, if it counts, the
    /// constant; each of these divided by its entry of @p sizes.
    std::vector<Matrix>
    extended_terms(const ReducedModel &reduced, std::size_t n_vectors, const Vector &sizes)
    {
      const ReducedOperators &operators = reduced.operators();
      std::vector<Matrix>     terms;
      for (std::size_t q = 0; q < reduced.n_terms(); ++q)
        {
          const Matrix whole = reduced.operator_term(q);
          Matrix      &term  = terms.emplace_back(sizes.size(), sizes.size());
          for (std::size_t i = 0; i < sizes.size(); ++i)
            for (std::size_t j = 0; j <= i; ++j)
              {
                const double entry = i < n_vectors   ? whole(i, j)
                                     : j < n_vectors ? with_constant(operators, j, q)
                                                     : operators.constant_energies[q];
                term(i, j) = term(j, i) = entry / (sizes[i] * sizes[j]);
              }
        }
      return terms;
    }

    /// A lower bound of the energy that no basis vector or constant can take from the liftings.
    Formula
    lifting_energy(const ReducedModel &reduced, const TruncatedSystem &system)
    {
      const ReducedOperators &operators  = reduced.operators();
      const std::size_t       n_liftings = reduced.n_liftings();
      if (n_liftings == 0)
        return 0;

      Vector sizes = operators.lifting_sizes;
      sizes.resize(n_liftings + system.size, 1);
      if (!operators.constant_energies.empty())
        {
          double energy = 0;
          for (std::size_t q = 0; q < reduced.n_terms(); ++q)
            energy += std::abs(operators.constant_energies[q] * system.operator_ranges[q].upper);
          sizes.push_back(std::sqrt(energy));
        }
      for (double &size : sizes)
        size = size > 0 ? size : 1;
      const Matrix lower = enclose_sum(extended_terms(reduced, n_liftings + system.size, sizes),
                                       system.operator_ranges)
                             .lower;

      // The Schur complement on the liftings.
      const std::size_t n_others = sizes.size() - n_liftings;
      const ConstView   coupling = lower.view().rows(n_liftings, n_others).columns(0, n_liftings);
      const Matrix others(lower.view().rows(n_liftings, n_others).columns(n_liftings, n_others));
      const Vector eigenvalues = symmetric_eigenpairs(others.view()).values;
      if (!(eigenvalues.back() > 1e-10 * eigenvalues.front()))
        return 0;
      Matrix complement(lower.view().rows(0, n_liftings).columns(0, n_liftings));
      multiply(coupling.transposed(), least_squares(others, coupling), complement, -1, 1);

      std::vector<Formula> coefficients = operators.lifting_coefficients;
      for (std::size_t l = 0; l < n_liftings; ++l)
        coefficients[l] = sizes[l] * coefficients[l];
      const Spectrum<double> spectrum = symmetric_eigenpairs(ConstView(complement));
      return Formula::apply(Operation::max,
                            {quadratic_form(spectrum.values, spectrum.vectors, coefficients), 0});
    }

    /**
     * Without liftings, a constant t cancels the load only by missing the fixed values, which costs
     * t^2 S. With b = a(1, .), the least of |f - t b|^2 / gamma + t^2 S is at least
     * |f|^2 / (gamma + |b|^2 / S).
     */
    Formula
    energy_against_fixed_values(const ReducedModel &reduced, const TruncatedSystem &system)
    {
      const std::size_t size = system.size;
      if (reduced.n_liftings() > 0 || reduced.operators().constant_energies.empty() || size == 0)
        return 0;
      const Matrix lower =
        enclose_sum(extended_terms(reduced, size, Vector(size + 1, 1)), system.operator_ranges)
          .lower;
      const Matrix basis(lower.view().rows(0, size).columns(0, size));
      const Vector eigenvalues = symmetric_eigenpairs(basis.view()).values;
      if (!(eigenvalues.back() > 1e-10 * eigenvalues.front()))
        return 0;
      const ConstView coupling = lower.view().rows(0, size).columns(size, 1);
      const double    cost =
        lower(size, size) - product(coupling.transposed(), least_squares(basis, coupling))(0, 0);
      if (!(cost > 1e-4 * std::abs(lower(size, size))))
        return 0;
      return squared_norm(load_on_basis(reduced, size)) /
             (system.continuity + squared_norm(image_of_constant(reduced, size)) / cost);
    }

    double
    largest_sampled_norm(const Model &model, std::size_t size)
    {
      const ReducedModel &reduced = *model.contents().reduced;
      Matrix              points  = corner_points(model.space(), 128, 1);
      points.append_rows(sobol_points(model.space(), 128, 1));
      double largest = 0;
      for (const Certificate &certificate : reduced.certify(points, reduced.solve(points, size)))
        largest = std::max(largest, certificate.norm);
      return largest;
    }
  } // namespace

  SolutionScale
  find_scale(const Model &model, const TruncatedSystem &system)
  {
    const ReducedModel &reduced = *model.contents().reduced;
    const Formula       energy =
      squared_load(reduced, system.size) / system.continuity + lifting_energy(reduced, system);
    const double least = std::sqrt(
      std::max(positive_lower_bound(energy, model.space()),
               positive_lower_bound(energy_against_fixed_values(reduced, system), model.space())));
    const double largest = largest_sampled_norm(model, system.size);

    SolutionScale scale;
    scale.is_largest        = !(least > vanishing_share * largest);
    scale.norm              = margin * (scale.is_largest ? largest : least);
    scale.coefficient_ratio = system.load_bound / system.coercivity / scale.norm;
    if (reduced.n_liftings() == 0 && reduced.operators().constant_energies.empty())
      scale.coefficient_ratio = std::min(scale.coefficient_ratio, 1 / std::sqrt(system.coercivity));
    return scale;
  }
} // namespace ersatz::construction
