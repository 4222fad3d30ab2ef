#include "neural/kernels.h"

#include "reduced/simd_targets.h"

#include <algorithm>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "neural/kernels.cc"
#include <hwy/foreach_target.h>

#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();

namespace ersatz::neural::HWY_NAMESPACE
{
  namespace hn = hwy::HWY_NAMESPACE;

  using Tag   = hn::CappedTag<float, 16>;
  using Lanes = hn::Vec<Tag>;

  constexpr std::size_t n_lanes     = hn::MaxLanes(Tag());
  constexpr std::size_t panel_width = PackedMatrix::panel_width;

  /// A tile of the result fills three quarters of the registers.
  constexpr std::size_t tile_height    = 6;
  constexpr std::size_t n_tile_vectors = (n_lanes == 16 || HWY_ARCH_ARM_A64) ? 4 : 2;

  /// The other targets have no instruction that widens half precision.
  constexpr bool reads_halves = n_lanes > 4 || HWY_ARCH_ARM_A64;

  HWY_INLINE Lanes
  load_weights(const float *weights)
  {
    return hn::Load(Tag(), weights);
  }

  HWY_INLINE Lanes
  load_weights(const std::uint16_t *weights)
  {
    const auto bits = hn::Load(hn::Rebind<std::uint16_t, Tag>(), weights);
    return hn::PromoteTo(Tag(), hn::BitCast(hn::Rebind<hwy::float16_t, Tag>(), bits));
  }

  /// The product of the first rows of @p a with the first vectors of a panel.
  template <std::size_t n_rows, std::size_t n_vectors, typename Weight>
  HWY_INLINE void
  multiply_tile(const ConstFloats &a, const Weight *panel, const Floats &c, Start start)
  {
    const Tag tag;
    Lanes     sums[n_rows][n_vectors];
    ERSATZ_UNROLLED_FOR (std::size_t i = 0; i < n_rows; ++i)
      ERSATZ_UNROLLED_FOR (std::size_t j = 0; j < n_vectors; ++j)
        sums[i][j] = start == Start::zero ? hn::Zero(tag)
                     : start == Start::biases
                       ? load_weights(panel + a.n_columns * panel_width + j * n_lanes)
                       : hn::LoadU(tag, c.data + i * c.row_stride + j * n_lanes);

    const float *column = a.data;
    for (std::size_t k = 0; k < a.n_columns; ++k, column += a.column_stride, panel += panel_width)
      {
        Lanes right[n_vectors];
        ERSATZ_UNROLLED_FOR (std::size_t j = 0; j < n_vectors; ++j)
          right[j] = load_weights(panel + j * n_lanes);
        ERSATZ_UNROLLED_FOR (std::size_t i = 0; i < n_rows; ++i)
          {
            const Lanes left = hn::Set(tag, column[i * a.row_stride]);
            ERSATZ_UNROLLED_FOR (std::size_t j = 0; j < n_vectors; ++j)
              sums[i][j] = hn::MulAdd(left, right[j], sums[i][j]);
          }
      }

    ERSATZ_UNROLLED_FOR (std::size_t i = 0; i < n_rows; ++i)
      ERSATZ_UNROLLED_FOR (std::size_t j = 0; j < n_vectors; ++j)
        hn::StoreU(sums[i][j], tag, c.data + i * c.row_stride + j * n_lanes);
  }

  /// The first @p n_rows rows of @p c, which may end within the last vector.
  template <std::size_t n_rows, std::size_t n_vectors, typename Weight>
  HWY_NOINLINE void
  multiply_rows(const ConstFloats &a, const Weight *panel, const Floats &c, Start start)
  {
    constexpr std::size_t width = n_vectors * n_lanes;
    if (c.n_columns == width)
      return multiply_tile<n_rows, n_vectors>(a, panel, c, start);

    float padded[n_rows * width];
    for (std::size_t i = 0; i < n_rows && start == Start::result; ++i)
      std::fill_n(std::copy_n(&c(i, 0), c.n_columns, padded + i * width), width - c.n_columns, 0.F);
    multiply_rows<n_rows, n_vectors>(a, panel, {padded, n_rows, width}, start);
    for (std::size_t i = 0; i < n_rows; ++i)
      std::copy_n(padded + i * width, c.n_columns, &c(i, 0));
  }

