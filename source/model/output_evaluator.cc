#include "model/output_evaluator.h"

#include "reduced/block_algebra.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

namespace ersatz
{
  namespace
  {
    /// The error resembles the basis vectors, each of which was once an error too. So a functional
    /// seldom gives more for it than a few times its root mean square on them.
    double
    reach(const Vector &functional, std::size_t n_liftings)
    {
      if (functional.size() <= n_liftings)
        return 0;
      const auto first = functional.begin() + static_cast<std::ptrdiff_t>(n_liftings);
      return 4 * std::sqrt(std::inner_product(first, functional.end(), first, 0.0) /
                           static_cast<double>(functional.size() - n_liftings));
    }
  } // namespace

  OutputEvaluator::OutputEvaluator(const ModelContents            &contents,
                                   const std::vector<std::size_t> &chosen,
                                   FormulaTable                   &table)
    : functionals(0, contents.lifting_coefficients.size() + contents.basis_size)
    , places(contents.outputs.size())
  {
    const std::size_t n_liftings = contents.lifting_coefficients.size();
    for (const std::size_t i : chosen)
      {
        const ReducedOutput &output = contents.outputs[i];
        Place               &place  = places[i];
        place.is_maximum            = output.kind == ReducedOutput::Kind::maximum;
        place.has_sites      = place.is_maximum || output.kind == ReducedOutput::Kind::weighted_sum;
        place.n_components   = place.has_sites ? output.n_components : 1;
        place.n_sites        = output.quantities.size() / place.n_components;
        place.first_quantity = first_terms.size() - 1;
        place.first_functional = functionals.n_rows();
        for (const Quantity &quantity : output.quantities)
          add_quantity(quantity, place.has_sites, n_liftings, table);
        place.n_functionals = functionals.n_rows() - place.first_functional;
        if (!place.is_maximum)
          for (const Formula &weight : output.site_weights)
            place.site_weights.push_back(table.add(weight));
      }
  }

  void
  OutputEvaluator::add_quantity(const Quantity &quantity,
                                bool            has_sites,
                                std::size_t     n_liftings,
                                FormulaTable   &table)
  {
    for (const QuantityTerm &term : quantity)
      {
        terms.push_back({table.add(term.coefficient),
                         term.functional.empty() ? no_functional : functionals.n_rows(),
                         term.constant,
                         has_sites ? reach(term.functional, n_liftings)
                                   : constant_rounding * std::abs(term.constant)});
        if (!term.functional.empty())
          functionals.append_rows(as_row(term.functional));
      }
    first_terms.push_back(terms.size());
  }

  OutputEvaluator::State
  OutputEvaluator::prepare(const ConstView &table,
                           const ConstView &coefficients,
                           Workspace       &workspace) const
  {
    const View values = workspace.block(functionals.n_rows());
    multiply_block(functionals, coefficients, values);
    return {table, values};
  }

  void
  OutputEvaluator::evaluate_quantity(std::size_t quantity, const State &state, double *values) const
  {
    const std::size_t width = state.table.n_columns;
    for (std::size_t lane = 0; lane < width; ++lane)
      values[lane] = 0;
    for (std::size_t t = first_terms[quantity]; t < first_terms[quantity + 1]; ++t)
      {
        const Term term = terms[t];
        if (term.functional == no_functional)
          for (std::size_t lane = 0; lane < width; ++lane)
            values[lane] += term.coefficient(state.table, lane) * term.constant;
        else
          {
            const double *functional = &state.functionals(term.functional, 0);
            for (std::size_t lane = 0; lane < width; ++lane)
              values[lane] +=
                term.coefficient(state.table, lane) * (functional[lane] + term.constant);
          }
      }
  }

  void
  OutputEvaluator::spread_of_quantity(std::size_t  quantity,
                                      const State &state,
                                      double      *spreads) const
  {
    for (std::size_t t = first_terms[quantity]; t < first_terms[quantity + 1]; ++t)
      if (const Term term = terms[t]; term.spread > 0)
        for (std::size_t lane = 0; lane < state.table.n_columns; ++lane)
          spreads[lane] += std::abs(term.coefficient(state.table, lane)) * term.spread;
  }

  View
  OutputEvaluator::evaluate_sites(const Place &place,
                                  const State &state,
                                  bool         spreads,
                                  Workspace   &memory) const
  {
    const View sites = memory.block(place.n_sites), parts = memory.block(place.n_components);
    for (std::size_t s = 0; s < place.n_sites; ++s)
      {
        if (spreads)
          std::fill_n(parts.data, parts.n_rows * memory.width, 0.0);
        for (std::size_t c = 0; c < place.n_components; ++c)
          {
            const std::size_t quantity = place.first_quantity + s * place.n_components + c;
            if (spreads)
              spread_of_quantity(quantity, state, &parts(c, 0));
            else
              evaluate_quantity(quantity, state, &parts(c, 0));
          }
        if (place.n_components == 1)
          copy_block(parts, sites.rows(s, 1));
        else
          {
            const PerLane<double> squares = sum_of_products(parts, parts);
            std::transform(squares.begin(), squares.begin() + memory.width, &sites(s, 0),
                           [](double square) { return std::sqrt(square); });
          }
      }
    return sites;
  }

