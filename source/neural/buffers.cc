#include "neural/kernels.h"

#include <algorithm>

namespace ersatz::neural
{
  Floats
  Buffer::reshape(std::size_t n_rows, std::size_t n_columns)
  {
    height = n_rows;
    width  = n_columns;
    lines.resize(std::max(lines.size(), height * width * sizeof(float) / sizeof(Line) + 2));
    return view();
  }

  void
  PackedMatrix::pack(ConstFloats matrix)
  {
    height     = matrix.n_rows;
    width      = matrix.n_columns;
    has_halves = false;

    const std::size_t n_panels = (width + panel_width - 1) / panel_width;
    float            *target   = panels.reshape(n_panels * height, panel_width).data;
    for (std::size_t first = 0; first < width; first += panel_width)
      {
        const std::size_t count = std::min(panel_width, width - first);
        const ConstFloats part  = matrix.columns(first, count);
        if (count < panel_width)
          std::fill_n(target, height * panel_width, 0.F);
        if (part.column_stride == 1)
          for (std::size_t i = 0; i < height; ++i)
            std::copy_n(&part(i, 0), count, target + i * panel_width);
        else
          // Strips of a few rows keep both sides of a transposition in the first cache.
          for (std::size_t strip = 0; strip < height; strip += 16)
            for (std::size_t j = 0; j < count; ++j)
              for (std::size_t i = strip; i < std::min(height, strip + 16); ++i)
                target[i * panel_width + j] = part(i, j);
        target += height * panel_width;
      }
  }

  void
  PackedMatrix::try_halves()
  {
    const ConstFloats all    = panels.view();
    float *const      memory = halves.reshape(all.n_rows, panel_width / 2).data;
    has_halves               = convert_to_halves(all.n_rows * panel_width, all.data,
                                                 reinterpret_cast<std::uint16_t *>(memory));
  }

  std::size_t
  PackedMatrix::n_rows() const
  {
    return height;
  }

  std::size_t
  PackedMatrix::n_columns() const
  {
    return width;
  }

  void
  multiply_tiled(ConstFloats a, ConstFloats b, Floats c, Start start)
  {
    // One panel at a time, so that it is still in the cache when it is used.
    thread_local PackedMatrix packed;
    for (std::size_t first = 0; first < b.n_columns; first += PackedMatrix::panel_width)
      {
        const std::size_t count = std::min(PackedMatrix::panel_width, b.n_columns - first);
        packed.pack(b.columns(first, count));
        multiply_tiled(a, packed, c.columns(first, count), start);
      }
  }
} // namespace ersatz::neural
