#include "fem/assembly/vector_assembly.h"

#include "fem/assembly/element_shapes.h"

#include <algorithm>
#include <numeric>

namespace ersatz::fem
{
  namespace
  {
    /// More than any element has, and no power of two, whose rows would evict each other.
    constexpr std::size_t n_points_in_cache = 1000;

    /// Calls @p work(point, measure, is_owned, nodes, shapes) for each point of @p domain. A node
    /// is an element with one shape function.
    template <typename Work>
    void
    for_each_point(const FunctionSpace &space,
                   const Domain        &domain,
                   bool                 with_derivatives,
                   const Work          &work)
    {
      for (std::size_t item = 0; item < domain.items.size(); ++item)
        {
          if (!domain.table)
            {
              work(item, 1.0, true, &domain.items[item], PointShapes<1>{{{1}}});
              continue;
            }
          const Tabulation::Element &element = domain.table->elements[domain.items[item]];
          const NodeRange            range   = space.mesh->cell_nodes(element.cell);
          with_n_nodes(range.n_nodes, [&](auto n_nodes) {
            PointShapes<n_nodes()> shapes = {};
            for (std::size_t point = domain.starts[item], q = 0; point < domain.starts[item + 1];
                 ++point, ++q)
              {
                compute_shapes<n_nodes()>(*domain.table, element, q,
                                          with_derivatives ? space.dimension : 0, shapes);
                work(point, domain.table->weights[element.first_point + q], element.owned,
                     range.nodes, shapes);
              }
          });
        }
    }

    /// The slots at the points of @p element, a column each.
    template <unsigned int n_nodes, unsigned int dimension>
    void
    compute_element_slots(const Tabulation          &table,
                          const Tabulation::Element &element,
                          const std::uint32_t       *nodes,
                          const Matrix              &nodal_values,
                          View                       slots)
    {
      const ShapeTable &reference = table.shapes[element.shape];
      for (std::size_t component = 0; component < nodal_values.n_columns(); ++component)
        {
          std::array<double, n_nodes> values;
          for (unsigned int n = 0; n < n_nodes; ++n)
            values[n] = nodal_values(nodes[n], component);
          const View own = slots.rows(component * (dimension + 1), dimension + 1);
          for (std::size_t q = 0; q < slots.n_columns; ++q)
            {
              const double                 *inverse  = table.inverse_jacobian(element, q);
              std::array<double, dimension> gradient = {};
              for (std::size_t d = 0; d < dimension; ++d)
                {
                  const double slope = std::inner_product(
                    values.begin(), values.end(), reference.gradients.row(q) + d * n_nodes, 0.0);
                  for (unsigned int j = 0; j < dimension; ++j)
                    gradient[j] += slope * inverse[d * dimension + j];
                }
              own(0, q) =
                std::inner_product(values.begin(), values.end(), reference.values.row(q), 0.0);
              for (unsigned int j = 0; j < dimension; ++j)
                own(1 + j, q) = gradient[j];
            }
        }
    }
  } // namespace

  FunctionalTerm
  AssembledForm::to_term(const Formula &coefficient) const
  {
    FunctionalTerm term = {coefficient, {}, {}, constant};
    for (std::uint32_t dof = 0; dof < vector.size(); ++dof)
      if (vector[dof] != 0)
        {
          term.indices.push_back(dof);
          term.values.push_back(vector[dof]);
        }
    return term;
  }

  AssembledForm
  assemble_vector(const FunctionSpace &space, const Form &form, const FormValues &values)
  {
    AssembledForm     result        = {Vector(space.n_owned_dofs())};
    const std::size_t n_owned_nodes = space.mesh->n_owned_nodes();
    for (std::size_t i = 0; i < form.size(); ++i)
      for (const Coupling &coupling : form[i].couplings)
        {
          if (values[i].empty())
            continue;
          const unsigned int component  = coupling.test / (space.dimension + 1);
          const unsigned int derivative = coupling.test % (space.dimension + 1);
          const Vector      &factors    = form[i].point_factors;
          for_each_point(space, *form[i].domain, derivative > 0,
                         [&](std::size_t point, double measure, bool is_owned,
                             const std::uint32_t *nodes, const auto &shapes) {
                           const double value = values[i][point] * coupling.weight * measure *
                                                (factors.empty() ? 1 : factors[point]);
                           if (component == space.n_components)
                             result.constant += is_owned ? value : 0;
                           else
                             for (std::size_t n = 0; n < shapes[0].size(); ++n)
                               if (nodes[n] < n_owned_nodes)
                                 result.vector[nodes[n] * space.n_components + component] +=
                                   value * shapes[derivative][n];
                         });
        }
    result.constant = space.ranks().sum(result.constant);
    return result;
  }

