#include "basis/reductor.h"

#include "system/solver_backend.h"

#include "basis/gram_schmidt.h"
#include "basis/residual_compression.h"

#include <ersatz/base/dense_algebra.h>
#include <ersatz/parameters/formula_program.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

namespace ersatz
{
  namespace
  {
    constexpr double epsilon = std::numeric_limits<double>::epsilon();

    /// @p matrix with @p n_columns: cut, or filled up with zeros.
    Matrix
    with_columns(const Matrix &matrix, std::size_t n_columns)
    {
      Matrix result(matrix.n_rows(), n_columns);
      for (std::size_t i = 0; i < matrix.n_rows(); ++i)
        std::copy_n(matrix.row(i), std::min(n_columns, matrix.n_columns()), result.row(i));
      return result;
    }

    /// Spare columns keep the cost of growing linear.
    void
    make_room(Matrix &matrix, std::size_t n_rows, std::size_t n_columns)
    {
      if (matrix.n_columns() < n_columns)
        matrix = with_columns(matrix, n_columns + n_columns / 4);
      matrix.resize_rows(n_rows);
    }

    Matrix
    vectors_of(const std::vector<VectorTerm> &terms, std::size_t n_owned)
    {
      Matrix vectors(0, n_owned);
      for (const VectorTerm &term : terms)
        vectors.append_rows(as_row(term.vector));
      return vectors;
    }

    /// For each operator term, the least ratio of the coercivity bound to its coefficient at the
    /// @p samples: a representer of that norm adds as much to the relative bound as its vector has
    /// of the solution. It is large for the last terms of an interpolation, and zero if unknown.
    Vector
    find_term_scales(AffineSystem &system, ConstView samples)
    {
      const Matrix theta = evaluate(coefficients_of(system.operators()), samples);
      const Matrix alpha = evaluate({system.coercivity().lower}, samples);
      Vector       scales, ratios(samples.n_rows);
      for (std::size_t q = 0; q < theta.n_columns(); ++q)
        {
          for (std::size_t i = 0; i < samples.n_rows; ++i)
            ratios[i] = std::max(alpha(i, 0), 0.0) / std::abs(theta(i, q));
          scales.push_back(finite_quantile(ratios, 0));
        }
      system.partition().communicator.min(scales.data(), scales.size());
      return scales;
    }
  } // namespace

  Reductor::Reductor(const ReductionContext        &shared,
                     const std::vector<VectorTerm> &load_terms,
                     const std::vector<VectorTerm> &liftings,
                     KeptBasis                      first)
    : context(shared)
    , system(shared.system)
    , ranks(system.partition().communicator)
    , n_terms(system.operators().size())
    , n_liftings(liftings.size())
    , loads(vectors_of(load_terms, system.fixed().size()))
    , basis(0, loads.n_columns())
    , representers(system)
    , term_scales(find_term_scales(system, shared.samples))
    , constant_images(0, loads.n_columns())
    , absolute_norms(0, n_terms + 1)
    , softest(shared.roundoff.softest_mode)
    , operators(std::make_shared<ReducedOperators>())
    , kept(std::move(first))
    , lineage(shared.memory.key("reductor", {static_cast<double>(kept.stamp(0))}))
    , saver(shared.memory.on_save([this] { save_projections(); }))
  {
    operators->operator_coefficients    = coefficients_of(system.operators());
    operators->lifting_coefficients     = coefficients_of(liftings);
    operators->primal.load_coefficients = coefficients_of(load_terms);
    operators->continuity               = system.coercivity().upper;
    operators->coercivity_is_proved     = system.coercivity().proved;
    operators->interpolation_error      = system.interpolation_error();
    if (system.ignores_constants())
      prepare_constants();

    append(recall_liftings(vectors_of(liftings, basis.n_columns())));
    const Vector energies = row_dot_products(basis, system.inner_product().apply(basis), ranks);
    for (std::size_t l = 0; l < n_liftings; ++l)
      operators->lifting_sizes.push_back(
        std::max(std::sqrt(std::abs(energies[l])),
                 absolute_norms(l, n_terms) / std::max(softest.back(), 1.0)));
    if (const Matrix vectors = std::exchange(kept.first_vectors, {}); vectors.n_rows() > 0)
      append(vectors);

    if (const std::optional<Step> earlier = context.memory.read(key_of(lineage, "weakening")))
      weakening = earlier->numbers[0](0, 0);
    recall_projections();
    catch_up();
  }

