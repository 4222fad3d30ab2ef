#include "model/construction/least_energy.h"

#include "model/construction/box_bounds.h"

#include <ersatz/base/dense_algebra.h>
#include <ersatz/model/model_contents.h>
#include <ersatz/reduced/reduced_model.h>

#include <algorithm>
#include <cmath>

// For any constant t, the energy of u - t splits into that of its projection on the basis, which is
// at least |f - t a(1, .)|^2 / continuity, and that of the rest, which only the liftings and t
// give. doc/constructed-networks.md has the proof.

namespace ersatz::construction
{
  namespace
  {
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

    /// The operator's terms between the liftings, the basis vectors and, if @p sizes has an entry
    /// for it, the constant; each of these divided by its entry.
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

    /// A quadratic form that is below the operator, in the coefficients l of the liftings and z of
    /// the other vectors, with the square completed: energy(l) + (z - z(l)) . others (z - z(l)).
    struct LowerForm
    {
      Formula energy;

      /// z(l) is the sum of l_k times row k.
      Matrix least_places;
      Matrix others;
    };

    /// With the constant after the basis vectors, if @p with_ones. None if `others` is not
    /// definite.
    std::optional<LowerForm>
    lower_form(const ReducedModel          &reduced,
               std::size_t                  size,
               const std::vector<Interval> &ranges,
               bool                         with_ones)
    {
      const ReducedOperators &operators = reduced.operators();
      const std::size_t n_liftings = reduced.n_liftings(), n_others = size + (with_ones ? 1 : 0);

      // All vectors are scaled to energies of one order, since rounding is relative to the largest.
      double of_basis = 0, of_ones = 0;
      for (std::size_t q = 0; q < reduced.n_terms(); ++q)
        {
          of_basis += std::abs(reduced.operator_term(q)(n_liftings, n_liftings) * ranges[q].upper);
          of_ones += with_ones ? std::abs(operators.constant_energies[q] * ranges[q].upper) : 0;
        }
      Vector sizes = operators.lifting_sizes;
      sizes.resize(n_liftings + size, 1);
      sizes.resize(n_liftings + n_others, std::sqrt(of_ones / of_basis));
      for (double &entry : sizes)
        entry = entry > 0 && std::isfinite(entry) ? entry : 1;
      const Matrix lower =
        enclose_sum(extended_terms(reduced, n_liftings + size, sizes), ranges).lower;

      LowerForm form = {
        0, Matrix(n_liftings, n_others),
        Matrix(lower.view().rows(n_liftings, n_others).columns(n_liftings, n_others))};
      const Vector eigenvalues = symmetric_eigenpairs(form.others.view()).values;
      if (!(eigenvalues.back() > 1e-10 * eigenvalues.front()))
        return std::nullopt;
      if (n_liftings > 0)
        {
          const ConstView coupling = lower.view().rows(n_liftings, n_others).columns(0, n_liftings);
          const Matrix    solved   = least_squares(form.others, coupling);
          Matrix          complement(lower.view().rows(0, n_liftings).columns(0, n_liftings));
          multiply(coupling.transposed(), solved, complement, -1, 1);

          std::vector<Formula> coefficients = operators.lifting_coefficients;
          for (std::size_t l = 0; l < n_liftings; ++l)
            {
              coefficients[l] = sizes[l] * coefficients[l];
              for (std::size_t n = 0; n < n_others; ++n)
                form.least_places(l, n) = -solved(n, l) * sizes[l] / sizes[n_liftings + n];
            }
          const Spectrum<double> spectrum = symmetric_eigenpairs(ConstView(complement));
          form.energy = quadratic_form(spectrum.values, spectrum.vectors, coefficients);
        }
      for (std::size_t m = 0; m < n_others; ++m)
        for (std::size_t n = 0; n < n_others; ++n)
          form.others(m, n) *= sizes[n_liftings + m] * sizes[n_liftings + n];
      return form;
    }

