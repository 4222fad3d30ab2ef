#pragma once

#include <ersatz/neural/affine_systems.h>

namespace ersatz::relu
{
  /// The elements of an affine system that meet the unit square, sampled at the centres of a grid
  /// and scaled to norm 1. An image holds the grid's rows one after another.
  class Dictionary
  {
  public:
    explicit Dictionary(const ExpansionOptions &options);

    [[nodiscard]] std::size_t
    size() const;

    [[nodiscard]] double
    inner_product(std::size_t element, const Vector &image) const;

    /// image += factor element.
    void
    add(double factor, std::size_t element, Vector &image) const;

    /// The sum of @p coefficients times the @p chosen elements.
    [[nodiscard]] Network
    network(const std::vector<std::size_t> &chosen, const Vector &coefficients) const;

  private:
    /// Samples along one row, from a column on; both count from the element's centre.
    struct Run
    {
      int    row    = 0;
      int    column = 0;
      Vector values;
    };

    /// What the translates of one scale and shear share.
    struct Shape
    {
      Network               generator;
      std::array<double, 4> matrix;
      std::vector<Run>      runs;
    };

    struct Element
    {
      std::size_t shape  = 0;
      int         row    = 0;
      int         column = 0;
      double      scale  = 1;
    };

    /// With translates @p steps apart along the two axes.
    void
    add_shape(const Network               &generator,
              const std::array<double, 4> &matrix,
              const std::array<double, 2> &steps);

    /// Calls @p work(values, place in the image, count) for each run's part in the grid.
    template <typename Work>
    void
    for_each_run(const Element &element, const Work &work) const;

    int                  resolution;
    std::vector<Shape>   shapes;
    std::vector<Element> elements;
  };
} // namespace ersatz::relu