  void
  Reductor::prepare_constants()
  {
    const Matrix ones(1, basis.n_columns(), 1.0);
    const Matrix scales = dot_products(ones, context.roundoff.row_sums, ranks);
    Matrix       images(0, basis.n_columns());
    bool         any_feels_constants = false;
    for (std::size_t q = 0; q < n_terms; ++q)
      {
        Matrix       image     = system.operators()[q].matrix.apply(ones);
        const double magnitude = ranks.sum(std::accumulate(
          image.data(), image.row(1), 0.0, [](double sum, double x) { return sum + std::abs(x); }));
        if (magnitude > 16 * epsilon * scales(0, q))
          any_feels_constants = true;
        else
          image = Matrix(1, basis.n_columns());
        images.append_rows(image);
      }
    if (!any_feels_constants)
      return;
    const Matrix energies = dot_products(ones, images, ranks);
    operators->constant_energies.assign(energies.data(), energies.row(1));
    operators->constant_terms.assign(loads.n_rows(), 0.0);
    constant_images = std::move(images);
  }

  std::size_t
  Reductor::basis_size() const
  {
    return basis.n_rows() - n_liftings;
  }

  const Matrix &
  Reductor::vectors() const
  {
    return basis;
  }

  Matrix
  Reductor::apply_operators(std::size_t first, std::size_t count) const
  {
    const std::size_t n_owned = basis.n_columns();
    Matrix            images(count * n_terms, n_owned);
    for (std::size_t q = 0; q < n_terms; ++q)
      system.operators()[q].matrix.add_product(basis.view().rows(first, count), 1,
                                               {images.row(q), count, n_owned, n_terms * n_owned});
    return images;
  }

  void
  Reductor::for_each_group(std::size_t                                          first,
                           const std::function<void(std::size_t, std::size_t)> &work) const
  {
    const std::size_t group_size = std::max<std::size_t>(1, 32 / n_terms);
    for (; first < basis.n_rows(); first += group_size)
      work(first, std::min(group_size, basis.n_rows() - first));
  }

  void
  Reductor::append(ConstView new_vectors)
  {
    current_model.reset();
    const std::size_t first = basis.n_rows();
    basis.append_rows(new_vectors);
    absolute_norms.append_rows(context.roundoff.absolute_norms(new_vectors));
    for (std::size_t m = std::max(first, n_liftings); m < basis.n_rows(); ++m)
      for (std::size_t q = 0; q <= n_terms; ++q)
        softest[q] = std::max(softest[q], absolute_norms(m, q));

    Matrix &terms = operators->primal.terms;
    make_room(terms, basis.n_rows(), loads.n_rows() + n_terms * basis.n_rows());
    const Matrix of_loads = dot_products(new_vectors, loads, ranks);
    for (std::size_t i = 0; i < new_vectors.n_rows; ++i)
      std::copy(of_loads.row(i), of_loads.row(i + 1), terms.row(first + i));

    const Matrix of_constant = dot_products(new_vectors, constant_images, ranks);
    operators->constant_terms.insert(operators->constant_terms.end(), of_constant.data(),
                                     of_constant.data() + of_constant.size());
  }

  void
  Reductor::project(std::size_t first, ConstView images)
  {
    const std::size_t end      = first + images.n_rows / n_terms;
    const Matrix      products = test_with(basis.view().rows(0, end), images, ranks);
    set_terms(end, [&](std::size_t n, std::size_t m, std::size_t q) {
      return products((n - first) * n_terms + q, m);
    });
  }

