#include "studies/cholesky_factor.h"
#include "studies/statistics.h"
#include "studies/subject.h"

#include <ersatz/base/dense_algebra.h>
#include <ersatz/parameters/sampling.h>
#include <ersatz/studies/polynomial_chaos.h>

#include <fmt/core.h>

#include <cmath>

namespace ersatz
{
  using namespace studies;

  namespace
  {
    /// The rows whose terms are in memory at once.
    constexpr std::size_t block_size = 256;

    /// The polynomials in the fraction that are orthonormal under a distribution.
    class OrthonormalPolynomials
    {
    public:
      /// Finds their three-term recurrence by Stieltjes's procedure.
      OrthonormalPolynomials(const Distribution &distribution, unsigned int degree)
      {
        const auto [points, weights] = quadrature_of(distribution);
        Vector previous(points.size()), current(points.size(), 1);
        for (unsigned int n = 0; n < degree; ++n)
          {
            double centre = 0, square = 0;
            for (std::size_t i = 0; i < points.size(); ++i)
              centre += weights[i] * points[i] * current[i] * current[i];
            for (std::size_t i = 0; i < points.size(); ++i)
              {
                previous[i] = (points[i] - centre) * current[i] - norms.back() * previous[i];
                square += weights[i] * previous[i] * previous[i];
              }
            centres.push_back(centre);
            norms.push_back(std::sqrt(square));
            for (double &value : previous)
              value /= norms.back();
            previous.swap(current);
          }
      }

      /// Those of degree 0 and up.
      void
      evaluate(double fraction, double *values) const
      {
        values[0] = 1;
        for (std::size_t n = 0; n < centres.size(); ++n)
          values[n + 1] =
            ((fraction - centres[n]) * values[n] - (n > 0 ? norms[n] * values[n - 1] : 0)) /
            norms[n + 1];
      }

    private:
      Vector centres;
      Vector norms = {0};
    };

    /// An earlier term times a polynomial in a later variable. Term 0 is the constant.
    struct Term
    {
      std::size_t  parent       = 0;
      std::size_t  variable     = 0;
      unsigned int degree       = 0;
      unsigned int total_degree = 0;
    };

    double
    count_terms(std::size_t n_variables, unsigned int degree)
    {
      double count = 1;
      for (unsigned int n = 1; n <= degree; ++n)
        count = count * (n_variables + n) / n;
      return count;
    }

    unsigned int
    choose_degree(std::size_t n_variables, std::optional<unsigned int> wish)
    {
      unsigned int degree = wish.value_or(8);
      check_option("degree of the polynomial chaos", degree, 1, PolynomialChaos::max_degree);
      while (!wish && degree > 1 && count_terms(n_variables, degree) > 750)
        --degree;
      if (const double count = count_terms(n_variables, degree);
          count > PolynomialChaos::n_max_terms)
        throw ExcInvalidInput(fmt::format(
          "A polynomial chaos of degree {} in {} parameters has {:g} terms, and at most {} are "
          "allowed. Lower the degree, or fix some parameters.",
          degree, n_variables, count, PolynomialChaos::n_max_terms));
      return degree;
    }

    /// gram += values^T values, on and above the diagonal, in strips that each reach down to it.
    void
    add_upper_gram(ConstView values, View gram)
    {
      constexpr std::size_t strip_width = 96;
      for (std::size_t first = 0; first < values.n_columns; first += strip_width)
        {
          const std::size_t count = std::min(strip_width, values.n_columns - first);
          multiply(values.columns(0, first + count).transposed(), values.columns(first, count),
                   gram.rows(0, first + count).columns(first, count), 1, 1);
        }
    }

    std::vector<Term>
    list_terms(std::size_t n_variables, unsigned int degree)
    {
      std::vector<Term> terms(1);
      for (std::size_t t = 0; t < terms.size(); ++t)
        for (unsigned int n = 1; terms[t].total_degree + n <= degree; ++n)
          for (std::size_t j = t == 0 ? 0 : terms[t].variable + 1; j < n_variables; ++j)
            terms.push_back({t, j, n, terms[t].total_degree + n});
      return terms;
    }
  } // namespace

  struct PolynomialChaos::Expansion
  {
    Expansion(const Model &model, const ChaosOptions &options)
      : subject(model, options)
      , degree(choose_degree(subject.n_free(), options.degree))
      , terms(list_terms(subject.n_free(), degree))
    {
      for (std::size_t j = 0; j < subject.n_free(); ++j)
        families.emplace_back(subject.distribution(j), degree);
      fit(options);
      for (std::size_t k = 0; k < subject.n_outputs(); ++k)
        statistics.push_back(analyse(k));
      validate(options);
    }

    /// A row per point, a column per term.
    Matrix
    terms_at(ConstView fractions) const
    {
      Matrix values(fractions.n_rows, terms.size(), 1), factors(families.size(), degree + 1);
      for (std::size_t i = 0; i < fractions.n_rows; ++i)
        {
          for (std::size_t j = 0; j < families.size(); ++j)
            families[j].evaluate(fractions(i, j), factors.row(j));
          for (std::size_t t = 1; t < terms.size(); ++t)
            values(i, t) = values(i, terms[t].parent) * factors(terms[t].variable, terms[t].degree);
        }
      return values;
    }

