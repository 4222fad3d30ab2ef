// Ranks: 1 3

#include "fem/mesh_checks.h"
#include "support/gmsh.h"
#include "support/refusal.h"

#include <sstream>

namespace ersatz::tests
{
  namespace
  {
    /// The unit square or cube in two halves, with a tagged cut, edge and corner.
    std::string
    box_geometry(const std::string &kind)
    {
      std::string text = R"(SetFactory("OpenCASCADE");
        Rectangle(1) = {0,0,0,0.5,1}; Rectangle(2) = {0.5,0,0,0.5,1}; Coherence; MeshSize{:} = 0.6;)";
      if (kind == "mixed")
        text += "Recombine Surface{2};";
      if (kind == "quadrilaterals" || kind == "hexahedra")
        text += "Mesh.SubdivisionAlgorithm = " + std::string(kind == "hexahedra" ? "2;" : "1;");
      const bool is_solid = kind == "tetrahedra" || kind == "hexahedra";
      if (is_solid)
        text += "Extrude{0,0,1}{Surface{1,2};} MeshSize{:} = 2; Mesh.MeshSizeMin = 2;";
      const std::string cells = is_solid ? "Volume" : "Surface";
      const std::string faces = is_solid ? "Surface" : "Curve";
      return text + "Physical " + cells + "(\"left\") = {1}; Physical " + cells +
             "(\"right\") = {2};" + "Physical " + faces + "(\"cut\") = " + faces +
             " In BoundingBox{0.4,-1,-1,0.6,2,2};" +
             "Physical Curve(\"edge\") = Curve In BoundingBox{-1,-0.1,-0.1,2,0.1,0.1};" +
             "Physical Point(\"corner\") = Point In BoundingBox{0.9,0.9,-0.1,1.1,1.1,0.1};";
    }

    /// Gmsh's text of format 2.2 with the vertices of each cell in a random one of their orders.
    std::string
    scrambled(const std::string &text)
    {
      // These generate each cell's symmetries, mirror images included.
      const std::map<int, std::vector<std::vector<int>>> moves = {
        {2, {{1, 2, 0}, {1, 0, 2}}},
        {3, {{1, 2, 3, 0}, {1, 0, 3, 2}}},
        {4, {{1, 2, 3, 0}, {1, 0, 2, 3}}},
        {5, {{1, 2, 3, 0, 5, 6, 7, 4}, {3, 2, 6, 7, 0, 1, 5, 4}, {4, 5, 6, 7, 0, 1, 2, 3}}}};
      std::mt19937       random(7);
      const std::size_t  start = text.find("$Elements");
      std::istringstream lines(text.substr(start));
      std::string        result = text.substr(0, start);
      for (std::string line; std::getline(lines, line); result += line + "\n")
        {
          std::istringstream words(line);
          std::vector<int>   numbers(std::istream_iterator<int>(words), {});
          if (numbers.size() < 2 || moves.count(numbers[1]) == 0)
            continue;
          for (int step = 0; step < 9; ++step)
            {
              const auto            &choices = moves.at(numbers[1]);
              const auto            &move    = choices[random() % choices.size()];
              const std::vector<int> old     = numbers;
              for (std::size_t v = 0; v < move.size(); ++v)
                numbers[5 + v] = old[5 + move[v]];
            }
          line.clear();
          for (const int number : numbers)
            line += std::to_string(number) + " ";
        }
      return result;
    }

    std::set<std::uint32_t>
    owned_nodes_where(const Discretization &mesh, const std::function<bool(const double *)> &holds)
    {
      std::set<std::uint32_t> nodes;
      for (std::uint32_t node = 0; node < mesh.n_owned_nodes(); ++node)
        if (holds(mesh.node_points().row(node)))
          nodes.insert(node);
      return nodes;
    }

    bool
    is_near(double a, double b)
    {
      return std::abs(a - b) < 1e-9;
    }

    class BoxMesh : public testing::TestWithParam<std::string>
    {
    protected:
      static const std::string &
      file()
      {
        static std::map<std::string, std::string> files;
        std::string                              &text = files[GetParam()];
        if (text.empty())
          text = scrambled(mesh_with_gmsh(box_geometry(GetParam()), "-3 -format msh22"));
        return text;
      }