  void
  Reductor::represent(std::size_t first, const Matrix &images, const Vector &shares)
  {
    Vector relative_losses, absolute_losses;
    for (std::size_t i = 0; i < shares.size(); ++i)
      for (std::size_t q = 0; q < n_terms; ++q)
        {
          relative_losses.push_back(std::min(1e-4, context.negligible / shares[i]));
          absolute_losses.push_back(
            std::max(epsilon / 16 * softest[q] * absolute_norms(first + i, q),
                     first + i < n_liftings ? 0 : relative_losses.back() * term_scales[q]));
        }
    add_columns(representers.add(images, relative_losses, absolute_losses));
    context.memory.pause();
  }

  void
  Reductor::add_columns(const RepresenterSpace::Expansion &expansion)
  {
    current_model.reset();
    Matrix           &rows  = operators->primal.residual.rows;
    const std::size_t first = column_norms.size(), count = expansion.norms.size();
    make_room(rows, representers.size(), first + count);
    for (std::size_t i = 0; i < rows.n_rows(); ++i)
      for (std::size_t k = 0; k < count; ++k)
        rows(i, first + k) = expansion.coordinates(k, i);
    column_norms.insert(column_norms.end(), expansion.norms.begin(), expansion.norms.end());
    column_losses.insert(column_losses.end(), expansion.losses.begin(), expansion.losses.end());
  }

  void
  Reductor::catch_up()
  {
    const std::size_t n_loads = loads.n_rows();
    if (column_norms.size() < n_loads)
      add_columns(representers.add(loads, Vector(n_loads, context.negligible), Vector(n_loads)));
    context.memory.pause();
    for_each_group(n_projected, [&](std::size_t first, std::size_t count) {
      project(first, apply_operators(first, count));
      context.memory.pause();
    });

    const std::size_t n_represented = (column_norms.size() - n_loads) / n_terms;
    if (n_represented == basis.n_rows())
      return;
    const Vector shares = usual_shares();
    for_each_group(n_represented, [&](std::size_t first, std::size_t count) {
      represent(first, apply_operators(first, count),
                Vector(&shares[first], &shares[first] + count));
    });
  }

  Vector
  Reductor::usual_shares() const
  {
    Vector shares(n_liftings, 1);
    shares.resize(basis.n_rows());
    if (basis_size() == 0)
      return shares;
    const Matrix solutions = ReducedModel(operators).solve(context.samples);
    for (std::size_t i = 0; i < solutions.n_rows(); ++i)
      {
        const double *c = solutions.row(i) + n_liftings, *end = solutions.row(i + 1);
        const double  norm = std::sqrt(std::inner_product(c, end, c, 0.0));
        if (norm > 0)
          for (std::size_t m = n_liftings; m < shares.size(); ++m)
            shares[m] = std::max(shares[m], std::abs(solutions(i, m)) / norm);
      }
    ranks.max(shares.data(), shares.size());
    return shares;
  }

  bool
  Reductor::add_snapshot(Vector solution, const Vector &point)
  {
    const Matrix weights = evaluate(operators->lifting_coefficients, as_row(point));
    multiply(weights, basis.view().rows(0, n_liftings), as_row(solution), -1, 1);
    double size = 0;
    for (std::size_t l = 0; l < n_liftings; ++l)
      size += std::abs(weights(0, l)) * operators->lifting_sizes[l];
    return add_homogeneous(std::move(solution), size);
  }

  bool
  Reductor::add_snapshot(ConstView solution)
  {
    // The liftings are X-orthogonal to all vectors that are zero where fixed.
    const Matrix image = system.inner_product().apply(solution);
    const Matrix free  = n_liftings > 0 ? system.riesz_representers(image) : Matrix(solution);
    const double size =
      context.roundoff.absolute_norms(solution)(0, n_terms) / std::max(softest.back(), 1.0);
    return add_homogeneous(Vector(free.data(), free.row(1)), size);
  }

