#include <ersatz/base/exceptions.h>
#include <ersatz/parameters/formula_program.h>

#include "parameters/batch_kernel.h"
#include "parameters/operations.h"

#include <fmt/core.h>

#include <algorithm>

namespace ersatz
{
  using internal::Tape;

  struct FormulaProgram::Code
  {
    explicit Code(const std::vector<Formula> &formulas)
      : tape(formulas)
      , plan(tape)
    {}

    Tape                tape;
    internal::BatchPlan plan;
  };

  namespace
  {
    /// Fewer points than this are quicker one by one.
    constexpr std::size_t smallest_batch = 4;

    struct NumberArithmetic
    {
      double
      operator()(double value) const
      {
        return value;
      }

      double
      operator()(Operation operation, double a, double b = 0) const
      {
        return internal::compute(operation, a, b);
      }
    };

    double *
    workspace(std::size_t size)
    {
      thread_local Vector numbers;
      if (numbers.size() < size)
        numbers.resize(size);
      return numbers.data();
    }

    [[noreturn]] void
    refuse_shapes(const Tape &tape)
    {
      throw ExcInvalidInput(fmt::format(
        "FormulaProgram: the arrays do not fit formulas with {} parameters, {} position "
        "entries and {} results. Give each a column, and each point a row.",
        tape.n_parameters, tape.n_positions, tape.results.size()));
    }

    void
    check_shapes(const Tape      &tape,
                 std::size_t      n_parameters,
                 std::size_t      n_positions,
                 std::size_t      n_rows,
                 const ConstView &results)
    {
      if (n_rows > 0 && (n_parameters < tape.n_parameters || n_positions < tape.n_positions ||
                         results.n_columns < tape.results.size() || results.n_rows < n_rows))
        refuse_shapes(tape);
    }

    /// Hands the adjoint of step @p s on to its operands.
    void
    pull_back_step(const Tape &tape, std::size_t s, const double *values, double *adjoints)
    {
      const Tape::Step &step = tape.steps[s];
      if (step.picks_an_operand())
        {
          if (const std::size_t k =
                internal::picked_operand(step.operation, values[step.a], step.n_operands))
            adjoints[tape.operand(step, k)] += adjoints[s];
          return;
        }
      for (std::size_t k = 0; k < step.n_operands; ++k)
        if (const std::size_t operand = tape.operand(step, k); operand >= tape.constants.size())
          if (const double slope = internal::partial_derivative(
                step.operation, k, values[step.a], values[step.b], values[s], NumberArithmetic());
              slope != 0)
            adjoints[operand] += adjoints[s] * slope;
    }
  } // namespace

  FormulaProgram::FormulaProgram()
    : FormulaProgram(std::vector<Formula>())
  {}

  FormulaProgram::FormulaProgram(const std::vector<Formula> &formulas)
    : code(std::make_shared<Code>(formulas))
  {}

  std::size_t
  FormulaProgram::n_results() const
  {
    return code->tape.results.size();
  }

  std::vector<Formula>
  FormulaProgram::formulas() const
  {
    const Tape          &tape = code->tape;
    std::vector<Formula> nodes(tape.constants.begin(), tape.constants.end());
    while (nodes.size() < tape.steps.size())
      {
        const Tape::Step    &step = tape.steps[nodes.size()];
        std::vector<Formula> operands;
        for (std::size_t k = 0; k < step.n_operands; ++k)
          operands.push_back(nodes[tape.operand(step, k)]);
        nodes.push_back(step.operation == Operation::parameter ? Formula::parameter(step.a)
                        : step.operation == Operation::position
                          ? Formula::position(step.a)
                          : Formula::apply(step.operation, std::move(operands)));
      }
    std::vector<Formula> results;
    for (const std::uint32_t step : tape.results)
      results.push_back(nodes[step]);
    return results;
  }

  void
  FormulaProgram::evaluate(ConstView points, View results) const
  {
    const Tape &tape = code->tape;
    check_shapes(tape, points.n_columns, 0, points.n_rows, results);
    if (points.n_rows >= smallest_batch)
      return internal::run_batch(tape, code->plan, tape.constants.data(), points, results);

    double *const values = workspace(tape.steps.size());
    for (std::size_t i = 0; i < points.n_rows; ++i)
      {
        tape.run_point(points, i, values);
        for (std::size_t k = 0; k < tape.results.size(); ++k)
          results(i, k) = values[tape.results[k]];
      }
  }

