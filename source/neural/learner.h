#pragma once

#include "neural/head.h"
#include "neural/objective.h"
#include "neural/optimizers.h"
#include "neural/propagation.h"
#include "neural/sparsity.h"

namespace ersatz::neural
{
  /// A network in training. Every process of the team holds the same weights.
  class Learner
  {
  public:
    Learner(std::vector<Layer>     layers,
            const Head            &head,
            const ExampleLayout   &layout,
            const TrainingOptions &options,
            const TrainingTeam    &team);

    /// The derivatives of the mean loss over the team's next batch, of which this process draws
    /// @p batch_share points, with the penalties.
    const std::vector<Layer> &
    differentiate(Objective &objective, std::size_t batch_share);

    /// A step down those derivatives. Each weight also shrinks by @p rate times @p decay of itself.
    /// @return false, with nothing changed, if they are not finite.
    [[nodiscard]] bool
    descend(double rate, double decay);

    /// Goes back to @p layers, of the same shape, and makes the optimiser forget all.
    void
    restart(std::vector<Layer> layers);

    /// From now on only the largest weights, or a random choice, may be non-zero.
    void
    prune(double density);
    void
    mask_at_random(double density, std::uint64_t seed);

    /// The mean relative error on @p examples, which the team shares.
    [[nodiscard]] double
    mean_error(ConstFloats examples);

    [[nodiscard]] const std::vector<Layer> &
    layers() const;

  private:
    /// One matrix of weights.
    struct Part
    {
      FloatMatrix *weights  = nullptr;
      FloatMatrix *gradient = nullptr;
      Mask         mask;

      /// Null except on the one process that optimises this matrix.
      std::unique_ptr<Descent> descent;
    };

    /// The last layer's units. Fills `predictions`.
    Floats
    predict(ConstFloats examples, bool for_backward);

    void
    add_penalties(const Part &part) const;

    /// Clips a gradient whose norm @p size is far above the usual one.
    void
    limit_gradient(double size);

    /// Masks and packs the weights after a change.
    void
    commit();

    const Head            &head;
    const ExampleLayout   &layout;
    const TrainingOptions &options;
    const TrainingTeam    &team;

    std::vector<Layer> current;
    std::vector<Layer> gradients;
    std::vector<Part>  parts;
    PackedNetwork      network;
    Trace              trace;
    Buffer             batch;
    Buffer             predictions;
    double             usual_size = 0;
  };
} // namespace ersatz::neural