  bool
  Reductor::add_homogeneous(Vector vector, double lifting_size)
  {
    context.ranks.across.broadcast(vector);
    for (std::size_t i = 0; i < vector.size(); ++i)
      if (system.fixed()[i])
        vector[i] = 0;

    const ConstView known = basis.view().rows(n_liftings, basis_size());
    Matrix          image;
    const auto      measure = [&] {
      image = system.inner_product().apply(as_row(vector));
      return std::sqrt(std::abs(dot_products(image, as_row(vector), ranks)(0, 0)));
    };
    double       norm = measure();
    const double size = norm + lifting_size;
    for (int pass = 0; pass < 2; ++pass)
      {
        remove_parts_along(known, image, as_row(vector), ranks);
        norm = measure();
      }
    if (context.ranks.all.min(norm > context.roundoff.relative_error() / 4 * size ? 1 : 0) == 0)
      return false;

    std::for_each(vector.begin(), vector.end(), [&](double &x) { x /= norm; });
    kept.append(as_row(vector));
    append(as_row(vector));
    const Matrix images = apply_operators(basis.n_rows() - 1, 1);
    project(basis.n_rows() - 1, images);
    represent(basis.n_rows() - 1, images, {norm / size});
    return true;
  }

  void
  Reductor::weaken_coercivity(double factor)
  {
    current_model.reset();
    weakening *= factor;
    context.memory.write(key_of(lineage, "weakening"), {ConstView{&weakening, 1, 1}});
  }

  Formula
  Reductor::coercivity() const
  {
    return weakening == 1 ? system.coercivity().lower : system.coercivity().lower / weakening;
  }

  void
  Reductor::update_rounding()
  {
    // The dense sums of the online stage add about one rounding for each of their terms.
    const double relative =
      context.roundoff.relative_error() +
      epsilon * static_cast<double>(column_norms.size() + 3 * basis.n_rows()) / 2;
    Vector &rounding = operators->primal.residual.rounding = column_norms;
    std::for_each(rounding.begin(), rounding.end(), [&](double &x) { x *= relative; });
    for (std::size_t m = 0; m < basis.n_rows(); ++m)
      for (std::size_t q = 0; q < n_terms; ++q)
        rounding[loads.n_rows() + m * n_terms + q] += epsilon * softest[q] * absolute_norms(m, q);
  }

  const ReducedModel &
  Reductor::model()
  {
    if (current_model)
      return *current_model;
    update_rounding();

    // No row is known to be small yet, so the tails are those of the triangle inequality.
    ResidualFactor &factor = operators->primal.residual;
    make_room(factor.rows, representers.size(), column_norms.size());
    factor.weights = column_norms;
    std::for_each(factor.weights.begin(), factor.weights.end(), [](double &x) { x *= x; });
    factor.tails.assign(factor.rows.n_rows(), std::sqrt(column_norms.size()));
    factor.tails.push_back(0);

    operators->coercivity =
      Formula::apply(Operation::choose, {Formula::apply(Operation::less, {0, coercivity()}),
                                         coercivity(), 1e-3 * operators->continuity});
    return current_model.emplace(operators);
  }

  ReducedOperators
  Reductor::finish()
  {
    Step             factor = context.memory.recall_or(key_of(key(), "residual"), [&] {
      return Step{to_matrices(compress_residual(
                    model(), context.samples,
                    {column_norms, column_losses,
         representers.coordinates(basis.view().rows(n_liftings, basis_size()))}))};
    });
    ReducedOperators result = *operators;
    result.coercivity       = coercivity();
    result.primal.terms     = with_columns(result.primal.terms, column_norms.size());
    result.primal.residual  = to_factor(std::move(factor.numbers));
    return result;
  }
} // namespace ersatz