  View
  OutputEvaluator::weigh_sites(const Place     &place,
                               const ConstView &sites,
                               const State     &state,
                               Workspace       &memory)
  {
    const View weights = memory.zeros(place.n_sites);
    for (std::size_t s = 0; s < place.site_weights.size(); ++s)
      for (std::size_t lane = 0; lane < memory.width; ++lane)
        weights(s, lane) = place.site_weights[s](state.table, lane);
    if (place.is_maximum)
      for (std::size_t lane = 0; lane < memory.width; ++lane)
        {
          std::size_t highest = 0;
          for (std::size_t s = 1; s < place.n_sites; ++s)
            if (sites(s, lane) > sites(highest, lane))
              highest = s;
          weights(highest, lane) = 1;
        }
    return weights;
  }

  void
  OutputEvaluator::evaluate(std::size_t output, const State &state, double *values) const
  {
    const Place &place = places[output];
    if (!place.has_sites)
      return evaluate_quantity(place.first_quantity, state, values);
    Workspace             memory(state.table.n_columns);
    const ConstView       sites = evaluate_sites(place, state, false, memory);
    const PerLane<double> sums  = sum_of_products(weigh_sites(place, sites, state, memory), sites);
    std::copy_n(sums.begin(), memory.width, values);
  }

  void
  OutputEvaluator::add_rounding(std::size_t output, const State &state, double *bounds) const
  {
    spread_of_quantity(places[output].first_quantity, state, bounds);
  }

  void
  OutputEvaluator::estimate(std::size_t   output,
                            const State  &state,
                            const double *field_errors,
                            double       *errors) const
  {
    const Place    &place = places[output];
    Workspace       memory(state.table.n_columns);
    const ConstView spreads = evaluate_sites(place, state, true, memory);
    const ConstView sites =
      place.is_maximum ? evaluate_sites(place, state, false, memory) : ConstView();
    for (std::size_t lane = 0; lane < memory.width; ++lane)
      {
        // Any site that could rise above the highest one counts for a maximum.
        double highest = -std::numeric_limits<double>::infinity(), ceiling = highest, sum = 0;
        for (std::size_t s = 0; s < place.n_sites; ++s)
          {
            const double error = spreads(s, lane) * field_errors[lane];
            if (place.is_maximum)
              {
                highest = std::max(highest, sites(s, lane));
                ceiling = std::max(ceiling, sites(s, lane) + error);
              }
            else
              sum += std::abs(place.site_weights[s](state.table, lane)) * error;
          }
        errors[lane] = place.is_maximum ? ceiling - highest : sum;
      }
  }

  void
  OutputEvaluator::pull_back_quantity(std::size_t   quantity,
                                      const Place  &place,
                                      const State  &state,
                                      const double *weights,
                                      const View   &by_table,
                                      const View   &by_functionals) const
  {
    for (std::size_t t = first_terms[quantity]; t < first_terms[quantity + 1]; ++t)
      for (std::size_t lane = 0; lane < by_table.n_columns; ++lane)
        {
          const Term &term  = terms[t];
          double      value = term.constant;
          if (term.functional != no_functional)
            {
              value += state.functionals(term.functional, lane);
              by_functionals(term.functional - place.first_functional, lane) =
                weights[lane] * term.coefficient(state.table, lane);
            }
          by_table(term.coefficient.row, lane) += weights[lane] * term.coefficient.factor * value;
        }
  }

  void
  OutputEvaluator::pull_back(std::size_t  output,
                             const State &state,
                             const View  &by_table,
                             const View  &by_coefficients) const
  {
    const Place    &place = places[output];
    Workspace       memory(by_table.n_columns);
    const View      by_functionals = memory.block(place.n_functionals);
    const ConstView sites          = evaluate_sites(place, state, false, memory);
    const View      weights        = weigh_sites(place, sites, state, memory);
    if (!place.has_sites)
      std::fill_n(weights.data, memory.width, 1.0);

    for (std::size_t s = 0; s < place.site_weights.size(); ++s)
      for (std::size_t lane = 0; lane < memory.width; ++lane)
        by_table(place.site_weights[s].row, lane) += place.site_weights[s].factor * sites(s, lane);
    for (std::size_t i = 0; i < place.n_sites * place.n_components; ++i)
      {
        const std::size_t s = i / place.n_components;
        PerLane<double>   by_quantity;
        evaluate_quantity(place.first_quantity + i, state, by_quantity.data());
        for (std::size_t lane = 0; lane < memory.width; ++lane)
          {
            const double norm = sites(s, lane);
            const double slope =
              place.n_components == 1 ? 1 : (norm > 0 ? by_quantity[lane] / norm : 0);
            by_quantity[lane] = weights(s, lane) * slope;
          }
        pull_back_quantity(place.first_quantity + i, place, state, by_quantity.data(), by_table,
                           by_functionals);
      }
    multiply_block(
      functionals.view().rows(place.first_functional, place.n_functionals).transposed(),
      by_functionals, by_coefficients);
  }
} // namespace ersatz
