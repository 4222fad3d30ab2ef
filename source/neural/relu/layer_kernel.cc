#include "neural/relu/layer_kernel.h"

#include "reduced/simd_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "neural/relu/layer_kernel.cc"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();

namespace ersatz::relu::HWY_NAMESPACE
{
  namespace hn = hwy::HWY_NAMESPACE;

  void
  apply_rows(
    const AffineMap &map, const Lanes *inputs, double bias_factor, double floor, Lanes *outputs)
  {
    using Tag = hn::CappedTag<double, n_lanes>;
    constexpr Tag         tag;
    constexpr std::size_t width = hn::MaxLanes(tag), n_vectors = n_lanes / width;

    const std::size_t   *starts  = map.starts.data();
    const std::uint32_t *columns = map.columns.data();
    const double        *weights = map.weights.data(), *biases = map.biases.data();
    const hn::Vec<Tag>   least = hn::Set(tag, floor);
    for (std::size_t row = 0, n_rows = map.n_rows(); row < n_rows; ++row)
      {
        hn::Vec<Tag> sums[n_vectors];
        for (hn::Vec<Tag> &sum : sums)
          sum = hn::Set(tag, bias_factor * biases[row]);
        for (std::size_t k = starts[row]; k < starts[row + 1]; ++k)
          for (std::size_t v = 0; v < n_vectors; ++v)
            sums[v] = hn::MulAdd(hn::Set(tag, weights[k]),
                                 hn::Load(tag, inputs[columns[k]].values + v * width), sums[v]);
        // Unlike Max, this keeps a NaN on every processor.
        for (std::size_t v = 0; v < n_vectors; ++v)
          hn::Store(hn::IfThenElse(hn::Lt(sums[v], least), least, sums[v]), tag,
                    outputs[row].values + v * width);
      }
  }
} // namespace ersatz::relu::HWY_NAMESPACE

HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ersatz::relu
{
  HWY_EXPORT(apply_rows);

  void
  apply_layer(
    const AffineMap &map, const Lanes *inputs, double bias_factor, double floor, Lanes *outputs)
  {
    HWY_DYNAMIC_DISPATCH(apply_rows)(map, inputs, bias_factor, floor, outputs);
  }
} // namespace ersatz::relu
#endif
