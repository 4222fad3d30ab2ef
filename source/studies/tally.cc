#include "studies/tally.h"

#include "studies/round_quantiles.h"
#include "studies/statistics.h"
#include "studies/subject.h"

#include <ersatz/base/text.h>

#include <boost/sort/pdqsort/pdqsort.hpp>
#include <fmt/core.h>

#include <cmath>
#include <limits>

namespace ersatz::studies
{
  void
  ReplicatedMean::add(const Round &round, std::size_t replicate, double sum)
  {
    sums[replicate] += sum;
    counts[replicate] += round.starts[replicate + 1] - round.starts[replicate];
  }

  double
  ReplicatedMean::value() const
  {
    return std::accumulate(sums.begin(), sums.end(), 0.0) /
           std::accumulate(counts.begin(), counts.end(), 0.0);
  }

  Vector
  ReplicatedMean::by_replicate() const
  {
    Vector means(n_replicates);
    std::transform(sums.begin(), sums.end(), counts.begin(), means.begin(), std::divides<>());
    return means;
  }

  OutputTally::OutputTally(const Vector &quantile_levels)
    : levels(quantile_levels)
  {
    for (const double level : quantile_levels)
      quantiles.push_back({level});
  }

  void
  OutputTally::start(const Round &round)
  {
    Vector sorted(round.values, round.values + round.size());
    boost::sort::pdqsort_branchless(sorted.begin(), sorted.end());
    const std::size_t size = sorted.size();
    shift = known.minimum = known.maximum = sorted[size / 2];
    known.histogram                       = histogram_of(sorted);
    for (Quantile &quantile : quantiles)
      {
        const double reach = std::max(std::min(quantile.level, 1 - quantile.level) / 4, 2.0 / size);
        const std::size_t low  = rank_at(quantile.level - reach, size);
        const std::size_t high = rank_at(quantile.level + reach, size);
        quantile.slope         = (sorted[high] - sorted[low]) * size / (high - low);
      }
  }

  void
  OutputTally::add_moments(const Round &round, std::size_t replicate)
  {
    // In one loop over local sums, the additions overlap.
    double first = 0, second = 0, bounds = 0, squared_bounds = 0;
    double minimum = known.minimum, maximum = known.maximum;
    for (std::size_t i = round.starts[replicate]; i < round.starts[replicate + 1]; ++i)
      {
        const double value = round.values[i], bound = round.bounds[i];
        first += value - shift;
        second += (value - shift) * (value - shift);
        bounds += bound;
        squared_bounds += bound * bound;
        minimum = std::min(minimum, value);
        maximum = std::max(maximum, value);
      }
    first_moment.add(round, replicate, first);
    second_moment.add(round, replicate, second);
    bound_sum += bounds;
    squared_bound_sum += squared_bounds;
    known.minimum = minimum;
    known.maximum = maximum;
  }

  void
  OutputTally::add(const Round &round)
  {
    if (n_samples == 0)
      start(round);
    n_samples += round.size();
    for (std::size_t r = 0; r < n_replicates; ++r)
      add_moments(round, r);

    const std::vector<RoundQuantile> found =
      quantiles_of(round, levels, known.histogram.lower, known.histogram.upper);
    for (std::size_t k = 0; k < quantiles.size(); ++k)
      {
        quantiles[k].value += round.size() * (found[k].value - shift);
        quantiles[k].error += round.size() * found[k].error;
        for (std::size_t r = 0; r < n_replicates; ++r)
          quantiles[k].share_below.add(round, r, found[k].n_below[r]);
      }
  }

  OutputStatistics
  OutputTally::statistics() const
  {
    const double mean      = first_moment.value();
    const double deviation = std::sqrt(std::max(0.0, second_moment.value() - mean * mean));
    const Vector means     = first_moment.by_replicate();
    Vector       variances = second_moment.by_replicate();
    for (std::size_t r = 0; r < n_replicates; ++r)
      variances[r] -= 2 * mean * means[r];

    OutputStatistics result = known;
    result.mean             = {shift + mean, standard_error(means), bound_sum / n_samples};
    result.deviation = {deviation, deviation > 0 ? standard_error(variances) / (2 * deviation) : 0,
                        std::sqrt(squared_bound_sum / n_samples)};
    for (const Quantile &quantile : quantiles)
      result.quantiles.push_back(
        {shift + quantile.value / n_samples,
         quantile.slope *
           std::hypot(standard_error(quantile.share_below.by_replicate()), 1 / n_samples),
         quantile.error / n_samples});
    return result;
  }

  EventTally::EventTally(const Model &model, const std::string &text)
    : event(trim(text))
  {
    try
      {
        const std::size_t place = event.find_last_of("<>");
        if (place == std::string::npos)
          throw ExcInvalidInput("Write OUTPUT > LIMIT or OUTPUT < LIMIT.");
        const bool includes_limit = event[place + 1] == '=';
        index                     = output_named(model, std::string(trim(event.substr(0, place))));
        sign                      = event[place] == '>' ? 1 : -1;
        threshold = sign * parse_constant(event.substr(place + (includes_limit ? 2 : 1)));
        if (includes_limit)
          threshold = std::nextafter(threshold, -std::numeric_limits<double>::infinity());
      }
    catch (const ExcInvalidInput &error)
      {
        throw ExcInvalidInput(fmt::format("In \"{}\": {}", event, error.what()));
      }
  }

  std::size_t
  EventTally::output() const
  {
    return index;
  }

  void
  EventTally::add(const Round &round)
  {
    const auto excess = [&](std::size_t i) { return sign * round.values[i] - threshold; };
    seen.add(round, [&](std::size_t i) { return excess(i) > 0; });
    certain.add(round, [&](std::size_t i) { return excess(i) > round.bounds[i]; });
    possible.add(round, [&](std::size_t i) { return excess(i) > -round.bounds[i]; });
  }

  EventProbability
  EventTally::probability() const
  {
    return {event,           index,           seen.value(), standard_error(seen.by_replicate()),
            certain.value(), possible.value()};
  }
} // namespace ersatz::studies
