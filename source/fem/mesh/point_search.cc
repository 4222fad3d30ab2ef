#include "fem/mesh/point_search.h"

namespace ersatz
{
  namespace
  {
    constexpr std::size_t n_cells_per_leaf = 8;

    // Distances, relative to the size of a cell.
    constexpr double touching     = 1e-9;
    constexpr double rounded_off  = 1e-3;
    constexpr double search_reach = 0.2;

    /// Faces that meet at a greater angle than this form a corner, not a curve.
    constexpr double sharpest_bend = 0.9;

    Box
    reach_of(const CellGeometry &cell)
    {
      Box          box    = cell.box();
      const double margin = search_reach * length(box.extent());
      for (unsigned int d = 0; d < 3; ++d)
        {
          box.lower[d] -= margin;
          box.upper[d] += margin;
        }
      return box;
    }

    bool
    contains(const Box &box, const Coordinates &point)
    {
      for (unsigned int d = 0; d < 3; ++d)
        if (!(point[d] >= box.lower[d] && point[d] <= box.upper[d]))
          return false;
      return true;
    }

    struct Location
    {
      CellPoint point;

      /// From the cell, relative to its size; 0 inside.
      double distance = HUGE_VAL;
    };

    /// The distance from @p reference to the cell, taken as affine with this @p jacobian, by
    /// Hildreth's projections on the planes of the faces.
    double
    distance_outside(const CellShape &shape, const Coordinates &reference, const Jacobian &jacobian)
    {
      struct Plane
      {
        Coordinates normal;
        double      excess     = 0;
        double      multiplier = 0;
      };

      std::vector<Plane> planes;
      for (const CellIndices &face : shape.faces)
        {
          const FaceFrame frame = frame_of(shape, face);
          planes.push_back({jacobian.gradient(frame.normal),
                            dot(frame.normal, difference(reference, frame.corner))});
        }

      Coordinates way_out = {};
      for (unsigned int sweep = 0; sweep < 30; ++sweep)
        for (Plane &plane : planes)
          {
            const double change =
              std::max(-plane.multiplier, (plane.excess - dot(plane.normal, way_out)) /
                                            dot(plane.normal, plane.normal));
            plane.multiplier += change;
            for (unsigned int d = 0; d < 3; ++d)
              way_out[d] += change * plane.normal[d];
          }
      return length(way_out);
    }

    /// Inverts the cell's map by Newton's method.
    Location
    locate(const LocalMesh &mesh, std::uint32_t cell, const Coordinates &point)
    {
      const CellGeometry geometry = mesh.geometry_of(cell);
      const CellShape   &shape    = shape_of(geometry.kind);
      const double       size     = length(geometry.box().extent());
      const double       enough   = 1e-13 * size + 1e-15 * length(point);

      Coordinates reference = centre_of((1U << shape.n_vertices) - 1, shape.node_points.data());
      Jacobian    jacobian;
      for (unsigned int step = 0; step < 60; ++step)
        {
          const ShapeTable  table = tabulate_shapes(geometry.kind, geometry.degree, {reference});
          const Coordinates miss  = difference(point, geometry.point(table, 0));
          if (step > 0 && length(miss) <= enough)
            return {{cell, reference}, distance_outside(shape, reference, jacobian) / size};
          jacobian = geometry.jacobian(table, 0);
          if (!(jacobian.determinant > 0))
            break;

          // Short steps keep a strongly curved cell from throwing the iteration out.
          const Coordinates change    = {dot(jacobian.inverse[0], miss),
                                         dot(jacobian.inverse[1], miss),
                                         dot(jacobian.inverse[2], miss)};
          const bool        is_affine = geometry.degree == 1 && shape.is_simplex();
          const double      damping   = is_affine ? 1 : 1 / std::max(1.0, 3 * length(change));
          for (unsigned int d = 0; d < shape.dimension; ++d)
            reference[d] += damping * change[d];
        }
      return {};
    }
  } // namespace

  PointSearch::PointSearch(const LocalMesh &local_mesh, const Tabulation &local_faces)
    : mesh(local_mesh)
    , faces(local_faces)
  {
    build(1, 0, mesh.cells.size());
  }

