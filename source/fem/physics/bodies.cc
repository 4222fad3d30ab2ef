#include "fem/physics/bodies.h"

#include <ersatz/base/dense_algebra.h>
#include <ersatz/system/linear_solver.h>

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

namespace ersatz::fem
{
  namespace
  {
    /// Calls @p work(cell, node) for each owned node of each local cell.
    template <typename Work>
    void
    for_each_cell_node(const Discretization &mesh, const Work &work)
    {
      const std::size_t n_owned_nodes = mesh.n_owned_nodes(),
                        n_cells       = mesh.cells().elements.size();
      for (std::uint32_t cell = 0; cell < n_cells; ++cell)
        {
          const NodeRange range = mesh.cell_nodes(cell);
          for (unsigned int n = 0; n < range.n_nodes; ++n)
            if (range.nodes[n] < n_owned_nodes)
              work(cell, range.nodes[n]);
        }
    }

    /// The combinations of modes that a Gram matrix does not restrain, a row each.
    Matrix
    free_motions(ConstView restraint)
    {
      const Spectrum<double> spectrum = symmetric_eigenpairs(restraint);
      Matrix                 result(0, restraint.n_rows);
      for (std::size_t m = 0; m < spectrum.values.size(); ++m)
        if (spectrum.values[m] <= 1e-13 * spectrum.values.front())
          result.append_rows(spectrum.vectors.view().rows(m, 1));
      return result;
    }
  } // namespace

  Bodies::Bodies(const Setting &problem_setting, const WeakForm &weak_form)
    : setting(problem_setting)
    , form(weak_form)
    , n_modes(setting.space.n_components * (setting.space.n_components + 1) / 2)
    , body_of_cell(setting.space.mesh->bodies())
  {
    const Discretization &mesh      = *setting.space.mesh;
    const unsigned int    dimension = mesh.dimension();
    const ConstView nodes = mesh.node_points().view().rows(0, mesh.n_owned_nodes()).transposed();
    // Covariant unknowns move rigidly in the mesh's own coordinates.
    coordinates =
      form.transform == identity(form.transform.size())
        ? evaluate_at(setting.geometry.physical_point, setting.problem.space.center(), nodes)
        : Matrix(nodes.rows(0, dimension));

    const double last_body =
      body_of_cell.empty() ? 0 : *std::max_element(body_of_cell.begin(), body_of_cell.end());
    const auto n_bodies = static_cast<std::size_t>(mesh.communicator().max(last_body)) + 1;
    lowest              = Matrix(n_bodies, dimension, std::numeric_limits<double>::max());
    highest             = Matrix(n_bodies, dimension, std::numeric_limits<double>::lowest());
    for_each_cell_node(mesh, [&](std::uint32_t cell, std::uint32_t node) {
      for (unsigned int d = 0; d < dimension; ++d)
        {
          lowest(body_of_cell[cell], d) =
            std::min(lowest(body_of_cell[cell], d), coordinates(d, node));
          highest(body_of_cell[cell], d) =
            std::max(highest(body_of_cell[cell], d), coordinates(d, node));
        }
    });
    mesh.communicator().min(lowest.data(), lowest.size());
    mesh.communicator().max(highest.data(), highest.size());
  }

  void
  Bodies::modes_at(std::uint32_t node, std::size_t body, View modes) const
  {
    const unsigned int n_components = setting.space.n_components;
    double             size = 0, arm[3] = {};
    for (std::size_t d = 0; d < coordinates.n_rows(); ++d)
      {
        size   = std::max(size, highest(body, d) - lowest(body, d));
        arm[d] = coordinates(d, node) - (lowest(body, d) + highest(body, d)) / 2;
      }
    for (unsigned int i = 0; i < n_components; ++i)
      modes(i, i) = 1;
    // The rotations about x, y and z; in the plane only the last.
    for (unsigned int mode = n_components; mode < n_modes; ++mode)
      {
        const unsigned int axis = 3 - (n_modes - mode), i = (axis + 1) % 3, j = (axis + 2) % 3;
        modes(mode, i) = -arm[j] / size;
        modes(mode, j) = arm[i] / size;
      }
  }

  Matrix
  Bodies::rigid_modes() const
  {
    return n_modes == 1 ? Matrix(1, coordinates.n_columns(), 1.0)
                        : rigid_body_modes(coordinates.view().transposed(), setting.space.ranks());
  }

