#pragma once

#include <ersatz/neural/affine_systems.h>

#include "neural/relu/sampled_shape.h"

#include <optional>

namespace ersatz::relu
{
  /// The elements of an affine system that meet the unit square, sampled at the centres of a grid.
  class Dictionary
  {
  public:
    struct Element
    {
      std::size_t shape = 0;
      Pixel       center;
    };

    struct Candidate
    {
      Element element;

      /// The magnitude of its inner product with an image, over its norm.
      double score = 0;

      bool
      operator<(const Candidate &other) const
      {
        return score < other.score;
      }
    };

    explicit Dictionary(const ExpansionOptions &options);

    /// For each scale, the best element at each of the @p n_places where @p image is largest. The
    /// scores are estimates, from a copy of the image that is just fine enough for that scale.
    [[nodiscard]] std::vector<Candidate>
    candidates(const Matrix &image, std::size_t n_places) const;

    /// At the full resolution. A shape is sampled when it is first asked for.
    [[nodiscard]] const SampledShape &
    samples_of(const Element &element);

    /// The sum of @p coefficients times the @p chosen elements.
    [[nodiscard]] Network
    network(const std::vector<Element> &chosen, const Vector &coefficients) const;

  private:
    struct Shape
    {
      Network                     generator;
      std::array<double, 4>       matrix;
      SampledShape                coarse;
      std::optional<SampledShape> fine;
    };

    /// The translates that the shapes of one scale and axis share.
    struct Lattice
    {
      /// How often the image is halved for them, and their distances in the pixels of that.
      int   level = 0;
      Pixel stride;

      std::vector<std::size_t> shapes;
    };

    /// For shapes scaled by at most @p scale, with translates @p steps apart along the two axes.
    void
    add_lattice(double scale, const std::array<double, 2> &steps);

    /// To the last lattice.
    void
    add_shape(const Network &generator, const std::array<double, 4> &matrix);

    int                  resolution;
    std::vector<Shape>   shapes;
    std::vector<Lattice> lattices;
  };
} // namespace ersatz::relu
