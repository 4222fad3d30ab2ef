#include "fem/physics/function_space.h"

#include <ersatz/base/exceptions.h>
#include <ersatz/fem/random_field.h>

#include "basis/checkpoint/kept_rows.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

namespace ersatz::fem
{
  namespace
  {
    /// How far a point moves towards the centre of its cell to be inside it.
    constexpr double inward_share = 1e-7;

    /// A table that lives as long as the mesh.
    std::shared_ptr<const Tabulation>
    borrowed(const Tabulation &table)
    {
      return {std::shared_ptr<void>(), &table};
    }

    void
    check_dimension(const Problem &problem, unsigned int dimension)
    {
      if (problem.physics == Physics::elasticity && dimension != 3)
        throw ExcInvalidInput(fmt::format("{}: \"elasticity\" needs a 3D mesh, but this one is 2D. "
                                          "Set Physics to \"plane stress\" or \"plane strain\".",
                                          problem.name));
      if ((problem.physics == Physics::plane_stress || problem.physics == Physics::plane_strain) &&
          dimension != 2)
        throw ExcInvalidInput(fmt::format("{}: plane stress and plane strain need a 2D mesh, but "
                                          "this one is 3D. Set Physics to \"elasticity\".",
                                          problem.name));
    }

    RandomFieldModes
    kept_expansion(const RandomField &field, const Discretization &mesh, const Notes &notes)
    {
      const auto layout = [&] {
        FieldLayout nodes;
        nodes.keys = mesh.node_keys();
        return nodes;
      };
      KeptRows kept(notes.about("modes of " + field.name), 1, layout, mesh.communicator());
      if (const std::optional<KeptRows::State> state = kept.recall())
        {
          const Matrix by_node(state->rows.view().transposed());
          return {mesh.with_ghosts(Vector(by_node.data(), by_node.data() + by_node.size()),
                                   by_node.n_columns()),
                  state->numbers[0]};
        }
      RandomFieldModes modes = ersatz::expand(field, mesh);
      if (kept.is_due())
        kept.save({modes.variance_kept},
                  modes.nodal_values.view().rows(0, mesh.n_owned_nodes()).transposed());
      return modes;
    }
  } // namespace

  bool
  FaceSelection::contains(const Tabulation::Element &face) const
  {
    return sets[face.face_groups] && (interior || face.on_boundary);
  }

  FunctionSpace::FunctionSpace(const Problem      &problem,
                               const Communicator &communicator,
                               Notes               build_notes)
    : mesh(Discretization::create(problem.mesh, problem.degree, communicator))
    , dimension(mesh->dimension())
    , n_components(problem.physics == Physics::diffusion ? 1 : dimension)
    , notes(std::move(build_notes))
  {
    check_dimension(problem, dimension);
    Partition dofs = {communicator, mesh->n_global_nodes() * n_components, {}};
    if (dofs.n_dofs > static_cast<std::size_t>(std::numeric_limits<int>::max()))
      throw ExcInvalidInput(fmt::format("{}: the problem has {} unknowns, and the limit is {}. Use "
                                        "a coarser mesh or a lower degree.",
                                        problem.name, dofs.n_dofs,
                                        std::numeric_limits<int>::max()));
    for (std::size_t node = 0; node < mesh->n_owned_nodes(); ++node)
      for (unsigned int c = 0; c < n_components; ++c)
        dofs.owned.push_back(mesh->global_nodes()[node] * n_components + c);
    partition = std::make_shared<Partition>(std::move(dofs));
    expand_random_fields(problem.random_fields);
  }

  void
  FunctionSpace::expand_random_fields(const std::vector<RandomField> &fields)
  {
    Matrix by_mode(0, mesh->global_nodes().size());
    for (const RandomField &field : fields)
      {
        const RandomFieldModes expansion = kept_expansion(field, *mesh, notes);
        by_mode.append_rows(expansion.nodal_values.view().transposed());
        variance_kept[field.name] = expansion.variance_kept;
      }
    modes = Matrix(by_mode.view().transposed());
  }

  bool
  FunctionSpace::has_interior_faces(const Domain &faces) const
  {
    const auto is_interior = [&](std::uint32_t face) {
      return !faces.table->elements[face].on_boundary;
    };
    return ranks().max(std::any_of(faces.items.begin(), faces.items.end(), is_interior) ? 1 : 0) >
           0;
  }

  Vector
  FunctionSpace::cell_center(std::uint32_t cell) const
  {
    const NodeRange range  = mesh->cell_nodes(cell);
    const Matrix   &points = mesh->node_points();
    Vector          center(3);
    for (unsigned int n = 0; n < range.n_nodes; ++n)
      for (unsigned int d = 0; d < 3; ++d)
        center[d] += points(range.nodes[n], d) / range.n_nodes;
    return center;
  }

