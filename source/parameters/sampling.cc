#include <ersatz/parameters/sampling.h>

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

    /// Strictly between 0 and 1.
    double
    to_unit_interval(std::uint64_t bits)
    {
      return (static_cast<double>(bits >> 12) + 0.5) * 0x1p-52;
    }

    std::uint64_t
    reverse_bits(std::uint64_t bits)
    {
      const auto swap_groups = [&](unsigned int width, std::uint64_t mask) {
        bits = ((bits >> width) & mask) | ((bits & mask) << width);
      };
      swap_groups(1, 0x5555555555555555);
      swap_groups(2, 0x3333333333333333);
      swap_groups(4, 0x0f0f0f0f0f0f0f0f);
      return __builtin_bswap64(bits);
    }

    /// Owen's scrambling: flips each binary digit by a random function of those before it. With the
    /// digits reversed, sums and products do that, as carries only move towards higher bits.
    struct Scrambler
    {
      Scrambler(std::uint64_t seed, std::size_t column)
      {
        for (std::size_t k = 0; k < keys.size(); ++k)
          keys[k] = random_bits(derive_seed(seed, "scrambling"), k, column);
      }

      std::uint64_t
      operator()(std::uint64_t digits) const
      {
        std::uint64_t bits = reverse_bits(digits);
        for (std::size_t k = 0; k < keys.size(); k += 2)
          {
            bits += keys[k];
            bits ^= bits * (keys[k + 1] << 1);
          }
        return reverse_bits(bits);
      }

      std::array<std::uint64_t, 6> keys;
    };

    void
    fill_randomly(View points, std::size_t first_column, std::uint64_t seed, std::size_t first_row)
    {
      for (std::size_t i = 0; i < points.n_rows; ++i)
        for (std::size_t j = first_column; j < points.n_columns; ++j)
          points(i, j) = to_unit_interval(random_bits(seed, first_row + i, j));
    }

    void
    fill_with_sobol(View points, std::uint64_t seed, std::size_t first_row)
    {
      std::vector<Scrambler> scramblers;
      for (std::size_t j = 0; j < points.n_columns; ++j)
        scramblers.emplace_back(seed, j);

      // Boost's sequence leaves out the origin, without which 2^m points are not evenly spread.
      boost::random::sobol sequence(points.n_columns);
      if (first_row > 0)
        sequence.seed(first_row - 1);
      for (std::size_t i = 0; i < points.n_rows; ++i)
        for (std::size_t j = 0; j < points.n_columns; ++j)
          points(i, j) = to_unit_interval(scramblers[j](first_row + i == 0 ? 0 : sequence()));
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
    if (n_columns > 0)
      fill_with_sobol(points.view().columns(0, n_columns), seed, first);
    fill_randomly(points, n_columns, seed, first);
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
