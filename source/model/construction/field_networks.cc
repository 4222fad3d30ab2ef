#include "neural/relu/formula_network.h"
#include "neural/relu/scalar_functions.h"

#include <ersatz/model/construction.h>
#include <ersatz/model/field_networks.h>
#include <ersatz/model/model_contents.h>
#include <ersatz/neural/relu_blocks.h>

#include <algorithm>

namespace ersatz
{
  namespace
  {
    /// Keeps the scale of a factor that is always zero finite.
    constexpr double least_bound = 1e-100;

    /// A network, and a positive bound of the magnitude of each result.
    struct BoundedNetwork
    {
      relu::Network network;
      Vector        bounds;
    };

    /// The field as a sum of the rows of `values`, times the results of `factors`.
    struct Modes
    {
      BoundedNetwork factors;
      Matrix         values;
    };

    double
    tolerance_of(const Model &model)
    {
      return constructed_surrogate(model).guarantee.error / 1000;
    }

    BoundedNetwork
    compile(const std::vector<Formula> &formulas, const Model &model)
    {
      Vector weights;
      for (const Formula &formula : formulas)
        weights.push_back(
          1 / tolerance_of(model) /
          std::max(relu::magnitude(enclose(formula, box_of(model.space()))), least_bound));
      relu::FormulaNetwork compiled = relu::compile(formulas, model.space(), weights);
      for (std::size_t i = 0; i < formulas.size(); ++i)
        if (!(weights[i] * compiled.errors[i] <= 1))
          throw ExcInvalidInput("The formula " + to_string(formulas[i], model.space().symbols()) +
                                " cannot be made a network that is as accurate as the model's. "
                                "Construct the model with a larger epsilon.");
      return {std::move(compiled.network), std::move(compiled.bounds)};
    }

    BoundedNetwork
    parallel(BoundedNetwork first, BoundedNetwork second)
    {
      std::vector<relu::Network> parts;
      parts.push_back(std::move(first.network));
      parts.push_back(std::move(second.network));
      first.bounds.insert(first.bounds.end(), second.bounds.begin(), second.bounds.end());
      return {relu::parallel(std::move(parts)), std::move(first.bounds)};
    }

    BoundedNetwork
    coefficients_of(const Model &model)
    {
      const ConstructedSurrogate &surrogate = constructed_surrogate(model);
      const double bound = std::max(surrogate.guarantee.coefficient_bound, least_bound);
      return parallel(compile(model.contents().lifting_coefficients, model),
                      {surrogate.network, Vector(surrogate.n_results(), bound)});
    }

    /// The sums of products @p rows of the results of @p factors.
    BoundedNetwork
    multiply(BoundedNetwork factors, const std::vector<relu::QuadraticRow> &rows, double tolerance)
    {
      Vector bounds;
      for (const relu::QuadraticRow &row : rows)
        {
          double &bound = bounds.emplace_back(least_bound);
          for (const auto &[i, j] : row.products)
            bound += 1.01 * factors.bounds[i] * factors.bounds[j];
        }
      const unsigned int n_levels = relu::RowSize().n_levels_for(tolerance / 2);
      return {relu::chain(relu::quadratic_map(factors.bounds, rows, n_levels),
                          std::move(factors.network)),
              bounds};
    }

    /// @p modes with each node's values multiplied by the matrix of formulas @p transform.
    Modes
    transformed(Modes                       modes,
                const std::vector<Formula> &transform,
                std::size_t                 n_components,
                const Model                &model)
    {
      const std::size_t               n_modes = modes.values.n_rows();
      Matrix                          values(0, modes.values.n_columns());
      std::vector<relu::QuadraticRow> rows;
      for (std::size_t m = 0; m < n_modes; ++m)
        for (std::size_t k = 0; k < transform.size(); ++k)
          if (!transform[k].is_zero())
            {
              rows.push_back({{{m, n_modes + k}}});
              values.resize_rows(rows.size());
              for (std::size_t first = 0; first < values.n_columns(); first += n_components)
                values(rows.size() - 1, first + k / n_components) =
                  modes.values(m, first + k % n_components);
            }
      return {multiply(parallel(std::move(modes.factors), compile(transform, model)), rows,
                       tolerance_of(model)),
              std::move(values)};
    }

    Modes
    modes_of(const Model &model, const FieldBasis &field)
    {
      Modes modes = {coefficients_of(model), {}};
      if (field.vectors().n_rows != model.n_coefficients())
        throw ExcInvalidInput("This basis belongs to another model. Open the model's own.");
      modes.values = Matrix(field.vectors().rows(0, modes.factors.bounds.size()));

      const std::vector<Formula> map = field.map();
      if (map.size() > 1)
        modes =
          transformed(std::move(modes), {map.begin() + 1, map.end()}, field.n_components(), model);
      if (!map[0].is_zero())
        {
          modes.factors = parallel(std::move(modes.factors), compile({map[0]}, model));
          modes.values.append_rows(Matrix(1, modes.values.n_columns(), 1));
        }
      return modes;
    }
  } // namespace

  relu::Network
  coefficient_network(const Model &model)
  {
    return coefficients_of(model).network;
  }

  relu::Network
  nodal_network(const Model &model, const FieldBasis &field)
  {
    Modes modes = modes_of(model, field);
    return relu::chain(relu::AffineMap(modes.values.view().transposed()),
                       std::move(modes.factors.network));
  }

  relu::Network
  field_network(const Model &model, const FieldBasis &field)
  {
    std::vector<std::size_t> simplices;
    for (const auto &triangle : field.triangles())
      simplices.insert(simplices.end(), triangle.begin(), triangle.end());
    if (field.nodes().n_columns != 2 || simplices.empty())
      throw ExcInvalidInput("A network in the position needs the cells of a plane mesh, and this "
                            "basis has none. Take the network for the nodal values instead.");

    Modes                           modes        = modes_of(model, field);
    const std::size_t               n_modes      = modes.values.n_rows();
    const std::size_t               n_components = field.n_components();
    Vector                         &bounds       = modes.factors.bounds;
    Matrix                          functions(n_modes * n_components, field.n_nodes());
    std::vector<relu::QuadraticRow> rows(n_components);
    for (std::size_t f = 0; f < functions.n_rows(); ++f)
      {
        const std::size_t mode = f / n_components, component = f % n_components;
        double            largest = least_bound;
        for (std::size_t node = 0; node < field.n_nodes(); ++node)
          {
            functions(f, node) = modes.values(mode, node * n_components + component);
            largest            = std::max(largest, std::abs(functions(f, node)));
          }
        rows[component].products.emplace_back(mode, bounds.size());
        bounds.push_back(1.01 * largest);
      }

    std::vector<relu::Network> parts;
    parts.push_back(std::move(modes.factors.network));
    parts.push_back(relu::piecewise_linear(field.nodes(), simplices, functions));
    return multiply({relu::side_by_side(std::move(parts)), bounds}, rows, tolerance_of(model))
      .network;
  }
} // namespace ersatz
