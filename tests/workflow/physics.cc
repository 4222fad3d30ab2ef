// Ranks: 1 3
#include "support/common_folder.h"
#include "support/gmsh.h"
#include "support/stated_problem.h"

#include <gmock/gmock.h>

#include <cmath>
#include <sstream>

namespace ersatz::tests
{
  namespace
  {
    auto
    is_near(const Vector &expected, double tolerance = 1e-10)
    {
      return testing::Pointwise(testing::DoubleNear(tolerance), expected);
    }

    const Settings steel = {"Physics=plane stress", "Material/Young modulus=200",
                            "Material/Poisson ratio=0.25"};

    /// The unit square in two halves, with named sides, the line between them, and two corners.
    const std::string &
    two_halves()
    {
      static const std::string mesh = mesh_with_gmsh(R"(
        Point(1) = {0, 0, 0}; Point(2) = {0.5, 0, 0}; Point(3) = {1, 0, 0}; Point(4) = {1, 1, 0}; Point(5) = {0.5, 1, 0}; Point(6) = {0, 1, 0};
        Line(1) = {1, 2}; Line(2) = {2, 3}; Line(3) = {3, 4}; Line(4) = {4, 5}; Line(5) = {5, 6}; Line(6) = {6, 1}; Line(7) = {2, 5};
        Curve Loop(1) = {1, 7, 5, 6}; Plane Surface(1) = {1}; Curve Loop(2) = {2, 3, 4, -7}; Plane Surface(2) = {2}; Recombine Surface{2};
        Physical Surface("west") = {1}; Physical Surface("east") = {2}; Physical Curve("left") = {6}; Physical Curve("right") = {3};
        Physical Curve("top") = {4, 5}; Physical Curve("middle") = {7}; Physical Point("pin") = {1}; Physical Point("roller") = {3};)",
                                                     "-2 -clmax 0.2");
      return mesh;
    }

    /// The field file of a problem without parameters.
    std::string
    field_file(const Settings &settings)
    {
      const CommonFolder folder;
      FiniteElementModel model(stated_problem(settings).problem, MPI_COMM_WORLD);
      model.write_field(folder.path / "field.vtu", {}, model.solve({}));
      return read_file(folder.path / "field.vtu");
    }