  /// All rows of @p c, the product's few columns from @p first on, with as few vectors as hold
  /// them.
  template <std::size_t n_vectors>
  void
  multiply_strip(
    const ConstFloats &a, const PackedMatrix &b, std::size_t first, const Floats &c, Start start)
  {
    if constexpr (n_vectors > 1)
      if (c.n_columns <= (n_vectors - 1) * n_lanes)
        return multiply_strip<n_vectors - 1>(a, b, first, c, start);

    const std::size_t within = first % panel_width;
    if constexpr (reads_halves)
      if (const std::uint16_t *halves = b.half_panel(first - within); halves && c.n_rows == 1)
        return multiply_rows<1, n_vectors>(a, halves + within, c, start);

    const float *const panel = b.panel(first - within) + within;
    std::size_t        i     = 0;
    for (; i + tile_height <= c.n_rows; i += tile_height)
      multiply_rows<tile_height, n_vectors>(a.rows(i, tile_height), panel, c.rows(i, tile_height),
                                            start);
    for (; i + 2 <= c.n_rows; i += 2)
      multiply_rows<2, n_vectors>(a.rows(i, 2), panel, c.rows(i, 2), start);
    if (i < c.n_rows)
      multiply_rows<1, n_vectors>(a.rows(i, 1), panel, c.rows(i, 1), start);
  }

  void
  multiply_packed(const ConstFloats &a, const PackedMatrix &b, const Floats &c, Start start)
  {
    constexpr std::size_t strip_width = n_tile_vectors * n_lanes;
    for (std::size_t first = 0; first < c.n_columns; first += strip_width)
      multiply_strip<n_tile_vectors>(
        a, b, first, c.columns(first, std::min(strip_width, c.n_columns - first)), start);
  }

  /// The number nearest to @p x that half precision holds, and its @p bits.
  HWY_INLINE float
  nearest_half(float x, std::uint16_t &bits)
  {
    using One       = hn::CappedTag<float, 1>;
    const auto half = hn::DemoteTo(hn::Rebind<hwy::float16_t, One>(), hn::Set(One(), x));
    bits            = hn::GetLane(hn::BitCast(hn::Rebind<std::uint16_t, One>(), half));
    return hn::GetLane(hn::PromoteTo(One(), half));
  }

  void
  round_entries(std::size_t size, float *x)
  {
    std::uint16_t bits = 0;
    for (std::size_t i = 0; i < size; ++i)
      x[i] = nearest_half(x[i], bits);
  }

  bool
  convert_entries(std::size_t size, const float *x, std::uint16_t *halves)
  {
    for (std::size_t i = 0; i < size; ++i)
      if (nearest_half(x[i], halves[i]) != x[i])
        return false;
    return true;
  }

  HWY_INLINE Lanes
  logistic(Lanes s)
  {
    // The limits keep all that follows clear of slow, subnormal numbers.
    const Tag   tag;
    const Lanes one      = hn::Set(tag, 1.F);
    const Lanes exponent = hn::Min(hn::Max(hn::Neg(s), hn::Set(tag, -30.F)), hn::Set(tag, 30.F));
    return hn::Div(one, hn::Add(one, hn::Exp(tag, exponent)));
  }

  /// The activation of @p s, before a gated unit's second sum, and its @p slope.
  template <Activation activation>
  HWY_INLINE Lanes
  activation_of(Lanes s, Lanes &slope)
  {
    const Tag   tag;
    const Lanes one = hn::Set(tag, 1.F);
    if constexpr (activation == Activation::identity)
      {
        slope = one;
        return s;
      }
    else if constexpr (activation == Activation::relu)
      {
        slope = hn::IfThenElseZero(hn::Gt(s, hn::Zero(tag)), one);
        return hn::Mul(s, slope);
      }
    else if constexpr (activation == Activation::tanh)
      {
        const Lanes value = hn::Tanh(tag, s);
        slope             = hn::NegMulAdd(value, value, one);
        return value;
      }
    else if constexpr (activation == Activation::gated)
      {
        const Lanes share = logistic(s);
        const Lanes value = hn::Add(share, share);
        slope             = hn::Mul(value, hn::Sub(one, share));
        return value;
      }
    else
      {
        const Lanes share = logistic(s);
        const Lanes value = hn::Mul(s, share);
        slope             = hn::MulAdd(value, hn::Sub(one, share), share);
        return value;
      }
  }

  template <Activation activation>
  void
  activate_with(const Units units, bool keep_slopes)
  {
    const Tag tag;
    for (std::size_t i = 0; i < units.size; i += n_lanes)
      {
        Lanes slope;
        Lanes value = activation_of<activation>(hn::Load(tag, units.sums + i), slope);
        if constexpr (activation == Activation::gated)
          {
            const Lanes gate = hn::Load(tag, units.gates + i);
            if (keep_slopes)
              hn::Store(value, tag, units.gates + i);
            slope = hn::Mul(slope, gate);
            value = hn::Mul(value, gate);
          }
        if (keep_slopes)
          hn::Store(slope, tag, units.sums + i);
        if (units.shortcut != nullptr)
          value = hn::Add(value, hn::Load(tag, units.shortcut + i));
        hn::Store(value, tag, units.values + i);
      }
  }

