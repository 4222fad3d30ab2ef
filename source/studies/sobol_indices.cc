#include "studies/sobol_indices.h"

#include "studies/statistics.h"
#include "studies/tally.h"

#include <ersatz/base/threads.h>
#include <ersatz/parameters/sampling.h>

#include <cmath>

namespace ersatz::studies
{
  namespace
  {
    /// The base points of each replicate. Sobol points are most even in powers of two.
    std::size_t
    count_base_points(std::size_t n_free, const UncertaintyOptions &options)
    {
      if (options.n_index_samples)
        return (*options.n_index_samples + n_replicates - 1) / n_replicates;
      const std::size_t wanted =
        std::max(std::min<std::size_t>({options.n_samples, 8192, 200000 / (n_free + 2)}),
                 options.n_samples / 16 / (n_free + 2));
      std::size_t count = 32;
      while (2 * count * n_replicates <= wanted)
        count *= 2;
      return count;
    }

    /// Sums over one replicate of Saltelli's estimator of each first-order variance, and of
    /// Jansen's of each total one. A row per output.
    struct VarianceSums
    {
      Matrix first, total;
    };

    /// Adds the terms of the base points @p pairs, each of which holds two independent points.
    void
    add_pairs(const Subject &subject, Matrix pairs, const Uncertainty &moments, VarianceSums &sums)
    {
      const std::size_t n_free = subject.n_free();
      const View a = pairs.view().columns(0, n_free), b = pairs.view().columns(n_free, n_free);
      subject.distribute(a);
      subject.distribute(b);
      const Matrix at_a = subject.answer(a).outputs, at_b = subject.answer(b).outputs;
      for (std::size_t j = 0; j < n_free; ++j)
        {
          const auto exchange = [&] {
            for (std::size_t i = 0; i < a.n_rows; ++i)
              std::swap(a(i, j), b(i, j));
          };
          exchange();
          const Matrix mixed = subject.answer(a).outputs;
          exchange();
          for (std::size_t i = 0; i < a.n_rows; ++i)
            for (std::size_t k = 0; k < subject.n_outputs(); ++k)
              {
                const double change = mixed(i, k) - at_a(i, k);
                sums.first(k, j) += (at_b(i, k) - moments.outputs[k].mean.value) * change;
                sums.total(k, j) += change * change / 2;
              }
        }
    }

    /// The index whose variance each replicate puts at one of @p variances.
    Statistic
    index_from(const Vector &variances, const OutputStatistics &output)
    {
      const Statistic &deviation = output.deviation;
      if (!varies(deviation.value, output.mean.value))
        return {};
      const double variance = deviation.value * deviation.value;
      const double index    = std::clamp(mean_of(variances) / variance, 0.0, 1.0);
      return {index,
              std::hypot(standard_error(variances) / variance,
                         2 * index * deviation.sampling_error / deviation.value),
              std::min(1.0, deviation.surrogate_error / deviation.value)};
    }
  } // namespace

  void
  add_sobol_indices(const Subject &subject, const UncertaintyOptions &options, Uncertainty &result)
  {
    const std::size_t n_free = subject.n_free(), n_base = count_base_points(n_free, options);
    result.n_index_samples = n_base * n_replicates;
    if (n_base == 0)
      return;

    const ParameterSpace      cube = unit_cube(2 * n_free);
    const Matrix              zeros(subject.n_outputs(), n_free);
    std::vector<VarianceSums> sums(n_replicates, {zeros, zeros});
    const std::size_t         block_size = 128;
    for (std::size_t first = 0; first < n_base; first += block_size)
      {
        report(options.progress, {"Sobol indices", static_cast<double>(first) / n_base, ""});
        for_each_chunk(n_replicates, 1, options.n_threads, [&](std::size_t r, std::size_t) {
          const std::uint64_t seed = derive_seed(options.seed, "indices " + std::to_string(r));
          add_pairs(subject, sobol_points(cube, std::min(block_size, n_base - first), seed, first),
                    result, sums[r]);
        });
      }

    for (std::size_t k = 0; k < subject.n_outputs(); ++k)
      {
        OutputStatistics &output = result.outputs[k];
        output.sobol_first.resize(subject.distributions.size());
        output.sobol_total.resize(subject.distributions.size());
        for (std::size_t j = 0; j < n_free; ++j)
          {
            Vector first, total;
            for (const VarianceSums &replicate : sums)
              {
                first.push_back(replicate.first(k, j) / n_base);
                total.push_back(replicate.total(k, j) / n_base);
              }
            output.sobol_first[subject.free[j]] = index_from(first, output);
            output.sobol_total[subject.free[j]] = index_from(total, output);
          }
      }
  }
} // namespace ersatz::studies
