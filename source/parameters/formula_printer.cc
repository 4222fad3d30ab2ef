#include <ersatz/parameters/formula_parser.h>

#include "parameters/functions.h"

#include <fmt/core.h>

#include <unordered_map>

namespace ersatz
{
  namespace
  {
    /// How tightly the outermost operator of a formula binds.
    enum Binding
    {
      disjunction,
      conjunction,
      comparison,
      sum,
      product,
      sign,
      power,
      atom
    };

    std::pair<const char *, Binding>
    infix_operator(Operation operation)
    {
      static const std::map<Operation, std::pair<const char *, Binding>> operators = {
        {Operation::logical_or, {" || ", disjunction}},
        {Operation::logical_and, {" && ", conjunction}},
        {Operation::less, {" < ", comparison}},
        {Operation::less_equal, {" <= ", comparison}},
        {Operation::equal, {" == ", comparison}},
        {Operation::not_equal, {" != ", comparison}},
        {Operation::add, {" + ", sum}},
        {Operation::subtract, {" - ", sum}},
        {Operation::multiply, {"*", product}},
        {Operation::divide, {"/", product}},
        {Operation::power, {"^", power}}};
      const auto found = operators.find(operation);
      return found != operators.end() ? found->second
                                      : std::pair<const char *, Binding>(nullptr, atom);
    }

    class Printer
    {
    public:
      Printer(const Symbols &known_symbols, std::size_t max_length)
        : symbols(known_symbols)
        , limit(max_length)
      {
        for (const auto &[name, formula] : symbols.scalars)
          if (!formula.is_constant())
            names.emplace(formula, name);
        for (const auto &[name, entries] : symbols.arrays)
          for (std::size_t i = 0; i < entries.size(); ++i)
            if (!entries[i].is_constant())
              names.emplace(entries[i], fmt::format("{}[{}]", name, i));
      }

      /// Appends @p node, in brackets if it binds less tightly than @p needed.
      void
      print(const Formula &node, int needed, unsigned int depth)
      {
        if (text.size() > limit || depth > 10 * max_formula_nesting)
          text += "...";
        else if (const auto found = names.find(node); found != names.end())
          text += found->second;
        else if (binding_of(node) >= needed)
          print_bare(node, depth + 1);
        else
          {
            text += '(';
            print_bare(node, depth + 1);
            text += ')';
          }
      }

      std::string text;

    private:
      static bool
      is_square(const Formula &node)
      {
        return node.operation() == Operation::multiply && node.operands()[0] == node.operands()[1];
      }

      static Binding
      binding_of(const Formula &node)
      {
        if (node.operation() == Operation::negate || (node.is_constant() && node.value() < 0))
          return sign;
        return is_square(node) ? power : infix_operator(node.operation()).second;
      }

      void
      print_bare(const Formula &node, unsigned int depth)
      {
        const std::vector<Formula> &operands = node.operands();
        const auto [symbol, binding]         = infix_operator(node.operation());
        if (node.is_constant())
          text += fmt::format("{}", node.value());
        else if (operands.empty())
          text += fmt::format("{}[{}]", node.depends_on_position() ? "position" : "parameter",
                              node.index());
        else if (node.operation() == Operation::negate)
          {
            text += '-';
            print(operands[0], power, depth);
          }
        else if (is_square(node))
          {
            print(operands[0], atom, depth);
            text += "^2";
          }
        else if (symbol != nullptr)
          {
            print(operands[0], binding + (binding == power || binding == comparison), depth);
            text += symbol;
            print(operands[1], binding + 1, depth);
          }
        else
          print_call(node, depth);
      }

      void
      print_call(const Formula &node, unsigned int depth)
      {
        const std::vector<Formula> &operands = node.operands();
        std::string                 function = "select";
        for (const auto &[name, operation] : internal::basic_functions())
          if (operation == node.operation())
            function = name;
        if (node.operation() == Operation::select)
          for (const auto &[name, entries] : symbols.arrays)
            if (std::equal(entries.begin(), entries.end(), operands.begin() + 1, operands.end()))
              {
                text += name + '[';
                print(operands[0], disjunction, depth);
                text += ']';
                return;
              }
        text += function;
        for (std::size_t k = 0; k < operands.size(); ++k)
          {
            text += k == 0 ? "(" : ", ";
            print(operands[k], disjunction, depth);
          }
        text += ')';
      }

      const Symbols                           &symbols;
      std::size_t                              limit;
      std::unordered_map<Formula, std::string> names;
    };
  } // namespace

  std::string
  to_string(const Formula &formula, const Symbols &symbols, std::size_t max_length)
  {
    Printer printer(symbols, max_length);
    printer.print(formula, disjunction, 0);
    return printer.text.size() > max_length ? printer.text.substr(0, max_length) + "..."
                                            : printer.text;
  }
} // namespace ersatz
