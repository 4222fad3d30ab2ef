#pragma once

#include <ersatz/fem/mesh.h>
#include <ersatz/system/sparse_matrix.h>

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>

namespace ersatz
{
  /// Indices into Discretization::groups(), rising.
  using GroupSet = std::vector<unsigned int>;

  /// The scalar shape functions of one kind of cell, at one set of points of the reference cell.
  struct ShapeTable
  {
    /// A row per point, a column per node.
    Matrix values;

    /// A row per point; the derivative of node n along reference axis d is in column d * n_nodes +
    /// n.
    Matrix gradients;
  };

  /**
   * deal.II's shape functions and the mapping at some points of some cells, kept so that a problem
   * is assembled again and again without a walk over the mesh. An element is a cell, a face seen
   * from one of its cells, or a probe. The elements of ghost cells are included, so that a rank
   * assembles the rows that it owns without communication.
   */
  struct Tabulation
  {
    struct Element
    {
      /// The local cell, as in Discretization::cell_nodes().
      std::uint32_t cell = 0;

      /// Index into `shapes`, whose rows are the element's points.
      std::uint32_t shape = 0;

      /// Indices into Discretization::group_sets(): the cell's, and for a face the face's own.
      std::uint32_t cell_groups = 0;
      std::uint32_t face_groups = 0;

      std::uint32_t first_point = 0;

      /// Index into `inverse_jacobians`, where an affine cell has one row for all its points.
      std::uint32_t first_jacobian = 0;
      bool          is_affine      = false;

      /// Whether the cell is this rank's. Exactly one rank owns each element.
      bool owned = true;

      /// Whether a face is on the boundary. A tagged interior face is listed once: from the region
      /// with the lower number, or within one region from the side that its own normal leaves.
      bool on_boundary = false;
    };

    std::vector<Element>    elements;
    std::vector<ShapeTable> shapes;

    /// A row per point: x, y, z (0 in 2D).
    Matrix points;

    /// Per point: the quadrature weight times the measure. For probes the weights add up to 1.
    Vector weights;

    /// See inverse_jacobian().
    Matrix inverse_jacobians;

    /// For faces, a row per point: the unit normal out of the cell, with three entries.
    Matrix normals;

    /// At point @p q of @p element: d(reference axis d)/d(x_j) in entry d * dimension + j.
    [[nodiscard]] const double *
    inverse_jacobian(const Element &element, std::size_t q) const
    {
      return inverse_jacobians.row(element.first_jacobian + (element.is_affine ? 0 : q));
    }
  };

  /// The local nodes of one cell.
  struct NodeRange
  {
    const std::uint32_t *nodes   = nullptr;
    unsigned int         n_nodes = 0;
  };

  /// Values to draw.
  struct NamedField
  {
    std::string name;

    /// A row per local node or, if `per_cell_node`, per point of Discretization::tabulate_nodes().
    /// One column is a scalar, and as many as the dimension a vector.
    Matrix values;
    bool   per_cell_node = false;
  };

  /**
   * A distributed deal.II mesh with a scalar Lagrange space on it. The local cells are those that
   * the rank owns and their ghosts. The local nodes are those of the local cells: first the owned
   * ones, in the order of their global numbers, which are consecutive; then the others.
   *
   * An object is for one thread: it tabulates on first use. doc/meshes.md says which meshes it
   * takes.
   */
  class Discretization
  {
  public:
    virtual ~Discretization() = default;

    /// Collective. @throws ExcInvalidInput on all ranks if the mesh or the degree cannot be used.
    [[nodiscard]] static std::unique_ptr<Discretization>
    create(const MeshSource &source, unsigned int degree, const Communicator &communicator);

    /// The dimension and about how many nodes create() would give, at little cost.
    [[nodiscard]] static std::pair<unsigned int, double>
    estimate_size(const MeshSource &source, unsigned int degree);

    [[nodiscard]] virtual unsigned int
    dimension() const = 0;
    [[nodiscard]] virtual const Communicator &
    communicator() const = 0;

    /// The groups that have any element, the same on all ranks.
    [[nodiscard]] virtual const std::vector<MeshGroup> &
    groups() const = 0;

    /// The combinations of groups that cells and faces are in, the same on all ranks. The first is
    /// the empty one.
    [[nodiscard]] virtual const std::vector<GroupSet> &
    group_sets() const = 0;

    [[nodiscard]] virtual std::size_t
    n_global_cells() const = 0;
    [[nodiscard]] virtual std::size_t
    n_global_nodes() const = 0;
    [[nodiscard]] virtual std::size_t
    n_owned_nodes() const = 0;

    /// The global number of each local node.
    [[nodiscard]] virtual const std::vector<std::uint32_t> &
    global_nodes() const = 0;

    /// For each owned node a number below 2^50 that does not depend on the number of ranks.
    [[nodiscard]] virtual const std::vector<std::uint64_t> &
    node_keys() const = 0;

    /// x, y, z of each local node.
    [[nodiscard]] virtual const Matrix &
    node_points() const = 0;

    /// In the order of the columns of the cell's shape tables.
    [[nodiscard]] virtual NodeRange
    cell_nodes(std::uint32_t cell) const = 0;

    /// The owned nodes on a group of faces, curves or points.
    [[nodiscard]] virtual std::vector<std::uint32_t>
    nodes_on_group(unsigned int group) const = 0;

    /// The owned nodes on the boundary faces whose groups are group_sets()[@p group_set].
    [[nodiscard]] virtual std::vector<std::uint32_t>
    nodes_on_boundary(unsigned int group_set) const = 0;

    /// For each local cell the number of its body, the same on all ranks, from 0 on. Cells that
    /// share a face are of one body.
    [[nodiscard]] virtual std::vector<std::uint32_t>
    bodies() const = 0;

    /// Gauss points of every local cell, in the order of the cells.
    [[nodiscard]] virtual const Tabulation &
    cells() const = 0;

    /// Gauss points of the boundary faces and the tagged interior faces.
    [[nodiscard]] virtual const Tabulation &
    faces() const = 0;

    /// The nodes of every local cell, as points of that cell, in the order of cell_nodes().
    [[nodiscard]] virtual Tabulation
    tabulate_nodes() const = 0;

    /// @p point, with an element for each local cell that touches it; nothing, on all ranks, if it
    /// is outside the mesh. Collective.
    [[nodiscard]] virtual std::optional<Tabulation>
    tabulate_point(const Vector &point) const = 0;

    /// From @p n_components values per owned node to a row per local node. Collective.
    [[nodiscard]] virtual Matrix
    with_ghosts(const Vector &owned_values, unsigned int n_components) const = 0;

    /// Writes one VTU file from all ranks, whole or not at all. @p shape has a row per local node,
    /// where it is drawn, or no rows for the mesh as it is.
    virtual void
    write_vtu(const std::filesystem::path   &path,
              const std::vector<NamedField> &fields,
              const Matrix                  &shape) const = 0;
  };
} // namespace ersatz
