#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace ersatz::internal
{
  /// A formula as it is written, before names are looked up and sums expanded.
  struct Syntax
  {
    enum class Kind
    {
      number,
      name,
      /// token(children…)
      call,
      /// token[child]
      array_entry,
      negation,
      /// The rest join two or more children with the operators.
      power,
      product,
      sum,
      comparison,
      conjunction,
      disjunction
    };

    Kind kind = Kind::number;

    /// The number or name in the text; for other kinds, the empty place where they start.
    std::string_view              token;
    std::vector<Syntax>           children;
    std::vector<std::string_view> operators;
  };

  /// The tree of @p text, which it points into. @throws ExcInvalidInput.
  [[nodiscard]] Syntax
  parse_syntax(std::string_view text);

  /// Throws ExcInvalidInput about the character of @p text that @p place points to.
  [[noreturn]] void
  refuse_formula(std::string_view text, const char *place, const std::string &cause);
} // namespace ersatz::internal
