#include "parameters/tape.h"

#include "parameters/operations.h"
#include "parameters/traversal.h"

#include <algorithm>

namespace ersatz::internal
{
  Tape::Tape(const std::vector<Formula> &formulas)
  {
    std::unordered_map<Formula, std::uint32_t> step_of;
    std::vector<const Formula *>               nodes;
    for (const Formula &formula : formulas)
      map_from_below(
        formula, step_of, [](const Formula &) { return std::optional<std::uint32_t>(); },
        [&](const Formula &node) {
          nodes.push_back(&node);
          return 0;
        });

    const auto first_position = std::stable_partition(
      nodes.begin(), nodes.end(), [](const Formula *node) { return !node->depends_on_position(); });
    std::stable_partition(nodes.begin(), first_position,
                          [](const Formula *node) { return node->is_constant(); });
    first_position_step = first_position - nodes.begin();

    for (const Formula *node : nodes)
      {
        Step step{node->operation(), static_cast<std::uint32_t>(node->operands().size()),
                  node->index(), node->index(), static_cast<std::uint32_t>(operands.size())};
        for (const Formula &child : node->operands())
          operands.push_back(step_of.at(child));
        if (step.n_operands > 0)
          {
            step.a = operands[step.offset];
            step.b = operands.back();
          }
        else if (node->is_constant())
          constants.push_back(node->value());
        else
          {
            std::size_t &n_inputs = node->depends_on_position() ? n_positions : n_parameters;
            n_inputs              = std::max(n_inputs, std::size_t(step.a) + 1);
          }
        step_of.at(*node) = steps.size();
        steps.push_back(step);
      }
    for (const Formula &formula : formulas)
      results.push_back(step_of.at(formula));
  }

  void
  Tape::run_point(const ConstView &points, std::size_t row, double *values) const
  {
    std::copy(constants.begin(), constants.end(), values);
    for (std::size_t s = constants.size(); s < first_position_step; ++s)
      {
        const Step &step = steps[s];
        if (step.operation == Operation::parameter)
          values[s] = points(row, step.a);
        else if (!step.picks_an_operand())
          values[s] = compute(step.operation, values[step.a], values[step.b]);
        else if (const std::size_t k =
                   picked_operand(step.operation, values[step.a], step.n_operands))
          values[s] = values[operand(step, k)];
        else
          values[s] = not_a_number;
      }
  }
} // namespace ersatz::internal
