#pragma once

#include "fem/mesh/tabulate.h"

namespace ersatz
{
  /**
   * Finds the cells at a point, in time logarithmic in their number.
   *
   * A point outside the mesh is taken if it is within a thousandth of a cell's size or, where the
   * boundary bends, as far as an arc through the boundary's vertices would be from its faces.
   */
  class PointSearch
  {
  public:
    /// Both must outlive the search.
    PointSearch(const LocalMesh &local_mesh, const Tabulation &local_faces);

    /// Discretization::tabulate_point(). Collective.
    [[nodiscard]] std::optional<Tabulation>
    tabulate(const Coordinates &point, const Communicator &ranks) const;

  private:
    /// Box @p index of the tree is around the cells [@p first, @p last), with room to spare.
    void
    build(std::size_t index, std::size_t first, std::size_t last);
    void
    find_candidates(std::size_t                 index,
                    std::size_t                 first,
                    std::size_t                 last,
                    const Coordinates          &point,
                    std::vector<std::uint32_t> &cells) const;

    /// How far outside the owned @p cell a point may be, relative to the cell's size.
    [[nodiscard]] double
    allowed_distance(std::uint32_t cell) const;

    const LocalMesh  &mesh;
    const Tabulation &faces;
    std::vector<Box>  boxes;
  };
} // namespace ersatz
