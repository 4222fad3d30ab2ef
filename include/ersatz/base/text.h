#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace ersatz
{
  [[nodiscard]] std::string_view
  trim(std::string_view text);
  [[nodiscard]] std::string
  lower_case(std::string_view text);

  /// The trimmed parts of @p text between those @p separator that are outside brackets and quotes.
  /// A blank text has no parts; otherwise empty parts are kept.
  [[nodiscard]] std::vector<std::string>
  split_top_level(std::string_view text, char separator);

  /// For a message about the unknown @p name: " Did you mean …?" if one of @p known is near, and
  /// then " The names are: …", cut short if there are very many.
  [[nodiscard]] std::string
  suggest_names(std::string_view name, const std::vector<std::string> &known);

  /// All the bytes of a file. @throws ExcInvalidInput with the system's reason.
  [[nodiscard]] std::string
  read_file(const std::filesystem::path &path);
} // namespace ersatz
