#include <ersatz/parameters/sampling.h>

#include "parameters/scrambling.h"

#include <boost/random/sobol.hpp>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <set>

namespace ersatz
{
  namespace
  {
    /// Random bits as a function of a place in a table, so that any part of it can be had alone.
    std::uint64_t
    random_bits(std::uint64_t seed, std::uint64_t row, std::uint64_t column)
    {
      const std::array<std::uint64_t, 3> words = {seed, row, column};
      return XXH3_64bits(words.data(), sizeof(words));
    }

    internal::ScramblingKeys
    scrambling_keys(std::uint64_t seed, std::size_t column)
    {
      internal::ScramblingKeys keys;
      for (std::size_t k = 0; k < keys.size(); ++k)
        keys[k] = random_bits(derive_seed(seed, "scrambling"), k, column);
      return keys;
    }

    void
    fill_randomly(View points, std::size_t first_column, std::uint64_t seed, std::size_t first_row)
    {
      for (std::size_t i = 0; i < points.n_rows; ++i)
        for (std::size_t j = first_column; j < points.n_columns; ++j)
          points(i, j) = internal::to_unit_interval(random_bits(seed, first_row + i, j));
    }

    void
    fill_with_sobol(View points, std::uint64_t seed, std::size_t first_row)
    {
      const std::size_t          n_columns = points.n_columns;
      boost::random::sobol       sequence(n_columns);
      std::vector<std::uint64_t> known;
      const auto                 append_point = [&](std::uint64_t index) {
        // Boost's sequence leaves out the origin, without which 2^m points are not evenly spread.
        if (index > 0)
          sequence.seed(index - 1);
        for (std::size_t j = 0; j < n_columns; ++j)
          known.push_back(index > 0 ? sequence() : 0);
      };

      // The points are in the order of a Gray code: point n is point n - 1 with the digits of point
      // 2^(k + 1) - 1 flipped, if n ends in k zeros.
      append_point(first_row);
      for (std::uint64_t rest = first_row + points.n_rows, index = 1; rest > 0; rest /= 2)
        {
          append_point(index);
          index = 2 * index + 1;
        }

      std::vector<std::uint64_t> digits(points.n_rows);
      Vector                     column(points.n_rows);
      for (std::size_t j = 0; j < n_columns; ++j)
        {
          std::uint64_t current = known[j];
          for (std::size_t i = 0; i < points.n_rows; ++i)
            {
              digits[i] = current;
              current ^= known[(1 + __builtin_ctzll(first_row + i + 1)) * n_columns + j];
            }
          internal::scramble(scrambling_keys(seed, j), digits.size(), digits.data(), column.data());
          for (std::size_t i = 0; i < points.n_rows; ++i)
            points(i, j) = column[i];
        }
    }
  } // namespace

  std::uint64_t
  derive_seed(std::uint64_t seed, std::string_view purpose)
  {
    return random_bits(seed, XXH64(purpose.data(), purpose.size(), 0), purpose.size());
  }

  Matrix
  random_points(const ParameterSpace &space,
                std::size_t           n_points,
                std::uint64_t         seed,
                std::size_t           first)
  {
    Matrix points(n_points, space.size());
    fill_randomly(points, 0, seed, first);
    space.from_unit_cube(points);
    return points;
  }

  Matrix
  sobol_points(const ParameterSpace &space,
               std::size_t           n_points,
               std::uint64_t         seed,
               std::size_t           first)
  {
    constexpr std::size_t n_tabulated = boost::random::default_sobol_table::max_dimension;
    const std::size_t     n_columns   = std::min(space.size(), n_tabulated);
    Matrix                points(n_points, space.size());

    // The columns are filled one by one, so a block of rows should stay in the cache.
    constexpr std::size_t block_size = 1024;
    for (std::size_t row = 0; row < n_points && n_columns > 0; row += block_size)
      fill_with_sobol(
        points.view().rows(row, std::min(block_size, n_points - row)).columns(0, n_columns), seed,
        first + row);
    fill_randomly(points, n_columns, seed, first);
    if (!std::all_of(space.parameters().begin(), space.parameters().end(),
                     [](const Parameter &p) { return p.lower == 0 && p.upper == 1 && !p.normal; }))
      space.from_unit_cube(points);
    return points;
  }

  Matrix
  corner_points(const ParameterSpace &space, std::size_t n_max_points, std::uint64_t seed)
  {
    std::vector<std::size_t> varying;
    for (std::size_t j = 0; j < space.size(); ++j)
      if (space.parameters()[j].lower < space.parameters()[j].upper)
        varying.push_back(j);
    const bool takes_all =
      varying.size() < 64 && (std::uint64_t(1) << varying.size()) <= n_max_points;
    const std::size_t n_points = takes_all ? std::size_t(1) << varying.size() : n_max_points;

    Matrix                      points(n_points, space.size());
    std::set<std::vector<bool>> taken;
    for (std::uint64_t draw = 0; taken.size() < n_points; ++draw)
      {
        std::vector<bool> is_high(varying.size());
        for (std::size_t k = 0; k < varying.size(); ++k)
          is_high[k] = (takes_all ? draw >> k : draw < 2 ? draw : random_bits(seed, draw, k)) & 1;
        if (taken.insert(is_high).second)
          for (std::size_t k = 0; k < varying.size(); ++k)
            points(taken.size() - 1, varying[k]) = is_high[k];
      }
    space.from_unit_cube(points);
    return points;
  }
} // namespace ersatz
