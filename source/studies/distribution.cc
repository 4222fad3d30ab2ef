#include "studies/statistics.h"

#include <ersatz/base/text.h>

#include <fmt/core.h>

#include <cmath>

namespace ersatz
{
  using namespace studies;

  Distribution::Distribution(double lower, double upper, bool logarithmic, std::optional<Bell> bell)
    : low(lower)
    , high(upper)
    , is_logarithmic(logarithmic)
    , shape(bell)
  {
    if (!(low <= high && std::isfinite(high - low)))
      throw ExcInvalidInput(
        fmt::format("[{}, {}] is no interval. Give the lower end first.", low, high));
    if (logarithmic && !(low > 0 && (!bell || bell->median > 0)))
      throw ExcInvalidInput("A logarithmic distribution needs positive ends and a positive median. "
                            "Give such, or choose a uniform or normal one.");
    if (bell && !(bell->deviation > 0))
      throw ExcInvalidInput(fmt::format("The deviation is {}. Give a positive one, or fix the "
                                        "parameter with NAME = VALUE.",
                                        bell->deviation));
    width = logarithmic ? std::log(high / low) : high - low;
    if (!bell || is_fixed())
      return;

    first_score =
      (logarithmic ? std::log(low / bell->median) : low - bell->median) / bell->deviation;
    score_range  = width / bell->deviation;
    share_below  = normal_probability(first_score);
    share_inside = normal_probability(score(1)) - share_below;
    if (!(share_inside > 1e-9))
      throw ExcInvalidInput(fmt::format("Next to nothing of this distribution lies in [{}, {}]. "
                                        "Choose a centre and a deviation that fit that range.",
                                        low, high));
  }

  double
  Distribution::lower() const
  {
    return low;
  }

  double
  Distribution::upper() const
  {
    return high;
  }

  bool
  Distribution::is_fixed() const
  {
    return low == high;
  }

  double
  Distribution::value_at(double fraction) const
  {
    if (fraction >= 1)
      return high;
    return std::clamp(is_logarithmic ? low * std::exp(fraction * width) : low + fraction * width,
                      low, high);
  }

  void
  Distribution::values_at(ConstView fractions, View values) const
  {
    const Distribution own = *this; // No store can change a copy, so it stays in registers.
    for (std::size_t i = 0; i < fractions.n_rows; ++i)
      values(i, 0) = own.value_at(fractions(i, 0));
  }

  double
  Distribution::slope_at(double fraction) const
  {
    return is_logarithmic ? value_at(fraction) * width : width;
  }

  double
  Distribution::fraction_of(double value) const
  {
    return is_fixed() ? 0 : (is_logarithmic ? std::log(value / low) : value - low) / width;
  }

  double
  Distribution::quantile(double probability) const
  {
    if (score_range == 0)
      return probability;
    const double z = normal_quantile(share_below + probability * share_inside);
    return std::clamp((z - first_score) / score_range, 0.0, 1.0);
  }

  double
  Distribution::probability_below(double fraction) const
  {
    return score_range == 0 ? fraction
                            : (normal_probability(score(fraction)) - share_below) / share_inside;
  }

  double
  Distribution::score(double fraction) const
  {
    return first_score + fraction * score_range;
  }

  double
  Distribution::score_slope() const
  {
    return score_range;
  }

  double
  Distribution::density(double fraction) const
  {
    return score_range == 0 ? 1 : normal_density(score(fraction)) * score_range / share_inside;
  }

  double
  Distribution::share_kept() const
  {
    return share_inside;
  }

  std::string
  Distribution::describe() const
  {
    if (is_fixed())
      return fmt::format("{}", low);
    const char *scale = is_logarithmic ? "log" : "";
    return shape ? fmt::format("{}normal({}, {}, {}, {})", scale, shape->median, shape->deviation,
                               low, high)
                 : fmt::format("{}uniform({}, {})", scale, low, high);
  }

  namespace
  {
    [[noreturn]] void
    refuse_form()
    {
      throw ExcInvalidInput("Write NAME = VALUE, NAME in [LOWER, UPPER], or NAME ~ and one of "
                            "uniform(LOWER, UPPER), loguniform(LOWER, UPPER), "
                            "normal(MEAN, DEVIATION[, LOWER, UPPER]) and "
                            "lognormal(MEDIAN, DEVIATION[, LOWER, UPPER]).");
    }

    Vector
    parse_numbers(std::string_view list)
    {
      Vector numbers;
      for (const std::string &part : split_top_level(list, ','))
        numbers.push_back(parse_constant(part));
      return numbers;
    }

    /// The parameter @p name, or the entries of that array.
    std::vector<std::size_t>
    parameters_named(const ParameterSpace &space, const std::string &name)
    {
      std::vector<std::size_t> indices;
      for (std::size_t j = 0; j < space.size(); ++j)
        if (const std::string &own = space.parameters()[j].name;
            own == name || own.substr(0, own.find('[')) == name)
          indices.push_back(j);
      if (indices.empty())
        throw ExcInvalidInput(
          fmt::format("\"{}\" is not a parameter.{}", name, suggest_names(name, space.names())));
      return indices;
    }

