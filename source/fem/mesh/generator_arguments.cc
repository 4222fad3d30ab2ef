#include "fem/mesh/generator_arguments.h"

#include <ersatz/base/exceptions.h>
#include <ersatz/base/text.h>

#include "fem/mesh/element_list.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>

namespace ersatz
{
  GeneratorArguments::GeneratorArguments(const std::string &generator,
                                         const std::string &signature,
                                         const std::string &arguments,
                                         unsigned int       dimension)
    : usage(fmt::format("{} takes \"{}\", with commas between the entries of a point or list",
                        generator,
                        signature))
    , n_dimensions(dimension)
  {
    const std::vector<std::string> declared = split_top_level(signature, ':');
    std::vector<std::string>       given    = split_top_level(arguments, ':');
    while (!given.empty() && given.back().empty())
      given.pop_back();
    if (given.size() > declared.size())
      refuse(fmt::format("there are {} arguments, which is too many", given.size()));

    for (std::size_t i = 0; i < declared.size(); ++i)
      {
        const std::vector<std::string> name_and_default = split_top_level(declared[i], '=');
        if (i >= given.size() && name_and_default.size() < 2)
          refuse(fmt::format("{} is missing", name_and_default[0]));
        values[name_and_default[0]] = i < given.size() ? given[i] : name_and_default[1];
      }
  }

  bool
  GeneratorArguments::flag(const std::string &name) const
  {
    const std::string text = lower_case(values.at(name));
    require(text == "true" || text == "false", name, "true or false");
    return text == "true";
  }

  double
  GeneratorArguments::number(const std::string &name) const
  {
    const std::vector<Vector> rows = lists(name);
    require(rows.size() == 1 && rows[0].size() == 1, name, "one number");
    return rows[0][0];
  }

  double
  GeneratorArguments::above(const std::string &name, double limit) const
  {
    require(number(name) > limit, name, fmt::format("greater than {}", limit));
    return number(name);
  }

  unsigned int
  GeneratorArguments::count(const std::string &name, unsigned int least) const
  {
    return integers(name, 1, static_cast<int>(least))[0];
  }

  std::vector<int>
  GeneratorArguments::integers(const std::string &name, std::size_t n, int least) const
  {
    const auto is_fit = [least](double value) {
      return value >= least && value <= n_max_cells_per_rank && value == std::floor(value);
    };
    const std::vector<Vector> rows = lists(name);
    require(rows.size() == 1 && rows[0].size() == n &&
              std::all_of(rows[0].begin(), rows[0].end(), is_fit),
            name,
            fmt::format("{} whole number{} from {} to {}", n, n == 1 ? "" : "s", least,
                        n_max_cells_per_rank));
    return {rows[0].begin(), rows[0].end()};
  }

  Vector
  GeneratorArguments::point(const std::string &name) const
  {
    if (values.at(name) == "origin")
      return Vector(n_dimensions, 0.0);
    const std::vector<Vector> rows = lists(name);
    require(rows.size() == 1 && rows[0].size() == n_dimensions, name,
            fmt::format("a point of {0} coordinates, since Mesh/Dimension is {0}", n_dimensions));
    return rows[0];
  }

  std::vector<Vector>
  GeneratorArguments::lists(const std::string &name) const
  {
    std::vector<Vector> rows;
    for (const std::string &list : split_top_level(values.at(name), ';'))
      {
        Vector &row = rows.emplace_back();
        for (const std::string &word : split_top_level(list, ','))
          {
            const char *const end = word.data() + word.size();
            const auto [stop, error] =
              std::from_chars(word.data() + (word[0] == '+'), end, row.emplace_back());
            require(error == std::errc() && stop == end && std::isfinite(row.back()), name,
                    "given in plain numbers");
          }
      }
    return rows;
  }

  void
  GeneratorArguments::limit_cells(double n_cells) const
  {
    if (n_cells > n_max_cells_per_rank)
      refuse(fmt::format("this is {:.3g} cells, and the limit is {}. Ask for fewer; on many ranks, "
                         "make up for it with Mesh/Refinements",
                         n_cells, n_max_cells_per_rank));
  }

  void
  GeneratorArguments::require(bool               condition,
                              const std::string &name,
                              const std::string &what) const
  {
    if (!condition)
      refuse(fmt::format("{} is \"{:.80}\", but must be {}", name, values.at(name), what));
  }

  void
  GeneratorArguments::refuse(const std::string &reason) const
  {
    throw ExcInvalidInput(fmt::format("Mesh/Arguments: {}. {}.", reason, usage));
  }
} // namespace ersatz
