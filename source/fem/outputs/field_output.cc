#include "fem/outputs/field_output.h"

#include <ersatz/base/dense_algebra.h>
#include <ersatz/parameters/formula_program.h>

#include <algorithm>
#include <cmath>

namespace ersatz::fem
{
  namespace
  {
    Matrix
    physical_shape(const Setting &setting, const Vector &point)
    {
      if (setting.problem.map.formulas.empty())
        return {};
      std::vector<Formula> coordinates = setting.geometry.physical_point;
      coordinates.resize(3);
      return Matrix(
        evaluate_at(coordinates, point, setting.space.mesh->node_points().view().transposed())
          .view()
          .transposed());
    }

    /// The materials' responses and, in elasticity, the von Mises components: a row per node of
    /// each cell.
    Matrix
    compute_responses(const DiscreteProblem &problem,
                      const Vector          &point,
                      const Matrix          &nodal_values)
    {
      const FunctionSpace &space = problem.setting.space;
      Matrix               result;
      for (const Material &material : problem.weak.materials)
        {
          const DomainPointer domain = space.cell_nodes(
            [&](const Tabulation::Element &cell) { return material.cells[cell.cell_groups]; });
          std::vector<PointQuantity> quantities = material.response;
          if (space.n_components > 1)
            for (const PointQuantity &component : von_mises_components(material))
              quantities.push_back(component);
          for (PointQuantity &quantity : quantities)
            quantity = quantity.from_inside(*domain);

          const Matrix values = compute_quantities(space, *domain, quantities, point, nodal_values);
          if (result.n_columns() == 0)
            result = Matrix(domain->table->points.n_rows(), quantities.size());
          for (std::size_t item = 0; item < domain->items.size(); ++item)
            for (std::size_t p = domain->starts[item],
                             q = domain->table->elements[domain->items[item]].first_point;
                 p < domain->starts[item + 1]; ++p, ++q)
              for (std::size_t c = 0; c < values.n_rows(); ++c)
                result(q, c) = values(c, p);
        }
      return result;
    }

    void
    add_stresses(std::vector<NamedField> &fields, const Matrix &responses, unsigned int dimension)
    {
      const std::vector<std::string> names = stress_names(dimension);
      for (std::size_t c = 0; c < names.size(); ++c)
        fields.push_back({names[c], Matrix(responses.view().columns(c, 1)), true});
      Matrix von_mises(responses.n_rows(), 1);
      for (std::size_t p = 0; p < responses.n_rows(); ++p)
        for (std::size_t c = names.size(); c < responses.n_columns(); ++c)
          von_mises(p, 0) = std::hypot(von_mises(p, 0), responses(p, c));
      fields.push_back({"von_mises", von_mises, true});
    }

    /// For each local cell, how strongly parameter @p index changes the forms there; at most 1.
    Vector
    influence_on_cells(const DiscreteProblem &problem, const Vector &point, unsigned int index)
    {
      const Discretization &mesh = *problem.setting.space.mesh;
      Vector                influence(mesh.cells().elements.size());
      for (const Form *form :
           {&problem.weak.operator_form, &problem.weak.load, &problem.weak.fixed_values})
        for (const Integrand &integrand : *form)
          {
            const Domain &domain = *integrand.domain;
            const Matrix  slopes = domain.evaluate(
               {call(Operation::abs, derivative(integrand.formula, Formula::parameter(index)))},
               point);
            const double steepest = problem.ranks().max(
              slopes.size() > 0 ? *std::max_element(slopes.data(), slopes.data() + slopes.size())
                                : 0);
            if (!(steepest > 0))
              continue;
            Vector of_nodes(mesh.n_owned_nodes());
            for (std::size_t item = 0; item < domain.items.size(); ++item)
              {
                double &own = domain.table
                                ? influence[domain.table->elements[domain.items[item]].cell]
                                : of_nodes[domain.items[item]];
                own         = std::max(own, *std::max_element(slopes.data() + domain.starts[item],
                                                              slopes.data() + domain.starts[item + 1]) /
                                              steepest);
              }
            if (domain.table)
              continue;
            const Matrix nodal = mesh.with_ghosts(of_nodes, 1);
            for (std::uint32_t cell = 0; cell < influence.size(); ++cell)
              for (unsigned int n = 0; n < mesh.cell_nodes(cell).n_nodes; ++n)
                influence[cell] =
                  std::max(influence[cell], nodal(mesh.cell_nodes(cell).nodes[n], 0));
          }
      return influence;
    }
  } // namespace

  Matrix
  to_physical(const WeakForm &weak, const Vector &point, ConstView unknowns)
  {
    Matrix transform(0, unknowns.n_columns);
    for (const std::vector<Formula> &row : weak.transform)
      transform.append_rows(evaluate(row, as_row(point)));
    Matrix field(unknowns.n_rows, unknowns.n_columns, evaluate(weak.offset, point));
    multiply(unknowns, transform.view().transposed(), field, 1, 1);
    return field;
  }

  void
  write_field(const DiscreteProblem       &problem,
              const std::filesystem::path &path,
              const Vector                &point,
              const Vector                &solution)
  {
    const FunctionSpace    &space        = problem.setting.space;
    const Matrix            nodal_values = space.mesh->with_ghosts(solution, space.n_components);
    const Matrix            responses    = compute_responses(problem, point, nodal_values);
    std::vector<NamedField> fields = {{"u", to_physical(problem.weak, point, nodal_values), false}};
    if (space.n_components == 1)
      fields.push_back({"heat_flux", responses, true});
    else
      add_stresses(fields, responses, space.dimension);
    space.mesh->write_vtu(path, fields, physical_shape(problem.setting, point));
  }

  void
  write_relevance(const DiscreteProblem       &problem,
                  const std::filesystem::path &path,
                  const Vector                &point,
                  const Vector                &relevance)
  {
    const Discretization &mesh = *problem.setting.space.mesh;
    Vector                of_cells(mesh.cells().elements.size());
    for (unsigned int index = 0; index < relevance.size(); ++index)
      {
        const Vector influence = influence_on_cells(problem, point, index);
        for (std::size_t cell = 0; cell < of_cells.size(); ++cell)
          of_cells[cell] += relevance[index] * influence[cell];
      }
    Matrix values(0, 1);
    for (std::uint32_t cell = 0; cell < of_cells.size(); ++cell)
      values.append_rows({&of_cells[cell], mesh.cell_nodes(cell).n_nodes, 1, 0});
    mesh.write_vtu(path, {{"relevance", values, true}}, physical_shape(problem.setting, point));
  }
} // namespace ersatz::fem