    Distribution
    as_sampled(const Parameter &parameter, double lower, double upper)
    {
      return {lower, upper, parameter.logarithmic,
              parameter.normal ? std::optional(Distribution::Bell()) : std::nullopt};
    }

    [[noreturn]] void
    refuse_range(const Parameter &parameter, const std::string &what, const char *remedy)
    {
      throw ExcInvalidInput(fmt::format("{} outside [{}, {}], the range of \"{}\" that the model "
                                        "was built for. {}, or rebuild the model with a wider one.",
                                        what, parameter.lower, parameter.upper, parameter.name,
                                        remedy));
    }

    void
    check_inside(const Parameter &parameter, const Vector &ends)
    {
      for (const double end : ends)
        if (end < parameter.lower || end > parameter.upper)
          refuse_range(parameter, fmt::format("{} is", end), "Keep to that range");
    }

    Distribution
    from_family(const Parameter &parameter, const std::string &family, const Vector &numbers)
    {
      const bool logarithmic = family.rfind("log", 0) == 0;
      const bool is_normal   = family == "normal" || family == "lognormal";
      if (numbers.size() != 2 && !(is_normal && numbers.size() == 4))
        refuse_form();
      const Vector ends(numbers.end() - 2, numbers.end());
      if (!is_normal || numbers.size() == 4)
        check_inside(parameter, ends);
      if (!is_normal)
        return family == "in" ? as_sampled(parameter, ends[0], ends[1])
                              : Distribution(ends[0], ends[1], logarithmic);

      const Distribution::Bell bell = {numbers[0], numbers[1]};
      if (numbers.size() == 4)
        return {ends[0], ends[1], logarithmic, bell};
      check_inside(parameter, {bell.median});
      const double       lower = logarithmic && parameter.lower <= 0
                                   ? bell.median * std::exp(-9 * std::abs(bell.deviation))
                                   : parameter.lower;
      const Distribution result(lower, parameter.upper, logarithmic, bell);
      if (result.share_kept() < 0.99)
        refuse_range(parameter, fmt::format("{:.3g}% of it lies", 100 * (1 - result.share_kept())),
                     "Narrow it, add the two ends at which to cut it off");
      return result;
    }

    void
    fix(const ParameterSpace           &space,
        const std::vector<std::size_t> &indices,
        const Vector                   &values,
        std::vector<Distribution>      &distributions)
    {
      if (values.size() != 1 && values.size() != indices.size())
        throw ExcInvalidInput(fmt::format("There are {} values for {} parameter(s). Give one, or "
                                          "one for each entry of an array; write decimal points.",
                                          values.size(), indices.size()));
      for (std::size_t i = 0; i < indices.size(); ++i)
        {
          const double value = values[values.size() == 1 ? 0 : i];
          check_inside(space.parameters()[indices[i]], {value});
          distributions[indices[i]] = {value, value, false};
        }
    }

    void
    apply_statement(const ParameterSpace      &space,
                    std::string_view           statement,
                    std::vector<Distribution> &distributions)
    {
      const std::size_t name_end = statement.find_first_of("~= \t");
      if (name_end == std::string::npos)
        refuse_form();
      const auto indices    = parameters_named(space, std::string(statement.substr(0, name_end)));
      std::string_view rest = trim(statement.substr(name_end));
      const char       sign = rest.front();
      if (sign == '~' || sign == '=')
        rest = trim(rest.substr(1));

      const std::size_t opening = rest.find_first_of("([");
      std::string       family  = lower_case(trim(rest.substr(0, opening)));
      family.erase(std::remove(family.begin(), family.end(), '-'), family.end());
      const std::vector<std::string> families = {"in", "uniform", "loguniform", "normal",
                                                 "lognormal"};
      const bool is_family = std::find(families.begin(), families.end(), family) != families.end();
      if (!is_family && sign == '=')
        return fix(space, indices, parse_numbers(rest), distributions);
      if (!is_family || opening == std::string::npos || (rest.back() != ')' && rest.back() != ']'))
        refuse_form();
      const Vector numbers = parse_numbers(rest.substr(opening + 1, rest.size() - opening - 2));
      for (const std::size_t j : indices)
        distributions[j] = from_family(space.parameters()[j], family, numbers);
    }
  } // namespace

  std::vector<Distribution>
  parse_distributions(const ParameterSpace &space, const std::vector<std::string> &statements)
  {
    std::vector<Distribution> distributions;
    for (const Parameter &parameter : space.parameters())
      distributions.push_back(as_sampled(parameter, parameter.lower, parameter.upper));
    for (const std::string &text : statements)
      for (const std::string &statement : split_top_level(text, ';'))
        try
          {
            if (!statement.empty())
              apply_statement(space, statement, distributions);
          }
        catch (const ExcInvalidInput &error)
          {
            throw ExcInvalidInput(fmt::format("In \"{}\": {}", statement, error.what()));
          }
    return distributions;
  }
} // namespace ersatz
