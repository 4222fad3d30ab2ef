#include "parameters/syntax.h"

#include <ersatz/base/exceptions.h>
#include <ersatz/parameters/formula_parser.h>

#include <boost/spirit/home/x3.hpp>
#include <fmt/core.h>

namespace ersatz::internal
{
  namespace
  {
    namespace x3 = boost::spirit::x3;
    using Kind   = Syntax::Kind;

    /// What may have been meant by the text @p rest, where the grammar ends.
    std::string
    advice(std::string_view rest)
    {
      if (rest.empty())
        return "Complete the formula.";
      if (static_cast<unsigned char>(rest[0]) > 127)
        return "Use plain ASCII letters and signs.";
      if (is_name(rest.substr(0, 1)) || rest[0] == '(')
        return "Write * for a product, and leave out units.";
      switch (rest[0])
        {
          case ',':
            return "Write decimals with a point, as in 1.5.";
          case '*':
            return "Write powers with ^.";
          case '=':
          case '&':
          case '|':
            return fmt::format("Write {0}{0} in a condition.", rest[0]);
          default:
            return "Check the brackets and operators.";
        }
    }

    /// Grows the tree as the grammar's actions call it. The grammar never backtracks over one.
    struct Builder
    {
      void
      open(Kind kind, std::string_view token)
      {
        unfinished.push_back({kind, token, {}, {}});
      }

      void
      close()
      {
        Syntax node = std::move(unfinished.back());
        unfinished.pop_back();
        const bool joins_nothing = node.kind >= Kind::power && node.operators.empty();
        unfinished.back().children.push_back(std::move(joins_nothing ? node.children[0] : node));
      }

      [[noreturn]] void
      expected(const char *what, const char *place) const
      {
        refuse_formula(
          text, place,
          fmt::format("expected {}. {}", what, advice(text.substr(place - text.data()))));
      }

      std::string_view    text;
      std::vector<Syntax> unfinished = std::vector<Syntax>(1);
      unsigned int        nesting    = 0;
    };

    /// Matches @p parser and calls @p action with the builder and the text matched.
    template <typename Parser, typename Action>
    auto
    on(const Parser &parser, Action action)
    {
      return x3::omit[x3::raw[parser][([action](auto &context) {
        const auto &range = x3::_attr(context);
        action(x3::get<Builder>(context).get(), std::string_view(range.begin(), range.size()));
      })]];
    }

    template <typename Parser>
    auto
    open_with(const Parser &parser, Kind kind)
    {
      return on(parser, [kind](Builder &tree, std::string_view token) { tree.open(kind, token); });
    }

    template <typename Parser>
    auto
    turn_into(const Parser &parser, Kind kind)
    {
      return on(parser, [kind](Builder &tree, auto) { tree.unfinished.back().kind = kind; });
    }

    template <typename Parser>
    auto
    joiner(const Parser &parser)
    {
      return on(parser, [](Builder &tree, std::string_view token) {
        tree.unfinished.back().operators.push_back(token);
      });
    }

    auto
    missing(const char *what)
    {
      return on(x3::eps, [what](Builder &tree, std::string_view place) {
        tree.expected(what, place.data());
      });
    }

    const auto close = on(x3::eps, [](Builder &tree, auto) { tree.close(); });

    const auto descend = on(x3::eps, [](Builder &tree, std::string_view place) {
      if (tree.nesting++ > max_formula_nesting)
        refuse_formula(tree.text, place.data(),
                       fmt::format("it is nested more than {} deep. Write it with fewer brackets.",
                                   max_formula_nesting));
    });

    const auto ascend = on(x3::eps, [](Builder &tree, auto) { --tree.nesting; });

    template <typename Operand, typename Operators>
    auto
    chain(Kind kind, const Operand &operand, const Operators &operators)
    {
      return open_with(x3::eps, kind) >> operand >> *(joiner(operators) >> operand) >> close;
    }

    const x3::rule<class Primary>     primary;
    const x3::rule<class Factor>      factor;
    const x3::rule<class Product>     product;
    const x3::rule<class Sum>         sum;
    const x3::rule<class Comparison>  comparison;
    const x3::rule<class Conjunction> conjunction;
    const x3::rule<class Expression>  expression;

    const auto blank  = x3::lit(' ') | '\t' | '\r' | '\n';
    const auto digit  = x3::char_('0', '9');
    const auto letter = x3::char_('a', 'z') | x3::char_('A', 'Z') | '_';
    const auto name   = x3::lexeme[letter >> *(letter | digit)];
    const auto number = x3::lexeme[((+digit >> -('.' >> *digit)) | ('.' >> +digit)) >>
                                   -((x3::lit('e') | 'E') >> -(x3::lit('+') | '-') >> +digit)];

    const auto arguments = turn_into(x3::lit('('), Kind::call) >> expression % ',' >>
                           (')' | missing("\",\" or \")\""));
    const auto subscript = turn_into(x3::lit('['), Kind::array_entry) >> expression >>
                           (']' | missing("\"]\""));

    const auto primary_def = (open_with(number, Kind::number) >> close) |
                             (open_with(name, Kind::name) >> -(arguments | subscript) >> close) |
                             ('(' >> expression >> (')' | missing("\")\""))) |
                             missing("a number, a name or \"(\"");

    const auto power = open_with(x3::eps, Kind::power) >> primary >>
                       -(joiner(x3::lit('^')) >> factor) >> close;

    // Every cycle of the grammar passes through here, so this is where nesting is counted.
    const auto factor_def = descend >>
                            ((open_with(x3::lit('-'), Kind::negation) >> factor >> close) |
                             ('+' >> factor) | power) >>
                            ascend;

    const auto product_def = chain(Kind::product, factor, x3::lit('*') | '/');
    const auto sum_def     = chain(Kind::sum, product, x3::lit('+') | '-');
    const auto comparison_def =
      chain(Kind::comparison, sum, x3::lit("<=") | ">=" | "==" | "!=" | '<' | '>');
    const auto conjunction_def = chain(Kind::conjunction, comparison, x3::lit("&&"));
    const auto expression_def  = chain(Kind::disjunction, conjunction, x3::lit("||"));

    BOOST_SPIRIT_DEFINE(primary, factor, product, sum, comparison, conjunction, expression)
  } // namespace

  Syntax
  parse_syntax(std::string_view text)
  {
    if (text.size() > max_formula_length)
      refuse_formula(
        text, text.data() + max_formula_length,
        fmt::format("it is longer than {} characters. Shorten it with sum().", max_formula_length));
    Builder     builder{text};
    const char *first = text.data();
    x3::phrase_parse(
      first, text.data() + text.size(),
      x3::with<Builder>(std::ref(builder))[expression >> (x3::eoi | missing("an operator"))],
      blank);
    return std::move(builder.unfinished[0].children[0]);
  }

  void
  refuse_formula(std::string_view text, const char *place, const std::string &cause)
  {
    constexpr std::size_t margin = 40;
    const std::size_t     offset = place - text.data();
    const std::size_t     first  = offset > margin ? offset - margin : 0;
    throw ExcInvalidInput(fmt::format(
      "In the formula \"{}{}{}\", at {}: {}", first > 0 ? "..." : "",
      text.substr(first, 2 * margin), first + 2 * margin < text.size() ? "..." : "",
      offset < text.size() ? fmt::format("character {}", offset + 1) : "its end", cause));
  }
} // namespace ersatz::internal