    Matrix
    outputs_at(ConstView fractions) const
    {
      Matrix outputs(fractions.n_rows, coefficients.n_rows());
      for (std::size_t first = 0; first < fractions.n_rows; first += block_size)
        {
          const std::size_t count = std::min(block_size, fractions.n_rows - first);
          multiply(terms_at(fractions.rows(first, count)), coefficients.view().transposed(),
                   outputs.view().rows(first, count));
        }
      return outputs;
    }

    /// The terms are nearly orthonormal on the points, so the normal equations lose little.
    void
    fit(const StudyOptions &options)
    {
      const std::size_t n_blocks = std::max<std::size_t>(8, 1 + 4 * terms.size() / block_size);
      const Matrix      fractions =
        subject.draw(n_blocks * block_size, derive_seed(options.seed, "chaos"));
      Matrix       outputs = subject.answer(fractions, With::nothing, options.n_threads).outputs;
      const Vector offsets = row_of(outputs, 0);
      for (std::size_t i = 0; i < outputs.size(); ++i)
        outputs.data()[i] -= offsets[i % offsets.size()];

      Matrix gram(terms.size(), terms.size()), moments(offsets.size(), terms.size());
      for (std::size_t first = 0; first < fractions.n_rows(); first += block_size)
        {
          const Matrix values = terms_at(fractions.view().rows(first, block_size));
          add_upper_gram(values, gram);
          multiply(outputs.view().rows(first, block_size).transposed(), values, moments, 1, 1);
        }
      const CholeskyFactor factor(std::move(gram), 1e-12 * fractions.n_rows());
      coefficients = Matrix(0, terms.size());
      for (std::size_t k = 0; k < offsets.size(); ++k)
        {
          coefficients.append_rows(as_row(factor.solve(row_of(moments, k))));
          coefficients(k, 0) += offsets[k];
        }
    }

    ChaosStatistics
    analyse(std::size_t output) const
    {
      const Vector    own      = row_of(coefficients, output);
      const double    variance = squared_norm({own.begin() + 1, own.end()});
      ChaosStatistics result;
      result.mean        = own[0];
      result.deviation   = std::sqrt(variance);
      result.sobol_first = result.sobol_total = Vector(subject.distributions.size());
      for (std::size_t t = 1; t < terms.size() && varies(result.deviation, result.mean); ++t)
        {
          const double share = own[t] * own[t] / variance;
          if (terms[t].parent == 0)
            result.sobol_first[subject.free[terms[t].variable]] += share;
          for (std::size_t factor = t; factor > 0; factor = terms[factor].parent)
            result.sobol_total[subject.free[terms[factor].variable]] += share;
        }
      return result;
    }

    void
    validate(const StudyOptions &options)
    {
      const Matrix fractions = subject.draw(1024, derive_seed(options.seed, "chaos validation"));
      const Values exact     = subject.answer(fractions, With::bounds, options.n_threads);
      const Matrix fitted    = outputs_at(fractions);
      for (std::size_t k = 0; k < statistics.size(); ++k)
        {
          Vector differences, errors;
          for (std::size_t i = 0; i < fitted.n_rows(); ++i)
            {
              differences.push_back(fitted(i, k) - exact.outputs(i, k));
              errors.push_back(std::abs(differences[i]) + exact.bounds(i, k));
            }
          std::sort(errors.begin(), errors.end());
          ChaosStatistics &own = statistics[k];
          own.error_estimate   = errors[rank_at(0.99, errors.size())];
          if (varies(own.deviation, own.mean))
            own.relative_error =
              std::sqrt(squared_norm(differences) / errors.size()) / own.deviation;
        }
    }

    Subject                             subject;
    unsigned int                        degree;
    std::vector<Term>                   terms;
    std::vector<OrthonormalPolynomials> families;

    /// A row per output.
    Matrix                       coefficients;
    std::vector<ChaosStatistics> statistics;
  };

  PolynomialChaos::PolynomialChaos(const Model &model, const ChaosOptions &options)
    : expansion(std::make_shared<const Expansion>(model, options))
  {}

  unsigned int
  PolynomialChaos::degree() const
  {
    return expansion->degree;
  }

  std::size_t
  PolynomialChaos::n_terms() const
  {
    return expansion->terms.size();
  }

  const std::vector<ChaosStatistics> &
  PolynomialChaos::statistics() const
  {
    return expansion->statistics;
  }

  Matrix
  PolynomialChaos::evaluate(ConstView points) const
  {
    const Subject &subject = expansion->subject;
    if (points.n_columns != subject.distributions.size())
      throw ExcInvalidInput(fmt::format("A point has {} values. Give one for each of the {} "
                                        "parameters, in their order.",
                                        points.n_columns, subject.distributions.size()));
    for (std::size_t i = 0; i < points.n_rows; ++i)
      for (std::size_t j = 0; j < points.n_columns; ++j)
        if (const Distribution &own = subject.distributions[j];
            !(points(i, j) >= own.lower() && points(i, j) <= own.upper()))
          throw ExcInvalidPoint(
            i, fmt::format("\"{}\" is {}, outside [{}, {}], where the expansion was fitted. "
                           "Choose a value in that range.",
                           subject.model.space().parameters()[j].name, points(i, j), own.lower(),
                           own.upper()));
    return expansion->outputs_at(subject.fractions_of(points));
  }
} // namespace ersatz
