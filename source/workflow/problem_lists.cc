#include "workflow/problem_lists.h"

#include <ersatz/base/text.h>

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

namespace ersatz::internal
{
  namespace
  {
    constexpr unsigned int max_modes      = 1000;
    constexpr double       max_smoothness = 50;

    template <typename... Arguments>
    [[noreturn]] void
    refuse(fmt::format_string<Arguments...> format, Arguments &&...arguments)
    {
      throw ExcInvalidInput(fmt::format(format, std::forward<Arguments>(arguments)...));
    }

    template <typename Value>
    Value
    look_up(const std::map<std::string, Value> &table, const std::string &word, const char *kind)
    {
      if (const auto found = table.find(lower_case(word)); found != table.end())
        return found->second;
      std::vector<std::string> known;
      for (const auto &entry : table)
        known.push_back(entry.first);
      refuse("\"{:.80}\" is not {}.{}", word, kind, suggest_names(word, known));
    }

    std::vector<std::string>
    items_of(const Setting &setting)
    {
      if (std::count(setting.value.begin(), setting.value.end(), '"') % 2 != 0)
        refuse("A quotation mark has no partner. Close the quoted name.");
      std::vector<std::string> items = split_top_level(setting.value, ';');
      items.erase(std::remove(items.begin(), items.end(), ""), items.end());
      return items;
    }

    /// The two sides of `name = text`.
    std::pair<std::string, std::string>
    split_definition(std::string_view item, const char *example)
    {
      const std::size_t equals = item.find('=');
      if (equals == item.npos)
        refuse("\"{:.80}\" has no \"=\". Write, for example, \"{}\".", item, example);
      return {std::string(trim(item.substr(0, equals))),
              std::string(trim(item.substr(equals + 1)))};
    }

    struct Call
    {
      std::string              function;
      std::vector<std::string> arguments;
    };

    /// Whether the bracket that starts @p text is closed by its last character.
    bool
    closes_at_end(std::string_view text)
    {
      const std::vector<std::string> inside_and_after = split_top_level(text.substr(1), ')');
      return inside_and_after.size() == 2 && inside_and_after[1].empty();
    }

    /// `function(arguments)`, or `function` alone.
    Call
    split_call(std::string_view text)
    {
      const std::size_t open = text.find('(');
      const bool        is_one_call =
        open == text.npos ? text.find('=') == text.npos : closes_at_end(text.substr(open));
      if (!is_one_call)
        refuse(
          "\"{:.80}\" is not one call. Close its brackets, and put \";\" before the next name.",
          text);
      if (open == text.npos)
        return {std::string(text), {}};
      return {std::string(trim(text.substr(0, open))),
              split_top_level(text.substr(open + 1, text.size() - open - 2), ',')};
    }

    Where
    parse_where(const std::vector<std::string> &names)
    {
      Where where;
      for (std::string_view name : names)
        {
          const std::string word = lower_case(name.substr(0, name.find_first_of(" \t")));
          if (word.size() < name.size() && (word == "region" || word == "boundary"))
            {
              const Where::Kind kind =
                word == "region" ? Where::Kind::region : Where::Kind::boundary;
              if (where.kind != Where::Kind::any && where.kind != kind)
                refuse("Regions and boundaries are mixed. Name only one kind.");
              where.kind = kind;
              name       = trim(name.substr(word.size()));
            }
          if (name == "*" && names.size() > 1)
            refuse("\"*\" stands for all the rest. Leave out the names beside it.");
          if (unquote(name).empty())
            refuse("The name of a part of the mesh is empty. Remove the stray comma or quotes.");
          where.rest = name == "*";
          if (!where.rest)
            where.names.push_back(unquote(name));
        }
      return where;
    }

    Entry
    parse_entry(const std::string &item, const Symbols &symbols, const FormulaCounts &counts)
    {
      const std::vector<std::string> sides = split_top_level(item, ':');
      if (sides.size() > 2 || sides[0].empty())
        refuse("Cannot read \"{:.80}\". Write \"where: formulas\", with \";\" before the next, and "
               "quotes around a name that has a colon.",
               item);
      Entry entry;
      if (sides.size() == 2)
        entry.where = parse_where(split_top_level(sides[0], ','));

      const std::vector<std::string> texts = split_top_level(sides.back(), ',');
      if (std::count(counts.allowed.begin(), counts.allowed.end(), texts.size()) == 0)
        refuse("\"{:.80}\" has {} formula{}. Give {}. Commas separate formulas; write decimals "
               "with a point, as in 1.5.",
               item, texts.size(), texts.size() == 1 ? "" : "s", counts.description);
      for (const std::string &text : texts)
        if (counts.allows_free && lower_case(text) == "free")
          entry.formulas.emplace_back();
        else
          entry.formulas.emplace_back(parse_formula(text, symbols));
      return entry;
    }

