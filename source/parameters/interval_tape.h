#pragma once

#include "parameters/interval_arithmetic.h"
#include "parameters/tape.h"

namespace ersatz::internal
{
  /// The ranges of the parameters, and after them those of the position.
  using Box = std::vector<Interval>;

  /// Encloses one formula, and its gradient, on one box after another.
  class IntervalTape
  {
  public:
    /// @throws ExcInvalidInput if @p formula uses more parameters or position entries.
    IntervalTape(const Formula &formula, std::size_t n_parameters, std::size_t n_positions);

    Interval
    enclose(const Box &box);

    /**
     * The slopes on the box last enclosed; undefined where the formula may jump. If the formula may
     * not be finite, the slopes are undefined for the variables to blame and zero for the others.
     */
    [[nodiscard]] Box
    gradient() const;

  private:
    [[nodiscard]] std::size_t
    variable_of(const Tape::Step &step) const;

    /// The first and last operand that a choice or selection may give; 0 if it may give none.
    [[nodiscard]] std::pair<std::size_t, std::size_t>
    candidates(const Tape::Step &step) const;

    [[nodiscard]] Interval
    enclose_step(const Tape::Step &step, const Box &box) const;

    [[nodiscard]] Interval
    slope(std::size_t s, std::size_t k) const;

    Tape                  tape;
    std::size_t           first_position;
    std::size_t           n_variables;
    std::vector<bool>     gives_whole_numbers;
    std::vector<Interval> values;
  };
} // namespace ersatz::internal
