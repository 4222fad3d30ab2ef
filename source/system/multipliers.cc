#include "system/multipliers.h"

#include <algorithm>
#include <cmath>
#include <optional>

namespace ersatz
{
  namespace
  {
    /**
     * The simplex tableau of the dual program: to write the weights as a combination, with factors
     * that are not negative, of the normals of z_q >= lower, of -z_q >= -upper and of the other
     * constraints, in this order of columns, so that the same combination of their bounds is
     * largest. The last column holds the factors and the last row the gains. All is scaled to 1.
     */
    class Tableau
    {
    public:
      Tableau(const QuotientConstraints &known, const Vector &weights)
        : n_terms(weights.size())
        , last(2 * n_terms + known.bounds.size())
        , entries(n_terms + 1, last + 1)
        , basic(n_terms)
        , column_sizes(last + 1)
      {
        for (std::size_t q = 0; q < n_terms; ++q)
          {
            const Interval &range         = known.ranges[q];
            const double    size          = std::max(std::abs(range.lower), std::abs(range.upper));
            entries(q, q)                 = size;
            entries(q, n_terms + q)       = -size;
            entries(n_terms, q)           = range.lower;
            entries(n_terms, n_terms + q) = -range.upper;
            for (std::size_t j = 0; j < known.bounds.size(); ++j)
              entries(q, 2 * n_terms + j) = size * known.weights(j, q);
            entries(q, last) = size * weights[q];
          }
        std::copy(known.bounds.begin(), known.bounds.end(), entries.row(n_terms) + 2 * n_terms);
        normalise_columns();
        for (std::size_t q = 0; q < n_terms; ++q)
          pivot(q, weights[q] >= 0 ? q : n_terms + q);
      }

      /// Stopping early costs sharpness only: any multipliers give a true bound.
      void
      optimise()
      {
        for (std::size_t step = 0; step < 20 * last; ++step)
          {
            const double     *gains  = entries.row(n_terms);
            const std::size_t column = std::max_element(gains, gains + last) - gains;
            const auto        row    = leaving_row(column);
            if (gains[column] < 1e-13 || !row)
              return;
            pivot(*row, column);
          }
      }

      /// The first columns began as the identity, and so hold the inverse of the basis.
      [[nodiscard]] std::vector<Multiplier>
      multipliers() const
      {
        std::vector<Multiplier> result;
        for (std::size_t row = 0; row < n_terms; ++row)
          if (basic[row] >= 2 * n_terms)
            {
              Vector slopes(n_terms);
              for (std::size_t q = 0; q < n_terms; ++q)
                if (std::abs(entries(row, q)) > 1e-13)
                  slopes[q] = entries(row, q) * column_sizes[q] / column_sizes[basic[row]];
              result.push_back({basic[row] - 2 * n_terms, slopes});
            }
        return result;
      }

    private:
      void
      normalise_columns()
      {
        for (std::size_t j = 0; j <= last; ++j)
          {
            for (std::size_t q = 0; q < n_terms; ++q)
              column_sizes[j] = std::max(column_sizes[j], std::abs(entries(q, j)));
            for (std::size_t q = 0; q <= n_terms && column_sizes[j] > 0; ++q)
              entries(q, j) /= column_sizes[j];
          }
      }

      [[nodiscard]] std::optional<std::size_t>
      leaving_row(std::size_t column) const
      {
        const auto reach = [&](std::size_t row) {
          return std::max(entries(row, last), 0.) / entries(row, column);
        };
        std::optional<std::size_t> best;
        for (std::size_t row = 0; row < n_terms; ++row)
          if (entries(row, column) > 1e-10 && (!best || reach(row) < reach(*best)))
            best = row;
        return best;
      }

      void
      pivot(std::size_t row, std::size_t column)
      {
        const double divisor = entries(row, column);
        for (std::size_t j = 0; j <= last; ++j)
          entries(row, j) /= divisor;
        for (std::size_t i = 0; i <= n_terms; ++i)
          if (const double factor = entries(i, column); i != row && factor != 0)
            for (std::size_t j = 0; j <= last; ++j)
              entries(i, j) -= factor * entries(row, j);
        basic[row] = column;
      }

      std::size_t              n_terms;
      std::size_t              last;
      Matrix                   entries;
      std::vector<std::size_t> basic;
      Vector                   column_sizes;
    };
  } // namespace

  std::vector<Multiplier>
  best_multipliers(const QuotientConstraints &known, const Vector &weights)
  {
    Tableau tableau(known, weights);
    tableau.optimise();
    return tableau.multipliers();
  }
} // namespace ersatz
