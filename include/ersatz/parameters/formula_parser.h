#pragma once

#include <ersatz/parameters/formula.h>

#include <map>
#include <string>
#include <string_view>

namespace ersatz
{
  /// The most characters in a formula.
  inline constexpr std::size_t max_formula_length = 1000000;

  /// The deepest nesting of brackets, signs and powers.
  inline constexpr unsigned int max_formula_nesting = 200;

  /// The most numbers, names and operations in a formula once its sums are written out.
  inline constexpr std::size_t max_formula_size = 1000000;

  /// The names that a formula may use, beside `pi` and the functions.
  struct Symbols
  {
    std::map<std::string, Formula>              scalars;
    std::map<std::string, std::vector<Formula>> arrays;
  };

  /// Whether @p text is made of ASCII letters, digits and `_`, and does not start with a digit.
  [[nodiscard]] bool
  is_name(std::string_view text);

  /// @throws ExcInvalidInput with the formula, the place in it, the cause and the remedy.
  [[nodiscard]] Formula
  parse_formula(std::string_view text, const Symbols &symbols);

  /// The value of a formula. @throws ExcInvalidInput also unless that is a finite constant.
  [[nodiscard]] double
  parse_constant(std::string_view text, const Symbols &symbols = {});

  /// @p formula as text, with the names of @p symbols; cut short after @p max_length characters.
  [[nodiscard]] std::string
  to_string(const Formula &formula, const Symbols &symbols, std::size_t max_length = 200);
} // namespace ersatz
