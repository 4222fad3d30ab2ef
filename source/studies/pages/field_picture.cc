#include "studies/pages/field_picture.h"

#include "studies/pages/charts.h"
#include "studies/statistics.h"

#include <fmt/core.h>

#include <cmath>

namespace ersatz::studies
{
  namespace
  {
    constexpr int    max_width = 740, max_height = 480, n_bands = 16, n_shades = 6;
    constexpr double page_width = 900, margin = 10;

    /// Across and down the picture, towards the viewer, and the share of the field's range.
    struct Vertex
    {
      double x, y, depth, level;
    };

    /// The lightness rises throughout, so that the order survives a print in grey.
    std::string
    colour_of(int band, int shade = n_shades - 1)
    {
      constexpr double stops[5][3] = {
        {70, 50, 140}, {40, 100, 170}, {40, 160, 150}, {150, 205, 90}, {255, 235, 110}};
      const double place = (band + 0.5) / n_bands * 4, light = 0.6 + 0.4 * shade / (n_shades - 1);
      const int    stop = static_cast<int>(place);
      std::string  text = "#";
      for (int c = 0; c < 3; ++c)
        text += fmt::format(
          "{:02x}", std::lround(light * (stops[stop][c] +
                                         (place - stop) * (stops[stop + 1][c] - stops[stop][c]))));
      return text;
    }

    /// Triangles are drawn into pixels, so that the picture's size does not grow with the mesh.
    class Canvas
    {
    public:
      Canvas(int n_columns, int n_rows)
        : width(n_columns)
        , height(n_rows)
        , paints(n_rows, n_columns, -1)
        , depths(n_rows, n_columns, -HUGE_VAL)
      {}

      void
      fill(const Vertex &a, const Vertex &b, const Vertex &c)
      {
        const double area = (b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x);
        if (!(std::abs(area) > 0))
          return;
        const auto weights = [&](double x, double y) {
          return std::pair(((x - a.x) * (c.y - a.y) - (y - a.y) * (c.x - a.x)) / area,
                           ((b.x - a.x) * (y - a.y) - (b.y - a.y) * (x - a.x)) / area);
        };
        const auto slope = [&](double dx, double dy) {
          const auto [s, t] = weights(a.x + dx, a.y + dy);
          return s * (b.depth - a.depth) + t * (c.depth - a.depth);
        };

        // The light comes from above and to the left of the viewer.
        const double across = slope(1, 0), down = slope(0, 1);
        const double light = (1 + 0.2 * across + 0.35 * down) / std::hypot(1.0, across, down);
        const int    shade = std::lround(std::clamp(light, 0.0, 1.0) * (n_shades - 1));

        const auto [left, right] = std::minmax({a.x, b.x, c.x});
        const auto [top, bottom] = std::minmax({a.y, b.y, c.y});
        for (int y = std::max<int>(0, top); y < height && y <= bottom; ++y)
          for (int x = std::max<int>(0, left); x < width && x <= right; ++x)
            {
              const auto [s, t]  = weights(x + 0.5, y + 0.5);
              const double depth = a.depth + s * (b.depth - a.depth) + t * (c.depth - a.depth);
              if (std::min({s, t, 1 - s - t}) < -1e-9 || depth < depths(y, x))
                continue;
              const double level = a.level + s * (b.level - a.level) + t * (c.level - a.level);
              depths(y, x)       = depth;
              paints(y, x) = std::clamp<int>(level * n_bands, 0, n_bands - 1) * n_shades + shade;
            }
      }

      /// A path per paint, of its runs of pixels. They overlap, which leaves no seams in print.
      [[nodiscard]] std::string
      paths() const
      {
        std::vector<std::string> runs(static_cast<std::size_t>(n_bands) * n_shades);
        for (int y = 0; y < height; ++y)
          for (int x = 0, end = 0; x < width; x = end)
            {
              while (end < width && paints(y, end) == paints(y, x))
                ++end;
              if (paints(y, x) >= 0)
                runs[paints(y, x)] += fmt::format("M{} {}h{}", x, y, end - x - 1);
            }
        std::string svg;
        for (int paint = 0; paint < n_bands * n_shades; ++paint)
          if (!runs[paint].empty())
            svg += fmt::format("<path stroke=\"{}\" d=\"{}\"/>\n",
                               colour_of(paint / n_shades, paint % n_shades), runs[paint]);
        return R"(<g stroke-width="2" stroke-linecap="square">)" + svg + "</g>";
      }

      const int width, height;

    private:
      BasicMatrix<int> paints;
      Matrix           depths;
    };

    std::pair<double, double>
    range_of(const Vector &values)
    {
      const auto [lowest, highest] = std::minmax_element(values.begin(), values.end());
      return {*lowest, *highest};
    }

    /// Moves @p nodes by @p field, magnified to be seen, and returns the factor.
    double
    deform(Matrix &nodes, const Vector &field, double largest)
    {
      double extent = 0;
      for (std::size_t d = 0; d < nodes.n_columns(); ++d)
        {
          const auto [lowest, highest] = range_of(column_of(nodes, d));
          extent                       = std::max(extent, highest - lowest);
        }
      const double rough  = largest > 0 ? 0.06 * extent / largest : 1;
      const double power  = std::pow(10, std::floor(std::log10(rough)));
      const double factor = std::round(rough / power) * power;
      for (std::size_t i = 0; i < field.size(); ++i)
        nodes.data()[i] += factor * field[i];
      return factor;
    }

