#pragma once

#include <ersatz/base/archive.h>
#include <ersatz/base/matrix.h>
#include <ersatz/parameters/formula_parser.h>

#include <cstdint>
#include <string>

namespace ersatz
{
  /// The most scalar parameters in a space.
  inline constexpr std::size_t max_parameters = 10000;

  /// One scalar parameter. An array `k[2]` gives two, named `k[0]` and `k[1]`.
  struct Parameter
  {
    std::string name;
    double      lower = 0;
    double      upper = 0;

    /// Whether it is sampled log-uniformly.
    bool logarithmic = false;

    /// Whether it is sampled as a standard normal variable, cut off at the range.
    bool normal = false;
  };

  /// A box of named parameters. A point is a Vector, or a row of a matrix, in their order.
  class ParameterSpace
  {
  public:
    ParameterSpace() = default;

    /// From text such as `h in [5, 500] log; k[9] in [0.1, 1.1]`, which may use @p constants.
    explicit ParameterSpace(std::string_view text, const Symbols &constants = {});
    explicit ParameterSpace(std::vector<Parameter> parameters);

    [[nodiscard]] std::size_t
    size() const;
    [[nodiscard]] const std::vector<Parameter> &
    parameters() const;
    [[nodiscard]] std::vector<std::string>
    names() const;

    /// The parameters and their arrays, for parse_formula().
    [[nodiscard]] Symbols
    symbols() const;

    /// The middle of each range, geometric where it is logarithmic.
    [[nodiscard]] Vector
    center() const;

    /// Maps points of the unit cube, in place, so that uniform ones follow the distribution.
    void
    from_unit_cube(View points) const;

    /// Such as `h = 5, k[0] = 0.1`, for messages; cut short if there are very many parameters.
    [[nodiscard]] std::string
    describe(const Vector &point) const;

    void
    save(ArchiveWriter archive) const;
    [[nodiscard]] static ParameterSpace
    load(const ArchiveReader &archive);

  private:
    std::vector<Parameter> entries;
  };
} // namespace ersatz
