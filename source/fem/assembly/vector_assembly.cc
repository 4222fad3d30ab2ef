#include "fem/assembly/vector_assembly.h"

#include "fem/assembly/element_shapes.h"

#include <algorithm>

namespace ersatz::fem
{
  namespace
  {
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

  Matrix
  compute_slots(const FunctionSpace &space, const Domain &domain, const Matrix &nodal_values)
  {
    Matrix slots(space.constant_slot(), domain.n_points());
    for_each_point(
      space, domain, true,
      [&](std::size_t point, double, bool, const std::uint32_t *nodes, const auto &shapes) {
        for (unsigned int component = 0; component < space.n_components; ++component)
          for (unsigned int derivative = 0; derivative <= space.dimension; ++derivative)
            {
              double sum = 0;
              for (std::size_t n = 0; n < shapes[0].size(); ++n)
                sum += shapes[derivative][n] * nodal_values(nodes[n], component);
              slots(space.slot(component, derivative), point) = sum;
            }
      });
    return slots;
  }

  Matrix
  compute_quantities(const FunctionSpace              &space,
                     const Domain                     &domain,
                     const std::vector<PointQuantity> &quantities,
                     const Vector                     &point,
                     const Matrix                     &nodal_values)
  {
    // The slots become more position variables, so that one program does all.
    const unsigned int   first_slot = domain.variables.n_rows();
    std::vector<Formula> formulas;
    for (const PointQuantity &quantity : quantities)
      {
        Formula &sum = formulas.emplace_back();
        for (unsigned int slot = 0; slot < quantity.factors.size(); ++slot)
          sum = sum + quantity.factors[slot] *
                        (slot == space.constant_slot() ? 1 : Formula::position(first_slot + slot));
      }
    Matrix variables = domain.variables;
    variables.append_rows(compute_slots(space, domain, nodal_values));
    return evaluate_at(formulas, point, variables);
  }
} // namespace ersatz::fem
