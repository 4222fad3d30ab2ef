#include "fem/outputs/site_values.h"

#include <ersatz/base/dense_algebra.h>

#include "fem/affine/decomposition.h"
#include "fem/physics/formula_tools.h"

#include <algorithm>

namespace ersatz::fem
{
  namespace
  {
    Formula
    value_formula(const SiteSet &sites, const FunctionSpace &space)
    {
      Formula squares = 0;
      for (const PointQuantity &component : sites.components)
        {
          Formula value = with_slot_variables(sites.measure * component, space, *sites.domain);
          if (sites.components.size() == 1)
            return value;
          squares = squares + value * value;
        }
      return call(Operation::sqrt, squares);
    }
  } // namespace

  double
  largest(const Vector &values)
  {
    return values.empty() ? no_value : *std::max_element(values.begin(), values.end());
  }

  SiteValues::SiteValues(const OutputForm &output_form, const FunctionSpace &function_space)
    : output(output_form)
    , space(function_space)
    , values(all_weights(output))
  {
    for (const SiteSet &sites : output.sites)
      programs.emplace_back(space, *sites.domain, std::vector{value_formula(sites, space)});
    for (std::size_t site = 0; site < values.size(); ++site)
      if (output.kind == ReducedOutput::Kind::maximum && values[site] == 0)
        left_out.push_back(site);
  }

  const Vector &
  SiteValues::operator()(const Vector &point, const Vector &solution)
  {
    const Matrix nodal_values = space.mesh->with_ghosts(solution, space.n_components);
    for (std::size_t set = 0, first = 0; set < programs.size(); ++set)
      {
        const std::size_t count = output.sites[set].domain->n_points();
        programs[set].evaluate(point, nodal_values, as_row(values).columns(first, count));
        first += count;
      }
    for (const std::size_t site : left_out)
      values[site] = no_value;
    return values;
  }

  SampledSiteValues::SampledSiteValues(const OutputForm    &output,
                                       const FunctionSpace &space,
                                       ConstView            basis_vectors,
                                       CoefficientSamples   chosen_samples)
    : values(output, space)
    , basis(basis_vectors)
    , samples(std::move(chosen_samples))
    , solutions(0, basis.n_columns)
  {}

  std::size_t
  SampledSiteValues::size() const
  {
    return samples.points.n_rows();
  }

  const Vector &
  SampledSiteValues::operator()(std::size_t sample)
  {
    const std::size_t batch_size = 16;
    if (sample < first || sample >= first + solutions.n_rows())
      {
        first = sample;
        solutions.resize_rows(std::min(batch_size, size() - first));
        multiply(samples.coefficients.view().rows(first, solutions.n_rows()), basis, solutions);
      }
    return values(row_of(samples.points, sample), row_of(solutions, sample - first));
  }

  Vector
  all_weights(const OutputForm &output)
  {
    Vector weights;
    for (const SiteSet &sites : output.sites)
      weights.insert(weights.end(), sites.weights.begin(), sites.weights.end());
    return weights;
  }

  OutputForm
  restricted(const OutputForm &output, const std::function<bool(std::size_t)> &is_kept)
  {
    OutputForm  result = output;
    std::size_t first  = 0;
    for (SiteSet &sites : result.sites)
      {
        const Domain &whole = *sites.domain;
        Domain        part  = {whole.kind, whole.table, {}, {0}, {}, whole.first_inner_variable};
        Matrix        positions(0, whole.variables.n_rows());
        Vector        weights;
        for (std::size_t item = 0; item < whole.items.size(); ++item)
          {
            const std::size_t begin = whole.starts[item], end = whole.starts[item + 1];
            bool              has_kept_site = false;
            for (std::size_t p = begin; p < end; ++p)
              has_kept_site = has_kept_site || is_kept(first + p);
            if (!has_kept_site)
              continue;
            positions.append_rows(whole.variables.view().transposed().rows(begin, end - begin));
            weights.insert(weights.end(), sites.weights.data() + begin, sites.weights.data() + end);
            part.items.push_back(whole.items[item]);
            part.starts.push_back(weights.size());
          }
        first += whole.n_points();
        part.variables = Matrix(positions.view().transposed());
        sites.weights  = std::move(weights);
        sites.domain   = std::make_shared<const Domain>(std::move(part));
      }
    return result;
  }
} // namespace ersatz::fem
