#pragma once

#include <ersatz/base/matrix.h>

#include <string>

namespace ersatz::studies
{
  /// Points that belong together. Those that an axis cannot show are left out.
  struct Series
  {
    enum class Style
    {
      line,
      marks,
      /// Filled down to the axis.
      area,
      /// A thin grey line.
      guide
    };

    /// For the legend; may be empty.
    std::string name;
    Vector      x     = {};
    Vector      y     = {};
    Style       style = Style::line;
  };

  struct Axis
  {
    std::string label;
    bool        is_logarithmic = false;
  };

  /// An SVG element. Series differ in dashes or marks as well as in colour, for print.
  [[nodiscard]] std::string
  draw_plot(const Axis &x, const Axis &y, const std::vector<Series> &series);

  /// An SVG element with a bar from 0 to x[i] of each series for each of @p names. Of many names,
  /// only those with the longest bars are shown.
  [[nodiscard]] std::string
  draw_bars(const std::string              &label,
            const std::vector<std::string> &names,
            const std::vector<Series>      &series);

  /// The opening tag of a picture that a screen reader calls @p label.
  [[nodiscard]] std::string
  svg_start(double width, double height, const std::string &label);

  /// A text element, placed by its @p anchor: "start", "middle" or "end".
  [[nodiscard]] std::string
  svg_text(double x, double y, const char *anchor, const std::string &text);

  /// Each of @p series, which holds errors and their bounds, beside the line on which they agree.
  [[nodiscard]] std::string
  draw_bounds(std::vector<Series> series, const std::string &error_label, bool is_certified);
} // namespace ersatz::studies