  void
  PointSearch::build(std::size_t index, std::size_t first, std::size_t last)
  {
    Box        box;
    const auto include = [&box](const Box &part) {
      box.include(part.lower);
      box.include(part.upper);
    };
    if (last - first <= n_cells_per_leaf)
      for (std::size_t cell = first; cell < last; ++cell)
        include(reach_of(mesh.geometry_of(cell)));
    else
      {
        build(2 * index, first, (first + last) / 2);
        build(2 * index + 1, (first + last) / 2, last);
        include(boxes[2 * index]);
        include(boxes[2 * index + 1]);
      }
    boxes.resize(std::max(boxes.size(), index + 1));
    boxes[index] = box;
  }

  void
  PointSearch::find_candidates(std::size_t                 index,
                               std::size_t                 first,
                               std::size_t                 last,
                               const Coordinates          &point,
                               std::vector<std::uint32_t> &cells) const
  {
    if (!contains(boxes[index], point))
      return;
    if (last - first > n_cells_per_leaf)
      {
        find_candidates(2 * index, first, (first + last) / 2, point, cells);
        find_candidates(2 * index + 1, (first + last) / 2, last, point, cells);
        return;
      }
    for (std::size_t cell = first; cell < last; ++cell)
      if (contains(reach_of(mesh.geometry_of(cell)), point))
        cells.push_back(cell);
  }

  double
  PointSearch::allowed_distance(std::uint32_t cell) const
  {
    const CellGeometry geometry   = mesh.geometry_of(cell);
    const auto        *vertices   = mesh.nodes_of(cell).nodes;
    const unsigned int n_vertices = shape_of(geometry.kind).n_vertices;

    std::vector<std::uint32_t> neighbours;
    for (unsigned int v = 0; v < n_vertices; ++v)
      find_candidates(1, 0, mesh.cells.size(), geometry.nodes[v], neighbours);
    std::sort(neighbours.begin(), neighbours.end());
    neighbours.erase(std::unique(neighbours.begin(), neighbours.end()), neighbours.end());

    // The normals of the boundary faces that touch the cell.
    std::vector<Coordinates> normals;
    for (const std::uint32_t neighbour : neighbours)
      for (auto face = std::partition_point(mesh.faces.begin(), mesh.faces.end(),
                                            [&](const auto &f) { return f.cell < neighbour; });
           face != mesh.faces.end() && face->cell == neighbour; ++face)
        for (unsigned int v = 0; v < 8 && face->on_boundary; ++v)
          if (((face->part >> v) & 1U) &&
              std::count(vertices, vertices + n_vertices, mesh.nodes_of(neighbour).nodes[v]) > 0)
            {
              const double *normal =
                faces.normals.row(faces.elements[face - mesh.faces.begin()].first_point);
              normals.push_back({normal[0], normal[1], normal[2]});
              break;
            }

    // An arc that turns by the angle a stands off its chord by a/8 of the chord's length, and off
    // a parabola by far less. Second-order faces may each turn by a right angle.
    double bend = 0;
    for (const Coordinates &a : normals)
      for (const Coordinates &b : normals)
        if (const double angle = std::atan2(length(cross(a, b)), dot(a, b)); angle < sharpest_bend)
          bend = std::max(bend, angle);
    return std::max(rounded_off, geometry.degree == 2 ? 0.01 : bend / 7);
  }

  std::optional<Tabulation>
  PointSearch::tabulate(const Coordinates &point, const Communicator &ranks) const
  {
    std::vector<std::uint32_t> candidates;
    find_candidates(1, 0, mesh.cells.size(), point, candidates);

    std::vector<Location> locations;
    double                least = HUGE_VAL;
    for (const std::uint32_t cell : candidates)
      {
        locations.push_back(locate(mesh, cell, point));
        if (mesh.cells[cell].owned)
          least = std::min(least, locations.back().distance);
      }
    least = ranks.min(least);
    if (least > search_reach)
      return std::nullopt;

    std::vector<CellPoint> nearest;
    double                 counts[2] = {0, 0};
    auto &[n_owned, n_near_enough]   = counts;
    for (const Location &location : locations)
      if (location.distance <= least + touching)
        {
          nearest.push_back(location.point);
          if (!mesh.cells[location.point.cell].owned)
            continue;
          ++n_owned;
          n_near_enough += least <= rounded_off || least <= allowed_distance(location.point.cell);
        }
    ranks.sum(counts, 2);
    if (n_near_enough == 0)
      return std::nullopt;
    return tabulate_cell_points(mesh, nearest, 1 / n_owned);
  }
} // namespace ersatz
