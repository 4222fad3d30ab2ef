#pragma once

#include <ersatz/neural/training.h>

namespace ersatz::neural
{
  /// The scaling with which the units of learned output @p index have about the size 1 on the
  /// training labels. @p inputs are standardised.
  [[nodiscard]] LearnedOutput
  fit_output(const TrainingProblem &problem, std::size_t index, const std::vector<Formula> &inputs);

  /// Turns a @p value of @p output into what the sum of @p weights times its units should be, and
  /// returns that. @p formulas is the row of values of its baseline and factors.
  [[nodiscard]] float
  encode_output(const LearnedOutput &output, ConstView formulas, double value, float *weights);
} // namespace ersatz::neural
