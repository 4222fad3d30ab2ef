#pragma once

#include <ersatz/fem/problem.h>

#include "workflow/problem_entries.h"

// The lists that the entries of a problem file hold. These functions throw ExcInvalidInput with the
// cause and the remedy; the caller adds the origin.
namespace ersatz::internal
{
  /// A whole number from @p lowest to @p highest, which may be a formula of @p constants.
  [[nodiscard]] unsigned int
  parse_count(std::string_view text,
              const Symbols   &constants,
              unsigned int     lowest,
              unsigned int     highest);

  /// Refuses @p name if it is no name, or one that formulas already know.
  void
  check_new_name(const std::string &name, const Symbols &taken);

  /// `name = formula; …`, where a formula may use the constants before it.
  [[nodiscard]] Symbols
  parse_constants(const Setting &setting);

  /// `name = covariance(key=value, …); …`. The fields' first parameters are left to the caller.
  [[nodiscard]] std::vector<RandomField>
  parse_random_fields(const Setting &setting, const Symbols &constants);

  /// What may follow each `where:` of a list.
  struct FormulaCounts
  {
    std::vector<std::size_t> allowed;

    /// Such as "two formulas, h and the ambient value".
    std::string description;
    bool        allows_free = false;
  };

  /// `where: formulas; …`
  [[nodiscard]] std::vector<Entry>
  parse_entries(const Setting &setting, const Symbols &symbols, const FormulaCounts &counts);

  /// `name = kind(arguments); …`, whose columns must differ from each other and the parameters'.
  [[nodiscard]] std::vector<OutputRequest>
  parse_outputs(const Setting &setting, const Symbols &constants, const Problem &problem);
} // namespace ersatz::internal
