#pragma once

#include <ersatz/base/matrix.h>
#include <ersatz/parameters/formula.h>

namespace ersatz::internal
{
  /**
   * Formulas as a list of steps, one per distinct node, each after its operands. The constants come
   * first, then the steps in the parameters alone, then those that depend on position.
   */
  struct Tape
  {
    struct Step
    {
      Operation     operation;
      std::uint32_t n_operands;

      /// The first and the last operand; for a parameter or position, both are its index.
      std::uint32_t a, b;

      /// Where the list of all its operands starts.
      std::uint32_t offset;

      [[nodiscard]] bool
      picks_an_operand() const
      {
        return operation == Operation::choose || operation == Operation::select;
      }
    };

    explicit Tape(const std::vector<Formula> &formulas);

    /// The step that is operand @p k of @p step.
    [[nodiscard]] std::uint32_t
    operand(const Step &step, std::size_t k) const
    {
      return operands[step.offset + k];
    }

    /// Sets the @p values of the steps that do not depend on position, at one row of @p points.
    void
    run_point(const ConstView &points, std::size_t row, double *values) const;

    std::vector<Step>          steps;
    std::vector<std::uint32_t> operands;

    /// The values of the leading steps.
    std::vector<double> constants;

    /// The step of each formula.
    std::vector<std::uint32_t> results;

    std::size_t first_position_step = 0;

    /// One more than the largest index in use.
    std::size_t n_parameters = 0;
    std::size_t n_positions  = 0;
  };
} // namespace ersatz::internal