  void
  FormulaProgram::evaluate(const Vector &point, ConstView positions, View results) const
  {
    const Tape &tape = code->tape;
    if (positions.n_rows == 0)
      return;
    check_shapes(tape, point.size(), positions.n_columns, positions.n_rows, results);
    double *const values = workspace(tape.first_position_step);
    tape.run_point(as_row(point), 0, values);
    if (tape.n_positions > 0)
      return internal::run_batch(tape, code->plan, values, positions, results);

    for (std::size_t k = 0; k < tape.results.size(); ++k)
      for (std::size_t i = 0; i < positions.n_rows; ++i)
        results(i, k) = values[tape.results[k]];
  }

  void
  FormulaProgram::pull_back(ConstView points, ConstView weights, View gradients) const
  {
    const Tape &tape = code->tape;
    check_shapes(tape, std::min(points.n_columns, gradients.n_columns), 0, points.n_rows, weights);
    double *const values   = workspace(2 * tape.steps.size());
    double *const adjoints = values + tape.steps.size();
    for (std::size_t i = 0; i < points.n_rows; ++i)
      {
        tape.run_point(points, i, values);
        std::fill_n(adjoints, tape.steps.size(), 0.);
        for (std::size_t k = 0; k < tape.results.size(); ++k)
          adjoints[tape.results[k]] += weights(i, k);
        for (std::size_t j = 0; j < gradients.n_columns; ++j)
          gradients(i, j) = 0;

        // Skipping zeros keeps the NaN of a branch not taken out of the gradient.
        for (std::size_t s = tape.steps.size(); s-- > tape.constants.size();)
          if (tape.steps[s].operation == Operation::parameter)
            gradients(i, tape.steps[s].a) = adjoints[s];
          else if (adjoints[s] != 0)
            pull_back_step(tape, s, values, adjoints);
      }
  }

  // "steps" holds, for each step after the constants, its operation and then either the index of
  // the parameter or position, or the number of operands and the steps that they are.
  void
  FormulaProgram::save(ArchiveWriter archive) const
  {
    const Tape               &tape = code->tape;
    std::vector<std::int64_t> words;
    for (std::size_t s = tape.constants.size(); s < tape.steps.size(); ++s)
      {
        const Tape::Step &step = tape.steps[s];
        words.push_back(static_cast<std::int64_t>(step.operation));
        words.push_back(step.n_operands == 0 ? step.a : step.n_operands);
        for (std::size_t k = 0; k < step.n_operands; ++k)
          words.push_back(tape.operand(step, k));
      }
    archive.put("constants", tape.constants);
    archive.put("steps", words);
    archive.put("results", std::vector<std::int64_t>(tape.results.begin(), tape.results.end()));
  }

  FormulaProgram
  FormulaProgram::load(const ArchiveReader &archive, std::size_t n_parameters)
  {
    const Vector                    constants = archive.vector("constants");
    const std::vector<std::int64_t> words     = archive.vector<std::int64_t>("steps");
    std::vector<Formula>            nodes(constants.begin(), constants.end());

    std::size_t n_read     = 0;
    const auto  read_below = [&](std::uint64_t limit) {
      archive.require(n_read < words.size() && static_cast<std::uint64_t>(words[n_read]) < limit,
                       "a formula has a step that is incomplete or out of range");
      return static_cast<unsigned int>(words[n_read++]);
    };
    while (n_read < words.size())
      {
        const auto operation = Operation(read_below(std::size_t(Operation::select) + 1));
        if (operation == Operation::parameter)
          nodes.push_back(Formula::parameter(read_below(n_parameters)));
        else if (operation == Operation::position)
          nodes.push_back(Formula::position(read_below(std::numeric_limits<unsigned int>::max())));
        else
          {
            const std::size_t n_operands = read_below(words.size());
            archive.require(n_operands > 0 && internal::accepts(operation, n_operands),
                            "a formula has a step with the wrong number of operands");
            std::vector<Formula> operands;
            while (operands.size() < n_operands)
              operands.push_back(nodes[read_below(nodes.size())]);
            nodes.push_back(Formula::apply(operation, std::move(operands)));
          }
      }

    std::vector<Formula> results;
    for (const std::int64_t step : archive.vector<std::int64_t>("results"))
      {
        archive.require(static_cast<std::uint64_t>(step) < nodes.size(), "a formula is missing");
        results.push_back(nodes[step]);
      }
    return FormulaProgram(results);
  }

  Matrix
  evaluate(const std::vector<Formula> &formulas, ConstView points)
  {
    Matrix results(points.n_rows, formulas.size());
    FormulaProgram(formulas).evaluate(points, results);
    return results;
  }

  double
  evaluate(const Formula &formula, const Vector &point)
  {
    return evaluate(std::vector<Formula>{formula}, as_row(point))(0, 0);
  }
} // namespace ersatz
