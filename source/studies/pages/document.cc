#include "studies/pages/document.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <sstream>

namespace ersatz::studies
{
  namespace
  {
    constexpr std::string_view style = R"(
body { font: 15px/1.5 system-ui, sans-serif; color: #1a1a1a; background: #fff; max-width: 60em;
  margin: 2em auto; padding: 0 1em; overflow-wrap: break-word; }
h1 { font-size: 1.9em; margin-bottom: .3em; }
h2 { font-size: 1.35em; margin-top: 1.8em; border-bottom: 1px solid #999; }
h3 { font-size: 1.05em; margin: 1.5em 0 .4em; }
h2, h3 { break-after: avoid; }
.table { overflow-x: auto; margin: .8em 0; }
table { border-collapse: collapse; font-size: .92em; font-variant-numeric: tabular-nums; }
th, td { padding: .15em .7em; text-align: left; border-bottom: 1px solid #ddd; }
th { border-bottom-color: #555; vertical-align: bottom; }
tr, figure, .warning { break-inside: avoid; }
pre { font-size: .85em; white-space: pre-wrap; border-left: 3px solid #ccc; padding-left: 1em; }
.warning { border: 1px solid #d55e00; border-left-width: 6px; padding: .4em .8em; }
figure { display: inline-block; vertical-align: top; width: 48%; margin: .7em 2% .7em 0; }
figure.wide { display: block; width: 100%; }
figcaption { font-size: .88em; color: #444; }
svg { display: block; width: 100%; height: auto; font: 13px system-ui, sans-serif; }
@media screen and (max-width: 44em) { figure { width: 100%; margin-right: 0; } }
@page { margin: 16mm; }
@media print {
  body { font-size: 9.5pt; max-width: none; margin: 0; padding: 0; }
  .table { overflow: visible; }
  th, td { padding: .1em .5em; }
}
)";

    std::string
    wrapped(const std::string &text)
    {
      const std::size_t  width = 100;
      std::istringstream words(text);
      std::string        lines, line;
      for (std::string word; words >> word; line += (line.empty() ? "" : " ") + word)
        if (!line.empty() && line.size() + word.size() >= width)
          {
            lines += line + '\n';
            line.clear();
          }
      return lines + line + '\n';
    }

    struct TextWriter
    {
      std::string
      operator()(const Heading &heading) const
      {
        return heading.is_major ? "" : '\n' + heading.text + '\n';
      }

      std::string
      operator()(const Paragraph &paragraph) const
      {
        return '\n' + wrapped((paragraph.is_warning ? "Warning: " : "") + paragraph.text);
      }

      std::string
      operator()(const Listing &listing) const
      {
        return '\n' + listing.text;
      }

      std::string
      operator()(const Table &table) const
      {
        std::vector<std::size_t> widths(table.rows[0].size());
        for (const Cells &row : table.rows)
          for (std::size_t j = 0; j < row.size(); ++j)
            widths.at(j) = std::max(widths.at(j), row[j].size());
        std::string text = "\n";
        for (const Cells &row : table.rows)
          {
            std::string line;
            for (std::size_t j = 0; j < row.size(); ++j)
              line += fmt::format("  {:<{}}", row[j], widths[j]);
            text += line.erase(line.find_last_not_of(' ') + 1) + '\n';
          }
        return text;
      }

      std::string
      operator()(const Figure &) const
      {
        return "";
      }
    };

    struct HtmlWriter
    {
      std::string
      operator()(const Heading &heading) const
      {
        return fmt::format("<h{0}>{1}</h{0}>\n", heading.is_major ? 2 : 3, escaped(heading.text));
      }

      std::string
      operator()(const Paragraph &paragraph) const
      {
        return fmt::format("<p{}>{}</p>\n", paragraph.is_warning ? " class=\"warning\"" : "",
                           escaped(paragraph.text));
      }

      std::string
      operator()(const Listing &listing) const
      {
        return "<pre>" + escaped(listing.text) + "</pre>\n";
      }

      std::string
      operator()(const Table &table) const
      {
        std::string html = "<div class=\"table\"><table><thead>";
        for (std::size_t i = 0; i < table.rows.size(); ++i)
          {
            html += "<tr>";
            for (const std::string &cell : table.rows[i])
              html += fmt::format("<{0}>{1}</{0}>", i == 0 ? "th" : "td", escaped(cell));
            html += i == 0 ? "</tr></thead><tbody>\n" : "</tr>\n";
          }
        return html + "</tbody></table></div>\n";
      }

      // White space between two figures would keep them from standing side by side.
      std::string
      operator()(const Figure &figure) const
      {
        return fmt::format("<figure{}>{}<figcaption>{}</figcaption></figure>",
                           figure.is_wide ? " class=\"wide\"" : "", figure.svg,
                           escaped(figure.caption));
      }
    };
  } // namespace

  std::string
  as_text(const Document &document)
  {
    std::string text;
    for (const auto &block : document)
      text += std::visit(TextWriter(), block);
    return text.erase(0, text.find_first_not_of('\n'));
  }

  std::string
  as_html(const Document &document, const std::string &title)
  {
    std::string html =
      fmt::format("<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
                  "<meta http-equiv=\"Content-Security-Policy\" "
                  "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
                  "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                  "<title>{0}</title>\n<style>{1}</style>\n</head>\n<body>\n<h1>{0}</h1>\n",
                  escaped(title), style);
    for (const auto &block : document)
      html += std::visit(HtmlWriter(), block);
    return html + "</body>\n</html>\n";
  }

  std::string
  escaped(std::string_view text)
  {
    constexpr std::string_view special = "&<>\"'";
    constexpr const char      *names[] = {"&amp;", "&lt;", "&gt;", "&quot;", "&#39;"};
    std::string                result;
    for (const char letter : text)
      if (const std::size_t place = special.find(letter); place != std::string_view::npos)
        result += names[place];
      else
        result += letter;
    return result;
  }

  std::string
  rounded(double number, int n_digits)
  {
    // Below a million, an exponent would save no room.
    for (double limit = 1; limit < 1e6 && std::abs(number) < 1e6; limit *= 10)
      if (std::abs(number) >= 0.95 * limit)
        n_digits = std::max(n_digits, 1 + static_cast<int>(std::lround(std::log10(limit))));
    return fmt::format("{:.{}g}", number + 0.0, n_digits);
  }

  std::string
  error_word(bool is_certified)
  {
    return is_certified ? "bound" : "estimate";
  }
} // namespace ersatz::studies
