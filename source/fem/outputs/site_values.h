#pragma once

#include "fem/assembly/vector_assembly.h"
#include "fem/outputs/output_form.h"

#include <limits>

namespace ersatz::fem
{
  /// The value of a site that a maximum leaves out.
  inline constexpr double no_value = std::numeric_limits<double>::lowest();

  /// The largest of @p values, or else `no_value`.
  [[nodiscard]] double
  largest(const Vector &values);

  /// The values at this rank's sites of an output, one set after another, each times its measure.
  class SiteValues
  {
  public:
    SiteValues(const OutputForm &output_form, const FunctionSpace &function_space);

    /// Valid until the next call. Collective.
    [[nodiscard]] const Vector &
    operator()(const Vector &point, const Vector &solution);

  private:
    const OutputForm         &output;
    const FunctionSpace      &space;
    std::vector<PointProgram> programs;
    std::vector<std::size_t>  left_out;
    Vector                    values;
  };

  /// The same for the approximate solutions of some samples, which are best taken in order.
  class SampledSiteValues
  {
  public:
    SampledSiteValues(const OutputForm    &output,
                      const FunctionSpace &space,
                      ConstView            basis_vectors,
                      CoefficientSamples   chosen_samples);

    [[nodiscard]] std::size_t
    size() const;

    [[nodiscard]] const Vector &
    operator()(std::size_t sample);

  private:
    SiteValues         values;
    ConstView          basis;
    CoefficientSamples samples;

    /// Those of the samples from `first` on.
    Matrix      solutions;
    std::size_t first = 0;
  };

  /// The sites' weights, in the order of their values.
  [[nodiscard]] Vector
  all_weights(const OutputForm &output);

  /// @p output on just those elements or nodes that have a site for which @p is_kept holds.
  [[nodiscard]] OutputForm
  restricted(const OutputForm &output, const std::function<bool(std::size_t)> &is_kept);
} // namespace ersatz::fem