  DomainPointer
  FunctionSpace::cells(const Selection &selection) const
  {
    DomainPointer &domain = cell_domains[selection];
    if (!domain)
      domain = elements(borrowed(mesh->cells()), [&](const Tabulation::Element &cell) {
        return selection[cell.cell_groups];
      });
    return domain;
  }

  DomainPointer
  FunctionSpace::faces(const ElementFilter &filter) const
  {
    return elements(borrowed(mesh->faces()), filter);
  }

  DomainPointer
  FunctionSpace::faces(const FaceSelection &selection) const
  {
    return faces([&](const Tabulation::Element &face) { return selection.contains(face); });
  }

  DomainPointer
  FunctionSpace::cell_nodes(const ElementFilter &filter) const
  {
    if (!node_table)
      node_table = std::make_shared<Tabulation>(mesh->tabulate_nodes());
    return elements(node_table, filter);
  }

  DomainPointer
  FunctionSpace::elements(const std::shared_ptr<const Tabulation> &table,
                          const ElementFilter                     &filter) const
  {
    auto domain   = std::make_shared<Domain>();
    domain->table = table;
    if (table.get() == &mesh->cells())
      domain->kind = Domain::Kind::cells;
    else if (table.get() == &mesh->faces())
      domain->kind = Domain::Kind::faces;
    for (std::uint32_t e = 0; e < table->elements.size(); ++e)
      if (filter(table->elements[e]))
        {
          domain->items.push_back(e);
          domain->starts.push_back(domain->starts.back() +
                                   table->shapes[table->elements[e].shape].values.n_rows());
        }

    const unsigned int n_modes     = modes.n_columns();
    const bool         is_interior = domain->kind == Domain::Kind::cells;
    const unsigned int inner       = is_interior ? 0 : position::first_mode + n_modes;
    const unsigned int n_variables =
      is_interior ? (n_modes > 0 ? position::first_mode + n_modes : 3) : inner + 3;
    domain->first_inner_variable = inner;
    Matrix &variables = domain->variables = Matrix(n_variables, domain->n_points());

    for (std::size_t item = 0; item < domain->items.size(); ++item)
      {
        const Tabulation::Element &element = table->elements[domain->items[item]];
        const Matrix              &shapes  = table->shapes[element.shape].values;
        const NodeRange            range   = mesh->cell_nodes(element.cell);
        const Vector               center  = is_interior ? Vector() : cell_center(element.cell);
        for (std::size_t q = 0; q < shapes.n_rows(); ++q)
          {
            const std::size_t from = element.first_point + q, to = domain->starts[item] + q;
            for (unsigned int d = 0; d < 3; ++d)
              {
                const double x = variables(d, to) = table->points(from, d);
                if (domain->kind == Domain::Kind::faces)
                  variables(position::first_normal + d, to) = table->normals(from, d);
                if (!is_interior)
                  variables(inner + d, to) = x + inward_share * (center[d] - x);
              }
            for (unsigned int m = 0; m < n_modes; ++m)
              for (unsigned int n = 0; n < range.n_nodes; ++n)
                variables(position::first_mode + m, to) += shapes(q, n) * modes(range.nodes[n], m);
          }
      }
    return domain;
  }

  DomainPointer
  FunctionSpace::nodes(const std::vector<std::uint32_t> &owned_nodes) const
  {
    auto               domain = std::make_shared<Domain>();
    const unsigned int inner  = domain->first_inner_variable =
      position::first_mode + modes.n_columns();
    domain->items     = owned_nodes;
    Matrix &variables = domain->variables = Matrix(inner + 3, owned_nodes.size());

    const std::uint32_t        absent = std::numeric_limits<std::uint32_t>::max();
    std::vector<std::uint32_t> point_of_node(mesh->global_nodes().size(), absent);
    for (std::uint32_t point = 0; point < owned_nodes.size(); ++point)
      {
        const std::uint32_t node = owned_nodes[point];
        point_of_node[node]      = point;
        domain->starts.push_back(point + 1);
        for (unsigned int d = 0; d < 3; ++d)
          variables(d, point) = variables(inner + d, point) = mesh->node_points()(node, d);
        for (std::size_t m = 0; m < modes.n_columns(); ++m)
          variables(position::first_mode + m, point) = modes(node, m);
      }

    // Each cell around a node pulls it inward, so that no order of the cells matters.
    for (const Tabulation::Element &cell : mesh->cells().elements)
      {
        const NodeRange range = mesh->cell_nodes(cell.cell);
        for (unsigned int n = 0; n < range.n_nodes; ++n)
          if (const std::uint32_t point = point_of_node[range.nodes[n]]; point != absent)
            {
              const Vector center = cell_center(cell.cell);
              for (unsigned int d = 0; d < 3; ++d)
                variables(inner + d, point) += inward_share * (center[d] - variables(d, point));
            }
      }
    return domain;
  }
} // namespace ersatz::fem
