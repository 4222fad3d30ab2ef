#pragma once

#include "fem/mesh/generator_values.h"

#include <deal.II/grid/grid_generator.h>

#include <numeric>

/// deal.II's generators, each with the arguments that it takes and the values that they may have.
namespace ersatz::generators
{
  namespace grid = dealii::GridGenerator;

  template <int dim>
  struct Generator
  {
    const char *signature;
    void (*create)(dealii::Triangulation<dim> &, Arguments);
  };

  template <int dim>
  using Table = std::map<std::string, Generator<dim>>;

  template <int dim>
  void
  subdivided_rectangle(dealii::Triangulation<dim> &t, Arguments a)
  {
    const dealii::Point<dim>  p1    = point<dim>(a, "p1");
    const dealii::Point<dim>  p2    = opposite_corner<dim>(a);
    const std::vector<Vector> steps = a.lists("repetitions");
    if (steps.size() != dim)
      return grid::subdivided_hyper_rectangle(t, counts<dim>(a, "repetitions"), p1, p2,
                                              a.flag("colorize"));
    double n_cells = 1;
    for (unsigned int d = 0; d < dim; ++d)
      {
        const double side = std::abs(p2[d] - p1[d]);
        const double sum  = std::accumulate(steps[d].begin(), steps[d].end(), 0.0);
        a.require(std::abs(sum - side) <= 1e-9 * side &&
                    *std::min_element(steps[d].begin(), steps[d].end()) > 0,
                  "repetitions", "counts, or lists of positive steps that add up to the sides");
        n_cells *= steps[d].size();
      }
    a.limit_cells(n_cells);
    grid::subdivided_hyper_rectangle(t, steps, p1, p2, a.flag("colorize"));
  }

  /// deal.II 9.4 cannot colour a box of simplices.
  template <int dim>
  void
  colorize_box(dealii::Triangulation<dim> &t)
  {
    for (const auto &cell : t.active_cell_iterators())
      for (const auto &face : cell->face_iterators())
        if (face->at_boundary())
          {
            dealii::Tensor<1, dim> spread;
            for (const unsigned int v : face->vertex_indices())
              for (unsigned int d = 0; d < dim; ++d)
                spread[d] += std::abs(face->vertex(v)[d] - face->vertex(0)[d]);
            unsigned int axis = 0;
            for (unsigned int d = 1; d < dim; ++d)
              axis = spread[d] < spread[axis] ? d : axis;
            face->set_boundary_id(2 * axis + (face->vertex(0)[axis] > cell->center()[axis]));
          }
  }

  template <int dim>
  void
  add_boxes(Table<dim> &table)
  {
    using Mesh = dealii::Triangulation<dim> &;

    table["hyper_cube"] = {"left = 0 : right = 1 : colorize = false", [](Mesh t, Arguments a) {
                             grid::hyper_cube(t, a.number("left"), right(a), a.flag("colorize"));
                           }};
    table["subdivided_hyper_cube"] = {
      "repetitions : left = 0 : right = 1 : colorize = false", [](Mesh t, Arguments a) {
        grid::subdivided_hyper_cube(t, count(a, "repetitions", 1, 1, dim), a.number("left"),
                                    right(a), a.flag("colorize"));
      }};
    table["hyper_rectangle"] = {
      "p1 : p2 : colorize = false", [](Mesh t, Arguments a) {
        grid::hyper_rectangle(t, point<dim>(a, "p1"), opposite_corner<dim>(a), a.flag("colorize"));
      }};
    table["subdivided_hyper_rectangle"]           = {"repetitions : p1 : p2 : colorize = false",
                                                     subdivided_rectangle<dim>};
    table["subdivided_hyper_cube_with_simplices"] = {
      "repetitions : left = 0 : right = 1 : colorize = false", [](Mesh t, Arguments a) {
        grid::subdivided_hyper_cube_with_simplices(t, count(a, "repetitions", 1, 3 * dim - 4, dim),
                                                   a.number("left"), right(a));
        if (a.flag("colorize"))
          colorize_box(t);
      }};
    table["subdivided_hyper_rectangle_with_simplices"] = {
      "repetitions : p1 : p2 : colorize = false", [](Mesh t, Arguments a) {
        grid::subdivided_hyper_rectangle_with_simplices(
          t, counts<dim>(a, "repetitions", std::pow(3 * dim - 4, 1.0 / dim)), point<dim>(a, "p1"),
          opposite_corner<dim>(a));
        if (a.flag("colorize"))
          colorize_box(t);
      }};
  }

