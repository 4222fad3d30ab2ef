#include <ersatz/base/exceptions.h>
#include <ersatz/base/text.h>
#include <ersatz/parameters/parameter_space.h>

#include "parameters/operations.h"

#include <boost/math/distributions/normal.hpp>
#include <fmt/core.h>

#include <algorithm>

namespace ersatz
{
  namespace
  {
    /// Beyond this many deviations the normal distribution has no mass in double precision.
    constexpr double farthest_normal_range = 8;

    enum Distribution : std::uint8_t
    {
      uniform,
      log_uniform,
      truncated_normal
    };

    void
    check_count(double n_parameters)
    {
      if (n_parameters > max_parameters)
        throw ExcInvalidInput(
          fmt::format("There are more than {} parameters. Use fewer.", max_parameters));
    }

    void
    check_range(const Parameter &parameter)
    {
      const auto refuse = [&](const char *cause) {
        throw ExcInvalidInput(fmt::format("The range [{}, {}] of the parameter \"{}\" {}",
                                          parameter.lower, parameter.upper, parameter.name, cause));
      };
      if (!std::isfinite(parameter.upper - parameter.lower))
        refuse("is not finite. Narrow it.");
      if (parameter.lower > parameter.upper)
        refuse("is empty. Put the lower end first.");
      if (parameter.logarithmic && parameter.normal)
        refuse("is both logarithmic and normal. Choose one.");
      if (parameter.logarithmic && parameter.lower <= 0)
        refuse(
          "is not positive, so it has no logarithm. Raise its lower end or leave out \"log\".");
      if (parameter.normal &&
          (parameter.lower > farthest_normal_range || parameter.upper < -farthest_normal_range))
        refuse("is far from where a standard normal variable lies. Use one such as [-4, 4].");
    }

    [[noreturn]] void
    refuse_declaration(std::string_view declaration, std::string_view cause)
    {
      throw ExcInvalidInput(fmt::format("In the parameter \"{:.80}\": {} Write, for example, \"h "
                                        "in [5, 500] log; k[9] in [0.1, 1.1]\".",
                                        declaration, cause));
    }

    /// Appends the parameters of one @p declaration such as `k[9] in [0.1, 1.1] log`.
    void
    declare(std::string_view        declaration,
            const Symbols          &constants,
            std::vector<Parameter> &parameters)
    {
      const std::size_t open = declaration.rfind('['), close = declaration.rfind(']');
      if (close == std::string_view::npos || open > close)
        refuse_declaration(declaration, "there is no range in square brackets.");
      const std::string_view head = trim(declaration.substr(0, open));
      const std::size_t      gap  = head.find_last_of(" \t]");
      if (gap == std::string_view::npos || lower_case(head.substr(gap + 1)) != "in")
        refuse_declaration(declaration, "a name and \"in\" must come before the range.");

      const std::string_view variable = trim(head.substr(0, gap + 1));
      const std::size_t      bracket  = variable.find('[');
      const std::string      name(trim(variable.substr(0, bracket)));
      if (!is_name(name) ||
          variable.find(']') != (bracket == variable.npos ? bracket : variable.size() - 1))
        refuse_declaration(
          declaration,
          "each parameter needs one name of letters, digits and _, and \";\" before the next.");
      if (constants.scalars.count(name) + constants.arrays.count(name) > 0)
        throw ExcInvalidInput(
          fmt::format("\"{}\" is both a parameter and a constant. Rename one of them.", name));

      const std::vector<std::string> ends =
        split_top_level(declaration.substr(open + 1, close - open - 1), ',');
      if (ends.size() != 2)
        refuse_declaration(declaration, "a range has two ends, with points as decimal signs.");
      const std::string scale = lower_case(trim(declaration.substr(close + 1)));
      if (!scale.empty() && scale != "log" && scale != "normal")
        refuse_declaration(declaration, "only \"log\" or \"normal\" may follow the range.");

      Parameter parameter{name, parse_constant(ends[0], constants),
                          parse_constant(ends[1], constants), scale == "log", scale == "normal"};
      if (bracket == std::string_view::npos)
        return parameters.push_back(parameter);

      const double length =
        parse_constant(variable.substr(bracket + 1, variable.size() - bracket - 2), constants);
      if (length < 1 || !internal::is_whole(length))
        refuse_declaration(declaration, "the length of an array is a whole number from 1.");
      check_count(parameters.size() + length);
      for (std::size_t i = 0; i < length; ++i)
        {
          parameter.name = fmt::format("{}[{}]", name, i);
          parameters.push_back(parameter);
        }
    }

    std::vector<Parameter>
    parse_parameters(std::string_view text, const Symbols &constants)
    {
      std::vector<Parameter> parameters;
      for (const std::string &declaration : split_top_level(text, ';'))
        if (!declaration.empty())
          declare(declaration, constants, parameters);
      return parameters;
    }

    /// Sets each of @p values to @p quantile of it, with the ends of the range met exactly.
    template <typename Quantile>
    void
    map_to_range(View values, const Parameter &parameter, const Quantile &quantile)
    {
      for (std::size_t i = 0; i < values.n_rows; ++i)
        {
          double &value = values(i, 0);
          value         = value <= 0   ? parameter.lower
                          : value >= 1 ? parameter.upper
                                       : std::clamp(quantile(value), parameter.lower, parameter.upper);
        }
    }

