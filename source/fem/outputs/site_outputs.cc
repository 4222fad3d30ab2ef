#include "fem/outputs/site_outputs.h"

#include <ersatz/base/dense_algebra.h>

#include "basis/peak_search.h"
#include "fem/affine/decomposition.h"
#include "fem/affine/polynomial.h"
#include "fem/outputs/site_values.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace ersatz::fem
{
  namespace
  {
    /// The sites that are kept, by their number on this rank, and their weights.
    struct ChosenSites
    {
      std::map<std::size_t, double> weights;
      double                        error = 0;
    };

    double
    largest(const Vector &values)
    {
      return values.empty() ? no_value : *std::max_element(values.begin(), values.end());
    }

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
      closest.resize(values.size(), no_value);
      double before = no_value;
      for (std::size_t site = 0; site < values.size() && spread > 0; ++site)
        {
          if (values[site] == truth)
            before = std::max(before, closest[site]);
          if (values[site] > no_value)
            closest[site] = std::max(closest[site], (values[site] - truth) / spread);
        }
      return spread > 0 ? ranks.max(before) : 0;
    }

    /**
     * @p output without the sites that stay far below the maximum in all the @p leading samples.
     * What is far follows from how low the late samples' peaks had been until then, so that a peak
     * that roams keeps all its ground.
     */
    OutputForm
    shortlist(const OutputForm &output, SampledSiteValues leading, const Communicator &ranks)
    {
      const std::size_t n_always_kept = 500;
      double            threshold     = -0.1;
      Vector            closest;
      for (std::size_t s = 0; s < leading.size(); ++s)
        {
          const Vector &values = leading(s);
          const double  before =
            record_closeness(closest, values, ranks.max(largest(values)), ranks);
          if (3 * s >= 2 * leading.size())
            threshold = std::min(threshold, 3 * before);
        }
      if (closest.size() <= n_always_kept)
        return output;
      Vector sorted = closest;
      std::nth_element(sorted.begin(), sorted.begin() + n_always_kept, sorted.end(),
                       std::greater<>());
      threshold = std::min(threshold, sorted[n_always_kept]);
      return restricted(output, [&](std::size_t site) { return closest[site] >= threshold; });
    }

    Vector
    near_misses(Vector closest, const ChosenSites &chosen)
    {
      for (const auto &site : chosen.weights)
        closest[site.first] = no_value;
      return closest;
    }

    /// Whenever the sites so far miss a sample's maximum, its few highest ones join them. The
    /// misses of the last samples then show what fresh points can expect.
    ChosenSites
    choose_for_maximum(SampledSiteValues &sample, const Communicator &ranks)
    {
      const double      negligible_gap = 1e-7;
      const std::size_t n_joining = 3, n_samples = sample.size();
      ChosenSites       chosen;
      Vector            late_gaps = {0}, closest;
      for (std::size_t s = 0; s < n_samples; ++s)
        {
          const Vector &values = sample(s);
          double        found  = no_value;
          for (const auto &site : chosen.weights)
            found = std::max(found, values[site.first]);
          const double own = largest(values), truth = ranks.max(own),
                       gap = truth - ranks.max(found);
          record_closeness(closest, values, truth, ranks);
          if (3 * s >= 2 * n_samples && s > 0 && truth != 0)
            late_gaps.push_back(gap / std::abs(truth));
          if (gap <= negligible_gap * std::abs(truth) || ranks.rank_of_max(own) != ranks.rank())
            continue;

          add_highest(chosen, values, n_joining);
        }
      add_highest(chosen, near_misses(closest, chosen), n_spare_sites / ranks.size() + 1);

      // An estimate covers 99% of points, and need not follow a rare miss that has since been
      // mended.
      std::sort(late_gaps.rbegin(), late_gaps.rend());
      chosen.error = late_gaps[late_gaps.size() / 600];
      return chosen;
    }

    /// Integrates the empirical interpolant of the values, and tries the rule on samples kept
    /// apart.
    ChosenSites
    choose_for_sum(SampledSiteValues &sample, const Vector &weights, const Communicator &ranks)
    {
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
      const Interpolant interpolant(weights.size(), fill, {1e-5, 250, n_fitted}, ranks);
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

    /// @p quantity at @p position, where the basis vectors have the @p slots, a row each.
    Quantity
    reduce_quantity(const PointQuantity &quantity, const Vector &position, ConstView slots)
    {
      std::map<Polynomial, QuantityTerm> terms;
      for (std::size_t slot = 0; slot < quantity.factors.size(); ++slot)
        for (const Polynomial &summand :
             Polynomial::from_formula(at_position(quantity.factors[slot], position)).summands())
          {
            QuantityTerm &term = terms[summand.direction()];
            term.functional.resize(slots.n_rows);
            if (slot == slots.n_columns)
              term.constant += summand.leading_factor();
            else
              for (std::size_t v = 0; v < slots.n_rows; ++v)
                term.functional[v] += summand.leading_factor() * slots(v, slot);
          }
      Quantity result;
      for (auto &[direction, term] : terms)
        result.push_back({direction.to_formula(), std::move(term.functional), term.constant});
      return result;
    }

    /// Adds the chosen sites of one set, whose first site has the number @p first, from all ranks.
    void
    add_sites(ReducedOutput       &result,
              const SiteSet       &sites,
              std::size_t          first,
              const ChosenSites   &chosen,
              const FunctionSpace &space,
              ConstView            basis)
    {
      // A record is a site's weight, its position, and then the slots of each basis vector.
      const Domain            &domain = *sites.domain;
      std::vector<std::size_t> points;
      std::vector<Vector>      records;
      for (auto site = chosen.weights.lower_bound(first);
           site != chosen.weights.lower_bound(first + domain.n_points()); ++site)
        {
          points.push_back(site->first - first);
          records.push_back(domain.position(points.back()));
          records.back().insert(records.back().begin(), site->second);
        }
      for (std::size_t v = 0; v < basis.n_rows; ++v)
        {
          const Matrix nodal_values = space.mesh->with_ghosts(row_of(basis, v), space.n_components);
          for (std::size_t p = 0; p < points.size(); ++p)
            {
              const std::size_t item =
                std::upper_bound(domain.starts.begin(), domain.starts.end(), points[p]) -
                domain.starts.begin() - 1;
              Matrix slots(space.constant_slot(), domain.starts[item + 1] - domain.starts[item]);
              compute_slots(space, domain, item, nodal_values, slots);
              for (std::size_t slot = 0; slot < slots.n_rows(); ++slot)
                records[p].push_back(slots(slot, points[p] - domain.starts[item]));
            }
        }

      Vector packed;
      for (const Vector &record : records)
        packed.insert(packed.end(), record.begin(), record.end());
      packed = space.ranks().all_gather(packed);

      const std::size_t n_variables = domain.variables.n_rows();
      for (std::size_t start = 0; start < packed.size();
           start += 1 + n_variables + basis.n_rows * space.constant_slot())
        {
          const double *record = packed.data() + start;
          const Vector  position(record + 1, record + 1 + n_variables);
          for (const PointQuantity &component : sites.components)
            result.quantities.push_back(
              reduce_quantity(component, position,
                              {record + 1 + n_variables, basis.n_rows, space.constant_slot()}));
          if (result.kind == ReducedOutput::Kind::weighted_sum)
            result.site_weights.push_back(record[0] * at_position(sites.measure, position));
        }
    }

    /// The first @p n_leading of @p samples, and others evenly spread: @p count in all.
    CoefficientSamples
    take(const CoefficientSamples &samples, std::size_t n_leading, std::size_t count)
    {
      CoefficientSamples result = {Matrix(0, samples.points.n_columns()),
                                   Matrix(0, samples.coefficients.n_columns())};
      const std::size_t  n_all  = samples.points.n_rows();
      count                     = std::min(count, n_all);
      for (std::size_t s = 0; s < count; ++s)
        {
          const std::size_t row =
            s < n_leading ? s
                          : n_leading + (s - n_leading) * (n_all - n_leading) / (count - n_leading);
          result.points.append_rows(samples.points.view().rows(row, 1));
          result.coefficients.append_rows(samples.coefficients.view().rows(row, 1));
        }
      return result;
    }

    ReducedOutput
    project_on_sites(const OutputForm         &output,
                     const FunctionSpace      &space,
                     ConstView                 basis,
                     const CoefficientSamples &samples)
    {
      // Each sample costs a pass over the sites, so many of them get fewer samples.
      const bool        is_maximum = output.kind == ReducedOutput::Kind::maximum;
      const std::size_t n_leading  = is_maximum ? n_leading_samples : 0;
      const Vector      weights    = all_weights(output);
      const auto        affordable =
        static_cast<std::size_t>(std::max(200.0, 3e8 / (space.ranks().max(weights.size()) + 1)));
      SampledSiteValues sample(output, space, basis,
                               take(samples, n_leading, n_leading + affordable));
      const ChosenSites chosen = is_maximum ? choose_for_maximum(sample, space.ranks())
                                            : choose_for_sum(sample, weights, space.ranks());

      ReducedOutput result;
      result.name         = output.name;
      result.kind         = output.kind;
      result.n_components = output.sites.front().components.size();
      result.site_error   = chosen.error;
      std::size_t first   = 0;
      for (const SiteSet &sites : output.sites)
        {
          add_sites(result, sites, first, chosen, space, basis);
          first += sites.domain->n_points();
        }
      return result;
    }
  } // namespace

  double
  compute_site_output(const OutputForm    &output,
                      const FunctionSpace &space,
                      const Vector        &point,
                      const Vector        &solution)
  {
    const Vector values = SiteValues(output, space)(point, solution);
    if (output.kind == ReducedOutput::Kind::maximum)
      return space.ranks().max(largest(values));
    return space.ranks().sum(
      std::inner_product(values.begin(), values.end(), all_weights(output).begin(), 0.0));
  }

  ReducedOutput
  project_site_output(const OutputForm         &output,
                      const FunctionSpace      &space,
                      ConstView                 basis,
                      const CoefficientSamples &samples,
                      bool                      were_searched)
  {
    if (!were_searched || output.kind != ReducedOutput::Kind::maximum ||
        samples.points.n_rows() <= n_leading_samples)
      return project_on_sites(output, space, basis, samples);
    const OutputForm likely =
      shortlist(output, {output, space, basis, take(samples, n_leading_samples, n_leading_samples)},
                space.ranks());
    return project_on_sites(likely, space, basis, samples);
  }
} // namespace ersatz::fem