  template <int dim>
  void
  add_polytopes(Table<dim> &table)
  {
    using Mesh = dealii::Triangulation<dim> &;

    table["simplex"]                   = {"vertices", [](Mesh t, Arguments a) {
                          auto                   vertices = points<dim>(a, "vertices", dim + 1);
                          dealii::Tensor<2, dim> edges;
                          for (unsigned int d = 0; d < dim; ++d)
                            edges[d] = vertices[d + 1] - vertices[0];
                          if (determinant(edges) < 0)
                            std::swap(vertices[0], vertices[1]);
                          grid::simplex(t, vertices);
                        }};
    table["general_cell"]              = {"vertices : colorize = false", [](Mesh t, Arguments a) {
                               grid::general_cell(t, points<dim>(a, "vertices", 1U << dim),
                                                               a.flag("colorize"));
                             }};
    table["subdivided_parallelepiped"] = {
      "origin : edges : repetitions : colorize = false", [](Mesh t, Arguments a) {
        std::array<dealii::Tensor<1, dim>, dim> edges;
        std::copy_n(points<dim>(a, "edges", dim).begin(), dim, edges.begin());
        grid::subdivided_parallelepiped<dim, dim>(
          t, point<dim>(a, "origin"), edges, counts<dim>(a, "repetitions"), a.flag("colorize"));
      }};
    table["cheese"]              = {"holes",
                                    [](Mesh t, Arguments a) { grid::cheese(t, counts<dim>(a, "holes", 2)); }};
    table["hyper_cross"]         = {"sizes : colorize = false", [](Mesh t, Arguments a) {
                              const std::vector<int> n = a.integers("sizes", 2 * dim, 0);
                              a.limit_cells(std::accumulate(n.begin(), n.end(), 1.0));
                              grid::hyper_cross(t, {n.begin(), n.end()}, a.flag("colorize"));
                            }};
    table["enclosed_hyper_cube"] = {
      "left = 0 : right = 1 : thickness = 1 : colorize = false", [](Mesh t, Arguments a) {
        grid::enclosed_hyper_cube(t, a.number("left"), right(a), a.above("thickness"),
                                  a.flag("colorize"));
      }};
    table["hyper_L"] = {"left = -1 : right = 1 : colorize = false", [](Mesh t, Arguments a) {
                          a.require(dim == 2 || !a.flag("colorize"), "colorize", "false in 3D");
                          grid::hyper_L(t, a.number("left"), right(a), a.flag("colorize"));
                        }};
    table["subdivided_hyper_L"] = {
      "repetitions : p1 : p2 : n_cells_to_remove", [](Mesh t, Arguments a) {
        const std::vector<unsigned int> n       = counts<dim>(a, "repetitions");
        const std::vector<int>          removed = a.integers("n_cells_to_remove", dim, -50'000'000);
        for (unsigned int d = 0; d < dim; ++d)
          a.require(std::abs(removed[d]) <= static_cast<int>(n[d]), "n_cells_to_remove",
                    "no more than the repetitions");
        grid::subdivided_hyper_L(t, n, point<dim>(a, "p1"), opposite_corner<dim>(a), removed);
      }};
    table["hyper_cube_slit"] = {"left = 0 : right = 1 : colorize = false", [](Mesh t, Arguments a) {
                                  grid::hyper_cube_slit(t, a.number("left"), right(a),
                                                        a.flag("colorize"));
                                }};
  }

  template <int dim,
            void (*create)(dealii::Triangulation<dim> &, const dealii::Point<dim> &, double)>
  constexpr Generator<dim> ball = {"center = origin : radius = 1",
                                   [](dealii::Triangulation<dim> &t, Arguments a) {
                                     create(t, point<dim>(a, "center"), a.above("radius"));
                                   }};