      /// Calls @p check for both degrees, with and without refinement.
      static void
      for_all_spaces(
        const std::function<void(const Discretization &, unsigned int, unsigned int)> &check)
      {
        for (const unsigned int degree : {1, 2})
          for (const unsigned int n_refinements : {0U, GetParam() == "hexahedra" ? 1 : 3 - degree})
            {
              SCOPED_TRACE(testing::Message()
                           << "degree " << degree << ", refinements " << n_refinements);
              check(*mesh_from_file(file(), degree, n_refinements), degree, n_refinements);
            }
      }
    };
  } // namespace

  TEST_P(BoxMesh, ShapeFunctionsObeyTheDivergenceTheorem)
  {
    for_all_spaces([](const Discretization &mesh, unsigned int, unsigned int) {
      EXPECT_LT(divergence_error(mesh), 1e-11);
      EXPECT_NEAR(boundary_area(mesh), 2 * mesh.dimension(), 1e-11);
    });
  }

  TEST_P(BoxMesh, PolynomialsOfTwiceTheDegreeAreIntegratedExactly)
  {
    for_all_spaces([](const Discretization &mesh, unsigned int degree, unsigned int) {
      // The Jacobian of a distorted hexahedron takes two degrees of the rule.
      const double p     = 2.0 * degree - (GetParam() == "hexahedra");
      const auto   power = [p](const Tabulation &table) {
        return [&table, p](std::size_t row) {
          return std::pow(table.points(row, 0) + 2 * table.points(row, 1), p);
        };
      };
      const double over_square =
        (std::pow(3, p + 2) - std::pow(2, p + 2) - 1) / (2 * (p + 1) * (p + 2));
      const double over_cut = (std::pow(2.5, p + 1) - std::pow(0.5, p + 1)) / (2 * (p + 1));
      const auto   all      = [](auto &) { return true; };
      const auto   inside   = [](auto &face) { return !face.on_boundary; };
      EXPECT_NEAR(integrate(mesh, mesh.cells(), all, power(mesh.cells())), over_square, 1e-11);
      EXPECT_NEAR(integrate(mesh, mesh.faces(), inside, power(mesh.faces())), over_cut, 1e-11);
      EXPECT_THAT(mesh.cells().weights, testing::Each(testing::Gt(0)));
    });
  }

  TEST_P(BoxMesh, GroupsOfEveryDimensionSurviveRefinement)
  {
    for_all_spaces([](const Discretization &mesh, unsigned int, unsigned int) {
      const auto nodes_on = [&](unsigned int dimension, const std::string &name) {
        const auto nodes = mesh.nodes_on_group(group_index(mesh, dimension, name));
        return std::set<std::uint32_t>(nodes.begin(), nodes.end());
      };
      EXPECT_NEAR(measure(mesh, mesh.dimension(), "right"), 0.5, 1e-11);
      EXPECT_EQ(nodes_on(mesh.dimension() - 1, "cut"),
                owned_nodes_where(mesh, [](auto x) { return is_near(x[0], 0.5); }));
      EXPECT_EQ(nodes_on(1, "edge"),
                owned_nodes_where(mesh, [](auto x) { return is_near(x[1] + x[2], 0); }));
      EXPECT_EQ(nodes_on(0, "corner"),
                owned_nodes_where(mesh, [](auto x) { return is_near(x[0] + x[1] - x[2], 2); }));

      const auto inside   = [](auto &face) { return !face.on_boundary; };
      const auto normal_x = [&](std::size_t row) { return mesh.faces().normals(row, 0); };
      EXPECT_NEAR(integrate(mesh, mesh.faces(), inside, normal_x), 1, 1e-11);
    });
  }

  TEST_P(BoxMesh, KeysAndGhostsAgreeWithOneRank)
  {
    for_all_spaces([](const Discretization &mesh, unsigned int degree, unsigned int n_refinements) {
      const Mesh whole = mesh_from_file(file(), degree, n_refinements, MPI_COMM_SELF);
      std::map<std::uint64_t, const double *> points;
      for (std::size_t node = 0; node < whole->n_owned_nodes(); ++node)
        points[whole->node_keys()[node]] = whole->node_points().row(node);
      EXPECT_EQ(points.size(), mesh.n_global_nodes());
      EXPECT_EQ(mesh.communicator().sum(mesh.n_owned_nodes()), mesh.n_global_nodes());

      Vector owned;
      for (const std::uint64_t key : mesh.node_keys())
        owned.insert(owned.end(), points.at(key), points.at(key) + 3);
      const Matrix local = mesh.with_ghosts(owned, 3);
      double       error = 0;
      for (std::size_t i = 0; i < local.size(); ++i)
        error = std::max(error, std::abs(local.data()[i] - mesh.node_points().data()[i]));
      EXPECT_LT(error, 1e-14);
    });
  }

  TEST_P(BoxMesh, ProbesReproducePolynomialsOfTheDegree)
  {
    for_all_spaces([](const Discretization &mesh, unsigned int degree, unsigned int) {
      const auto exact = [degree](const double *x) {
        return std::pow(x[0] + 2 * x[1] - x[2] + 1, degree);
      };
      const double z = mesh.dimension() - 2.0;
      for (const Vector &point : {Vector{0.31, 0.77, 0.4 * z},
                                  {0.5, 0.5, 0},
                                  {1, 1, z},
                                  {0, 0.123, z},
                                  {1 + 1e-7, 0.4, 0}})
        {
          const std::optional<Tabulation> probe = mesh.tabulate_point(point);
          ASSERT_TRUE(probe);
          double value = 0;
          for (const Tabulation::Element &element : probe->elements)
            for (unsigned int n = 0; n < mesh.cell_nodes(element.cell).n_nodes && element.owned;
                 ++n)
              value += probe->weights[element.first_point] *
                       probe->shapes[element.shape].values(0, n) *
                       exact(mesh.node_points().row(mesh.cell_nodes(element.cell).nodes[n]));
          EXPECT_NEAR(mesh.communicator().sum(value), exact(point.data()), 1e-10);
        }
      for (const Vector &point :
           {Vector{1.005, 0.4, 0}, {-0.005, -0.005, 0}, {7, 0, 0}, {NAN, 0, 0}})
        EXPECT_FALSE(mesh.tabulate_point(point)) << point[0];
    });
  }

  INSTANTIATE_TEST_SUITE_P(
    Cells,
    BoxMesh,
    testing::Values("triangles", "quadrilaterals", "mixed", "tetrahedra", "hexahedra"),
    [](const auto &test) { return test.param; });

  TEST(CurvedMesh, SecondOrderCellsKeepTheirShapeAtEitherDegreeAndWhenRefined)
  {
    const std::string disc =
      R"(SetFactory("OpenCASCADE"); Disk(1) = {0,0,0,1}; MeshSize{:} = 0.7;)";
    const std::string quadrilaterals =
      disc + "Recombine Surface{1}; Mesh.RecombinationAlgorithm = 3;";
    const std::string hexahedra =
      quadrilaterals + "Extrude{0,0,1}{Surface{1}; Layers{1}; Recombine;}";
    const std::string incomplete = "Mesh.SecondOrderIncomplete = 1;";
    for (const std::string &geometry : {disc, quadrilaterals, quadrilaterals + incomplete,
                                        disc + "Extrude{0,0,1}{Surface{1};} MeshSize{:} = 0.7;",
                                        hexahedra, hexahedra + incomplete})
      {
        SCOPED_TRACE(geometry);
        const std::string file   = mesh_with_gmsh(geometry, "-3 -order 2");
        const Mesh        coarse = mesh_from_file(file, 2);
        EXPECT_NEAR(volume(*coarse), M_PI, 3e-3);
        EXPECT_NEAR(volume(*mesh_from_file(file, 1)), volume(*coarse), 1e-12);
        EXPECT_NEAR(volume(*mesh_from_file(file, 1, 2)), volume(*coarse), 1e-11);
        EXPECT_LT(divergence_error(*mesh_from_file(file, 2, 1)), 1e-11);
      }
  }

  TEST(CurvedMesh, PointsOfTheTrueBoundaryAreFound)
  {
    for (const std::string order : {"1", "2"})
      {
        const Mesh                       mesh = mesh_from_file(mesh_with_gmsh(
                                R"(SetFactory("OpenCASCADE"); Sphere(1) = {0,0,0,1}; Mesh.MeshSizeMax = 0.5;)",
                                "-3 -order " + order));
        std::mt19937                     random(3);
        std::normal_distribution<double> normal;
        for (int sample = 0; sample < 40; ++sample)
          {
            const double x = normal(random), y = normal(random), z = normal(random);
            const double r = std::hypot(x, y, z);
            EXPECT_TRUE(mesh->tabulate_point({x / r, y / r, z / r})) << order << " " << sample;
            EXPECT_FALSE(mesh->tabulate_point({1.2 * x / r, 1.2 * y / r, 1.2 * z / r}))
              << order << " " << sample;
          }
      }
  }

  TEST(Bodies, CellsThatMeetOnlyAtAVertexAreTwoBodies)
  {
    const std::string                file   = mesh_with_gmsh(R"(SetFactory("OpenCASCADE");
      Rectangle(1) = {0,0,0,1,1}; Rectangle(2) = {1,1,0,1,1}; Coherence; MeshSize{:} = 0.5; Mesh.RecombineAll = 1;)",
                                                             "-2");
    const Mesh                       mesh   = mesh_from_file(file, 1, 1);
    const std::vector<std::uint32_t> bodies = mesh->bodies();
    for (const Tabulation::Element &cell : mesh->cells().elements)
      EXPECT_EQ(bodies[cell.cell], mesh->cells().points(cell.first_point, 0) > 1 ? 1U : 0U);
    EXPECT_LT(divergence_error(*mesh), 1e-12);
  }
} // namespace ersatz::tests
