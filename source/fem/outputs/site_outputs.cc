#include "fem/outputs/site_outputs.h"

#include <ersatz/base/slices.h>

#include "basis/peak_search.h"
#include "fem/affine/polynomial.h"
#include "fem/outputs/site_choice.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace ersatz::fem
{
  namespace
  {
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

    ChosenSites
    choose_sites(const OutputForm         &output,
                 const FunctionSpace      &space,
                 ConstView                 basis,
                 const CoefficientSamples &samples,
                 const Notes              &notes)
    {
      // Each sample costs a pass over the sites, so many of them get fewer samples.
      const bool        is_maximum = output.kind == ReducedOutput::Kind::maximum;
      const std::size_t n_leading  = is_maximum ? n_leading_samples : 0;
      const auto        affordable = static_cast<std::size_t>(
        std::max(200.0, 3e8 / (space.ranks().max(all_weights(output).size()) + 1)));
      SampledSiteValues sample(output, space, basis,
                               take(samples, n_leading, n_leading + affordable));
      ChosenSites       chosen =
        (is_maximum ? choose_for_maximum : choose_for_sum)(output, sample, space.ranks(), notes);
      keep_choice(chosen, output, space.ranks(), notes);
      return chosen;
    }

    ReducedOutput
    project_on_sites(const OutputForm    &output,
                     const ChosenSites   &chosen,
                     const FunctionSpace &space,
                     ConstView            basis)
    {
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
                      bool                      were_searched,
                      const Notes              &notes)
  {
    if (const std::optional<ChosenSites> chosen = recall_choice(output, space.ranks(), notes))
      return project_on_sites(output, *chosen, space, basis);

    const auto project = [&](const OutputForm &form) {
      return project_on_sites(form, choose_sites(form, space, basis, samples, notes), space, basis);
    };
    if (!were_searched || output.kind != ReducedOutput::Kind::maximum ||
        samples.points.n_rows() <= n_leading_samples)
      return project(output);
    return project(
      shortlist(output, {output, space, basis, take(samples, n_leading_samples, n_leading_samples)},
                space.ranks(), notes));
  }
} // namespace ersatz::fem
