#include "studies/pages/charts.h"

#include "studies/pages/document.h"
#include "studies/statistics.h"

#include <fmt/core.h>

#include <array>
#include <cmath>

namespace ersatz::studies
{
  namespace
  {
    using Style = Series::Style;

    constexpr double width = 460, right = width - 26, line_height = 17, letter_width = 7.6;

    // They stay apart for colour-blind readers.
    constexpr std::array colours = {"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#222222"};
    constexpr std::array dashes  = {"none", "7 3", "2 3", "9 3 2 3", "4 4"};
    constexpr std::array marks   = {"m-3 0a3 3 0 1 0 6 0a3 3 0 1 0-6 0", "m-3-3l6 6m0-6l-6 6",
                                    "m0-4l3.5 6.5h-7z", "m-3-3h6v6h-6z", "m-4 0h8m-4-4v8"};

    /// From values to places on the page, with ticks at round values.
    class Scale
    {
    public:
      Scale(const Vector &values, bool logarithmic)
        : is_logarithmic(logarithmic)
      {
        for (const double value : values)
          if (shows(value))
            {
              low  = std::min(low, transformed(value));
              high = std::max(high, transformed(value));
            }
        if (low > high)
          low = high = 0;
        if (!(high - low > (logarithmic ? 1e-6 : 1e-12 * std::abs(high) + 1e-290)))
          high = low + (logarithmic || low == 0 ? 1 : 0.1 * std::abs(low));

        const double rough = (high - low) / 5, power = std::pow(10, std::floor(std::log10(rough)));
        step = logarithmic ? std::ceil(rough / 1.3)
                           : power * (rough > 5 * power   ? 10
                                      : rough > 2 * power ? 5
                                      : rough > power     ? 2
                                                          : 1);
        low  = std::floor(low / step + 1e-9) * step;
        high = std::ceil(high / step - 1e-9) * step;
      }

      [[nodiscard]] bool
      shows(double value) const
      {
        return std::abs(value) < 1e100 && (!is_logarithmic || value > 0);
      }

      [[nodiscard]] double
      operator()(double value) const
      {
        return first + (transformed(value) - low) / (high - low) * (last - first);
      }

      /// The values with their labels; at most @p n_max of them.
      [[nodiscard]] std::vector<std::pair<double, std::string>>
      ticks(long n_max = 8) const
      {
        std::vector<std::pair<double, std::string>> result;
        const double largest  = std::max(std::abs(low), std::abs(high));
        const int    n_digits = 1 + static_cast<int>(std::ceil(std::log10(largest / step)));
        const long   n_steps  = std::lround((high - low) / step);
        for (long i = 0; i <= n_steps; i += 1 + n_steps / n_max)
          {
            const double place = (std::round(low / step) + i) * step;
            const double value = is_logarithmic ? std::pow(10, place) : place;
            result.emplace_back(value, rounded(value, n_digits));
          }
        return result;
      }

      /// The letters in the longest label.
      [[nodiscard]] std::size_t
      label_length() const
      {
        std::size_t length = 0;
        for (const auto &tick : ticks())
          length = std::max(length, tick.second.size());
        return length;
      }

      /// The places of the two ends.
      double first = 0, last = 1;

    private:
      [[nodiscard]] double
      transformed(double value) const
      {
        return is_logarithmic ? std::log10(value) : value;
      }

      bool   is_logarithmic;
      double low = HUGE_VAL, high = -HUGE_VAL, step = 1;
    };

    Vector
    all_of(const std::vector<Series> &series, Vector Series::*coordinate)
    {
      Vector values;
      for (const Series &one : series)
        values.insert(values.end(), (one.*coordinate).begin(), (one.*coordinate).end());
      return values;
    }

    /// Cut between characters of UTF-8.
    std::string
    shortened(const std::string &text, std::size_t length)
    {
      if (text.size() <= length)
        return text;
      for (--length; length > 0 && (text[length] & 0xc0) == 0x80;)
        --length;
      return text.substr(0, length) + "…";
    }

    /// The attributes of a path of series @p index.
    std::string
    paint(Style style, std::size_t index)
    {
      const std::size_t k = index % colours.size();
      if (style == Style::guide)
        return R"(fill="none" stroke="#666")";
      if (style == Style::area)
        return fmt::format(R"(fill="{0}" fill-opacity="{1}" stroke="{0}")", colours[k],
                           k % 2 ? 0.9 : 0.35);
      return fmt::format(R"(fill="none" stroke="{}" stroke-width="{}" stroke-dasharray="{}")",
                         colours[k], style == Style::line ? 2 : 1.2,
                         dashes[style == Style::line ? k : 0]);
    }

    /// Appends the legend to @p svg, and returns its height.
    double
    add_legend(const std::vector<Series> &series, std::string &svg)
    {
      double x = width, y = -4;
      for (std::size_t k = 0; k < series.size(); ++k)
        {
          if (series[k].name.empty())
            continue;
          const double length = 42 + letter_width * series[k].name.size();
          if (x + length > width)
            {
              x = 12;
              y += line_height;
            }
          const Style style = series[k].style;
          svg += fmt::format(R"(<path d="M{:.0f} {}{}" {}/>)", x + 12, y - 4,
                             style == Style::marks  ? marks[k % marks.size()]
                             : style == Style::area ? "m-2-5h14v10h-14z"
                                                    : "m-12 0h24",
                             paint(style, k)) +
                 svg_text(x + 29, y, "start", series[k].name);
          x += length;
        }
      return y + 16;
    }

