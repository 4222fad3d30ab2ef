#include "neural/relu/neumann_series.h"

#include <ersatz/base/exceptions.h>
#include <ersatz/neural/relu_blocks.h>

#include <fmt/core.h>

#include <cmath>

namespace ersatz::relu
{
  namespace
  {
    void
    require_positive(double value, const char *name)
    {
      if (!(value >= 1e-100 && value <= 1e100))
        throw ExcInvalidInput(
          fmt::format("The {} is {}. Choose one from 1e-100 to 1e100.", name, value));
    }

    [[noreturn]] void
    refuse_accuracy(double epsilon)
    {
      throw ExcInvalidInput(fmt::format("On this range, rounding in double precision may exceed "
                                        "epsilon = {}. Choose a larger one, or a smaller range.",
                                        epsilon));
    }

    /// The fewest levels with which @p factor times the error of @p row is at most @p epsilon.
    unsigned int
    n_levels_within(double epsilon, const RowSize &row, double factor = 1)
    {
      require_positive(epsilon, "epsilon");
      for (unsigned int n_levels = 1; n_levels <= max_levels; ++n_levels)
        if (factor * row.error(n_levels) <= epsilon)
          return n_levels;
      refuse_accuracy(epsilon);
    }

    NeumannSeries
    plan_inverse(std::size_t size, double epsilon, double contraction)
    {
      require_positive(epsilon, "epsilon");
      if (!(contraction >= 0 && contraction < 1) || size == 0)
        throw ExcInvalidInput(fmt::format("A matrix of size {} and norm {} cannot be inverted by "
                                          "squaring. It needs a row, and a norm in [0, 1).",
                                          size, contraction));
      NeumannSeries series({size, size, false, contraction, epsilon * (1 - contraction), epsilon});
      if (!(series.share_of_tolerance() <= 1))
        refuse_accuracy(epsilon);
      return series;
    }
  } // namespace

  Network
  sawtooth_square(unsigned int n_levels)
  {
    if (n_levels == 0)
      return identity(1);

    // The units are rho(t) and rho(t - 1/2) of the last tooth t, and the sum so far. On [0, 1] the
    // next tooth needs no third unit.
    std::vector<AffineMap> maps(1, AffineMap(1));
    for (const double bias : {0.0, -0.5, 0.0})
      maps[0].add_row({{0, 1}}, bias);
    for (unsigned int s = 1; s <= n_levels; ++s)
      {
        AffineMap   &map   = maps.emplace_back(3);
        const double scale = std::pow(0.25, s);
        if (s < n_levels)
          for (const double bias : {0.0, -0.5})
            map.add_row({{0, 2}, {1, -4}}, bias);
        map.add_row({{0, -2 * scale}, {1, 4 * scale}, {2, 1}});
      }
    return Network(std::move(maps));
  }

  Network
  square(double epsilon, double bound)
  {
    require_positive(bound, "bound");
    return quadratic_map({bound}, {QuadraticRow{{{0, 0}}}},
                         n_levels_within(epsilon, {1, bound * bound}));
  }

  Network
  product(double epsilon, double x_bound, double z_bound)
  {
    require_positive(x_bound, "bound");
    require_positive(z_bound, "bound");
    return quadratic_map({x_bound, z_bound}, {QuadraticRow{{{0, 1}}}},
                         n_levels_within(epsilon, {1, x_bound * z_bound}));
  }

  Network
  matrix_product(const ProductShape &shape, double epsilon, double bound)
  {
    require_positive(bound, "bound");
    const auto [n_rows, n_inner, n_columns] = shape;
    const unsigned int n_levels             = n_levels_within(
                  epsilon, {n_inner, bound * bound}, std::sqrt(static_cast<double>(n_rows * n_columns)));

    std::vector<QuadraticRow> rows(n_rows * n_columns);
    for (std::size_t i = 0; i < n_rows; ++i)
      for (std::size_t j = 0; j < n_columns; ++j)
        for (std::size_t k = 0; k < n_inner; ++k)
          rows[i * n_columns + j].products.emplace_back(i * n_inner + k,
                                                        n_rows * n_inner + k * n_columns + j);
    return quadratic_map(Vector(n_inner * (n_rows + n_columns), bound), rows, n_levels);
  }

  Network
  inverse(std::size_t size, double epsilon, double contraction)
  {
    const NeumannSeries series = plan_inverse(size, epsilon, contraction);

    AffineMap with_identity = identity(size * size).layers()[0];
    for (std::size_t i = 0; i < size * size; ++i)
      with_identity.add_row({}, i % (size + 1) == 0 ? 1 : 0);
    return compose(series.build(), std::move(with_identity));
  }

  std::size_t
  n_squarings(double epsilon, double contraction)
  {
    return plan_inverse(1, epsilon, contraction).n_steps();
  }
} // namespace ersatz::relu
