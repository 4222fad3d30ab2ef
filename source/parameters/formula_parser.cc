#include <ersatz/base/text.h>
#include <ersatz/parameters/formula_parser.h>

#include "parameters/functions.h"
#include "parameters/operations.h"
#include "parameters/syntax.h"

#include <boost/math/constants/constants.hpp>
#include <fmt/core.h>

#include <algorithm>
#include <charconv>

namespace ersatz
{
  namespace
  {
    using internal::Syntax;
    using Kind = Syntax::Kind;
    using O    = Operation;

    Formula
    call(Operation operation, const Formula &a)
    {
      return Formula::apply(operation, {a});
    }

    Formula
    angle(const Formula &y, const Formula &x)
    {
      return Formula::apply(O::atan2, {y, x});
    }

    /// Functions of one argument that are written in terms of the operations.
    const std::map<std::string, Formula (*)(const Formula &)> &
    derived_functions()
    {
      static const std::map<std::string, Formula (*)(const Formula &)> functions = {
        {"asin", [](const Formula &a) { return angle(a, call(O::sqrt, 1 - a * a)); }},
        {"acos", [](const Formula &a) { return angle(call(O::sqrt, 1 - a * a), a); }},
        {"atan", [](const Formula &a) { return angle(a, 1); }},
        {"sinh",
         [](const Formula &a) {
           return call(O::tanh, a / 2) * (1 + (call(O::exp, a) + call(O::exp, -a)) / 2);
         }},
        {"cosh", [](const Formula &a) { return (call(O::exp, a) + call(O::exp, -a)) / 2; }},
        {"log10", [](const Formula &a) { return call(O::log, a) / std::log(10.); }},
        {"ceil", [](const Formula &a) { return -call(O::floor, -a); }}};
      return functions;
    }

    template <typename Map>
    void
    append_keys(const Map &map, std::vector<std::string> &keys)
    {
      for (const auto &entry : map)
        keys.push_back(entry.first);
    }

    /// Looks up the names in a syntax tree and expands its sums.
    class Expander
    {
    public:
      Expander(std::string_view formula_text, const Symbols &known_symbols)
        : text(formula_text)
        , symbols(known_symbols)
      {}

      Formula
      expand(const Syntax &node)
      {
        spend(node, 1);
        switch (node.kind)
          {
            case Kind::number:
              return number(node);
            case Kind::name:
              return scalar(node);
            case Kind::call:
              return function(node);
            case Kind::array_entry:
              return array_entry(node);
            case Kind::negation:
              return -expand(node.children[0]);
            case Kind::power:
              return Formula::apply(O::power, expand_children(node));
            case Kind::product:
              return chain(node, 0, node.children.size(), O::multiply, O::divide);
            case Kind::sum:
              return chain(node, 0, node.children.size(), O::add, O::subtract);
            case Kind::comparison:
              return comparison(node);
            default:
              return logic(node);
          }
      }

    private:
      [[noreturn]] void
      refuse(const Syntax &node, const std::string &cause) const
      {
        internal::refuse_formula(text, node.token.data(), cause);
      }

      void
      spend(const Syntax &node, double n_items)
      {
        size += n_items;
        if (size > max_formula_size)
          refuse(node,
                 fmt::format("with its sums written out, it has more than {} numbers, names and "
                             "operations. Use fewer terms.",
                             max_formula_size));
      }

      std::vector<Formula>
      expand_children(const Syntax &node)
      {
        std::vector<Formula> formulas;
        for (const Syntax &child : node.children)
          formulas.push_back(expand(child));
        return formulas;
      }

      Formula
      number(const Syntax &node) const
      {
        const std::string_view digits = node.token;
        double                 value  = 0;
        if (std::from_chars(digits.data(), digits.data() + digits.size(), value).ec != std::errc())
          refuse(node, "the number is beyond the range of double precision. Change the units.");
        return value;
      }

