#pragma once

#include <ersatz/base/matrix.h>

#include <map>
#include <string>

namespace ersatz
{
  /**
   * The arguments of a mesh generator, in the notation of deal.II's
   * generate_from_name_and_arguments(). deal.II's optimised library does not check their values, so
   * every function here throws ExcInvalidInput, with the generator's usage, for an unfit one.
   */
  class GeneratorArguments
  {
  public:
    /// @p signature is such as "repetitions : left = 0 : right = 1".
    GeneratorArguments(const std::string &generator,
                       const std::string &signature,
                       const std::string &arguments,
                       unsigned int       dimension);

    [[nodiscard]] bool
    flag(const std::string &name) const;
    [[nodiscard]] double
    number(const std::string &name) const;

    /// A number that is greater than @p limit.
    [[nodiscard]] double
    above(const std::string &name, double limit = 0) const;

    /// A whole number that is at least @p least.
    [[nodiscard]] unsigned int
    count(const std::string &name, unsigned int least = 1) const;

    /// @p n whole numbers, each at least @p least.
    [[nodiscard]] std::vector<int>
    integers(const std::string &name, std::size_t n, int least) const;

    /// One coordinate per dimension. The word "origin" is all zeros.
    [[nodiscard]] Vector
    point(const std::string &name) const;

    /// Lists of numbers, with ";" between them.
    [[nodiscard]] std::vector<Vector>
    lists(const std::string &name) const;

    /// Refuses a mesh of about @p n_cells if that is beyond the limit.
    void
    limit_cells(double n_cells) const;

    /// Refuses the arguments, saying that @p name must be @p what, unless @p condition holds.
    void
    require(bool condition, const std::string &name, const std::string &what) const;

    [[noreturn]] void
    refuse(const std::string &reason) const;

  private:
    std::string                        usage;
    unsigned int                       n_dimensions;
    std::map<std::string, std::string> values;
  };
} // namespace ersatz
