#pragma once

#include <ersatz/neural/trained_surrogate.h>

namespace ersatz::neural
{
  /// The inputs, the factors, and then each learned output's baseline and factors.
  [[nodiscard]] std::vector<Formula>
  formulas_of(const Encoding &encoding);

  /// One point's @p outputs, from their @p units of the last layer and the row of values of their
  /// @p formulas.
  void
  decode_outputs(const std::vector<LearnedOutput> &outputs,
                 const float                      *units,
                 ConstView                         formulas,
                 double                           *results);

  /// The derivatives of @p weights . decode_outputs() by the units and by the formulas.
  void
  decode_outputs_backward(const std::vector<LearnedOutput> &outputs,
                          const float                      *units,
                          ConstView                         formulas,
                          ConstView                         weights,
                          double                           *unit_slopes,
                          View                              formula_slopes);

  /// All of @p outputs but their formulas.
  void
  save_outputs(const std::vector<LearnedOutput> &outputs, ArchiveWriter &archive);

  /// What save_outputs() wrote. The outputs take their formulas off the end of @p formulas.
  [[nodiscard]] std::vector<LearnedOutput>
  load_outputs(const ArchiveReader &archive, std::vector<Formula> &formulas);
} // namespace ersatz::neural
