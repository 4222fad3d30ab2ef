#pragma once

#include <cstddef>
#include <type_traits>
#include <vector>

namespace ersatz
{
  /// A matrix in memory that someone else owns. A stride of zero repeats a row or column.
  template <typename Number>
  struct MatrixView
  {
    Number     *data          = nullptr;
    std::size_t n_rows        = 0;
    std::size_t n_columns     = 0;
    std::size_t row_stride    = n_columns;
    std::size_t column_stride = 1;

    Number &
    operator()(std::size_t row, std::size_t column) const
    {
      return data[row * row_stride + column * column_stride];
    }

    [[nodiscard]] MatrixView
    transposed() const
    {
      return {data, n_columns, n_rows, column_stride, row_stride};
    }

    [[nodiscard]] MatrixView
    rows(std::size_t first, std::size_t count) const
    {
      return {data + first * row_stride, count, n_columns, row_stride, column_stride};
    }

    [[nodiscard]] MatrixView
    columns(std::size_t first, std::size_t count) const
    {
      return {data + first * column_stride, n_rows, count, row_stride, column_stride};
    }

    template <typename Other, typename = std::enable_if_t<std::is_same_v<Other, const Number>>>
    operator MatrixView<Other>() const
    {
      return {data, n_rows, n_columns, row_stride, column_stride};
    }
  };

  /// A dense matrix, stored row after row. Sets of points and of vectors have one row each.
  template <typename Number>
  class BasicMatrix
  {
  public:
    BasicMatrix() = default;

    BasicMatrix(std::size_t n_rows, std::size_t n_columns, Number value = 0)
      : height(n_rows)
      , width(n_columns)
      , entries(n_rows * n_columns, value)
    {}

    explicit BasicMatrix(MatrixView<const Number> source)
      : width(source.n_columns)
    {
      append_rows(source);
    }

    [[nodiscard]] std::size_t
    n_rows() const
    {
      return height;
    }

    [[nodiscard]] std::size_t
    n_columns() const
    {
      return width;
    }

    [[nodiscard]] std::size_t
    size() const
    {
      return entries.size();
    }

    [[nodiscard]] Number *
    data()
    {
      return entries.data();
    }

    [[nodiscard]] const Number *
    data() const
    {
      return entries.data();
    }

    [[nodiscard]] Number *
    row(std::size_t index)
    {
      return data() + index * width;
    }

    [[nodiscard]] const Number *
    row(std::size_t index) const
    {
      return data() + index * width;
    }

    Number &
    operator()(std::size_t i, std::size_t j)
    {
      return entries[i * width + j];
    }

    const Number &
    operator()(std::size_t i, std::size_t j) const
    {
      return entries[i * width + j];
    }

    [[nodiscard]] MatrixView<Number>
    view()
    {
      return {data(), height, width};
    }

    [[nodiscard]] MatrixView<const Number>
    view() const
    {
      return {data(), height, width};
    }

    operator MatrixView<Number>()
    {
      return view();
    }

    operator MatrixView<const Number>() const
    {
      return view();
    }

    /// Keeps the leading rows; new ones are zero.
    void
    resize_rows(std::size_t n_rows)
    {
      height = n_rows;
      entries.resize(height * width);
    }

    /// @p source has as many columns as this matrix, and is no part of it.
    void
    append_rows(MatrixView<const Number> source)
    {
      const std::size_t first = height;
      resize_rows(height + source.n_rows);
      for (std::size_t i = 0; i < source.n_rows; ++i)
        for (std::size_t j = 0; j < width; ++j)
          (*this)(first + i, j) = source(i, j);
    }

  private:
    std::size_t         height = 0;
    std::size_t         width  = 0;
    std::vector<Number> entries;
  };

  using Matrix    = BasicMatrix<double>;
  using View      = MatrixView<double>;
  using ConstView = MatrixView<const double>;
  using Vector    = std::vector<double>;

  /// @p vector as a matrix of one row.
  [[nodiscard]] inline ConstView
  as_row(const Vector &vector)
  {
    return {vector.data(), 1, vector.size()};
  }

  [[nodiscard]] inline View
  as_row(Vector &vector)
  {
    return {vector.data(), 1, vector.size()};
  }
} // namespace ersatz