    /// The nodes as they are seen, in pixels. A solid's z axis points up.
    std::vector<Vertex>
    project(const Matrix &nodes, const Vector &levels)
    {
      Vector across, down, depths;
      for (std::size_t i = 0; i < nodes.n_rows(); ++i)
        {
          const double x = nodes(i, 0), y = nodes(i, 1), away = 0.8 * y - 0.6 * x;
          const bool   is_solid = nodes.n_columns() == 3;
          across.push_back(is_solid ? 0.8 * x + 0.6 * y : x);
          down.push_back(is_solid ? -0.436 * away - 0.9 * nodes(i, 2) : -y);
          depths.push_back(is_solid ? 0.436 * nodes(i, 2) - 0.9 * away : 0);
        }
      const auto [left, right] = range_of(across);
      const auto [top, bottom] = range_of(down);
      const double scale = 1 / std::max((right - left) / max_width, (bottom - top) / max_height);

      std::vector<Vertex> vertices;
      for (std::size_t i = 0; i < nodes.n_rows(); ++i)
        {
          vertices.push_back(
            {scale * (across[i] - left), scale * (down[i] - top), scale * depths[i], levels[i]});
          if (const Vertex &last = vertices.back();
              !std::isfinite(last.x + last.y + last.depth + last.level))
            return {};
        }
      return vertices;
    }

    Canvas
    paint(const std::vector<Vertex>                     &vertices,
          const std::vector<std::array<std::size_t, 3>> &triangles)
    {
      double width = 0, height = 0;
      for (const Vertex &vertex : vertices)
        {
          width  = std::max(width, vertex.x);
          height = std::max(height, vertex.y);
        }
      Canvas canvas(static_cast<int>(width) + 1, static_cast<int>(height) + 1);
      for (const auto &[a, b, c] : triangles)
        canvas.fill(vertices[a], vertices[b], vertices[c]);
      if (!triangles.empty())
        return canvas;

      // Without cells, each node is a dot.
      const double radius =
        std::clamp(0.6 * std::sqrt(width * height / vertices.size()), 1.0, 30.0);
      for (const Vertex &node : vertices)
        {
          const auto corner = [&](double dx, double dy) {
            return Vertex{node.x + dx * radius, node.y + dy * radius, node.depth, node.level};
          };
          canvas.fill(corner(-1, -1), corner(1, -1), corner(1, 1));
          canvas.fill(corner(-1, -1), corner(1, 1), corner(-1, 1));
        }
      return canvas;
    }

    std::string
    colour_bar(double left, double height, double lowest, double highest)
    {
      const double largest  = std::max(std::abs(lowest), std::abs(highest));
      const int    n_digits = highest > lowest ? 3 + std::log10(largest / (highest - lowest)) : 6;
      std::string  svg;
      for (int band = 0; band <= n_bands; ++band)
        {
          const double y     = margin + height * (n_bands - band) / n_bands;
          const double value = lowest + (highest - lowest) * band / n_bands;
          if (band > 0)
            svg +=
              fmt::format(R"(<rect x="{:.0f}" y="{:.1f}" width="18" height="{:.1f}" fill="{}"/>)",
                          left, y, height / n_bands + 0.5, colour_of(band - 1));
          if (band % 4 == 0)
            svg += svg_text(left + 24, y + 4, "start",
                            rounded(std::abs(value) < 1e-10 * largest ? 0 : value, n_digits));
        }
      return svg;
    }
  } // namespace

  std::optional<Figure>
  draw_field(const FieldBasis &basis, const Vector &point)
  {
    const Vector      field        = basis.evaluate(point);
    Matrix            nodes        = basis.physical_nodes(point);
    const std::size_t n_components = basis.n_components();
    if (nodes.n_rows() == 0 || nodes.n_columns() < 2 || nodes.n_columns() > 3)
      return std::nullopt;

    Vector levels(nodes.n_rows());
    for (std::size_t i = 0; i < field.size(); ++i)
      levels[i / n_components] =
        n_components == 1 ? field[i] : std::hypot(levels[i / n_components], field[i]);
    const auto [lowest, highest] = range_of(levels);
    for (double &level : levels)
      level = varies(highest - lowest, highest) ? (level - lowest) / (highest - lowest) : 0.5;

    std::string caption = n_components == 1 ? "The field u" : "The magnitude of the field u";
    if (n_components == nodes.n_columns())
      caption += fmt::format(", on the shape deformed by {} times u,",
                             rounded(deform(nodes, field, highest), 1));
    const std::vector<Vertex> vertices = project(nodes, levels);
    if (vertices.empty())
      return std::nullopt;

    const Canvas canvas = paint(vertices, basis.triangles());
    const double height = std::max(canvas.height, 120),
                 left   = margin + (max_width - canvas.width) / 2.0;
    return Figure{svg_start(page_width, height + 2 * margin, "The field on the mesh") +
                    fmt::format("<g transform=\"translate({:.0f} {:.0f})\">{}</g>", left,
                                margin + (height - canvas.height) / 2, canvas.paths()) +
                    colour_bar(left + canvas.width + 24, height, lowest, highest) + "</svg>",
                  caption, true};
  }
} // namespace ersatz::studies
