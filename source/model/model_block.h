#pragma once

#include "model/prepared_model.h"
#include "reduced/reduced_block.h"

namespace ersatz
{
  /// Rows of a batch that are answered together, in rising order.
  struct RowSet
  {
    PerLane<std::size_t> rows;
    std::size_t          size = 0;

    [[nodiscard]] bool
    is_one_stretch() const
    {
      return rows[size - 1] - rows[0] == size - 1;
    }
  };

  /// What is asked of all points of a batch.
  struct Request
  {
    const PreparedModel     &model;
    ConstView                points;
    const AnswerViews       &answers;
    const EvaluationOptions &options;

    /// What is computed, for the caller or on the way to something else.
    bool needs_output_bounds = options.bounds && answers.output_bounds.data != nullptr;
    bool needs_bounds        = needs_output_bounds || options.tolerance ||
                        (options.bounds && answers.error_bounds.data != nullptr);
    bool needs_outputs =
      needs_output_bounds || answers.outputs.data != nullptr || answers.gradients.data != nullptr;
  };

  /// One method's answers for some rows of a batch.
  class ModelBlock
  {
  public:
    /// @throws ExcInvalidPoint for the first row that is not finite, out of range or ill posed.
    ModelBlock(const Request &batch, const RowSet &row_set, Method answering_method);

    /// Only if the request needs bounds.
    [[nodiscard]] double
    error_bound(std::size_t lane) const;

    /// Writes the answers into the caller's memory.
    /// @throws ExcInvalidPoint if one of them is not finite, unless it @p is_provisional.
    void
    deliver(bool is_provisional = false);

  private:
    [[nodiscard]] View
    gather_points();

    ReducedBlock &
    reduced();

    /// Refuses a point that is out of the box or not admissible, unless it may be extrapolated to.
    void
    check_point(std::size_t lane);

    [[noreturn]] void
    refuse(std::size_t lane, const char *cause) const;

    void
    find_coefficients();
    void
    evaluate_plain_outputs(bool with_bounds);
    void
    evaluate_outputs();
    [[nodiscard]] bool
    needs_calibrated_estimates() const;
    void
    apply_calibrated_estimates();
    void
    bound_output(std::size_t output);
    void
    differentiate(std::size_t output, const View &gradient);

    /// Calls @p visit(first, count) for the stretches of outputs that the blocks hold.
    template <typename Visit>
    void
    for_held_outputs(const Visit &visit) const
    {
      if (!defers_plain_outputs)
        return visit(0, outputs.n_rows);
      for (const std::size_t i : model.plain_outputs.others)
        visit(i, 1);
    }

    void
    deliver_outputs() const;

    /// Parameter by parameter, if that is cheaper than output by output. @return Whether it was.
    bool
    deliver_plain_gradients();
    void
    deliver_gradients();

    [[nodiscard]] bool
    is_corrected(std::size_t output) const;

    void
    scatter(const ConstView &block, const View &target) const;

    const Request       &request;
    const PreparedModel &model;
    const RowSet        &rows;
    const Method         method;
    Workspace            workspace;
    const ConstView      points;
    const ConstView      table;

    std::optional<ReducedBlock> reduced_block;
    const Certificate          *certificates = nullptr;

    ConstView              coefficients;
    View                   network_results;
    OutputEvaluator::State state;
    View                   outputs;

    /// The error bound, then the outputs' bounds.
    View bounds;

    /// If so, the plain outputs and their bounds are in no block: deliver() computes them in place.
    bool defers_plain_outputs = false;
    View bound_factors;
  };
} // namespace ersatz
