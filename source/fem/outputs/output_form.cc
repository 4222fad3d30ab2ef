#include "fem/outputs/output_form.h"

#include <ersatz/base/exceptions.h>
#include <ersatz/base/text.h>

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

namespace ersatz::fem
{
  namespace
  {
    /// A quantity on the cells where it has one formula.
    struct QuantityPart
    {
      Selection                  cells;
      std::vector<PointQuantity> components;
      bool                       is_nodal = false;
    };

    std::vector<QuantityPart>
    find_quantity(const OutputRequest &request, const Setting &setting, const WeakForm &weak)
    {
      const bool               is_scalar = setting.space.n_components == 1;
      std::vector<std::string> known;
      for (unsigned int i = 0; i < setting.space.n_components; ++i)
        {
          known.push_back(is_scalar ? "u" : fmt::format("u_{}", "xyz"[i]));
          if (request.quantity == known.back())
            return {{setting.places.all_cells(), {weak.field[i]}, true}};
        }

      std::vector<QuantityPart> parts;
      if (!is_scalar)
        {
          std::string name = request.quantity;
          if (name.size() == std::string("stress_xy").size() && name.rfind("stress_", 0) == 0)
            std::sort(name.end() - 2, name.end());
          const std::vector<std::string> stresses = stress_names(setting.space.dimension);
          const std::size_t              index =
            std::find(stresses.begin(), stresses.end(), name) - stresses.begin();
          for (const Material &material : weak.materials)
            if (name == "von_mises")
              parts.push_back({material.cells, von_mises_components(material)});
            else if (index < stresses.size())
              parts.push_back({material.cells, {material.response[index]}});
          known.insert(known.end(), stresses.begin(), stresses.end());
          known.emplace_back("von_mises");
        }
      if (parts.empty())
        throw ExcInvalidInput(fmt::format("{}: this problem has no quantity \"{}\".{}",
                                          request.origin, request.quantity,
                                          suggest_names(request.quantity, known)));
      return parts;
    }

    /// Where an output is taken.
    struct Location
    {
      /// 0 for cells, 1 for faces.
      unsigned int codimension = 0;
      Selection    sets;

      /// The owned nodes on it.
      std::vector<std::uint32_t> nodes;
    };

    std::vector<std::uint32_t>
    nodes_of_cells(const Discretization &mesh, const Selection &cells)
    {
      std::vector<bool> is_inside(mesh.global_nodes().size());
      for (const Tabulation::Element &cell : mesh.cells().elements)
        {
          const NodeRange range = mesh.cell_nodes(cell.cell);
          for (unsigned int n = 0; n < range.n_nodes && cells[cell.cell_groups]; ++n)
            is_inside[range.nodes[n]] = true;
        }
      std::vector<std::uint32_t> nodes;
      for (std::uint32_t node = 0; node < mesh.n_owned_nodes(); ++node)
        if (is_inside[node])
          nodes.push_back(node);
      return nodes;
    }

    Location
    locate(const OutputRequest &request, const Setting &setting)
    {
      const Discretization &mesh = *setting.space.mesh;
      if (request.where.names.empty() && request.where.kind == Where::Kind::boundary)
        return {1, setting.places.faces_of({}, Places::Use::faces, request.origin).sets,
                setting.places.nodes_of({}, request.origin)};

      const std::vector<unsigned int> groups =
        setting.places.groups(request.where, Places::Use::anything, request.origin);
      std::set<unsigned int> codimensions;
      for (const unsigned int group : groups)
        codimensions.insert(mesh.dimension() - mesh.groups()[group].dimension);
      if (codimensions.count(0) > 0 && codimensions.size() > 1)
        throw ExcInvalidInput(
          fmt::format("{0}: this names both a region and a boundary. Write \"region {1}\" or "
                      "\"boundary {1}\", and only one kind in one output.",
                      request.origin, request.where.names.front()));

      Location result = {groups.empty() ? 0 : *codimensions.begin(),
                         groups.empty() ? setting.places.all_cells()
                                        : setting.places.sets_with(groups),
                         {}};
      result.nodes = result.codimension == 0
                       ? nodes_of_cells(mesh, result.sets)
                       : setting.places.nodes_of(request.where, request.origin);
      return result;
    }