  Matrix
  Bodies::restraints(const std::vector<bool> &held) const
  {
    const unsigned int n_components = setting.space.n_components;
    Matrix grams(lowest.n_rows(), std::size_t(n_modes) * n_modes), modes(n_modes, n_components);
    for_each_cell_node(*setting.space.mesh, [&](std::uint32_t cell, std::uint32_t node) {
      for (unsigned int i = 0; i < n_components; ++i)
        if (held[node * n_components + i])
          {
            modes_at(node, body_of_cell[cell], modes);
            for (unsigned int a = 0; a < n_modes; ++a)
              for (unsigned int b = 0; b < n_modes; ++b)
                grams(body_of_cell[cell], a * n_modes + b) += modes(a, i) * modes(b, i);
          }
    });
    setting.space.ranks().sum(grams.data(), grams.size());
    return grams;
  }

  std::optional<std::string>
  Bodies::describe_freedom(const std::vector<const Modulus *> &anchors, const Vector &point) const
  {
    const std::size_t n_bodies = lowest.n_rows();
    Vector            is_held(n_bodies);
    for (const Modulus *anchor : anchors)
      {
        const Domain &domain = *anchor->domain();
        const Matrix  values = domain.evaluate(anchor->tensor[0], point);
        for (std::size_t item = 0; item < domain.items.size(); ++item)
          for (std::size_t p = domain.starts[item]; p < domain.starts[item + 1]; ++p)
            if (values(0, p) > 0)
              is_held[body_of_cell[domain.table->elements[domain.items[item]].cell]] = 1;
      }
    setting.space.ranks().max(is_held.data(), n_bodies);

    // A body that is held holds the nodes that it shares with others.
    const unsigned int n_components = setting.space.n_components;
    std::vector<bool>  held         = form.fixed;
    while (true)
      {
        for_each_cell_node(*setting.space.mesh, [&](std::uint32_t cell, std::uint32_t node) {
          for (unsigned int i = 0; i < n_components && is_held[body_of_cell[cell]] > 0; ++i)
            held[node * n_components + i] = true;
        });
        const Matrix grams     = restraints(held);
        const auto   restraint = [&](std::size_t body) {
          return ConstView{grams.row(body), n_modes, n_modes};
        };
        const Vector before = is_held;
        for (std::size_t body = 0; body < n_bodies; ++body)
          if (free_motions(restraint(body)).n_rows() == 0)
            is_held[body] = 1;

        const std::size_t loose = std::find(is_held.begin(), is_held.end(), 0.0) - is_held.begin();
        if (loose == n_bodies)
          return std::nullopt;
        if (is_held == before)
          return describe(loose, restraint(loose));
      }
  }

  std::string
  Bodies::describe(std::size_t body, ConstView restraint) const
  {
    const unsigned int dimension = setting.space.dimension;
    const auto         corner    = [&](const Matrix &corners) {
      return describe_position(Vector(corners.row(body), corners.row(body) + dimension), dimension);
    };
    const std::string name =
      lowest.n_rows() == 1
        ? "the body"
        : fmt::format("the body between {} and {}, one of {} that share no face,", corner(lowest),
                      corner(highest), lowest.n_rows());
    if (setting.space.n_components == 1)
      return name +
             " is free to take any temperature, since it has no fixed value, convection or "
             "reaction. Give it a Boundary/Value, or a Boundary/Convection that stays above zero.";

    std::vector<std::string> motions;
    for (unsigned int d = 0; d < dimension; ++d)
      if (restraint(d, d) == 0)
        motions.push_back(fmt::format("slide along {}", "xyz"[d]));
    const Matrix free = free_motions(restraint);
    for (unsigned int mode = dimension; mode < n_modes; ++mode)
      for (std::size_t f = 0; f < free.n_rows(); ++f)
        if (std::abs(free(f, mode)) > 1e-4)
          {
            motions.push_back(fmt::format("turn about {}", "xyz"[3 - (n_modes - mode)]));
            break;
          }
    std::string list;
    for (const std::string &motion : motions)
      list += (list.empty() ? "" : &motion == &motions.back() ? " and " : ", ") + motion;
    return fmt::format("{} is free to {}. Add a Boundary/Displacement that holds it.", name, list);
  }
} // namespace ersatz::fem
