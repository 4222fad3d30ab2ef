// Flows and forces through fixed faces are taken from the residual, so that they balance the loads.

#include <ersatz/base/exceptions.h>

#include "fem/outputs/output_form.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace ersatz::fem
{
  namespace
  {
    /// Calls @p work(node, column of its shape function) for the nodes on @p face.
    template <typename Work>
    void
    for_each_face_node(const Discretization      &mesh,
                       const Tabulation::Element &face,
                       const Work                &work)
    {
      const Matrix   &values = mesh.faces().shapes[face.shape].values;
      const NodeRange range  = mesh.cell_nodes(face.cell);
      for (unsigned int n = 0; n < range.n_nodes; ++n)
        for (std::size_t q = 0; q < values.n_rows(); ++q)
          if (std::abs(values(q, n)) > 1e-8)
            {
              work(range.nodes[n], n);
              break;
            }
    }

    /// The part of the supports of one component that an output names.
    class NamedSupport
    {
    public:
      NamedSupport(const Setting       &problem_setting,
                   const WeakForm      &weak_form,
                   const OutputRequest &output_request,
                   unsigned int         fixed_component)
        : setting(problem_setting)
        , weak(weak_form)
        , request(output_request)
        , component(fixed_component)
        , named(setting.places.faces_of(request.where, Places::Use::supports, request.origin))
      {
        find_shares();
      }

      /// Whether no node of it is fixed.
      [[nodiscard]] bool
      is_empty() const
      {
        return setting.space.ranks().max(
                 std::any_of(shares.begin(), shares.end(), [](double share) { return share > 0; })
                   ? 1
                   : 0) == 0;
      }

      /// Adds @p sign times the force, or the flow of heat, from the support into the body.
      void
      add_to(OutputForm &output, double sign) const
      {
        const unsigned int  n_components = setting.space.n_components;
        const FormulaMatrix to_unknowns  = inverse(weak.transform);
        if (weak.transform == identity(n_components) && is_only_support())
          return add_whole_balance(output.components[0], sign);
        for (unsigned int k = 0; k < n_components; ++k)
          if (const Formula factor = sign * to_unknowns[k][component]; !factor.is_zero())
            {
              Vector test(setting.space.n_owned_dofs());
              for (std::size_t node = 0; node < shares.size(); ++node)
                test[node * n_components + k] = shares[node];
              output.residual_tests.push_back({factor, test});
              add_corner_correction(output.components[0], k, factor);
            }
      }

    private:
      [[nodiscard]] bool
      is_only_support() const
      {
        bool has_other = false;
        for (std::size_t node = 0; node < shares.size(); ++node)
          has_other = has_other || (weak.fixed[node * setting.space.n_components + component] &&
                                    shares[node] < 1);
        return setting.space.ranks().max(has_other ? 1 : 0) == 0;
      }

      /// The residual tested with a constant has no stiffness in it, so no surrogate's error
      /// either.
      void
      add_whole_balance(Form &form, double sign) const
      {
        const unsigned int value = setting.space.slot(component, 0);
        for (const Integrand &load : weak.load)
          if (load.couplings.front().test == value)
            form.push_back({load.formula,
                            load.domain,
                            {{setting.space.constant_slot(), 0, -sign}},
                            load.origin,
                            {}});
        for (const Modulus &modulus : weak.moduli)
          if (modulus.is_zero_order)
            add_linear(form, modulus.domain(),
                       PointQuantity::of_slot(value, sign * modulus.tensor[0][0]), request.origin);
      }

      [[nodiscard]] bool
      is_fixed(const Tabulation::Element &face) const
      {
        return std::any_of(weak.supports.begin(), weak.supports.end(), [&](const Support &support) {
          return support.components[component] && support.faces.contains(face);
        });
      }

      [[nodiscard]] bool
      is_named(const Tabulation::Element &face) const
      {
        return request.where.names.empty() || named.contains(face);
      }

      /// A node where fixed faces meet is shared out among them equally.
      void
      find_shares()
      {
        const Discretization &mesh = *setting.space.mesh;
        Vector                n_named(mesh.global_nodes().size()), n_fixed(n_named.size());
        for (const Tabulation::Element &face : mesh.faces().elements)
          if (is_fixed(face))
            for_each_face_node(mesh, face, [&](std::uint32_t node, unsigned int) {
              n_fixed[node] += 1;
              n_named[node] += is_named(face) ? 1 : 0;
            });

        // A node on no fixed face belongs to the curve or point that fixes it.
        Vector is_named_alone(mesh.n_owned_nodes(), request.where.names.empty() ? 1 : 0);
        for (const unsigned int group :
             setting.places.groups(request.where, Places::Use::supports, request.origin))
          if (mesh.groups()[group].dimension + 1 < mesh.dimension())
            for (const std::uint32_t node : mesh.nodes_on_group(group))
              is_named_alone[node] = 1;

        for (std::size_t node = 0; node < mesh.n_owned_nodes(); ++node)
          if (!weak.fixed[node * setting.space.n_components + component])
            shares.push_back(0);
          else
            shares.push_back(n_fixed[node] > 0 ? n_named[node] / n_fixed[node]
                                               : is_named_alone[node]);
      }

      /// Equal shares are wrong where the faces carry different tractions. The tractions computed
      /// from the gradient mend that, and their corrections cancel in the sum over all faces.
      void
      add_corner_correction(Form &form, unsigned int k, const Formula &factor) const
      {
        const FunctionSpace &space      = setting.space;
        const Matrix         all_shares = space.mesh->with_ghosts(shares, 1);
        const auto           excess     = [&](const Tabulation::Element &face, std::uint32_t node) {
          return (is_named(face) ? 1 : 0) - all_shares(node, 0);
        };
        for (const Material &material : weak.materials)
          {
            const DomainPointer domain = space.faces([&](const Tabulation::Element &face) {
              bool is_shared = false;
              if (face.on_boundary && material.cells[face.cell_groups] && is_fixed(face))
                for_each_face_node(*space.mesh, face, [&](std::uint32_t node, unsigned int) {
                  is_shared = is_shared || excess(face, node) != 0;
                });
              return is_shared;
            });
            if (space.ranks().max(domain->n_points()) == 0)
              continue;

            Vector weights(domain->n_points());
            for (std::size_t item = 0; item < domain->items.size(); ++item)
              {
                const Tabulation::Element &face   = domain->table->elements[domain->items[item]];
                const Matrix              &values = domain->table->shapes[face.shape].values;
                for_each_face_node(*space.mesh, face, [&](std::uint32_t node, unsigned int n) {
                  for (std::size_t q = 0; q < values.n_rows(); ++q)
                    weights[domain->starts[item] + q] += excess(face, node) * values(q, n);
                });
              }
            const std::size_t first = form.size();
            add_linear(form, domain, factor * conormal(material, k).from_inside(*domain),
                       request.origin);
            for (std::size_t i = first; i < form.size(); ++i)
              form[i].point_factors = weights;
          }
      }

      /// What integration by parts leaves on a face for component @p k of the test function.
      [[nodiscard]] PointQuantity
      conormal(const Material &material, unsigned int k) const
      {
        PointQuantity result;
        for (const Integrand &integrand : material.stiffness)
          for (const auto &[test, trial, weight] : integrand.couplings)
            for (unsigned int d = 0; d < setting.space.dimension; ++d)
              if (test == setting.space.slot(k, 1 + d))
                result = result + PointQuantity::of_slot(
                                    trial, weight * integrand.formula *
                                             Formula::position(position::first_normal + d));
        return result;
      }

      const Setting       &setting;
      const WeakForm      &weak;
      const OutputRequest &request;
      unsigned int         component;
      FaceSelection        named;

      /// For each owned node, the share of its residual that belongs to the named part.
      Vector shares;
    };

    bool
    names_regions(const OutputRequest &request, const Setting &setting)
    {
      const Discretization           &mesh = *setting.space.mesh;
      const std::vector<unsigned int> groups =
        setting.places.groups(request.where, Places::Use::anything, request.origin);
      return !groups.empty() && std::all_of(groups.begin(), groups.end(), [&](unsigned int group) {
        return mesh.groups()[group].dimension == mesh.dimension();
      });
    }

    /// What is supplied in a region flows out of it.
    void
    add_flux_of_regions(OutputForm          &output,
                        const OutputRequest &request,
                        const Setting       &setting,
                        const WeakForm      &weak)
    {
      const Selection cells = setting.places.sets_with(
        setting.places.groups(request.where, Places::Use::regions, request.origin));
      for (const HeatSupply &supply : weak.supplies)
        add_linear(output.components[0], setting.space.cells(intersection(cells, supply.cells)),
                   setting.geometry.volume * supply.density, request.origin);
    }

    void
    add_flux_of_faces(OutputForm          &output,
                      const OutputRequest &request,
                      const Setting       &setting,
                      const WeakForm      &weak)
    {
      const FunctionSpace &space = setting.space;
      const FaceSelection  named =
        setting.places.faces_of(request.where, Places::Use::supports, request.origin);
      const auto is_open = [&](const Tabulation::Element &face) {
        return named.contains(face) &&
               std::none_of(weak.supports.begin(), weak.supports.end(),
                            [&](const Support &support) { return support.faces.contains(face); }) &&
               std::none_of(
                 weak.outflows.begin(), weak.outflows.end(),
                 [&](const HeatOutflow &outflow) { return outflow.faces.contains(face); });
      };
      if (space.has_interior_faces(*space.faces(is_open)))
        throw ExcInvalidInput(request.origin +
                              ": some of these faces lie inside the body, where \"out\" has no "
                              "meaning. Write flux(region NAME) for all that leaves a region.");

      for (const HeatOutflow &outflow : weak.outflows)
        {
          const DomainPointer domain = space.faces([&](const Tabulation::Element &face) {
            return named.contains(face) && outflow.faces.contains(face);
          });
          if (space.ranks().max(domain->n_points()) > 0)
            add_linear(output.components[0], domain,
                       setting.geometry.measure(*domain) * outflow.density, request.origin);
        }
      if (const NamedSupport support(setting, weak, request, 0); !support.is_empty())
        support.add_to(output, -1);
    }

    void
    add_reaction(OutputForm          &output,
                 const OutputRequest &request,
                 const Setting       &setting,
                 const WeakForm      &weak)
    {
      const std::size_t component = std::string("xyz").find(request.quantity);
      if (request.quantity.size() != 1 || component >= setting.space.dimension)
        throw ExcInvalidInput(
          fmt::format("{}: a {}D problem has no direction \"{}\". Choose one of its axes.",
                      request.origin, setting.space.dimension, request.quantity));
      NamedSupport(setting, weak, request, component).add_to(output, 1);
    }
  } // namespace

  OutputForm
  derive_balance_output(const OutputRequest &request, const Setting &setting, const WeakForm &weak)
  {
    const bool is_flux = request.kind == OutputRequest::Kind::flux;
    if (is_flux != (setting.problem.physics == Physics::diffusion))
      throw ExcInvalidInput(request.origin +
                            (is_flux ? ": elasticity has no flux. Use reaction(x, where)."
                                     : ": diffusion has no reaction force. Use flux(where)."));

    OutputForm output;
    output.components.resize(1);
    if (!is_flux)
      add_reaction(output, request, setting, weak);
    else if (names_regions(request, setting))
      add_flux_of_regions(output, request, setting, weak);
    else
      add_flux_of_faces(output, request, setting, weak);
    return output;
  }
} // namespace ersatz::fem
