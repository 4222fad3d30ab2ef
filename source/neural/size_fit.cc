#include "neural/size_fit.h"

#include <ersatz/base/dense_algebra.h>
#include <ersatz/parameters/formula_program.h>

#include <algorithm>
#include <cmath>

namespace ersatz::neural
{
  namespace
  {
    constexpr std::size_t  n_max_points = 2000;
    constexpr unsigned int n_rounds     = 40;

    /// A slope is drawn to zero as if by this many points.
    constexpr double prior_weight = 10;

    /// Improves the logarithms of the terms' sizes. Each term answers for a point's misfit by its
    /// share of the squared size there.
    class SizeFit
    {
    public:
      SizeFit(Matrix term_values, Matrix feature_values, const Vector &values_)
        : slopes(term_values.n_columns(), feature_values.n_columns())
        , terms(std::move(term_values))
        , design(std::move(feature_values))
        , values(values_)
      {}

      void
      improve()
      {
        Matrix shares = product(design, slopes.view().transposed());
        Matrix misfits(terms.n_rows(), 1);
        for (std::size_t i = 0; i < terms.n_rows(); ++i)
          {
            double sum = 0;
            for (std::size_t j = 0; j < terms.n_columns(); ++j)
              sum += shares(i, j) = std::pow(terms(i, j) * std::exp(shares(i, j)), 2);
            const bool counts = sum > 0 && values[i] != 0;
            for (std::size_t j = 0; j < terms.n_columns(); ++j)
              shares(i, j) = counts ? shares(i, j) / sum : 0;
            // Like the logarithm of the ratio, but bounded where a value passes through zero.
            misfits(i, 0) = counts ? 2 * (std::sqrt(std::abs(values[i]) / std::sqrt(sum)) - 1) : 0;
          }
        for (std::size_t j = 0; j < terms.n_columns(); ++j)
          improve_term(shares.view().columns(j, 1), misfits, slopes.row(j));
      }

      /// A row per term: the constant, then a slope per feature.
      Matrix slopes;

    private:
      void
      improve_term(ConstView shares, ConstView misfits, double *own) const
      {
        const std::size_t size     = design.n_columns();
        Matrix            weighted = design;
        for (std::size_t i = 0; i < design.n_rows(); ++i)
          for (std::size_t k = 0; k < size; ++k)
            weighted(i, k) *= shares(i, 0);
        Matrix normal = product(weighted.view().transposed(), design);
        Matrix right  = product(weighted.view().transposed(), misfits);
        for (std::size_t k = 1; k < size; ++k)
          {
            normal(k, k) += prior_weight;
            right(k, 0) -= prior_weight * own[k];
          }

        const Matrix step    = least_squares(normal, right);
        double       longest = 1;
        for (std::size_t k = 0; k < size; ++k)
          longest = std::max(longest, std::abs(step(k, 0)));
        for (std::size_t k = 0; k < size; ++k)
          own[k] += step(k, 0) / longest;
      }

      const Matrix  terms;
      const Matrix  design;
      const Vector &values;
    };
  } // namespace

  Moments
  moments_of(ConstView column)
  {
    Moments moments;
    for (std::size_t i = 0; i < column.n_rows; ++i)
      moments.mean += column(i, 0) / column.n_rows;
    for (std::size_t i = 0; i < column.n_rows; ++i)
      moments.deviation += std::pow(column(i, 0) - moments.mean, 2) / column.n_rows;
    moments.deviation = std::sqrt(moments.deviation);
    return moments;
  }

  std::vector<Formula>
  standardised(const std::vector<Formula> &formulas, ConstView points)
  {
    const Matrix         values = evaluate(formulas, points);
    std::vector<Formula> result;
    for (std::size_t k = 0; k < formulas.size(); ++k)
      if (const auto [mean, deviation] = moments_of(values.view().columns(k, 1));
          deviation > 1e-12 * std::abs(mean))
        result.push_back((formulas[k] - mean) * (1 / deviation));
    return result;
  }

  std::vector<Formula>
  balanced(const std::vector<Formula> &terms, ConstView points, const Vector &values)
  {
    const Matrix         term_values = evaluate(terms, points);
    std::vector<Formula> result;
    for (std::size_t j = 0; j < terms.size(); ++j)
      {
        Vector ratios;
        for (std::size_t i = 0; i < points.n_rows; ++i)
          if (term_values(i, j) != 0 && values[i] != 0)
            ratios.push_back(std::abs(values[i] / term_values(i, j)));
        if (ratios.empty())
          continue;
        const auto median = ratios.begin() + ratios.size() / 2;
        std::nth_element(ratios.begin(), median, ratios.end());
        result.push_back(*median * terms[j]);
      }
    return result;
  }

  std::vector<Formula>
  fit_sizes(const std::vector<Formula> &terms,
            const std::vector<Formula> &features,
            ConstView                   points,
            const Vector               &values)
  {
    std::vector<Formula> result = balanced(terms, points, values);
    if (result.empty())
      return result;
    points = points.rows(0, std::min(points.n_rows, n_max_points));

    std::vector<Formula> columns = {1};
    if (points.n_rows >= 5 * features.size())
      columns.insert(columns.end(), features.begin(), features.end());
    SizeFit fit(evaluate(result, points), evaluate(columns, points), values);
    for (unsigned int round = 0; round < n_rounds; ++round)
      fit.improve();

    for (std::size_t j = 0; j < result.size(); ++j)
      {
        std::vector<Formula> summands = columns;
        for (std::size_t k = 0; k < columns.size(); ++k)
          summands[k] = fit.slopes(j, k) * columns[k];
        result[j] = result[j] * Formula::apply(Operation::exp, {fold(Operation::add, summands)});
      }
    return result;
  }
} // namespace ersatz::neural