    /// Expects the array @p name to have the components @p expected at every point of every piece.
    void
    expect_uniform(const std::string &file, const std::string &name, const Vector &expected)
    {
      const std::string label    = "Name=\"" + name + '"';
      std::size_t       n_values = 0;
      for (std::size_t at = file.find(label); at != std::string::npos;
           at             = file.find(label, at + 1))
        {
                      std::istringstream numbers(file.substr(file.find('>', at) + 1));
                      for (double value = 0; numbers >> value; ++n_values)
            EXPECT_NEAR(value, expected[n_values % expected.size()], 1e-9) << name;
        }
      const std::size_t n_cell_nodes = 256;
      EXPECT_EQ(n_values, n_cell_nodes * expected.size()) << name;
    }
  } // namespace

  TEST(Physics, FieldFilesHoldTheHeatFluxAndTheStresses)
  {
    expect_uniform(field_file({"Material/Conductivity=3, 2, 0.5", "Boundary/Value=x + 2*y"}),
                   "heat_flux", {-4, -4.5, 0});

    const std::string pulled = field_file(
      steel + Settings{"Physics=plane strain", "Boundary/Displacement=0: 0, free; 2: free, 0",
                       "Boundary/Pressure=1: -8"});
    expect_uniform(pulled, "stress_xx", {8});
    expect_uniform(pulled, "stress_yy", {0});
    expect_uniform(pulled, "stress_zz", {2});
    expect_uniform(pulled, "stress_xy", {0});
    expect_uniform(pulled, "von_mises", {std::sqrt(52)});
  }

  TEST(Physics, ThePhysicalFieldHasTheReferenceTemperatureAndTheMappedDisplacement)
  {
    const auto expect_field = [](const Settings &settings, const auto &exact) {
      FiniteElementModel model(stated_problem(settings).problem, MPI_COMM_WORLD);
      const Matrix       field = model.physical_field({2}, model.solve({2}));
      const Matrix      &nodes = model.layout().nodes;
      ASSERT_EQ(field.n_rows(), nodes.n_rows());
      for (std::size_t i = 0; i < nodes.n_rows(); ++i)
        EXPECT_THAT(Vector(field.row(i), field.row(i + 1)),
                    is_near(exact(nodes(i, 0), nodes(i, 1))));
    };
    expect_field(
      {"Parameters=T in [1, 3]", "Material/Conductivity=1", "Boundary/Value=0: 300; 1: 300 + T"},
      [](double x, double) { return Vector{300 + 2 * x}; });
    expect_field(steel + Settings{"Parameters=L in [1, 4]", "Mesh/Map=L*x, y",
                                  "Boundary/Displacement=0: 0, free; 2: free, 0",
                                  "Boundary/Pressure=1: -8"},
                 [](double x, double y) {
                   return Vector{0.04 * 2 * x, -0.01 * y};
                 });
  }

  TEST(Physics, AWallOfTwoLayersWithConvectionHasItsClosedForm)
  {
    const double flow = (80 - 20) / (0.5 / 2 + 0.5 / 5 + 1 / 4.0);
    EXPECT_THAT(
      solve_problem({"Parameters=h in [1, 10]", "Material/Conductivity=west: 2; *: 5",
                     "Boundary/Value=left: 80", "Boundary/Convection=right: h, 20",
                     "Outputs=in = flux(left); out = flux(right); side = flux(top); T = mean(u, "
                     "middle); hot = maximum(u, east); cold = mean(u, roller); work = compliance"},
                    {4}, two_halves()),
      is_near(
        {-flow, flow, 0, 80 - flow / 4, 80 - flow / 4, 20 + flow / 4, 4 * 20 * (20 + flow / 4)},
        1e-9));
  }

  TEST(Physics, ATensorConductsAcrossTheGradient)
  {
    // Each side has its own exact flow, though the corners belong to two.
    EXPECT_THAT(solve_problem({"Material/Conductivity=3, 2, 0.5", "Boundary/Value=x + 2*y",
                               "Outputs=a = flux(0); b = flux(1); c = flux(2); d = flux(3)"}),
                is_near({4, -4, 4.5, -4.5}));
    EXPECT_THAT(solve_problem({"Mesh/Dimension=3", "Mesh/Refinements=1",
                               "Material/Conductivity=3, 2, 4, 0.5, 0.25, 0.125",
                               "Boundary/Value=x + 2*y + 4*z",
                               "Outputs=a = flux(0); b = flux(2); c = flux(4)"}),
                is_near({5, 5, 16.5}));
  }

  TEST(Physics, AReactionGivesTheFinProfile)
  {
    EXPECT_THAT(
      solve_problem({"Mesh/Degree=2", "Mesh/Refinements=4", "Material/Conductivity=1",
                     "Material/Reaction=4", "Boundary/Value=0: 1",
                     "Outputs=tip = mean(u, 1); heat = flux(boundary 0); lost = flux(region 0)"}),
      is_near({1 / std::cosh(2), -2 * std::tanh(2), -2 * std::tanh(2)}, 1e-6));
  }

  TEST(Physics, FlowsBalanceTheSources)
  {
    const Vector flows =
      solve_problem({"Material/Conductivity=1 + x*y", "Loads/Source=1; east: 6*y",
                     "Boundary/Value=left: 300; top: 300 + x", "Boundary/Flux=middle: 2",
                     "Boundary/Convection=*: 3, 290",
                     "Outputs=all = flux(); sheet = flux(middle); east = flux(east)"},
                    {}, two_halves());
    EXPECT_THAT(flows, is_near({1 + 1.5 + 2, -2, 0.5 + 1.5}));
  }

  TEST(Physics, TheRestLeavesOutBoundariesWithAnyOtherCondition)
  {
    const Settings heated = {"Material/Conductivity=1", "Boundary/Flux=0: 5",
                             "Outputs=heater = flux(boundary 0)"};
    EXPECT_THAT(solve_problem(heated + Settings{"Boundary/Convection=*: 2, 0"}), is_near({-5}));
    EXPECT_GT(solve_problem(heated + Settings{"Boundary/Convection=2, 0"})[0], -4);
  }

  TEST(Physics, AnArrayIsIndexedFromInsideOnTheBoundary)
  {
    EXPECT_THAT(
      solve_problem({"Parameters=k[2] in [1, 9]", "Material/Conductivity=k[floor(2*y)]",
                     "Boundary/Value=0: 0; 1: k[floor(2*x)]", "Outputs=flow = flux(boundary 0)"},
                    {2, 6}),
      is_near({24}));
  }

  TEST(Physics, UniformTensionHasItsClosedForm)
  {
    const Settings pulled = {
      "Boundary/Displacement=left: 0, free; pin: free, 0", "Boundary/Pressure=right: -8",
      "Outputs=x = mean(u_x, right); y = mean(u_y, top); s = mean(stress_xx); z = value(stress_zz, "
      "0.5, 0.3); v = maximum(von_mises); w = integral(von_mises, west); R = reaction(x, left)"};
    EXPECT_THAT(solve_problem(steel + pulled, {}, two_halves()),
                is_near({0.04, -0.01, 8, 0, 8, 4, -8}));
    const double von_mises = std::sqrt(52);
    EXPECT_THAT(solve_problem(steel + pulled + Settings{"Physics=plane strain"}, {}, two_halves()),
                is_near({0.0375, -0.0125, 8, 2, von_mises, von_mises / 2, -8}));
  }

  TEST(Physics, PointSupportsCarryTheLoadByTheLeverRule)
  {
    EXPECT_THAT(
      solve_problem(
        steel +
          Settings{"Boundary/Displacement=pin: 0, 0; roller: free, 0",
                   "Loads/Body force=east: 0, -8",
                   "Outputs=a = reaction(y, pin); b = reaction(y, roller); c = reaction(x, pin)"},
        {}, two_halves()),
      is_near({1, 3, 0}));
  }

  TEST(Physics, AMapGivesTheSolutionOnTheMovedMesh)
  {
    const Settings diffusion = {
      "Mesh/Degree=2",
      "Material/Conductivity=2 + x, 1 + y, 0.3",
      "Material/Reaction=y",
      "Loads/Source=x*y",
      "Boundary/Value=left: 5 + y",
      "Boundary/Flux=top: x",
      "Boundary/Convection=right: 2, y",
      "Outputs=a = mean(u); b = integral(u, top); c = flux(left); d = flux(right); e = compliance"};
    const Settings elasticity = {"Mesh/Degree=2",
                                 "Physics=plane strain",
                                 "Material/Young modulus=9 + x",
                                 "Material/Poisson ratio=0.3",
                                 "Loads/Body force=y, -1",
                                 "Boundary/Displacement=left: 0.1*y, 0.2",
                                 "Boundary/Pressure=top: x",
                                 "Boundary/Traction=right: 1, y",
                                 "Outputs=a = mean(u_x); b = mean(stress_xy, top); c = reaction(y, "
                                 "left); d = maximum(von_mises); e = compliance"};
    const auto     mesh_of    = [](const std::string &corners) {
      return mesh_with_gmsh("c[] = {" + corners + R"(};
        For i In {0:3}
          Point(i + 1) = {c[2*i], c[2*i + 1], 0};
        EndFor
        Line(1) = {1, 2}; Line(2) = {2, 3}; Line(3) = {3, 4}; Line(4) = {4, 1}; Curve Loop(1) = {1, 2, 3, 4}; Plane Surface(1) = {1};
        Transfinite Curve{:} = 5; Transfinite Surface{1}; Recombine Surface{1}; Physical Surface("all") = {1};
        Physical Curve("right") = {2}; Physical Curve("top") = {3}; Physical Curve("left") = {4};)",
                                   "-2");
    };
    const std::string square = mesh_of("0, 0, 1, 0, 1, 1, 0, 1");

    const std::vector<std::pair<std::string, std::string>> shapes = {
      {"L*x, y*(1 + s*x)", "0, 0, 2, 0, 2, 1.5, 0, 1"},
      {"L*x + s*y, y + x/4", "0, 0, 2, 0.25, 2.5, 1.25, 0.5, 1"},
      {"1 - s*x, L*y", "1, 0, 0.5, 0, 0.5, 2, 1, 2"}};
    for (const auto &[map, corners] : shapes)
      {
        const std::string moved = mesh_of(corners);
        for (const Settings &physics : {diffusion, elasticity})
          EXPECT_THAT(solve_problem(physics + Settings{"Parameters=L in [1, 3]; s in [0.1, 1]",
                                                       "Mesh/Map=" + map},
                                    {2, 0.5}, square),
                      is_near(solve_problem(physics, {}, moved), 1e-7))
            << map;
      }
  }
} // namespace ersatz::tests
