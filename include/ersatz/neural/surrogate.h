#pragma once

#include <ersatz/base/archive.h>
#include <ersatz/base/matrix.h>
#include <ersatz/parameters/formula.h>

#include <memory>

namespace ersatz
{
  class OnnxGraph;

  /**
   * A network with all its scaling: from parameters in physical units to the coefficients of the
   * leading basis vectors, then any learned outputs. The liftings' coefficients are known and not
   * among them, and those of the remaining basis vectors count as zero.
   *
   * Views have a row per point and any strides. Calls are safe from several threads and allocate
   * nothing after a thread's first. A point's results do not depend on the batch that it is in.
   */
  class NeuralSurrogate
  {
  public:
    virtual ~NeuralSurrogate() = default;

    [[nodiscard]] virtual std::size_t
    n_results() const = 0;

    /// W, the number of non-zero weights and biases.
    [[nodiscard]] virtual std::size_t
    n_weights() const = 0;

    virtual void
    evaluate(ConstView points, View results) const = 0;

    /// gradients(i, j) = sum over k of weights(i, k) d(result k)/d(parameter j), at point i.
    virtual void
    pull_back(ConstView points, ConstView weights, View gradients) const = 0;

    virtual void
    save(ArchiveWriter archive) const = 0;

    /// Adds evaluate() to @p graph, and returns the name of its results. Like @p points, they are
    /// in double precision. @throws ExcInvalidInput for a kind of surrogate that does not say how.
    [[nodiscard]] virtual std::string
    add_to(OnnxGraph &graph, const std::string &points) const;

    /// Whichever kind of surrogate was saved.
    [[nodiscard]] static std::shared_ptr<const NeuralSurrogate>
    load(const ArchiveReader &archive, std::size_t n_parameters);
  };
} // namespace ersatz
