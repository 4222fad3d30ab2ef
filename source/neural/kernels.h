#pragma once

#include <ersatz/base/matrix.h>
#include <ersatz/neural/training_options.h>

#include <cstdint>

namespace ersatz::neural
{
  using FloatMatrix = BasicMatrix<float>;
  using Floats      = MatrixView<float>;
  using ConstFloats = MatrixView<const float>;

  /// Memory that only grows. It starts on a cache line, and has a spare vector after its end.
  class Buffer
  {
  public:
    /// Room for a matrix without gaps between rows; what it holds is arbitrary.
    Floats
    reshape(std::size_t n_rows, std::size_t n_columns);

    [[nodiscard]] Floats
    view()
    {
      return {reinterpret_cast<float *>(lines.data()), height, width};
    }

    [[nodiscard]] ConstFloats
    view() const
    {
      return {reinterpret_cast<const float *>(lines.data()), height, width};
    }

  private:
    struct alignas(64) Line
    {
      float entries[16];
    };

    std::vector<Line> lines;
    std::size_t       height = 0;
    std::size_t       width  = 0;
  };

  /// A right factor, cut into panels of columns that the product reads front to back.
  class PackedMatrix
  {
  public:
    static constexpr std::size_t panel_width = 64;

    /// @p matrix may have any strides.
    void
    pack(ConstFloats matrix);

    /// After pack(): keeps a copy in half precision too, if that loses nothing. A product with one
    /// row then reads half the bytes, and gives the same bits.
    void
    try_halves();

    [[nodiscard]] std::size_t
    n_rows() const;
    [[nodiscard]] std::size_t
    n_columns() const;

    /// The panel that starts at @p column, padded with zeros.
    [[nodiscard]] const float *
    panel(std::size_t column) const
    {
      return panels.view().data + column * height;
    }

    /// The same of the copy in half precision, or null.
    [[nodiscard]] const std::uint16_t *
    half_panel(std::size_t column) const
    {
      return has_halves
               ? reinterpret_cast<const std::uint16_t *>(halves.view().data) + column * height
               : nullptr;
    }

  private:
    Buffer      panels;
    Buffer      halves;
    bool        has_halves = false;
    std::size_t height     = 0;
    std::size_t width      = 0;
  };

  /// What a product is added to.
  enum class Start
  {
    zero,
    /// The right factor's extra last row.
    biases,
    /// What the result holds.
    result
  };

  /// c = start + a b. @p a has any strides; @p c has a column stride of 1. Each entry is summed in
  /// one order, so that a row's result does not depend on the rows around it.
  void
  multiply_tiled(const ConstFloats  &a,
                 const PackedMatrix &b,
                 const Floats       &c,
                 Start               start = Start::zero);

  /// The same for a right factor that is used once.
  void
  multiply_tiled(ConstFloats a, ConstFloats b, Floats c, Start start = Start::zero);

  /// Rounds each entry of @p x to a number that half precision holds, or to infinity.
  void
  round_to_halves(std::size_t size, float *x);

  /// @return False at the first entry of @p x that half precision does not hold.
  [[nodiscard]] bool
  convert_to_halves(std::size_t size, const float *x, std::uint16_t *halves);

  /// The arrays of activate(), each of `size` entries and in a Buffer.
  struct Units
  {
    std::size_t  size     = 0;
    float       *sums     = nullptr;
    float       *gates    = nullptr;
    const float *shortcut = nullptr;
    float       *values   = nullptr;
  };

  /// values = activation(sums, gates) + shortcut, where the last may be null. With @p keep_slopes,
  /// sums and gates are replaced by the derivatives by them.
  void
  activate(Activation activation, const Units &units, bool keep_slopes);

  /// The rates of one step of Adam.
  struct MomentRates
  {
    float first_decay  = 0;
    float second_decay = 0;

    /// The direction is gain m / (sqrt(v) + epsilon).
    float gain    = 1;
    float epsilon = 0;
  };

  /// Updates the moments m and v, and replaces @p gradient by Adam's direction.
  void
  adam_direction(const MomentRates &rates, std::size_t size, float *m, float *v, float *gradient);

  /// y = a x + b y.
  void
  combine(std::size_t size, float a, const float *x, float b, float *y);

  /// y *= x, entry by entry.
  void
  scale_entries(std::size_t size, const float *x, float *y);

  [[nodiscard]] float
  dot(std::size_t size, const float *x, const float *y);
} // namespace ersatz::neural