    double
    parse_positive(const std::string &key, std::string_view text, const Symbols &constants)
    {
      const double value = parse_constant(text, constants);
      if (value <= 0)
        refuse("{} is {}. Make it positive.", key, value);
      return value;
    }

    /// One length, or a list in square brackets.
    Vector
    parse_lengths(const std::string &text, const Symbols &constants)
    {
      if (text.empty() || text.front() != '[' || text.back() != ']')
        return {parse_positive("length", text, constants)};
      Vector lengths;
      for (const std::string &length : split_top_level(text.substr(1, text.size() - 2), ','))
        lengths.push_back(parse_positive("length", length, constants));
      if (lengths.size() > 3)
        refuse("There are {} lengths. Give one, or one per axis.", lengths.size());
      return lengths;
    }

    RandomField
    parse_covariance(const Call &call, const Symbols &constants)
    {
      using Covariance = RandomField::Covariance;
      RandomField field;
      field.covariance =
        look_up<Covariance>({{"matern", Covariance::matern},
                             {"exponential", Covariance::matern},
                             {"squared exponential", Covariance::squared_exponential}},
                            call.function, "a covariance");

      std::map<std::string, std::string> arguments = {
        {"length", ""}, {"modes", ""}, {"deviation", ""}};
      if (lower_case(call.function) == "matern")
        arguments["nu"] = "";
      else
        field.smoothness = 0.5;
      for (const std::string &argument : call.arguments)
        {
          const auto [key, value] = split_definition(argument, "length=0.2");
          if (!look_up(arguments, key, "an argument of this covariance").empty())
            refuse("{} is given twice. Give it once.", key);
          arguments[lower_case(key)] = value;
        }

      field.lengths =
        arguments["length"].empty() ? Vector() : parse_lengths(arguments["length"], constants);
      if (field.lengths.empty() || arguments["modes"].empty())
        refuse(
          "A random field needs a length and a number of modes, as in {}(length=0.2, modes=20).",
          call.function);
      field.n_modes = at_origin(
        "modes", [&] { return parse_count(arguments["modes"], constants, 1, max_modes); });
      if (!arguments["deviation"].empty())
        field.deviation = parse_positive("deviation", arguments["deviation"], constants);
      if (!arguments["nu"].empty())
        field.smoothness = parse_positive("nu", arguments["nu"], constants);
      if (field.smoothness > max_smoothness)
        refuse("nu is above {}. Use the squared exponential, which is its limit.", max_smoothness);
      return field;
    }

    /// The quantities of @p physics, by all their spellings.
    std::map<std::string, std::string>
    quantities_of(Physics physics)
    {
      std::map<std::string, std::string> quantities = {{"u", "u"}};
      if (physics == Physics::diffusion)
        return quantities;
      const std::string axes = physics == Physics::elasticity ? "xyz" : "xy";
      for (const char i : axes)
        {
          quantities[std::string("u_") + i] = std::string("u_") + i;
          for (const char j : axes)
            quantities[fmt::format("stress_{}{}", i, j)] =
              fmt::format("stress_{}{}", std::min(i, j), std::max(i, j));
        }
      quantities.insert({{"stress_zz", "stress_zz"}, {"von_mises", "von_mises"}});
      return quantities;
    }

    OutputRequest
    parse_output(const Call &call, const Symbols &constants, Physics physics)
    {
      using Kind = OutputRequest::Kind;
      OutputRequest output;
      output.kind = look_up<Kind>({{"mean", Kind::mean},
                                   {"integral", Kind::integral},
                                   {"value", Kind::value},
                                   {"compliance", Kind::compliance},
                                   {"flux", Kind::flux},
                                   {"reaction", Kind::reaction},
                                   {"maximum", Kind::maximum}},
                                  call.function, "a kind of output");
      if (output.kind == (physics == Physics::diffusion ? Kind::reaction : Kind::flux))
        refuse("This physics has no such output. Use flux() for diffusion and reaction() for "
               "elasticity.");
      if (output.kind == Kind::compliance && !call.arguments.empty())
        refuse("The compliance is that of the whole body. Leave out the arguments.");

      std::vector<std::string> rest = call.arguments;
      if (output.kind != Kind::compliance && output.kind != Kind::flux)
        {
          std::map<std::string, std::string> directions = {{"x", "x"}, {"y", "y"}};
          if (physics == Physics::elasticity)
            directions["z"] = "z";
          const std::string first = rest.empty() ? "" : rest[0];
          output.quantity         = output.kind == Kind::reaction
                                      ? look_up(directions, first, "a direction, which must come first")
                                      : look_up(quantities_of(physics), first,
                                                "a quantity of this physics, which must come first");
          rest.erase(rest.begin());
        }

      if (output.kind != Kind::value)
        output.where = parse_where(rest);
      else if (rest.size() != 2 && rest.size() != 3)
        refuse("A point has 2 or 3 coordinates, not {}. Write, for example, value(u, 0.5, 0.25).",
               rest.size());
      else
        for (const std::string &coordinate : rest)
          output.point.push_back(parse_constant(coordinate, constants));
      return output;
    }