    std::string
    horizontal_axis(const Scale &scale, const std::string &label, double top, double bottom)
    {
      std::string  svg;
      const double room = (scale.last - scale.first) / (letter_width * (scale.label_length() + 2));
      for (const auto &[value, text] : scale.ticks(std::max(2L, std::lround(room))))
        svg +=
          fmt::format(R"(<path d="M{:.1f} {}V{}" stroke="#ddd"/>)", scale(value), top, bottom) +
          svg_text(std::min(scale(value), width - letter_width * text.size() / 2),
                   bottom + line_height, "middle", text);
      return svg + svg_text((scale.first + scale.last) / 2, bottom + 2.2 * line_height, "middle",
                            shortened(label, 44));
    }

    std::string
    path_of(const Series &series, std::size_t index, const Scale &x, const Scale &y)
    {
      const std::size_t size = std::min(series.x.size(), series.y.size());
      std::string       path;
      for (std::size_t i = 0; i < size; i += 1 + size / 1000)
        if (x.shows(series.x[i]) && y.shows(series.y[i]))
          {
            const bool is_mark = series.style == Style::marks;
            path +=
              fmt::format("{}{:.1f} {:.1f}{}", is_mark || path.empty() ? 'M' : 'L', x(series.x[i]),
                          y(series.y[i]), is_mark ? marks[index % marks.size()] : "");
          }
      return fmt::format("<path d=\"{}\" {}/>\n", path, paint(series.style, index));
    }
  } // namespace

  std::string
  svg_start(double picture_width, double height, const std::string &label)
  {
    return fmt::format(R"(<svg viewBox="0 0 {:.0f} {:.0f}" role="img" aria-label="{}">)",
                       picture_width, height, escaped(label));
  }

  std::string
  svg_text(double x, double y, const char *anchor, const std::string &text)
  {
    return fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}">{}</text>)", x, y, anchor,
                       escaped(text));
  }

  std::string
  draw_plot(const Axis &x, const Axis &y, const std::vector<Series> &series)
  {
    std::string  svg;
    const double top    = add_legend(series, svg);
    const double bottom = top + (series[0].style == Style::area ? 140 : 220);
    Scale        across(all_of(series, &Series::x), x.is_logarithmic);
    Scale        up(all_of(series, &Series::y), y.is_logarithmic);
    across.first = 30 + letter_width * std::max<std::size_t>(up.label_length(), 3);
    across.last  = right;
    up.first     = bottom;
    up.last      = top;

    svg += horizontal_axis(across, x.label, top, bottom);
    for (const auto &[value, text] : up.ticks())
      svg += fmt::format(R"(<path d="M{:.1f} {:.1f}H{}" stroke="#ddd"/>)", across.first, up(value),
                         right) +
             svg_text(across.first - 6, up(value) + 4, "end", text);
    svg += "<g transform=\"rotate(-90)\">" + svg_text(-(top + bottom) / 2, 14, "middle", y.label) +
           "</g>\n";
    for (std::size_t k = 0; k < series.size(); ++k)
      svg += path_of(series[k], k, across, up);
    return svg_start(width, bottom + 2.7 * line_height, y.label + " against " + x.label) + svg +
           "</svg>";
  }

  std::string
  draw_bars(const std::string              &label,
            const std::vector<std::string> &names,
            const std::vector<Series>      &series)
  {
    const std::size_t n_max_names = 12, max_length = 18;
    Vector            lengths(names.size());
    for (const Series &one : series)
      for (std::size_t i = 0; i < names.size(); ++i)
        lengths[i] = std::min(lengths[i], -std::abs(one.x.at(i)));
    std::vector<std::size_t> shown = rising_order(lengths);
    shown.resize(std::min(shown.size(), n_max_names));

    Vector values = all_of(series, &Series::x);
    values.push_back(0);
    Scale scale(values, false);
    scale.first = 30;
    scale.last  = right;
    for (const std::size_t i : shown)
      scale.first =
        std::max(scale.first, 16 + letter_width * std::min(names[i].size(), max_length));

    std::string  svg;
    const double top = add_legend(series, svg), thickness = series.size() > 1 ? 7 : 12;
    const double pitch = thickness * series.size() + 7, bottom = top + pitch * shown.size();
    svg += horizontal_axis(scale, label, top, bottom);
    for (std::size_t row = 0; row < shown.size(); ++row)
      {
        const double y = top + row * pitch;
        svg += svg_text(scale.first - 8, y + pitch / 2 + 4, "end",
                        shortened(names[shown[row]], max_length));
        for (std::size_t k = 0; k < series.size(); ++k)
          if (const double value = series[k].x[shown[row]]; scale.shows(value))
            svg +=
              fmt::format(R"(<path d="M{0:.1f} {1}H{2:.1f}v{3}H{0:.1f}z" {4}/>)", scale(0),
                          y + 3.5 + k * thickness, scale(value), thickness, paint(Style::area, k));
      }
    return svg_start(width, bottom + 2.7 * line_height, label) + svg + "</svg>";
  }

  std::string
  draw_bounds(std::vector<Series> series, const std::string &error_label, bool is_certified)
  {
    Vector errors;
    for (Series &one : series)
      {
        one.style = Style::marks;
        std::copy_if(one.x.begin(), one.x.end(), std::back_inserter(errors),
                     [](double error) { return error > 0; });
      }
    std::sort(errors.begin(), errors.end());
    const Vector ends = errors.empty() ? Vector() : Vector{errors.front(), errors.back()};
    series.push_back({"equal", ends, ends, Style::guide});
    return draw_plot({error_label, true}, {error_word(is_certified), true}, series);
  }
} // namespace ersatz::studies