  template <int dim>
  void
  add_balls_and_shells(Table<dim> &table)
  {
    using Mesh = dealii::Triangulation<dim> &;

    table["hyper_ball"] = {
      "center = origin : radius = 1 : spherical_boundary_cells = false", [](Mesh t, Arguments a) {
        a.require(dim == 2 || !a.flag("spherical_boundary_cells"), "spherical_boundary_cells",
                  "false in 3D, where it tangles the refined cells");
        grid::hyper_ball(t, point<dim>(a, "center"), a.above("radius"),
                         a.flag("spherical_boundary_cells"));
      }};
    table["hyper_ball_balanced"] = ball<dim, grid::hyper_ball_balanced<dim>>;
    table["half_hyper_ball"]     = ball<dim, grid::half_hyper_ball<dim>>;
    table["quarter_hyper_ball"]  = ball<dim, grid::quarter_hyper_ball<dim>>;

    const char *shell    = "center : inner_radius : outer_radius : n_cells = 0 : colorize = false";
    table["hyper_shell"] = {shell, [](Mesh t, Arguments a) {
                              grid::hyper_shell(t, point<dim>(a, "center"), a.above("inner_radius"),
                                                outer_radius(a), n_shell_cells<dim>(a),
                                                a.flag("colorize"));
                            }};
    table["half_hyper_shell"] = {
      shell, [](Mesh t, Arguments a) {
        a.require(a.count("n_cells", 0) != 1, "n_cells", "0 or at least 2");
        grid::half_hyper_shell(t, point<dim>(a, "center"), a.above("inner_radius"), outer_radius(a),
                               a.count("n_cells", 0), a.flag("colorize"));
      }};
    table["quarter_hyper_shell"] = {
      shell, [](Mesh t, Arguments a) {
        const unsigned int n = a.count("n_cells", 0);
        a.require(dim == 2 || n == 0 || n == 3, "n_cells", "0 or 3 in 3D");
        a.require(dim == 2 || !a.flag("colorize") || point<dim>(a, "center").norm() == 0, "center",
                  "the origin for colours in 3D");
        grid::quarter_hyper_shell(t, point<dim>(a, "center"), a.above("inner_radius"),
                                  outer_radius(a), n, a.flag("colorize"));
      }};
    table["eccentric_hyper_shell"] = {
      "inner_center : outer_center : inner_radius : outer_radius : n_cells = 0",
      [](Mesh t, Arguments a) {
        const auto inner = point<dim>(a, "inner_center");
        const auto outer = point<dim>(a, "outer_center");
        grid::eccentric_hyper_shell(
          t, inner, outer, a.above("inner_radius"),
          a.above("outer_radius", a.above("inner_radius") + inner.distance(outer)),
          n_shell_cells<dim>(a));
      }};
    table["concentric_hyper_shells"] = {
      "center : inner_radius = 0.125 : outer_radius = 0.25 : n_shells = 1 : skewness = 0.1 : "
      "n_cells = 0 : colorize = false",
      [](Mesh t, Arguments a) {
        grid::concentric_hyper_shells(
          t, point<dim>(a, "center"), a.above("inner_radius"), outer_radius(a),
          count(a, "n_shells", 1, std::max(12U, n_shell_cells<dim>(a))), a.number("skewness"),
          n_shell_cells<dim>(a), a.flag("colorize"));
      }};
  }