    /// A set of sites, each of which counts for its quadrature weight on the rank that owns it.
    SiteSet
    make_sites(const DomainPointer &domain, const QuantityPart &part, const Formula &measure)
    {
      SiteSet sites = {domain, {}, {}, measure};
      for (const PointQuantity &component : part.components)
        sites.components.push_back(component.from_inside(*domain));
      sites.weights.assign(domain->n_points(), 1);
      for (std::size_t item = 0;
           domain->kind != Domain::Kind::points && item < domain->items.size(); ++item)
        {
          const Tabulation::Element &element = domain->table->elements[domain->items[item]];
          for (std::size_t p = domain->starts[item], q = element.first_point;
               p < domain->starts[item + 1]; ++p, ++q)
            sites.weights[p] = element.owned ? domain->table->weights[q] : 0;
        }
      return sites;
    }

    DomainPointer
    integration_domain(const OutputRequest &request,
                       const Setting       &setting,
                       const Location      &location,
                       const QuantityPart  &part)
    {
      if (location.codimension == 0)
        return setting.space.cells(intersection(location.sets, part.cells));
      if (location.codimension == 1)
        return setting.space.faces([&](const Tabulation::Element &face) {
          return location.sets[face.face_groups] && part.cells[face.cell_groups];
        });
      if (location.codimension < setting.space.dimension || !part.is_nodal ||
          request.kind != OutputRequest::Kind::mean)
        throw ExcInvalidInput(request.origin +
                              ": this cannot be integrated over a curve or point. Name a region or "
                              "a boundary, or use value() or maximum().");
      return setting.space.nodes(location.nodes);
    }

    OutputForm
    integral_output(const OutputRequest             &request,
                    const Setting                   &setting,
                    const std::vector<QuantityPart> &parts)
    {
      const Location location  = locate(request, setting);
      const bool     is_linear = parts.front().components.size() == 1;
      OutputForm     output;
      output.kind = is_linear ? ReducedOutput::Kind::linear : ReducedOutput::Kind::weighted_sum;
      output.components.resize(is_linear ? 1 : 0);
      for (const QuantityPart &part : parts)
        {
          const DomainPointer domain  = integration_domain(request, setting, location, part);
          const Formula       measure = setting.geometry.measure(*domain);
          if (is_linear)
            add_linear(output.components[0], domain,
                       measure * part.components[0].from_inside(*domain), request.origin);
          else
            output.sites.push_back(make_sites(domain, part, measure));
          if (request.kind == OutputRequest::Kind::mean)
            add_linear(output.divisor, domain,
                       PointQuantity::of_slot(setting.space.constant_slot(), measure),
                       request.origin);
        }
      return output;
    }

    std::string
    describe_extent(const Discretization &mesh)
    {
      Vector lowest(3, std::numeric_limits<double>::max()),
        highest(3, std::numeric_limits<double>::lowest());
      for (std::size_t node = 0; node < mesh.n_owned_nodes(); ++node)
        for (unsigned int d = 0; d < 3; ++d)
          {
            lowest[d]  = std::min(lowest[d], mesh.node_points()(node, d));
            highest[d] = std::max(highest[d], mesh.node_points()(node, d));
          }
      mesh.communicator().min(lowest.data(), 3);
      mesh.communicator().max(highest.data(), 3);
      return fmt::format(", which lies between {} and {}",
                         describe_position(lowest, mesh.dimension()),
                         describe_position(highest, mesh.dimension()));
    }

    OutputForm
    value_output(const OutputRequest             &request,
                 const Setting                   &setting,
                 const std::vector<QuantityPart> &parts)
    {
      const Discretization &mesh = *setting.space.mesh;
      if (request.point.size() != mesh.dimension())
        throw ExcInvalidInput(fmt::format(
          "{}: the point has {} coordinates, but the mesh is {}D. Give one for each axis.",
          request.origin, request.point.size(), mesh.dimension()));
      std::optional<Tabulation> probe = mesh.tabulate_point(request.point);
      if (!probe)
        throw ExcInvalidInput(fmt::format(
          "{}: the point {} is outside the mesh{}. Choose a point in it, in the mesh's own units.",
          request.origin, describe_position(request.point, mesh.dimension()),
          describe_extent(mesh)));

      const auto table = std::make_shared<const Tabulation>(std::move(*probe));
      OutputForm output;
      output.components.resize(parts.front().components.size());
      output.kind = output.components.size() == 1 ? ReducedOutput::Kind::linear
                                                  : ReducedOutput::Kind::weighted_sum;
      for (const QuantityPart &part : parts)
        {
          const DomainPointer domain = setting.space.elements(
            table, [&](const Tabulation::Element &cell) { return part.cells[cell.cell_groups]; });
          for (std::size_t c = 0; c < part.components.size(); ++c)
            add_linear(output.components[c], domain, part.components[c].from_inside(*domain),
                       request.origin);
        }
      return output;
    }

