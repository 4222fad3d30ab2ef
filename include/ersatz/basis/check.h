#pragma once

#include <ersatz/base/progress.h>
#include <ersatz/basis/reduction.h>
#include <ersatz/model/method_comparison.h>

namespace ersatz
{
  /// What check() tries.
  struct CheckOptions
  {
    /// By default 100, and fewer where a solve is dear.
    std::optional<unsigned int> n_samples;

    /// The points are independent of all that a build draws from any seed.
    std::uint64_t seed = 1;

    ProgressCallback progress;
  };

  /// One output's absolute errors beside its bounds.
  struct OutputCheck
  {
    std::string name;

    /// If not, its bounds are estimates.
    bool certified = false;

    double max_error    = 0;
    double median_bound = 0;
    double max_bound    = 0;

    /// The share of the points at which the error is within the bound, up to rounding.
    double coverage = 0;
  };

  /// One method beside the high-fidelity model. Errors of the field are relative.
  struct MethodCheck
  {
    Method method = Method::reduced;

    /// Processor time in large batches on one thread.
    double seconds_per_query             = 0;
    double seconds_per_query_with_bounds = 0;

    /// Of the physical field; in the X-norm if the high-fidelity model has no H1 product.
    double mean_h1_error = 0;
    double max_h1_error  = 0;

    /// In the norm of the error bound.
    double mean_energy_error = 0;
    double max_energy_error  = 0;

    double median_bound = 0;
    double max_bound    = 0;

    /// Bound over error, where both count as at least 1e-11, the accuracy of a solve.
    double min_effectivity    = 0;
    double median_effectivity = 0;
    double max_effectivity    = 0;

    /// The share of the points whose effectivity is at least 1.
    double coverage = 0;

    /// At each point.
    Vector energy_errors;
    Vector bounds;

    std::vector<OutputCheck> outputs;
  };

  /// What check() found.
  struct CheckReport
  {
    /// See ersatz::model_id().
    std::string model_id;
    std::size_t n_samples = 0;

    /// If not, all that is called a bound of the field is an estimate.
    bool certified = false;

    /// Processor time of a solve with its outputs, summed over the ranks that share it.
    double high_fidelity_seconds = 0;

    /// Those that the model has.
    std::optional<MethodCheck> reduced;
    std::optional<MethodCheck> network;

    /// Where it has both.
    std::optional<MethodComparison> comparison;
  };

  /**
   * Holds each method of @p reduction against @p high_fidelity at fresh points, which the groups of
   * `reduction.ranks` share out. Costs one solve per point. Collective; all ranks get the report,
   * each with its own times of the surrogate.
   *
   * @throws ExcInvalidInput if no points are asked for.
   */
  [[nodiscard]] CheckReport
  check(const Reduction    &reduction,
        HighFidelityModel  &high_fidelity,
        const CheckOptions &options = {});

  /// Tables for people.
  [[nodiscard]] std::string
  describe(const CheckReport &report);

  /// One object. JSON has no infinity: the largest double stands for it.
  [[nodiscard]] std::string
  describe_as_json(const CheckReport &report);
} // namespace ersatz
