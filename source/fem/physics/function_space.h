#pragma once

#include <ersatz/fem/problem.h>

#include "basis/checkpoint/notes.h"
#include "fem/physics/domain.h"

#include <map>

namespace ersatz::fem
{
  /// For each of the mesh's group sets, whether it is chosen.
  using Selection = std::vector<bool>;

  /// Some of the faces.
  struct FaceSelection
  {
    Selection sets;

    /// Whether tagged interior faces count too.
    bool interior = false;

    [[nodiscard]] bool
    contains(const Tabulation::Element &face) const;
  };

  using ElementFilter = std::function<bool(const Tabulation::Element &)>;

  /**
   * The unknowns of a problem, n_components per node, and the domains on which its formulas live.
   *
   * At a point, a function has *slots*: for each component its value and then its derivatives by
   * the mesh coordinates. One more slot always holds 1.
   */
  class FunctionSpace
  {
  public:
    FunctionSpace(const Problem &problem, const Communicator &communicator, Notes build_notes);

    [[nodiscard]] const Communicator &
    ranks() const
    {
      return mesh->communicator();
    }

    [[nodiscard]] std::size_t
    n_owned_dofs() const
    {
      return partition->owned.size();
    }

    /// @p derivative is 0 for the value and 1 + d for the derivative along axis d.
    [[nodiscard]] unsigned int
    slot(unsigned int component, unsigned int derivative) const
    {
      return component * (dimension + 1) + derivative;
    }

    [[nodiscard]] unsigned int
    constant_slot() const
    {
      return slot(n_components, 0);
    }

    [[nodiscard]] DomainPointer
    cells(const Selection &selection) const;
    [[nodiscard]] DomainPointer
    faces(const ElementFilter &filter) const;
    [[nodiscard]] DomainPointer
    faces(const FaceSelection &selection) const;

    /// The nodes of cells, each as a point of its cell.
    [[nodiscard]] DomainPointer
    cell_nodes(const ElementFilter &filter) const;
    [[nodiscard]] DomainPointer
    elements(const std::shared_ptr<const Tabulation> &table, const ElementFilter &filter) const;
    [[nodiscard]] DomainPointer
    nodes(const std::vector<std::uint32_t> &owned_nodes) const;

    /// Whether any of @p faces, on any rank, is not on the boundary. Collective.
    [[nodiscard]] bool
    has_interior_faces(const Domain &faces) const;

    /// x, y and z of the mean of a cell's nodes.
    [[nodiscard]] Vector
    cell_center(std::uint32_t cell) const;

    std::unique_ptr<const Discretization> mesh;
    unsigned int                          dimension    = 0;
    unsigned int                          n_components = 1;
    std::shared_ptr<const Partition>      partition;

    /// The share of its variance that each random field keeps.
    std::map<std::string, double> variance_kept;

    /// Where long searches on this space keep what they find.
    Notes notes;

  private:
    void
    expand_random_fields(const std::vector<RandomField> &fields);

    /// A row per local node, a column per mode.
    Matrix modes;

    mutable std::map<Selection, DomainPointer> cell_domains;
    mutable std::shared_ptr<const Tabulation>  node_table;
  };
} // namespace ersatz::fem
