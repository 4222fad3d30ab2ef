#include "basis/residual_compression.h"

#include <ersatz/base/dense_algebra.h>
#include <ersatz/base/slices.h>
#include <ersatz/parameters/formula_program.h>

#include <algorithm>
#include <cmath>
#include <limits>

namespace ersatz
{
  namespace
  {
    /// The squares of the products z at each of @p points.
    Matrix
    squared_products(const ReducedModel &model, ConstView points)
    {
      const ReducedOperators &operators = model.operators();
      const Matrix            loads     = evaluate(operators.primal.load_coefficients, points);
      const Matrix            theta     = evaluate(operators.operator_coefficients, points);
      const Matrix            w         = model.solve(points);
      Matrix                  products(points.n_rows, operators.n_products(operators.primal));
      for (std::size_t i = 0; i < points.n_rows; ++i)
        {
          double *next = std::copy(loads.row(i), loads.row(i + 1), products.row(i));
          for (std::size_t m = 0; m < w.n_columns(); ++m)
            for (std::size_t q = 0; q < theta.n_columns(); ++q)
              *next++ = theta(i, q) * w(i, m);
        }
      std::for_each(products.data(), products.data() + products.size(), [](double &x) { x *= x; });
      return products;
    }

    /// The root mean square of each product, where each sample's terms are scaled to a sum of
    /// squares of 1. It is zero only for a column that is zero.
    Vector
    usual_sizes(const Matrix &squares, const Vector &norms)
    {
      Vector sizes(norms.size());
      for (std::size_t i = 0; i < squares.n_rows(); ++i)
        {
          double total = 0;
          for (std::size_t k = 0; k < norms.size(); ++k)
            total += squares(i, k) * norms[k] * norms[k];
          if (std::isnormal(total))
            for (std::size_t k = 0; k < norms.size(); ++k)
              sizes[k] += squares(i, k) / total / static_cast<double>(squares.n_rows());
        }
      for (std::size_t k = 0; k < norms.size(); ++k)
        sizes[k] = norms[k] > 0 ? std::max(std::sqrt(sizes[k]), 1e-9 / norms[k]) : 0;
      return sizes;
    }

    /// With P the @p coordinates, multiplies @p rows by the square root of I - P^T P.
    void
    remove_basis_part(Matrix &rows, const Matrix &coordinates)
    {
      const Spectrum<double> spectrum = right_singular_pairs(coordinates);
      Matrix                 along    = product(spectrum.vectors, rows);
      for (std::size_t i = 0; i < along.n_rows(); ++i)
        {
          // The root would magnify rounding. The online stage allows for what this leaves out.
          const double outside = 1 - spectrum.values[i] * spectrum.values[i];
          const double share   = outside < 1e-4 ? 1 : 1 - std::sqrt(outside);
          std::for_each(along.row(i), along.row(i + 1), [&](double &x) { x *= share; });
        }
      multiply(spectrum.vectors.view().transposed(), along, rows, -1, 1);
    }

    /// A tail that adds next to nothing to the relative bound at nearly all @p samples.
    double
    negligible_tail(const ReducedModel &model,
                    ConstView           samples,
                    const Matrix       &squares,
                    const Vector       &weights)
    {
      const std::vector<Certificate> certificates = model.certify(samples);
      const Matrix                   sizes        = product(squares, as_row(weights).transposed());
      Vector                         tails;
      for (std::size_t i = 0; i < certificates.size(); ++i)
        {
          const Certificate &c = certificates[i];
          tails.push_back(std::min(1e-10 * c.norm * std::sqrt(c.coercivity), 1e-3 * c.residual) /
                          std::sqrt(sizes(i, 0)));
        }
      return finite_quantile(tails, 0.05);
    }
  } // namespace

  std::vector<Matrix>
  to_matrices(ResidualFactor factor)
  {
    std::vector<Matrix> matrices = {{},
                                    Matrix(as_row(factor.weights)),
                                    Matrix(as_row(factor.tails)),
                                    Matrix(1, 1, factor.truncation),
                                    Matrix(as_row(factor.rounding))};
    matrices[0]                  = std::move(factor.rows);
    return matrices;
  }

  ResidualFactor
  to_factor(std::vector<Matrix> matrices)
  {
    return {std::move(matrices[0]), row_of(matrices[1], 0), row_of(matrices[2], 0),
            matrices[3](0, 0), row_of(matrices[4], 0)};
  }

  double
  finite_quantile(Vector values, double share)
  {
    values.erase(
      std::remove_if(values.begin(), values.end(), [](double x) { return !std::isfinite(x); }),
      values.end());
    if (values.empty())
      return 0;
    std::sort(values.begin(), values.end());
    return values[static_cast<std::size_t>(share * static_cast<double>(values.size() - 1))];
  }

  ResidualFactor
  compress_residual(const ReducedModel &model, ConstView samples, const RepresenterFacts &facts)
  {
    const ResidualFactor &whole     = model.operators().primal.residual;
    const std::size_t     n_columns = facts.norms.size();
    const Matrix          squares   = squared_products(model, samples);
    const Vector          sizes     = usual_sizes(squares, facts.norms);

    ResidualFactor factor;
    factor.rounding = whole.rounding;
    Matrix scaled(whole.rows.view().columns(0, n_columns));
    double squared_norm = 0, squared_loss = 0;
    for (std::size_t k = 0; k < n_columns; ++k)
      {
        factor.weights.push_back(sizes[k] > 0 ? 1 / (sizes[k] * sizes[k]) : 0);
        squared_norm += std::pow(sizes[k] * facts.norms[k], 2);
        squared_loss += std::pow(sizes[k] * facts.losses[k], 2);
      }
    for (std::size_t i = 0; i < scaled.n_rows(); ++i)
      std::transform(sizes.begin(), sizes.end(), scaled.row(i), scaled.row(i), std::multiplies());
    remove_basis_part(scaled, facts.basis_coordinates);

    // A loss counts twice: it is missing from the rows, and also from what was taken out of them.
    factor.truncation = 2 * std::sqrt(squared_loss) +
                        8 * std::numeric_limits<double>::epsilon() * std::sqrt(squared_norm);

    const double     cut      = negligible_tail(model, samples, squares, factor.weights);
    Spectrum<double> spectrum = right_singular_pairs(scaled);
    factor.tails              = std::move(spectrum.values);
    factor.tails.push_back(0);
    const std::size_t rank = std::count_if(factor.tails.begin(), factor.tails.end(),
                                           [&](double tail) { return tail > cut; });
    factor.tails.resize(rank + 1);
    factor.rows = Matrix(rank, n_columns);
    for (std::size_t i = 0; i < rank; ++i)
      for (std::size_t k = 0; k < n_columns; ++k)
        factor.rows(i, k) = factor.tails[i] * spectrum.vectors(i, k) * std::sqrt(factor.weights[k]);
    return factor;
  }
} // namespace ersatz