      Formula
      scalar(const Syntax &node) const
      {
        const std::string name(node.token);
        for (auto index = sum_indices.rbegin(); index != sum_indices.rend(); ++index)
          if (index->first == name)
            return index->second;
        if (const auto found = symbols.scalars.find(name); found != symbols.scalars.end())
          return found->second;
        if (symbols.arrays.count(name) > 0)
          refuse(node, fmt::format("\"{0}\" is an array. Name an entry, such as {0}[0].", name));

        const std::string lower = lower_case(name);
        if (lower == "pi")
          return boost::math::double_constants::pi;
        if (const auto found = symbols.scalars.find(lower);
            found != symbols.scalars.end() && found->second.operation() == O::position)
          return found->second;
        refuse_unknown_name(node);
      }

      [[noreturn]] void
      refuse_unknown_name(const Syntax &node) const
      {
        std::vector<std::string> known;
        append_keys(sum_indices, known);
        append_keys(symbols.scalars, known);
        append_keys(symbols.arrays, known);
        known.emplace_back("pi");
        std::sort(known.begin(), known.end());
        known.erase(std::unique(known.begin(), known.end()), known.end());
        refuse(node, fmt::format("the name \"{}\" is unknown.{}", node.token,
                                 suggest_names(node.token, known)));
      }

      Formula
      array_entry(const Syntax &node)
      {
        const std::string name(node.token);
        const auto        found = symbols.arrays.find(name);
        if (found == symbols.arrays.end() && symbols.scalars.count(name) > 0)
          refuse(node, fmt::format("\"{}\" is not an array. Leave out the index.", name));
        if (found == symbols.arrays.end())
          refuse_unknown_name(node);

        const std::vector<Formula> &entries = found->second;
        const Formula               index   = expand(node.children[0]);
        if (!index.is_constant())
          {
            spend(node, entries.size());
            std::vector<Formula> operands = {index};
            operands.insert(operands.end(), entries.begin(), entries.end());
            return Formula::apply(O::select, std::move(operands));
          }
        const std::size_t picked =
          internal::picked_operand(O::select, index.value(), entries.size() + 1);
        if (picked == 0)
          refuse(node, fmt::format("there is no {}[{}]. Use a whole index from 0 to {}.", name,
                                   index.value(), entries.size() - 1));
        return entries[picked - 1];
      }

      /// Children @p first to @p last - 1, as if the first had no operator before it. Short runs
      /// are taken from the left, as they are written; long ones are balanced.
      Formula
      chain(const Syntax &node,
            std::size_t   first,
            std::size_t   last,
            Operation     direct,
            Operation     inverse)
      {
        constexpr std::size_t longest_run = 8;
        if (last - first == 1)
          return expand(node.children[first]);
        const auto is_inverted = [&](std::size_t k) {
          return k > 0 && (node.operators[k - 1] == "-" || node.operators[k - 1] == "/");
        };
        const std::size_t middle = last - first <= longest_run ? last - 1 : (first + last) / 2;
        return Formula::apply(is_inverted(first) == is_inverted(middle) ? direct : inverse,
                              {chain(node, first, middle, direct, inverse),
                               chain(node, middle, last, direct, inverse)});
      }

      Formula
      comparison(const Syntax &node)
      {
        if (node.operators.size() > 1)
          refuse(node, "comparisons cannot be chained. Write a < b && b < c.");
        const std::string_view sign  = node.operators[0];
        std::vector<Formula>   sides = expand_children(node);
        if (sign == "==" || sign == "!=")
          return Formula::apply(sign == "==" ? O::equal : O::not_equal, std::move(sides));
        if (sign[0] == '>')
          std::swap(sides[0], sides[1]);
        return Formula::apply(sign.size() == 1 ? O::less : O::less_equal, std::move(sides));
      }

      /// Stops at a constant that decides, so that `i > 0 && k[i - 1] > 0` is sound in a sum.
      Formula
      logic(const Syntax &node)
      {
        const bool           is_or = node.kind == Kind::disjunction;
        std::vector<Formula> conditions;
        for (const Syntax &child : node.children)
          {
            conditions.push_back(expand(child));
            if (conditions.back().is_constant() && conditions.back().is_zero() != is_or)
              return is_or ? 1 : 0;
          }
        return fold(is_or ? O::logical_or : O::logical_and, conditions);
      }

      void
      require_arguments(const Syntax &node, bool are_right, const char *wanted) const
      {
        if (!are_right)
          refuse(node, fmt::format(
                         "{} takes {}, not {}. Commas separate arguments; decimals have a point.",
                         node.token, wanted, node.children.size()));
      }

