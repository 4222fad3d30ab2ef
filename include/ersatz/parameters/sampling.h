#pragma once

#include <ersatz/parameters/parameter_space.h>

namespace ersatz
{
  /// A seed for one @p purpose, such as "validation", independent of those for others.
  [[nodiscard]] std::uint64_t
  derive_seed(std::uint64_t seed, std::string_view purpose);

  /// Points @p first to @p first + @p n_points - 1 of the sequence of independent points that
  /// @p seed names. Any part of the sequence costs only its own length.
  [[nodiscard]] Matrix
  random_points(const ParameterSpace &space,
                std::size_t           n_points,
                std::uint64_t         seed,
                std::size_t           first = 0);

  /// The same for a scrambled Sobol sequence. Parameters after the 3667th get independent values.
  [[nodiscard]] Matrix
  sobol_points(const ParameterSpace &space,
               std::size_t           n_points,
               std::uint64_t         seed,
               std::size_t           first = 0);

  /// All the distinct corners of the box or, if there are more than @p n_max_points, that many of
  /// them, with the lowest and the highest among them.
  [[nodiscard]] Matrix
  corner_points(const ParameterSpace &space, std::size_t n_max_points, std::uint64_t seed);
} // namespace ersatz
