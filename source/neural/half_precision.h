#pragma once

#include "neural/learner.h"

namespace ersatz::neural
{
  /**
   * One point reads each weight once, so a network that outgrows the second cache waits for
   * memory. Weights that half precision holds exactly are read in half the time.
   *
   * Rounds all but the last of such a network's @p layers, unless that raises their mean @p error
   * on @p examples by more than 2%. Collective; it restarts the @p learner.
   *
   * @return The error of the layers as they are left.
   */
  [[nodiscard]] double
  round_if_harmless(std::vector<Layer> &layers,
                    double              error,
                    Learner            &learner,
                    ConstFloats         examples);
} // namespace ersatz::neural
