#include "studies/tally.h"

#include "studies/statistics.h"
#include "studies/subject.h"

#include <ersatz/base/text.h>

#include <fmt/core.h>

#include <cmath>
#include <limits>

namespace ersatz::studies
{
  namespace
  {
    /// How far the quantile @p value of a round can move. It cannot rise above the highest that the
    /// samples up to it can reach, nor fall below the lowest that those from it on can.
    double
    quantile_error(const Round &round, double value)
    {
      double error = 0;
      for (std::size_t i = 0; i < round.size(); ++i)
        error = std::max(error, round.bounds[i] - std::abs(round.values[i] - value));
      return error;
    }
  } // namespace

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
  {
    for (const double level : quantile_levels)
      quantiles.push_back({level});
  }

  void
  OutputTally::start(const Vector &sorted)
  {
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
  OutputTally::select(
    Vector &values, std::size_t first, std::size_t last, std::size_t begin, std::size_t end) const
  {
    if (first == last)
      return;
    const std::size_t middle = (first + last) / 2;
    const std::size_t rank   = rank_at(quantiles[middle].level, values.size());
    if (rank >= begin && rank < end)
      std::nth_element(values.begin() + begin, values.begin() + rank, values.begin() + end);
    select(values, first, middle, begin, std::min(rank, end));
    select(values, middle + 1, last, std::max(rank + 1, begin), end);
  }

  void
  OutputTally::add(const Round &round)
  {
    const double *const values = round.values;
    Vector              ordered(values, values + round.size());
    if (n_samples == 0)
      {
        std::sort(ordered.begin(), ordered.end());
        start(ordered);
      }
    else
      select(ordered, 0, quantiles.size(), 0, ordered.size());
    n_samples += round.size();

    first_moment.add(round, [&](std::size_t i) { return values[i] - shift; });
    second_moment.add(round,
                      [&](std::size_t i) { return (values[i] - shift) * (values[i] - shift); });
    for (std::size_t i = 0; i < round.size(); ++i)
      {
        known.minimum = std::min(known.minimum, values[i]);
        known.maximum = std::max(known.maximum, values[i]);
        bound_sum += round.bounds[i];
        squared_bound_sum += round.bounds[i] * round.bounds[i];
      }
    for (Quantile &quantile : quantiles)
      {
        const double value = ordered[rank_at(quantile.level, round.size())];
        quantile.value += round.size() * (value - shift);
        quantile.error += round.size() * quantile_error(round, value);
        quantile.share_below.add(round, [&](std::size_t i) { return values[i] <= value; });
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