    /**
     * A constant t cancels the load only by missing the fixed values, which costs s (t - t0)^2 on
     * top of the form's energy. With b = a(1, .), the least of |f - t b|^2 / gamma and that cost
     * together is at least |f - t0 b|^2 / (gamma + |b|^2 / s).
     */
    Formula
    energy_against_fixed_values(const ReducedModel    &reduced,
                                const TruncatedSystem &system,
                                const LowerForm       &form)
    {
      const std::size_t size     = system.size;
      const ConstView   rows     = form.others.view().rows(0, size);
      const ConstView   coupling = rows.columns(size, 1);
      const double      cost =
        form.others(size, size) -
        product(coupling.transposed(), least_squares(rows.columns(0, size), coupling))(0, 0);
      if (!(cost > 0))
        return 0;

      // The constant's coefficient in u - t is -t.
      Formula shift = 0;
      for (std::size_t l = 0; l < reduced.n_liftings(); ++l)
        shift = shift + form.least_places(l, size) * reduced.operators().lifting_coefficients[l];
      const VectorSum image = image_of_constant(reduced, size);
      VectorSum       load  = load_on_basis(reduced, size);
      for (const Formula &coefficient : image.coefficients)
        load.coefficients.push_back(shift * coefficient);
      load.rows.append_rows(image.rows);
      return form.energy + squared_norm(load) / (system.continuity + squared_norm(image) / cost);
    }

    /// Sets the @p ranges of the terms that give the constant an energy to zero.
    /// @return False if that could raise the operator.
    bool
    drop_convection(const ReducedModel &reduced, std::size_t size, std::vector<Interval> &ranges)
    {
      const std::size_t         n_vectors = reduced.n_liftings() + size;
      const std::vector<Matrix> terms =
        extended_terms(reduced, n_vectors, Vector(n_vectors + 1, 1));
      for (std::size_t q = 0; q < terms.size(); ++q)
        if (frobenius_norm(terms[q].view().rows(n_vectors, 1)) > 0)
          {
            const Vector eigenvalues = symmetric_eigenpairs(terms[q].view()).values;
            if (ranges[q].lower < 0 || eigenvalues.back() < -1e-13 * eigenvalues.front())
              return false;
            ranges[q] = {0, 0};
          }
      return true;
    }

    /// For a @p form that ignores constants. The solution is at least |r| / gamma away from the
    /// form's least place, where r is the residual there.
    Formula
    energy_by_residual(const ReducedModel    &reduced,
                       const TruncatedSystem &system,
                       const LowerForm       &form)
    {
      const std::size_t n_liftings = reduced.n_liftings();
      VectorSum         residual   = {system.load_coefficients, system.load_terms};
      for (std::size_t q = 0; q < reduced.n_terms(); ++q)
        {
          for (std::size_t l = 0; l < n_liftings; ++l)
            residual.coefficients.push_back(-reduced.operators().lifting_coefficients[l] *
                                            system.operator_coefficients[q]);
          residual.rows.append_rows(product(form.least_places, system.operator_terms[q]));
        }
      const double softest = symmetric_eigenpairs(form.others.view()).values.back();
      return form.energy + softest / std::pow(system.continuity, 2) * squared_norm(residual);
    }

    Formula
    larger_of(const Formula &a, const Formula &b)
    {
      return Formula::apply(Operation::max, {a, b});
    }
  } // namespace

  Formula
  least_energy(const Model &model, const TruncatedSystem &system)
  {
    std::vector<Interval> ranges    = system.operator_ranges;
    const ReducedModel   &reduced   = *model.contents().reduced;
    const bool            with_ones = !reduced.operators().constant_energies.empty();
    Formula               of_load   = squared_load(reduced, system.size) / system.continuity;
    if (const auto form = lower_form(reduced, system.size, ranges, with_ones))
      return larger_of(of_load + larger_of(form->energy, 0),
                       with_ones ? energy_against_fixed_values(reduced, system, *form) : 0);

    // Where the convection can vanish, a constant costs nothing, and conduction alone must do.
    if (with_ones && drop_convection(reduced, system.size, ranges))
      if (const auto form = lower_form(reduced, system.size, ranges, false))
        return larger_of(of_load + larger_of(form->energy, 0),
                         energy_by_residual(reduced, system, *form));
    return of_load;
  }
} // namespace ersatz::construction
