#pragma once

#include <ersatz/neural/relu_network.h>

#include <array>

namespace ersatz::relu
{
  /// A place in an image, or next to it.
  struct Pixel
  {
    int row    = 0;
    int column = 0;
  };

  /// A generator, scaled and sheared, at the pixels of square images. Its copies are named by the
  /// pixel at their centre, and cut off at the image's edges.
  class SampledShape
  {
  public:
    /// x -> @p generator(@p matrix x), for images of @p n_pixels a side that are @p spacing apart.
    SampledShape(const Network               &generator,
                 const std::array<double, 4> &matrix,
                 int                          n_pixels,
                 double                       spacing);

    [[nodiscard]] double
    norm(Pixel center) const;

    [[nodiscard]] double
    inner_product(Pixel center, const Matrix &image) const;

    /// The same with a copy of @p other.
    [[nodiscard]] double
    inner_product(Pixel center, const SampledShape &other, Pixel other_center) const;

    /// image += factor copy.
    void
    add(double factor, Pixel center, Matrix &image) const;

  private:
    /// The samples of one row, from a column on that counts from the centre.
    struct Run
    {
      int                column = 0;
      std::vector<float> values;
      double             squares = 0;
    };

    /// The part of a run that lies in the image, from column `first` to before `end`.
    struct Span
    {
      const float *values;
      int          first, end;
    };

    /// Of the image, from the first to before the second.
    [[nodiscard]] std::pair<int, int>
    rows_at(Pixel center) const;

    [[nodiscard]] Span
    span_at(Pixel center, int row) const;

    int size;

    /// The runs reach so many rows and columns to either side of the centre.
    int              height = 0, width = 0;
    double           whole_squares = 0;
    std::vector<Run> runs;
  };
} // namespace ersatz::relu
