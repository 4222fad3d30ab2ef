#pragma once

#include <ersatz/fem/discretization.h>

#include <gtest/gtest.h>

#include <cmath>
#include <map>

namespace ersatz::tests
{
  using Mesh = std::unique_ptr<Discretization>;

  inline Mesh
  mesh_from_file(const std::string  &contents,
                 unsigned int        degree        = 1,
                 unsigned int        n_refinements = 0,
                 const Communicator &ranks         = MPI_COMM_WORLD)
  {
    return Discretization::create({"part.msh", contents, "", "", 2, n_refinements}, degree, ranks);
  }

  inline Mesh
  generated_mesh(const std::string &name,
                 const std::string &arguments,
                 unsigned int       dimension,
                 unsigned int       degree        = 1,
                 unsigned int       n_refinements = 0)
  {
    return Discretization::create({"", "", name, arguments, dimension, n_refinements}, degree,
                                  MPI_COMM_WORLD);
  }

  /// The index of the group that is called @p name or has it as its number.
  inline unsigned int
  group_index(const Discretization &mesh, unsigned int dimension, const std::string &name)
  {
    for (unsigned int index = 0; index < mesh.groups().size(); ++index)
      if (const MeshGroup &group = mesh.groups()[index];
          group.dimension == dimension &&
          (group.name == name || std::to_string(group.number) == name))
        return index;
    throw std::out_of_range("There is no group " + name);
  }

  /// The integral of @p function over the owned elements that @p selects.
  template <typename Selector, typename Function>
  double
  integrate(const Discretization &mesh,
            const Tabulation     &table,
            Selector              selects,
            Function              function)
  {
    double sum = 0;
    for (const Tabulation::Element &element : table.elements)
      if (element.owned && selects(element))
        for (std::size_t q = 0; q < table.shapes[element.shape].values.n_rows(); ++q)
          sum += table.weights[element.first_point + q] * function(element.first_point + q);
    return mesh.communicator().sum(sum);
  }

  inline double
  volume(const Discretization &mesh)
  {
    return integrate(
      mesh, mesh.cells(), [](auto &) { return true; }, [](auto) { return 1; });
  }

  inline double
  boundary_area(const Discretization &mesh)
  {
    return integrate(
      mesh, mesh.faces(), [](auto &face) { return face.on_boundary; }, [](auto) { return 1; });
  }

  /// Of a group of cells or faces.
  inline double
  measure(const Discretization &mesh, unsigned int dimension, const std::string &name)
  {
    const unsigned int group    = group_index(mesh, dimension, name);
    const bool         of_cells = dimension == mesh.dimension();
    const auto         is_in    = [&](const Tabulation::Element &element) {
      const GroupSet &set = mesh.group_sets()[of_cells ? element.cell_groups : element.face_groups];
      return std::count(set.begin(), set.end(), group) > 0;
    };
    return integrate(mesh, of_cells ? mesh.cells() : mesh.faces(), is_in, [](auto) { return 1; });
  }

  /// The derivative along @p axis of shape function @p node at point @p q of @p element.
  inline double
  derivative(const Tabulation          &table,
             const Tabulation::Element &element,
             std::size_t                q,
             unsigned int               node,
             unsigned int               axis)
  {
    const ShapeTable &shape     = table.shapes[element.shape];
    const std::size_t n_nodes   = shape.values.n_columns();
    const std::size_t dimension = shape.gradients.n_columns() / n_nodes;
    const double     *gradients = shape.gradients.row(q);
    const double     *inverse   = table.inverse_jacobian(element, q);
    double            result    = 0;
    for (std::size_t d = 0; d < dimension; ++d)
      result += gradients[d * n_nodes + node] * inverse[d * dimension + axis];
    return result;
  }

  /**
   * The largest failure of the divergence theorem for the shape function of any owned node,
   * relative to the terms. It is zero only if the functions are continuous, the ghosts complete,
   * and the faces, normals, weights and gradients right.
   */
  inline double
  divergence_error(const Discretization &mesh)
  {
    Matrix balance(mesh.global_nodes().size(), 3);
    double scale = 0;
    for (const Tabulation *table : {&mesh.cells(), &mesh.faces()})
      for (const Tabulation::Element &element : table->elements)
        {
          const bool        is_face = table == &mesh.faces();
          const ShapeTable &shape   = table->shapes[element.shape];
          const NodeRange   range   = mesh.cell_nodes(element.cell);
          for (std::size_t q = 0; q < shape.values.n_rows() && is_face == element.on_boundary; ++q)
            for (unsigned int n = 0; n < range.n_nodes; ++n)
              for (unsigned int j = 0, dimension = mesh.dimension(); j < dimension; ++j)
                {
                  const std::size_t row = element.first_point + q;
                  const double      term =
                    table->weights[row] * (is_face ? -shape.values(q, n) * table->normals(row, j)
                                                   : derivative(*table, element, q, n, j));
                  balance(range.nodes[n], j) += term;
                  scale = std::max(scale, std::abs(term));
                }
        }
    double error = 0;
    for (std::size_t i = 0; i < 3 * mesh.n_owned_nodes(); ++i)
      error =
        std::isnan(balance.data()[i]) ? HUGE_VAL : std::max(error, std::abs(balance.data()[i]));
    return mesh.communicator().max(error) / mesh.communicator().max(scale);
  }
} // namespace ersatz::tests