    void
    map_to_normal(View values, const Parameter &parameter)
    {
      using namespace boost::math::policies;
      const boost::math::normal_distribution<
        double,
        policy<promote_double<false>, overflow_error<ignore_error>, domain_error<ignore_error>>>
                   normal;
      const double below  = cdf(normal, parameter.lower),
                   inside = cdf(normal, parameter.upper) - below;
      map_to_range(values, parameter,
                   [&](double u) { return quantile(normal, below + u * inside); });
    }
  } // namespace

  ParameterSpace::ParameterSpace(std::string_view text, const Symbols &constants)
    : ParameterSpace(parse_parameters(text, constants))
  {}

  ParameterSpace::ParameterSpace(std::vector<Parameter> parameters)
    : entries(std::move(parameters))
  {
    check_count(entries.size());
    std::map<std::string, std::size_t> n_entries_of;
    for (const Parameter &parameter : entries)
      {
        check_range(parameter);
        const std::string name = parameter.name.substr(0, parameter.name.find('['));
        if (!is_name(name))
          throw ExcInvalidInput(fmt::format(
            "\"{}\" cannot name a parameter. Use letters, digits and _, and no digit first.",
            parameter.name));
        std::size_t &n_earlier = n_entries_of[name];
        if (name == parameter.name ? n_earlier > 0
                                   : parameter.name != fmt::format("{}[{}]", name, n_earlier))
          throw ExcInvalidInput(fmt::format("The parameter \"{}\" is declared twice, or its "
                                            "entries are out of order. Declare each name once.",
                                            name));
        // No entry can follow a scalar of the same name.
        n_earlier += name == parameter.name ? max_parameters : 1;
      }
  }

  std::size_t
  ParameterSpace::size() const
  {
    return entries.size();
  }

  const std::vector<Parameter> &
  ParameterSpace::parameters() const
  {
    return entries;
  }

  std::vector<std::string>
  ParameterSpace::names() const
  {
    std::vector<std::string> result;
    for (const Parameter &parameter : entries)
      result.push_back(parameter.name);
    return result;
  }

  Symbols
  ParameterSpace::symbols() const
  {
    Symbols result;
    for (std::size_t j = 0; j < size(); ++j)
      if (const std::size_t bracket = entries[j].name.find('['); bracket == std::string::npos)
        result.scalars.emplace(entries[j].name, Formula::parameter(j));
      else
        result.arrays[entries[j].name.substr(0, bracket)].push_back(Formula::parameter(j));
    return result;
  }

  Vector
  ParameterSpace::center() const
  {
    Vector point;
    for (const Parameter &p : entries)
      point.push_back(std::clamp(p.logarithmic ? p.lower * std::sqrt(p.upper / p.lower)
                                               : p.lower / 2 + p.upper / 2,
                                 p.lower, p.upper));
    return point;
  }

  void
  ParameterSpace::from_unit_cube(View points) const
  {
    // A block of rows stays in the cache while its columns are mapped.
    constexpr std::size_t block_size = 256;
    for (std::size_t first = 0; first < points.n_rows; first += block_size)
      for (std::size_t j = 0; j < size(); ++j)
        {
          const View values =
            points.rows(first, std::min(block_size, points.n_rows - first)).columns(j, 1);
          const Parameter &p = entries[j];
          if (p.normal)
            map_to_normal(values, p);
          else if (p.logarithmic)
            map_to_range(values, p, [low = std::log(p.lower), high = std::log(p.upper)](double u) {
              return std::exp(low + u * (high - low));
            });
          else
            map_to_range(values, p, [&](double u) { return p.lower + u * (p.upper - p.lower); });
        }
  }

  std::string
  ParameterSpace::describe(const Vector &point) const
  {
    constexpr std::size_t n_max_shown = 30;
    const std::size_t     n_shown     = std::min({size(), point.size(), n_max_shown});
    std::string           text;
    for (std::size_t j = 0; j < n_shown; ++j)
      text += fmt::format("{}{} = {:.12g}", j > 0 ? ", " : "", entries[j].name, point[j]);
    return n_shown < size() ? fmt::format("{} and {} more", text, size() - n_shown) : text;
  }

  void
  ParameterSpace::save(ArchiveWriter archive) const
  {
    Vector                    lower, upper;
    std::vector<std::uint8_t> distributions;
    for (const Parameter &p : entries)
      {
        lower.push_back(p.lower);
        upper.push_back(p.upper);
        distributions.push_back(p.logarithmic ? log_uniform
                                : p.normal    ? truncated_normal
                                              : uniform);
      }
    archive.put_texts("names", names());
    archive.put("lower", lower);
    archive.put("upper", upper);
    archive.put("distributions", distributions);
  }

  ParameterSpace
  ParameterSpace::load(const ArchiveReader &archive)
  {
    const std::vector<std::string> names = archive.texts("names");
    const Vector                   lower = archive.vector("lower"), upper = archive.vector("upper");
    const std::vector<std::uint8_t> distributions = archive.vector<std::uint8_t>("distributions");
    archive.require(lower.size() == names.size() && upper.size() == names.size() &&
                      distributions.size() == names.size(),
                    "the parameters and their ranges differ in number");
    std::vector<Parameter> parameters;
    for (std::size_t j = 0; j < names.size(); ++j)
      {
        archive.require(distributions[j] <= truncated_normal,
                        "a parameter has an unknown distribution");
        parameters.push_back({names[j], lower[j], upper[j], distributions[j] == log_uniform,
                              distributions[j] == truncated_normal});
      }
    ParameterSpace space;
    try
      {
        space = ParameterSpace(std::move(parameters));
      }
    catch (const ExcInvalidInput &)
      {
        archive.require(false, "a parameter has an impossible name or range");
      }
    return space;
  }
} // namespace ersatz
