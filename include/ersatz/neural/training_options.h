#pragma once

#include <cstddef>
#include <optional>

namespace ersatz
{
  /// What a layer does to its sums. Model files store these numbers: add new ones at the end.
  enum class Activation
  {
    identity,
    relu,
    /// s / (1 + exp(-s)).
    silu,
    tanh,
    /// 2 t / (1 + exp(-s)), from two sums s and t per unit.
    gated
  };

  /// How a network is shaped and trained. The defaults need no tuning.
  struct TrainingOptions
  {
    enum class Optimizer
    {
      /// Adam in the eigenbasis of each layer's gradient covariance.
      soap,
      adam,
      /// Plain stochastic gradient descent.
      sgd
    };

    /// How a density below 1 is reached.
    enum class Sparsity
    {
      /// The smallest weights are removed as training goes on.
      pruning,
      /// A random mask is drawn from the seed before training.
      fixed_mask
    };

    /// Seconds of training, in processor time of each rank. Without it a step count decides, and
    /// runs repeat exactly. With both, training ends at whichever comes first.
    std::optional<double>      time_limit;
    std::optional<std::size_t> n_steps;

    Optimizer optimizer = Optimizer::soap;

    /// The peak of a short rise and a linear decay to zero; by default the optimiser's own.
    std::optional<double>       learning_rate;
    std::optional<unsigned int> batch_size;

    /// Units in each hidden layer, and the number of hidden layers. By default both are chosen from
    /// the numbers of inputs and coefficients, and from the time or steps allowed.
    std::optional<unsigned int> width;
    std::optional<unsigned int> depth;

    Activation activation = Activation::gated;

    /// These times the sum of the weights' magnitudes, and of their squares, join the loss.
    double l1_penalty = 0;
    double l2_penalty = 0;

    /// The share of each layer's weights that may be non-zero, in (0, 1].
    double   density  = 1;
    Sparsity sparsity = Sparsity::pruning;

    /// Whether to go on from the model's trained network, with its shape, and not start afresh.
    bool go_on = false;

    /// @throws ExcInvalidInput naming the option that is out of range, and its range.
    void
    check() const;
  };
} // namespace ersatz