      Formula
      function(const Syntax &node)
      {
        const std::string name = lower_case(node.token);
        if (name == "sum")
          return sum(node);
        if (const auto found = derived_functions().find(name); found != derived_functions().end())
          {
            require_arguments(node, node.children.size() == 1, "1 argument");
            return found->second(expand(node.children[0]));
          }
        const auto found = internal::basic_functions().find(name);
        if (found == internal::basic_functions().end())
          refuse_unknown_function(node);

        const Operation operation = found->second;
        if (operation == O::choose)
          return choice(node);
        if (operation == O::min || operation == O::max)
          {
            require_arguments(node, node.children.size() >= 2, "2 or more arguments");
            return fold(operation, expand_children(node));
          }
        require_arguments(node, internal::accepts(operation, node.children.size()),
                          internal::accepts(operation, 1) ? "1 argument" : "2 arguments");
        return Formula::apply(operation, expand_children(node));
      }

      [[noreturn]] void
      refuse_unknown_function(const Syntax &node) const
      {
        const std::string name(node.token);
        if (symbols.arrays.count(name) > 0)
          refuse(node, fmt::format("\"{0}\" is an array. Write its entries as {0}[0].", name));
        if (symbols.scalars.count(name) > 0)
          refuse(node, fmt::format("\"{}\" is not a function. Write * for a product.", name));
        std::vector<std::string> known = {"sum"};
        append_keys(internal::basic_functions(), known);
        append_keys(derived_functions(), known);
        refuse(node,
               fmt::format("the function \"{}\" is unknown.{}", name, suggest_names(name, known)));
      }

      /// Skips a branch that a constant rules out, so that `if(i > 0, k[i - 1], 0)` is sound.
      Formula
      choice(const Syntax &node)
      {
        require_arguments(node, node.children.size() == 3, "3 arguments (condition, a, b)");
        const Formula condition = expand(node.children[0]);
        if (condition.is_constant())
          return expand(node.children[condition.is_zero() ? 2 : 1]);
        return Formula::apply(O::choose,
                              {condition, expand(node.children[1]), expand(node.children[2])});
      }

      double
      sum_limit(const Syntax &node)
      {
        const Formula limit = expand(node);
        if (!limit.is_constant() || !internal::is_whole(limit.value()) || std::isinf(limit.value()))
          refuse(node, "the limits of a sum must be whole numbers. Use numbers, constants and the "
                       "indices of outer sums.");
        return limit.value();
      }

      Formula
      sum(const Syntax &node)
      {
        require_arguments(node, node.children.size() == 4,
                          "4 arguments (index, first, last, term)");
        if (node.children[0].kind != Kind::name)
          refuse(node.children[0],
                 "a sum starts with the name of its index, as in sum(i, 0, 3, k[i]).");
        const double first   = sum_limit(node.children[1]);
        const double n_terms = sum_limit(node.children[2]) - first + 1;
        if (n_terms <= 0)
          return 0;
        spend(node, n_terms);

        std::vector<Formula> terms;
        sum_indices.emplace_back(node.children[0].token, first);
        while (terms.size() < n_terms)
          {
            sum_indices.back().second = first + terms.size();
            terms.push_back(expand(node.children[3]));
          }
        sum_indices.pop_back();
        return fold(O::add, terms);
      }

      std::string_view                            text;
      const Symbols                              &symbols;
      std::vector<std::pair<std::string, double>> sum_indices;
      double                                      size = 0;
    };
  } // namespace

  bool
  is_name(std::string_view text)
  {
    const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
    return !text.empty() && !is_digit(text[0]) &&
           std::all_of(text.begin(), text.end(), [&](char c) {
             return is_digit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
           });
  }

  Formula
  parse_formula(std::string_view text, const Symbols &symbols)
  {
    return Expander(text, symbols).expand(internal::parse_syntax(text));
  }

  double
  parse_constant(std::string_view text, const Symbols &symbols)
  {
    const Formula formula = parse_formula(text, symbols);
    if (!formula.is_constant() || !std::isfinite(formula.value()))
      internal::refuse_formula(text, text.data(),
                               "its value is not a finite number. Use only numbers and constants, "
                               "and look for a division by zero.");
    return formula.value();
  }
} // namespace ersatz