  void
  activate_units(Activation activation, const Units &units, bool keep_slopes)
  {
    switch (activation)
      {
        case Activation::identity:
          return activate_with<Activation::identity>(units, keep_slopes);
        case Activation::relu:
          return activate_with<Activation::relu>(units, keep_slopes);
        case Activation::silu:
          return activate_with<Activation::silu>(units, keep_slopes);
        case Activation::tanh:
          return activate_with<Activation::tanh>(units, keep_slopes);
        case Activation::gated:
          return activate_with<Activation::gated>(units, keep_slopes);
      }
  }

  // The compiler vectorises the next three loops for each target.

  void
  adam_entries(MomentRates rates, std::size_t size, float *m, float *v, float *gradient)
  {
    for (std::size_t i = 0; i < size; ++i)
      {
        // The small constants keep the moments of dead units from becoming subnormal.
        const float g = gradient[i] + 1e-25F;
        m[i]          = rates.first_decay * m[i] + (1 - rates.first_decay) * g;
        v[i]          = rates.second_decay * v[i] + (1 - rates.second_decay) * (g * g + 1e-30F);
        gradient[i]   = rates.gain * m[i] / (std::sqrt(v[i]) + rates.epsilon);
      }
  }

  void
  combine_entries(std::size_t size, float a, const float *x, float b, float *y)
  {
    for (std::size_t i = 0; i < size; ++i)
      y[i] = a * x[i] + b * y[i];
  }

  void
  multiply_entries(std::size_t size, const float *x, float *y)
  {
    for (std::size_t i = 0; i < size; ++i)
      y[i] *= x[i];
  }

  float
  dot_entries(std::size_t size, const float *x, const float *y)
  {
    const Tag   tag;
    Lanes       sums = hn::Zero(tag);
    std::size_t i    = 0;
    for (; i + n_lanes <= size; i += n_lanes)
      sums = hn::MulAdd(hn::LoadU(tag, x + i), hn::LoadU(tag, y + i), sums);
    float sum = hn::GetLane(hn::SumOfLanes(tag, sums));
    for (; i < size; ++i)
      sum += x[i] * y[i];
    return sum;
  }
} // namespace ersatz::neural::HWY_NAMESPACE

HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ersatz::neural
{
  HWY_EXPORT(multiply_packed);
  HWY_EXPORT(round_entries);
  HWY_EXPORT(convert_entries);
  HWY_EXPORT(activate_units);
  HWY_EXPORT(adam_entries);
  HWY_EXPORT(combine_entries);
  HWY_EXPORT(multiply_entries);
  HWY_EXPORT(dot_entries);

  void
  multiply_tiled(const ConstFloats &a, const PackedMatrix &b, const Floats &c, Start start)
  {
    HWY_DYNAMIC_DISPATCH(multiply_packed)(a, b, c, start);
  }

  void
  round_to_halves(std::size_t size, float *x)
  {
    HWY_DYNAMIC_DISPATCH(round_entries)(size, x);
  }

  bool
  convert_to_halves(std::size_t size, const float *x, std::uint16_t *halves)
  {
    return HWY_DYNAMIC_DISPATCH(convert_entries)(size, x, halves);
  }

  void
  activate(Activation activation, const Units &units, bool keep_slopes)
  {
    HWY_DYNAMIC_DISPATCH(activate_units)(activation, units, keep_slopes);
  }

  void
  adam_direction(const MomentRates &rates, std::size_t size, float *m, float *v, float *gradient)
  {
    HWY_DYNAMIC_DISPATCH(adam_entries)(rates, size, m, v, gradient);
  }

  void
  combine(std::size_t size, float a, const float *x, float b, float *y)
  {
    HWY_DYNAMIC_DISPATCH(combine_entries)(size, a, x, b, y);
  }

  void
  scale_entries(std::size_t size, const float *x, float *y)
  {
    HWY_DYNAMIC_DISPATCH(multiply_entries)(size, x, y);
  }

  float
  dot(std::size_t size, const float *x, const float *y)
  {
    return HWY_DYNAMIC_DISPATCH(dot_entries)(size, x, y);
  }
} // namespace ersatz::neural
#endif
