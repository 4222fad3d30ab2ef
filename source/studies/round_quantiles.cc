#include "studies/round_quantiles.h"

#include "studies/statistics.h"

#include <cmath>

namespace ersatz::studies
{
  namespace
  {
    constexpr int n_bins = 1024;

    /// The values of a round, counted in equal bins. The outer two take all that lies beyond.
    class BinnedRound
    {
    public:
      BinnedRound(const Round &samples, double lower, double upper)
        : round(samples)
        , scale(std::isfinite(n_bins / (upper - lower)) ? n_bins / (upper - lower) : 0)
        , bins(round.size())
        , n_before(n_replicates)
      {
        for (std::size_t i = 0; i < bins.size(); ++i)
          bins[i] = static_cast<int>(
            std::min<double>(std::max(0.0, (round.values[i] - lower) * scale), n_bins - 1));
        for (std::size_t r = 0; r < n_replicates; ++r)
          {
            for (std::size_t i = round.starts[r]; i < round.starts[r + 1]; ++i)
              ++n_before[r][bins[i] + 1];
            std::partial_sum(n_before[r].begin(), n_before[r].end(), n_before[r].begin());
            for (int bin = 0; bin <= n_bins; ++bin)
              n_all_before[bin] += n_before[r][bin];
          }
      }

      /// The bin of the value that has @p rank in rising order.
      [[nodiscard]] int
      bin_at(std::size_t rank) const
      {
        return static_cast<int>(std::upper_bound(n_all_before.begin(), n_all_before.end(), rank) -
                                n_all_before.begin() - 1);
      }

      /// The samples that lie in one of the bins @p targets, or whose bounds may reach one.
      [[nodiscard]] std::vector<std::size_t>
      samples_near(const std::vector<int> &targets) const
      {
        Vector gaps(n_bins, HUGE_VAL);
        for (int bin = 0; bin < n_bins; ++bin)
          for (const int target : targets)
            gaps[bin] = std::min(gaps[bin], (std::abs(bin - target) - 1.001) / scale);

        // One infinite bound makes every error infinite, and the others add nothing to that.
        std::vector<std::size_t> near;
        bool                     is_unbounded = false;
        for (std::size_t i = 0; i < bins.size(); ++i)
          if (const double gap = gaps[bins[i]]; gap < 0 || (!is_unbounded && round.bounds[i] > gap))
            {
              near.push_back(i);
              is_unbounded = is_unbounded || std::isinf(round.bounds[i]);
            }
        return near;
      }

      /// From the samples @p near its bin.
      [[nodiscard]] RoundQuantile
      quantile_at(std::size_t rank, const std::vector<std::size_t> &near) const
      {
        const int bin = bin_at(rank);
        Vector    inside;
        for (const std::size_t i : near)
          if (bins[i] == bin)
            inside.push_back(round.values[i]);
        const auto place = inside.begin() + (rank - n_all_before[bin]);
        std::nth_element(inside.begin(), place, inside.end());

        RoundQuantile quantile = {*place};
        for (std::size_t r = 0; r < n_replicates; ++r)
          quantile.n_below[r] = n_before[r][bin];
        std::size_t r = 0;
        for (const std::size_t i : near)
          {
            while (i >= round.starts[r + 1])
              ++r;
            const double excess = round.values[i] - quantile.value;
            quantile.error      = std::max(quantile.error, round.bounds[i] - std::abs(excess));
            if (bins[i] == bin && excess <= 0)
              ++quantile.n_below[r];
          }
        return quantile;
      }

    private:
      using Counts = std::array<unsigned int, n_bins + 1>;

      const Round     &round;
      const double     scale;
      std::vector<int> bins;

      /// The samples in the bins before each: of each replicate, and of all.
      std::vector<Counts> n_before;
      Counts              n_all_before = {};
    };
  } // namespace

  std::vector<RoundQuantile>
  quantiles_of(const Round &round, const Vector &levels, double lower, double upper)
  {
    const BinnedRound binned(round, lower, upper);
    std::vector<int>  targets;
    for (const double level : levels)
      targets.push_back(binned.bin_at(rank_at(level, round.size())));
    const std::vector<std::size_t> near = binned.samples_near(targets);

    std::vector<RoundQuantile> quantiles;
    for (const double level : levels)
      quantiles.push_back(binned.quantile_at(rank_at(level, round.size()), near));
    return quantiles;
  }
} // namespace ersatz::studies