  std::vector<FunctionalTerm>
  assemble_terms(const FunctionSpace &space, const Form &form, const std::vector<AffineTerm> &terms)
  {
    std::vector<FunctionalTerm> result;
    for (const AffineTerm &term : terms)
      result.push_back(assemble_vector(space, form, term.values(form)).to_term(term.coefficient));
    return result;
  }

  void
  compute_slots(const FunctionSpace &space,
                const Domain        &domain,
                std::size_t          item,
                const Matrix        &nodal_values,
                View                 slots)
  {
    if (!domain.table)
      {
        for (unsigned int component = 0; component < space.n_components; ++component)
          slots(space.slot(component, 0), 0) = nodal_values(domain.items[item], component);
        return;
      }
    const Tabulation::Element &element = domain.table->elements[domain.items[item]];
    const NodeRange            range   = space.mesh->cell_nodes(element.cell);
    with_n_nodes(range.n_nodes, [&](auto n_nodes) {
      if (space.dimension == 2)
        compute_element_slots<n_nodes(), 2>(*domain.table, element, range.nodes, nodal_values,
                                            slots);
      else
        compute_element_slots<n_nodes(), 3>(*domain.table, element, range.nodes, nodal_values,
                                            slots);
    });
  }

  Formula
  with_slot_variables(const PointQuantity &quantity,
                      const FunctionSpace &space,
                      const Domain        &domain)
  {
    const unsigned int first_slot = domain.variables.n_rows();
    Formula            sum;
    for (unsigned int slot = 0; slot < quantity.factors.size(); ++slot)
      sum = sum + quantity.factors[slot] *
                    (slot == space.constant_slot() ? 1 : Formula::position(first_slot + slot));
    return sum;
  }

  PointProgram::PointProgram(const FunctionSpace        &function_space,
                             const Domain               &points,
                             const std::vector<Formula> &formulas)
    : space(function_space)
    , domain(points)
    , program(formulas)
    , variables(domain.variables.n_rows() + space.constant_slot(),
                std::min(n_points_in_cache, domain.n_points()))
  {}

  void
  PointProgram::evaluate(const Vector &point, const Matrix &nodal_values, View results)
  {
    const std::size_t n_positions = domain.variables.n_rows();
    const View        slots       = variables.view().rows(n_positions, space.constant_slot());
    for (std::size_t item = 0; item < domain.items.size();)
      {
        const std::size_t first = domain.starts[item];
        for (; item < domain.items.size() && domain.starts[item + 1] - first <= slots.n_columns;
             ++item)
          compute_slots(space, domain, item, nodal_values,
                        slots.columns(domain.starts[item] - first,
                                      domain.starts[item + 1] - domain.starts[item]));
        const std::size_t count = domain.starts[item] - first;
        for (std::size_t v = 0; v < n_positions; ++v)
          std::copy_n(domain.variables.row(v) + first, count, variables.row(v));
        program.evaluate(point, variables.view().columns(0, count).transposed(),
                         results.columns(first, count).transposed());
      }
  }

  Matrix
  compute_quantities(const FunctionSpace              &space,
                     const Domain                     &domain,
                     const std::vector<PointQuantity> &quantities,
                     const Vector                     &point,
                     const Matrix                     &nodal_values)
  {
    std::vector<Formula> formulas;
    for (const PointQuantity &quantity : quantities)
      formulas.push_back(with_slot_variables(quantity, space, domain));
    Matrix results(formulas.size(), domain.n_points());
    PointProgram(space, domain, formulas).evaluate(point, nodal_values, results);
    return results;
  }
} // namespace ersatz::fem
