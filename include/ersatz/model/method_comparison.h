#pragma once

#include <ersatz/model/model.h>

namespace ersatz
{
  /// The network beside the reduced solve of equal accuracy, both without bounds. Times are
  /// processor times per query, in large batches on one thread.
  struct MethodComparison
  {
    /// The fewest basis vectors whose reduced solve is, on average, as near to that of the whole
    /// basis as the network is.
    std::size_t basis_size = 0;

    double reduced_seconds = 0;
    double network_seconds = 0;

    [[nodiscard]] Method
    faster() const
    {
      return network_seconds < reduced_seconds ? Method::network : Method::reduced;
    }
  };

  /// Nothing unless @p model has both methods. It needs no high-fidelity solve, and takes a
  /// fraction of a second.
  [[nodiscard]] std::optional<MethodComparison>
  compare_methods(const Model &model);

  /// A sentence that says which method to use.
  [[nodiscard]] std::string
  describe(const MethodComparison &comparison);

  /// The processor time per point of a large batch at random points, on one thread.
  [[nodiscard]] double
  seconds_per_query(const Model &model, EvaluationOptions options);

  /// Such as "3.1 ms".
  [[nodiscard]] std::string
  describe_seconds(double seconds);
} // namespace ersatz