  template <int dim>
  void
  add_cylinders_and_holes(Table<dim> &table)
  {
    using Mesh = dealii::Triangulation<dim> &;

    table["cylinder"]       = {"radius = 1 : half_length = 1", [](Mesh t, Arguments a) {
                           grid::cylinder(t, a.above("radius"), a.above("half_length"));
                         }};
    table["truncated_cone"] = {
      "radius_0 = 1 : radius_1 = 0.5 : half_length = 1", [](Mesh t, Arguments a) {
        a.limit_cells(5 * a.above("half_length") /
                      std::max(a.above("radius_0"), a.above("radius_1")));
        grid::truncated_cone(t, a.above("radius_0"), a.above("radius_1"), a.above("half_length"));
      }};
    table["hyper_cube_with_cylindrical_hole"] = {
      "inner_radius = 0.25 : outer_radius = 0.5 : length = 0.5 : repetitions = 1 : colorize = "
      "false",
      [](Mesh t, Arguments a) {
        grid::hyper_cube_with_cylindrical_hole(
          t, a.above("inner_radius"), outer_radius(a), dim == 3 ? a.above("length") : 1,
          count(a, "repetitions", dim - 2, 8), a.flag("colorize"));
      }};
    table["plate_with_a_hole"] = {
      "inner_radius = 0.4 : outer_radius = 1 : pad_bottom = 2 : pad_top = 2 : pad_left = 1 : "
      "pad_right = 1 : center = origin : polar_manifold_id = 0 : tfi_manifold_id = 1 : length = 1 "
      ": n_slices = 2 : colorize = false",
      [](Mesh t, Arguments a) {
        const auto pad = [&](const std::string &name) {
          a.require(a.number(name) >= 0 && a.number(name) <= 1000 * outer_radius(a), name,
                    "from 0 to 1000 times outer_radius");
          return a.number(name);
        };
        a.require(a.count("polar_manifold_id", 0) != a.count("tfi_manifold_id", 0),
                  "tfi_manifold_id", "unlike polar_manifold_id");
        const double side              = 2 * outer_radius(a);
        const double n_cells_per_slice = 4 * (1 + (pad("pad_bottom") + pad("pad_top")) / side) *
                                         (1 + (pad("pad_left") + pad("pad_right")) / side);
        grid::plate_with_a_hole(t, a.above("inner_radius"), outer_radius(a), pad("pad_bottom"),
                                pad("pad_top"), pad("pad_left"), pad("pad_right"),
                                point<dim>(a, "center"), a.count("polar_manifold_id", 0),
                                a.count("tfi_manifold_id", 0), dim == 3 ? a.above("length") : 1,
                                count(a, "n_slices", dim == 3 ? 2 : 0, n_cells_per_slice),
                                a.flag("colorize"));
      }};
    table["channel_with_cylinder"] = {
      "shell_width = 0.03 : n_shells = 2 : skewness = 2 : colorize = false",
      [](Mesh t, Arguments a) {
        const double width = a.number("shell_width");
        a.require(width >= 0 && width < 0.05, "shell_width", "at least 0 and below 0.05");
        grid::channel_with_cylinder(t, width, count(a, "n_shells", 0, 32), a.number("skewness"),
                                    a.flag("colorize"));
      }};
  }

  inline void
  add_solids(Table<3> &table)
  {
    using Mesh = dealii::Triangulation<3> &;

    table["subdivided_cylinder"] = {
      "repetitions : radius = 1 : half_length = 1", [](Mesh t, Arguments a) {
        grid::subdivided_cylinder(t, count(a, "repetitions", 1, 5), a.above("radius"),
                                  a.above("half_length"));
      }};
    table["cylinder_shell"] = {
      "length : inner_radius : outer_radius : n_radial_cells = 0 : n_axial_cells = 0",
      [](Mesh t, Arguments a) {
        const double n_around =
          2 * M_PI * outer_radius(a) / (outer_radius(a) - a.above("inner_radius"));
        const unsigned int n_radial = a.count("n_radial_cells", 0);
        const unsigned int n_axial  = a.count("n_axial_cells", 0);
        const double       n_ring   = n_radial > 0 ? n_radial : n_around;
        a.require(n_ring >= 3, "n_radial_cells", "0 or at least 3");
        a.limit_cells(
          n_ring * (n_axial > 0 ? n_axial : n_ring * a.above("length") / outer_radius(a) / M_PI));
        grid::cylinder_shell(t, a.above("length"), a.above("inner_radius"), outer_radius(a),
                             n_radial, n_axial);
      }};
    table["torus"] = {
      "R : r : n_cells = 6 : angle = 6.283185307179586", [](Mesh t, Arguments a) {
        a.require(a.above("angle") < 2 * M_PI + 1e-4, "angle", "at most 2 pi");
        const double angle = a.above("angle") > 2 * M_PI - 1e-4 ? 2 * M_PI : a.above("angle");
        grid::torus(t, a.above("R", a.above("r")), a.above("r"), count(a, "n_cells", 3, 5), angle);
      }};
    table["moebius"] = {"n_cells : n_rotations : R : r", [](Mesh t, Arguments a) {
                          a.require(a.count("n_rotations", 0) <= 4, "n_rotations", "at most 4");
                          grid::moebius(t, a.count("n_cells", 5), a.count("n_rotations", 0),
                                        a.above("R", a.above("r")), a.above("r"));
                        }};
  }

  template <int dim>
  Table<dim>
  make_table()
  {
    Table<dim> table;
    add_boxes(table);
    add_polytopes(table);
    add_balls_and_shells(table);
    add_cylinders_and_holes(table);
    if constexpr (dim == 3)
      add_solids(table);
    return table;
  }
} // namespace ersatz::generators
