#include "fem/outputs/site_choice.h"

#include <ersatz/base/dense_algebra.h>

#include "basis/checkpoint/kept_rows.h"
#include "fem/affine/interpolant.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace ersatz::fem
{
  namespace
  {
    /// Sites kept beyond those that had a maximum, for the points that no sample is near.
    constexpr std::size_t n_spare_sites = 96;

    void
    add_highest(ChosenSites &chosen, const Vector &values, std::size_t count)
    {
      std::vector<std::size_t> order(values.size());
      std::iota(order.begin(), order.end(), 0);
      const auto end = order.begin() + static_cast<std::ptrdiff_t>(std::min(count, order.size()));
      std::partial_sort(order.begin(), end, order.end(),
                        [&](std::size_t a, std::size_t b) { return values[a] > values[b]; });
      for (auto site = order.begin(); site != end && values[*site] > no_value; ++site)
        chosen.weights[*site] = 1;
    }

    /// Keeps for each site its least distance below a sample's maximum @p truth, as a negative
    /// share of the sample's spread. Returns the same for where the maximum lies, before this
    /// sample.
    double
    record_closeness(Vector &closest, const Vector &values, double truth, const Communicator &ranks)
    {
      double least = truth;
      for (const double value : values)
        least = std::min(least, value > no_value ? value : truth);
      const double spread = truth - ranks.min(least);
      double       before = no_value;
      for (std::size_t site = 0; site < values.size() && spread > 0; ++site)
        {
          if (values[site] == truth)
            before = std::max(before, closest[site]);
          if (values[site] > no_value)
            closest[site] = std::max(closest[site], (values[site] - truth) / spread);
        }
      return spread > 0 ? ranks.max(before) : 0;
    }

    Vector
    near_misses(Vector closest, const ChosenSites &chosen)
    {
      for (const auto &site : chosen.weights)
        closest[site.first] = no_value;
      return closest;
    }

    JoinedPoints
    points_of(const OutputForm &output)
    {
      JoinedPoints points;
      for (const SiteSet &sites : output.sites)
        points.add(sites.domain);
      return points;
    }

    /// A pass over the samples of a maximum, which can be taken up on any number of ranks.
    class Scan
    {
    public:
      /// @p notes are those of this one pass.
      Scan(const OutputForm  &output,
           SampledSiteValues &samples,
           Communicator       communicator,
           const Notes       &notes)
        : figures(samples.size())
        , sample(samples)
        , ranks(std::move(communicator))
        , kept(
            notes.about(identify(output, notes)),
            1 + samples.size(),
            [this] { return layout; },
            ranks)
      {}

      /// Calls @p visit with the values of each sample that an earlier run has not come to.
      void
      run(const std::function<double(const Vector &)> &visit)
      {
        for (std::size_t s = recall(); s < sample.size(); ++s)
          {
            figures[s] = visit(sample(s));
            if (kept.is_due())
              save(s + 1);
          }
      }

      /// What the visits leave: a number for each site, some sites, and the result of each.
      Vector      closest;
      ChosenSites chosen;
      Vector      figures;

    private:
      /// Gives each site that counts a key from its place. @return What tells such keys apart.
      [[nodiscard]] std::string
      identify(const OutputForm &output, const Notes &notes)
      {
        const Vector weights = all_weights(output);
        closest.assign(weights.size(), no_value);
        if (!notes.is_open())
          return {};
        const JoinedPoints points = points_of(output);
        double             sum    = 0;
        for (std::size_t site = 0; site < weights.size(); ++site)
          if (weights[site] != 0)
            {
              const JoinedPoints::Place place = points.place_of(site);
              counted.push_back(site);
              layout.keys.push_back(key_of(0, "", {place.begin(), place.end()}));
              sum += static_cast<double>(layout.keys.back() >> 33);
            }
        return std::to_string(sample.size()) + " samples at " + std::to_string(ranks.sum(sum));
      }

      void
      save(std::size_t n_done)
      {
        Matrix rows(2, counted.size());
        for (std::size_t i = 0; i < counted.size(); ++i)
          {
            rows(0, i) = closest[counted[i]];
            rows(1, i) = static_cast<double>(chosen.weights.count(counted[i]));
          }
        Vector numbers = figures;
        numbers.push_back(static_cast<double>(n_done));
        kept.save(numbers, rows);
      }

      /// @return The number of samples that are done.
      [[nodiscard]] std::size_t
      recall()
      {
        const std::optional<KeptRows::State> state = kept.recall();
        if (!state)
          return 0;
        for (std::size_t i = 0; i < counted.size(); ++i)
          {
            closest[counted[i]] = state->rows(0, i);
            if (state->rows(1, i) > 0)
              chosen.weights[counted[i]] = 1;
          }
        figures.assign(state->numbers.begin(), state->numbers.end() - 1);
        return static_cast<std::size_t>(state->numbers.back());
      }

      SampledSiteValues       &sample;
      Communicator             ranks;
      std::vector<std::size_t> counted;
      FieldLayout              layout;
      KeptRows                 kept;
    };

    /// The last third of @p figures.
    Vector
    late_ones(const Vector &figures)
    {
      return {figures.data() + (2 * figures.size() + 2) / 3, figures.data() + figures.size()};
    }
  } // namespace

  OutputForm
  shortlist(const OutputForm   &output,
            SampledSiteValues   leading,
            const Communicator &ranks,
            const Notes        &notes)
  {
    Scan    scan(output, leading, ranks, notes.about("shortlist"));
    Vector &closest = scan.closest;
    scan.run([&](const Vector &values) {
      return record_closeness(closest, values, ranks.max(largest(values)), ranks);
    });

    const std::size_t n_always_kept = 500;
    if (closest.size() <= n_always_kept)
      return output;
    Vector sorted = closest;
    std::nth_element(sorted.begin(), sorted.begin() + n_always_kept, sorted.end(),
                     std::greater<>());
    double threshold = std::min(-0.1, sorted[n_always_kept]);
    for (const double before : late_ones(scan.figures))
      threshold = std::min(threshold, 3 * before);
    return restricted(output, [&](std::size_t site) { return closest[site] >= threshold; });
  }

  ChosenSites
  choose_for_maximum(const OutputForm   &output,
                     SampledSiteValues  &sample,
                     const Communicator &ranks,
                     const Notes        &notes)
  {
    const double      negligible_gap = 1e-7;
    const std::size_t n_joining      = 3;
    Scan              scan(output, sample, ranks, notes.about("maximum"));
    ChosenSites      &chosen = scan.chosen;
    scan.run([&](const Vector &values) {
      double found = no_value;
      for (const auto &site : chosen.weights)
        found = std::max(found, values[site.first]);
      const double own = largest(values), truth = ranks.max(own), gap = truth - ranks.max(found);
      record_closeness(scan.closest, values, truth, ranks);
      if (!(gap <= negligible_gap * std::abs(truth)) && ranks.rank_of_max(own) == ranks.rank())
        add_highest(chosen, values, n_joining);
      return truth != 0 ? gap / std::abs(truth) : 0;
    });
    add_highest(chosen, near_misses(scan.closest, chosen), n_spare_sites / ranks.size() + 1);

    // An estimate covers 99% of points, and need not follow a rare miss that has since been mended.
    Vector late_gaps = late_ones(scan.figures);
    late_gaps.push_back(0);
    std::sort(late_gaps.rbegin(), late_gaps.rend());
    chosen.error = late_gaps[late_gaps.size() / 600];
    return chosen;
  }

  ChosenSites
  choose_for_sum(const OutputForm   &output,
                 SampledSiteValues  &sample,
                 const Communicator &ranks,
                 const Notes        &notes)
  {
    const Vector      weights      = all_weights(output);
    const std::size_t n_samples    = sample.size(),
                      n_kept_apart = std::min<std::size_t>(n_samples / 4, 200),
                      n_fitted     = n_samples - n_kept_apart;
    const auto fill                = [&](std::size_t first, View rows) {
      for (std::size_t s = 0; s < rows.n_rows; ++s)
        {
          const Vector &values = sample(first + s);
          std::copy(values.begin(), values.end(), rows.rows(s, 1).data);
        }
    };
    const Interpolant interpolant(points_of(output), fill, {1e-5, 250, n_fitted}, ranks, notes);
    Matrix rule = product(interpolant.cardinal_functions(), as_row(weights).transposed());
    ranks.sum(rule.data(), rule.size());

    ChosenSites chosen;
    for (std::size_t m = 0; m < rule.n_rows(); ++m)
      if (interpolant.sites()[m].rank == ranks.rank())
        chosen.weights[interpolant.sites()[m].point] = rule(m, 0);
    for (std::size_t s = n_fitted; s < n_samples; ++s)
      {
        const Vector &values = sample(s);
        const double  truth =
          ranks.sum(std::inner_product(values.begin(), values.end(), weights.begin(), 0.0));
        double sum = 0;
        for (const auto &[site, weight] : chosen.weights)
          sum += weight * values[site];
        if (truth != 0)
          chosen.error = std::max(chosen.error, std::abs(ranks.sum(sum) / truth - 1));
      }
    return chosen;
  }

  // The note has each site's weight and place, and then the error.

  void
  keep_choice(const ChosenSites  &chosen,
              const OutputForm   &output,
              const Communicator &ranks,
              const Notes        &notes)
  {
    const JoinedPoints points = points_of(output);
    Vector             note;
    for (const auto &[site, weight] : chosen.weights)
      {
        note.push_back(weight);
        for (const double value : points.place_of(site))
          note.push_back(value);
      }
    note = ranks.all_gather(note);
    note.push_back(chosen.error);
    notes.put("choice", note);
  }

  std::optional<ChosenSites>
  recall_choice(const OutputForm &output, const Communicator &ranks, const Notes &notes)
  {
    const std::optional<Vector> note = notes.find("choice");
    if (!note)
      return std::nullopt;
    const JoinedPoints points = points_of(output);
    ChosenSites        chosen = {{}, note->back()};
    for (std::size_t i = 0; i + 1 < note->size(); i += 1 + std::tuple_size_v<JoinedPoints::Place>)
      if (const JoinedPoints::Site site = points.find(&(*note)[i + 1], ranks);
          site.rank == ranks.rank())
        chosen.weights[site.point] += (*note)[i];
    return chosen;
  }
} // namespace ersatz::fem
