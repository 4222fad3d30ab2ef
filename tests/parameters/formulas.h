#pragma once

#include <ersatz/parameters/formula_parser.h>
#include <ersatz/parameters/parameter_space.h>

#include <random>

namespace ersatz::tests
{
  /// @p text with the names of @p space, and x and y.
  inline Formula
  parse_in(const ParameterSpace &space, const std::string &text)
  {
    Symbols symbols      = space.symbols();
    symbols.scalars["x"] = Formula::position(0);
    symbols.scalars["y"] = Formula::position(1);
    return parse_formula(text, symbols);
  }

  /// A formula in @p variables that may use any operation, and is often undefined somewhere.
  inline Formula
  random_formula(std::mt19937 &random, const std::vector<Formula> &variables, unsigned int depth)
  {
    if (depth == 0)
      return random() % 4 > 0 ? variables[random() % variables.size()] : (random() % 11 - 4.) / 2;
    const auto operation = Operation(int(Operation::add) +
                                     random() % (int(Operation::select) - int(Operation::add) + 1));
    const bool is_unary  = operation == Operation::negate ||
                          (operation >= Operation::sin && operation <= Operation::floor);
    std::vector<Formula> operands(is_unary ? 1 : operation >= Operation::choose ? 3 : 2);
    for (Formula &operand : operands)
      operand = random_formula(random, variables, random() % depth);
    if (operation == Operation::select)
      operands[0] = Formula::apply(Operation::floor, {operands[0]});
    return Formula::apply(operation, operands);
  }
} // namespace ersatz::tests
