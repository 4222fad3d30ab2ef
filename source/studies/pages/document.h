#pragma once

#include <ersatz/base/matrix.h>

#include <string>
#include <variant>

namespace ersatz::studies
{
  struct Heading
  {
    std::string text;
    bool        is_major = false;
  };

  struct Paragraph
  {
    std::string text;
    bool        is_warning = false;
  };

  /// Text whose lines and spaces matter.
  struct Listing
  {
    std::string text;
  };

  using Cells = std::vector<std::string>;

  /// The first row is the header.
  struct Table
  {
    std::vector<Cells> rows;
  };

  /// A picture, which plain text leaves out.
  struct Figure
  {
    /// The only part of a document that is markup.
    std::string svg;
    std::string caption;
    bool        is_wide = false;
  };

  /// What is told of a model or a study, once for both the terminal and the report.
  using Document = std::vector<std::variant<Heading, Paragraph, Listing, Table, Figure>>;

  [[nodiscard]] std::string
  as_text(const Document &document);

  [[nodiscard]] std::string
  as_html(const Document &document, const std::string &title);

  /// @p text as the content of an HTML or SVG element, or of an attribute.
  [[nodiscard]] std::string
  escaped(std::string_view text);

  /// With @p n_digits significant digits.
  [[nodiscard]] std::string
  rounded(double number, int n_digits = 6);

  /// "bound" or "estimate".
  [[nodiscard]] std::string
  error_word(bool is_certified);
} // namespace ersatz::studies
