#pragma once

#include <ersatz/parameters/parameter_space.h>

namespace ersatz
{
  /// A closed interval. Its ends are NaN where a formula may be undefined.
  struct Interval
  {
    double lower = 0;
    double upper = 0;
  };

  /// The ranges of the parameters.
  [[nodiscard]] std::vector<Interval>
  box_of(const ParameterSpace &space);

  /// An interval that holds every value that FormulaProgram computes for @p formula on the box.
  [[nodiscard]] Interval
  enclose(const Formula               &formula,
          const std::vector<Interval> &parameters,
          const std::vector<Interval> &positions = {});

  /// What find_violation() learned.
  struct SignSearch
  {
    /// Whether the sign was proved on the whole box.
    bool proved = false;

    /// A place where the sign is wrong or the formula is not finite. If there is none and nothing
    /// is proved, the budget ran out.
    std::optional<Vector> point;
    Vector                position;
    double                value = 0;
  };

  /**
   * Proves by interval branch and bound that @p formula is finite and positive (or zero, if
   * @p allow_zero) on a box, or finds a place where it is not, however thin the sliver. The proof
   * holds up to the rounding of the formula's own arithmetic.
   */
  [[nodiscard]] SignSearch
  find_violation(const Formula               &formula,
                 const std::vector<Interval> &parameters,
                 const std::vector<Interval> &positions,
                 bool                         allow_zero,
                 std::size_t                  n_max_boxes = 20000);
} // namespace ersatz