    OutputForm
    maximum_output(const OutputRequest             &request,
                   const Setting                   &setting,
                   const std::vector<QuantityPart> &parts)
    {
      const FunctionSpace &space    = setting.space;
      const Location       location = locate(request, setting);
      OutputForm           output;
      output.kind = ReducedOutput::Kind::maximum;
      if (parts.front().is_nodal)
        {
          output.sites.push_back(make_sites(space.nodes(location.nodes), parts.front(), 1));
          return output;
        }

      Vector is_on_location(space.mesh->n_owned_nodes());
      for (const std::uint32_t node : location.nodes)
        is_on_location[node] = 1;
      const Matrix flags = space.mesh->with_ghosts(is_on_location, 1);
      for (const QuantityPart &part : parts)
        {
          const Selection cells =
            location.codimension == 0 ? intersection(location.sets, part.cells) : part.cells;
          const DomainPointer domain = space.cell_nodes([&](const Tabulation::Element &cell) {
            const NodeRange range = space.mesh->cell_nodes(cell.cell);
            return cell.owned && cells[cell.cell_groups] &&
                   std::any_of(range.nodes, range.nodes + range.n_nodes,
                               [&](std::uint32_t node) { return flags(node, 0) > 0; });
          });
          SiteSet            &sites  = output.sites.emplace_back(make_sites(domain, part, 1));
          for (std::size_t item = 0; item < domain->items.size(); ++item)
            {
              const NodeRange range =
                space.mesh->cell_nodes(domain->table->elements[domain->items[item]].cell);
              for (unsigned int n = 0; n < range.n_nodes; ++n)
                sites.weights[domain->starts[item] + n] = flags(range.nodes[n], 0);
            }
        }
      return output;
    }

    OutputForm
    derive_unnamed(const OutputRequest &request, const Setting &setting, const WeakForm &weak)
    {
      switch (request.kind)
        {
          case OutputRequest::Kind::compliance:
            {
              OutputForm output;
              output.components = {weak.work};
              if (weak.fixed_values.empty() && weak.offset.is_zero())
                output.kind = ReducedOutput::Kind::compliance;
              return output;
            }
          case OutputRequest::Kind::flux:
          case OutputRequest::Kind::reaction:
            return derive_balance_output(request, setting, weak);
          case OutputRequest::Kind::value:
            return value_output(request, setting, find_quantity(request, setting, weak));
          case OutputRequest::Kind::maximum:
            return maximum_output(request, setting, find_quantity(request, setting, weak));
          default:
            return integral_output(request, setting, find_quantity(request, setting, weak));
        }
    }
  } // namespace

  OutputForm
  derive_output(const OutputRequest &request, const Setting &setting, const WeakForm &weak)
  {
    OutputForm output = derive_unnamed(request, setting, weak);
    output.name       = request.name;
    return output;
  }

  std::vector<std::string>
  stress_names(unsigned int dimension)
  {
    std::vector<std::string> names = {"stress_xx", "stress_yy", "stress_zz",
                                      "stress_xy", "stress_xz", "stress_yz"};
    names.resize(dimension == 2 ? 4 : 6);
    return names;
  }

  std::vector<PointQuantity>
  von_mises_components(const Material &material)
  {
    const std::vector<PointQuantity> &stress     = material.response;
    std::vector<PointQuantity>        components = {std::sqrt(0.75) * (stress[0] - stress[1]),
                                                    0.5 * (stress[0] + stress[1]) - stress[2]};
    for (std::size_t shear = 3; shear < stress.size(); ++shear)
      components.push_back(std::sqrt(3.0) * stress[shear]);
    return components;
  }
} // namespace ersatz::fem
