#include "neural/relu/quadratic_map.h"

#include <ersatz/neural/relu_blocks.h>

#include <cmath>

namespace ersatz::relu
{
  namespace
  {
    /// x^2 on [-1, 1]. The result is one unit, so that each use of it costs one weight.
    Network
    signed_square(unsigned int n_levels)
    {
      AffineMap magnitude(2);
      magnitude.add_row({{0, 1}, {1, 1}});
      const Network absolute_value({identity(1, 2).layers()[0], magnitude});

      std::vector<AffineMap> maps = compose(sawtooth_square(n_levels), absolute_value).layers();
      maps.push_back(identity(1).layers()[0]);
      return Network(std::move(maps));
    }
  } // namespace

  Network
  quadratic_map(const Vector &bounds, const std::vector<QuadraticRow> &rows, unsigned int n_levels)
  {
    // The inputs' own squares come first, then those of the pairs, then the summands.
    AffineMap arguments(bounds.size());
    for (std::size_t i = 0; i < bounds.size(); ++i)
      arguments.add_row({{i, 1 / bounds[i]}});

    std::vector<std::vector<Term>> sums(rows.size());
    for (std::size_t r = 0; r < rows.size(); ++r)
      for (const auto &[i, j] : rows[r].products)
        {
          const double scale = bounds[i] * bounds[j];
          if (i == j)
            {
              sums[r].push_back({i, scale});
              continue;
            }
          sums[r].insert(sums[r].end(),
                         {{arguments.n_rows(), 2 * scale}, {i, -scale / 2}, {j, -scale / 2}});
          arguments.add_row({{i, 0.5 / bounds[i]}, {j, 0.5 / bounds[j]}});
        }
    const std::size_t n_squares = arguments.n_rows();
    for (std::size_t r = 0; r < rows.size(); ++r)
      for (const std::size_t i : rows[r].summands)
        {
          sums[r].push_back({arguments.n_rows(), 1});
          arguments.add_row({{i, 1}});
        }

    AffineMap results(arguments.n_rows());
    for (std::vector<Term> &terms : sums)
      results.add_row(std::move(terms));
    std::vector<Network> parts;
    parts.push_back(repeat(signed_square(n_levels), n_squares));
    parts.push_back(identity(arguments.n_rows() - n_squares));
    return compose(std::move(results),
                   compose(side_by_side(std::move(parts)), std::move(arguments)));
  }

  double
  RowSize::sawtooth_error(unsigned int n_levels) const
  {
    // Every square errs upwards, so only the one with the factor 2 counts.
    return 2 * static_cast<double>(n_products) * product_bound * std::pow(0.25, n_levels + 1);
  }

  double
  RowSize::error(unsigned int n_levels) const
  {
    const double n_squares = 3 * static_cast<double>(n_products);
    const double magnitude = n_squares * product_bound;
    return sawtooth_error(n_levels) + (n_levels + 40) * roundoff * magnitude +
           (n_squares + 4) * roundoff * (magnitude + summand_bound);
  }

  unsigned int
  RowSize::n_levels_for(double tolerance) const
  {
    unsigned int n_levels = 1;
    while (n_levels < max_levels && sawtooth_error(n_levels) > tolerance)
      ++n_levels;
    return n_levels;
  }

  double
  MapSize::n_weights(unsigned int n_levels) const
  {
    const double per_square = 8.0 * n_levels + 2;
    return n_inputs * (4 + per_square) + n_products * (8 + per_square + 6) +
           n_summands * (2.0 * n_levels + 10);
  }
} // namespace ersatz::relu
