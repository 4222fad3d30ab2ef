#pragma once

#include <ersatz/parameters/formula.h>

#include <map>
#include <string>
#include <string_view>

namespace ersatz
{
  /// The names that a formula may use, beside `pi` and the functions.
  struct Symbols
  {
    std::map<std::string, Formula>              scalars;
    std::map<std::string, std::vector<Formula>> arrays;
  };

  /// @throws ExcInvalidInput with the formula, the place in it, the cause and the remedy.
  [[nodiscard]] Formula
  parse_formula(std::string_view text, const Symbols &symbols);

  /// @p formula as text, with the names of @p symbols; cut short after @p max_length characters.
  [[nodiscard]] std::string
  to_string(const Formula &formula, const Symbols &symbols, std::size_t max_length = 200);
} // namespace ersatz
