#include "neural/relu/dictionary.h"

#include <algorithm>
#include <cmath>

namespace ersatz::relu
{
  namespace
  {
    /// The fewest pixels across a generator's unit with which its score is estimated.
    constexpr int n_coarse_pixels = 4;

    int
    halved_size(int size)
    {
      return size / 2 + 1;
    }

    /// Every second pixel, as a mean with its neighbours. The pixel's area has doubled in width, so
    /// the weights add up to 2, which keeps the scores of smooth shapes.
    Matrix
    halved(const Matrix &image)
    {
      const int  size = static_cast<int>(image.n_rows());
      Matrix     result(halved_size(size), halved_size(size));
      const auto weight = [](int offset) { return offset == 0 ? 1.0 : 0.5; };
      for (int row = 0; row < halved_size(size); ++row)
        for (int i = std::max(2 * row - 1, 0); i < std::min(2 * row + 2, size); ++i)
          for (int column = 0; column < halved_size(size); ++column)
            for (int j = std::max(2 * column - 1, 0); j < std::min(2 * column + 2, size); ++j)
              result(row, column) += weight(i - 2 * row) * weight(j - 2 * column) / 2 * image(i, j);
      return result;
    }

    /// Up to @p count of the pixels @p stride apart: those around which @p image has most energy.
    std::vector<Pixel>
    busiest_places(const Matrix &image, Pixel stride, std::size_t count)
    {
      const int                             size = static_cast<int>(image.n_rows());
      std::vector<std::pair<double, Pixel>> places;
      for (int row = 0; row <= size; row += stride.row)
        for (int column = 0; column <= size; column += stride.column)
          {
            const auto around = [&](int place, int step) {
              return std::pair(std::max(place - (step + 1) / 2, 0),
                               std::min(place + (step + 1) / 2 + 1, size));
            };
            double energy = 0;
            for (auto [i, last] = around(row, stride.row); i < last; ++i)
              for (auto [j, end] = around(column, stride.column); j < end; ++j)
                energy += image(i, j) * image(i, j);
            places.emplace_back(energy, Pixel{row, column});
          }
      count = std::min(count, places.size());
      std::partial_sort(places.begin(), places.begin() + count, places.end(),
                        [](const auto &a, const auto &b) { return a.first > b.first; });
      std::vector<Pixel> busiest;
      for (std::size_t k = 0; k < count; ++k)
        busiest.push_back(places[k].second);
      return busiest;
    }
  } // namespace

  Dictionary::Dictionary(const ExpansionOptions &options)
    : resolution(static_cast<int>(options.resolution))
  {
    for (const double scale : {1, 2, 4})
      {
        add_lattice(4, {0.5 / scale, 0.5 / scale});
        add_shape(bump(), {scale, 0, 0, scale});
      }

    const Network odd = shearlet_generator(1), even = shearlet_generator(2);
    for (int j = 2; (1 << j) <= resolution; ++j)
      {
        const double across = std::ldexp(1, j);
        if (options.family == AffineFamily::wavelets)
          {
            add_lattice(across, {0.5 / across, 0.5 / across});
            add_shape(wavelet_generator(), {across, 0, 0, across});
            add_shape(odd, {across, 0, 0, across});
            add_shape(odd, {0, across, across, 0});
            continue;
          }
        // The constant factor makes an element about as long as a typical edge stays within it.
        const double along    = 2 * std::sqrt(across);
        const int    n_shears = static_cast<int>(std::ceil(std::sqrt(across)));
        for (const bool is_upright : {true, false})
          {
            add_lattice(across, is_upright ? std::array{0.5 / across, 1 / along}
                                           : std::array{1 / along, 0.5 / across});
            for (int k = -n_shears; k <= n_shears; ++k)
              for (const Network *generator : {&odd, &even})
                {
                  const double shear = across * k / n_shears;
                  add_shape(*generator, is_upright ? std::array{across, shear, 0.0, along}
                                                   : std::array{shear, across, along, 0.0});
                }
          }
      }
  }

  void
  Dictionary::add_lattice(double scale, const std::array<double, 2> &steps)
  {
    int level = 0;
    while (resolution >> (level + 1) >= n_coarse_pixels * scale)
      ++level;
    const auto stride = [&](double step) {
      return std::max<int>(std::ldexp(step * resolution, -level), 1);
    };
    lattices.push_back({level, {stride(steps[1]), stride(steps[0])}, {}});
  }

  void
  Dictionary::add_shape(const Network &generator, const std::array<double, 4> &matrix)
  {
    Lattice &lattice = lattices.back();
    int      size    = resolution;
    for (int level = 0; level < lattice.level; ++level)
      size = halved_size(size);
    lattice.shapes.push_back(shapes.size());
    shapes.push_back(
      {generator, matrix,
       SampledShape(generator, matrix, size, std::ldexp(1.0 / resolution, lattice.level)),
       std::nullopt});
  }

  std::vector<Dictionary::Candidate>
  Dictionary::candidates(const Matrix &image, std::size_t n_places) const
  {
    std::vector<Matrix> pyramid = {image};
    while (static_cast<int>(pyramid.size()) <= lattices.front().level)
      pyramid.push_back(halved(pyramid.back()));

    std::vector<Candidate> found;
    for (const Lattice &lattice : lattices)
      for (const Pixel place : busiest_places(pyramid[lattice.level], lattice.stride, n_places))
        {
          const Pixel center = {place.row << lattice.level, place.column << lattice.level};
          Candidate   best;
          for (const std::size_t shape : lattice.shapes)
            {
              const SampledShape &coarse = shapes[shape].coarse;
              if (const double norm = coarse.norm(place); norm > 0)
                best = std::max(
                  best, {{shape, center},
                         std::abs(coarse.inner_product(place, pyramid[lattice.level])) / norm});
            }
          if (best.score > 0)
            found.push_back(best);
        }
    return found;
  }

  const SampledShape &
  Dictionary::samples_of(const Element &element)
  {
    Shape &shape = shapes[element.shape];
    if (!shape.fine)
      shape.fine.emplace(shape.generator, shape.matrix, resolution, 1.0 / resolution);
    return *shape.fine;
  }

  Network
  Dictionary::network(const std::vector<Element> &chosen, const Vector &coefficients) const
  {
    if (chosen.empty())
      return AffineMap(Matrix(1, 2));
    std::vector<Network> terms;
    for (const auto &[shape, center] : chosen)
      terms.push_back(
        affine_copy(shapes[shape].generator, shapes[shape].matrix,
                    {(center.column + 0.5) / resolution, (center.row + 0.5) / resolution}));
    return sum(std::move(terms), coefficients);
  }
} // namespace ersatz::relu