    /// The columns that every table of results has.
    const std::set<std::string> fixed_columns = {"error_bound", "error_estimate", "method"};
  } // namespace

  unsigned int
  parse_count(std::string_view text,
              const Symbols   &constants,
              unsigned int     lowest,
              unsigned int     highest)
  {
    const double count = parse_constant(text, constants);
    if (count < lowest || count > highest || std::floor(count) != count)
      refuse("{} is not possible. Give a whole number from {} to {}.", count, lowest, highest);
    return static_cast<unsigned int>(count);
  }

  void
  check_new_name(const std::string &name, const Symbols &taken)
  {
    if (!is_name(name))
      refuse("\"{:.80}\" cannot be a name. Use ASCII letters, digits and _, and no digit first.",
             name);
    if (name == "x" || name == "y" || name == "z" || name == "pi" || name == "free" ||
        fixed_columns.count(name) > 0)
      refuse("The name \"{}\" has a fixed meaning. Choose another.", name);
    if (taken.scalars.count(name) + taken.arrays.count(name) > 0)
      refuse("The name \"{}\" is declared twice. Rename one of them.", name);
  }

  Symbols
  parse_constants(const Setting &setting)
  {
    Symbols constants;
    for (const std::string &item : items_of(setting))
      {
        const auto [name, text] = split_definition(item, "T_air = 25; L = 0.1");
        check_new_name(name, constants);
        if (text.find(',') != std::string::npos &&
            split_top_level(split_top_level(text, ',').back(), '=').size() == 2)
          refuse("\"{:.80}\" holds several constants. Put \";\" between them.", item);
        constants.scalars.emplace(name, parse_constant(text, constants));
      }
    return constants;
  }

  std::vector<RandomField>
  parse_random_fields(const Setting &setting, const Symbols &constants)
  {
    std::vector<RandomField> fields;
    for (const std::string &item : items_of(setting))
      {
        const auto [name, text] = split_definition(item, "g = matern(length=0.2, modes=20)");
        check_new_name(name, constants);
        fields.push_back(parse_covariance(split_call(text), constants));
        fields.back().name   = name;
        fields.back().origin = setting.origin;
      }
    return fields;
  }

  std::vector<Entry>
  parse_entries(const Setting &setting, const Symbols &symbols, const FormulaCounts &counts)
  {
    std::vector<Entry> entries;
    unsigned int       n_unplaced = 0;
    for (const std::string &item : items_of(setting))
      {
        entries.push_back(parse_entry(item, symbols, counts));
        entries.back().origin = setting.origin;
        if (entries.back().where.names.empty() && ++n_unplaced > 1)
          refuse("Two parts of the list apply everywhere. Put \"where:\" before \"{:.80}\".", item);
      }
    return entries;
  }

  std::vector<OutputRequest>
  parse_outputs(const Setting &setting, const Symbols &constants, const Problem &problem)
  {
    std::set<std::string> columns = fixed_columns;
    for (const std::string &name : problem.space.names())
      columns.insert(name.substr(0, name.find('[')));

    std::vector<OutputRequest> outputs;
    for (const std::string &item : items_of(setting))
      {
        const std::pair<std::string, std::string> sides =
          split_definition(item, "average = mean(u)");
        const std::string &name = sides.first;
        if (!is_name(name) || name == "pi")
          refuse("\"{:.80}\" cannot name an output. Use ASCII letters, digits and _, no digit "
                 "first, and not pi.",
                 name);
        for (const char *ending : {"", "_bound", "_estimate"})
          if (!columns.insert(name + ending).second)
            refuse("With the output \"{0}\", the name \"{0}{1}\" would stand for two columns of "
                   "the results. Rename the output.",
                   name, ending);
        outputs.push_back(at_origin(fmt::format("In the output \"{}\"", name), [&] {
          return parse_output(split_call(sides.second), constants, problem.physics);
        }));
        outputs.back().name   = name;
        outputs.back().origin = setting.origin;
      }
    return outputs;
  }
} // namespace ersatz::internal
