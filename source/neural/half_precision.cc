#include "neural/half_precision.h"

namespace ersatz::neural
{
  double
  round_if_harmless(std::vector<Layer> &layers,
                    double              error,
                    Learner            &learner,
                    ConstFloats         examples)
  {
    constexpr std::size_t n_cached_weights = 150000;

    std::vector<Layer> rounded   = layers;
    std::size_t        n_weights = 0;
    for (FloatMatrix *matrix : matrices_of(rounded))
      {
        round_to_halves(matrix->size(), matrix->data());
        n_weights += matrix->size();
      }
    if (n_weights <= n_cached_weights)
      return error;

    // The last layer is yet to be folded with the directions, which would undo its rounding.
    rounded.back() = layers.back();
    learner.restart(rounded);
    const double new_error = learner.mean_error(examples);
    if (!(new_error <= 1.02 * error))
      return error;
    layers = std::move(rounded);
    return new_error;
  }
} // namespace ersatz::neural
