// Ranks: 1 3
#include <ersatz/base/text.h>

#include "support/gmsh.h"
#include "support/stated_problem.h"

#include <gmock/gmock.h>

#include <cmath>
#include <iostream>
#include <sstream>

namespace ersatz::tests
{
  namespace
  {
    /// Prints the figure too, for the manual's table.
    void
    expect_published(const std::string &name, double value, double published, double tolerance)
    {
      std::cout << name << ": " << value << " against " << published << '\n';
      EXPECT_NEAR(value, published, tolerance * std::abs(published)) << name;
    }

    /// The quarter ring of the NAFEMS cases at height z, as surface 1, finest at (2000, 0).
    std::string
    quarter_ring(const std::string &z, const std::string &fine, const std::string &coarse)
    {
      return "z = " + z + "; fine = " + fine + "; coarse = " + coarse + R"(;
        Point(1) = {0, 0, z}; Point(2) = {2000, 0, z, fine}; Point(3) = {3250, 0, z, coarse};
        Point(4) = {0, 2750, z, coarse}; Point(5) = {0, 1000, z, coarse};
        Line(1) = {2, 3}; Ellipse(2) = {3, 1, 3, 4}; Line(3) = {4, 5}; Ellipse(4) = {5, 1, 2, 2};
        Curve Loop(1) = {1, 2, 3, 4}; Plane Surface(1) = {1};
      )";
    }

    /// The error in the energy norm of the solution s e_x, with s the product of the sines of pi
    /// times each coordinate. With fixed values of zero, its square is the error of the compliance.
    double
    energy_error(const std::string &physics,
                 unsigned int       dimension,
                 bool               simplices,
                 unsigned int       degree,
                 unsigned int       n)
    {
      const double young = 2, poisson = 0.3, shear = young / (2 * (1 + poisson));
      // Lame's lambda plus the shear modulus.
      const double coupling =
        physics == "plane stress" ? young / (2 * (1 - poisson)) : shear / (1 - 2 * poisson);
      const double factor =
        M_PI * M_PI * (physics == "diffusion" ? young * dimension : shear * dimension + coupling);

      std::ostringstream load, box;
      load.precision(17);
      const std::string along_z = dimension == 3 ? "*sin(pi*z)" : "";
      load << factor << "*sin(pi*x)*sin(pi*y)" << along_z;
      if (physics != "diffusion")
        load << ", " << -coupling << "*pi^2*cos(pi*x)*cos(pi*y)" << along_z;
      if (physics == "elasticity")
        load << ", " << -coupling << "*pi^2*cos(pi*x)*sin(pi*y)*cos(pi*z)";
      box << n << ", " << n
          << (dimension == 3 ? ", " + std::to_string(n) + " : 0, 0, 0 : 1, 1, 1" : " : 0, 0 : 1, 1")
          << " : false";

      const Settings mesh = {"Physics=" + physics,
                             "Outputs=work = compliance",
                             "Mesh/Refinements=0",
                             "Mesh/Arguments=" + box.str(),
                             std::string("Mesh/Generator=subdivided_hyper_rectangle") +
                               (simplices ? "_with_simplices" : ""),
                             "Mesh/Dimension=" + std::to_string(dimension),
                             "Mesh/Degree=" + std::to_string(degree)};
      const Settings data =
        physics == "diffusion"
          ? Settings{"Material/Conductivity=2", "Loads/Source=" + load.str(), "Boundary/Value=0"}
          : Settings{"Material/Young modulus=2", "Material/Poisson ratio=0.3",
                     "Loads/Body force=" + load.str(), "Boundary/Displacement=0"};
      return std::sqrt(factor / std::pow(2, dimension) - solve_problem(mesh + data)[0]);
    }
  } // namespace

  TEST(Verification, ManufacturedSolutionsConvergeAtTheOrderOfTheDegree)
  {
    const std::vector<std::pair<std::string, unsigned int>> cases = {{"diffusion", 2},
                                                                     {"diffusion", 3},
                                                                     {"plane stress", 2},
                                                                     {"plane strain", 2},
                                                                     {"elasticity", 3}};
    for (const auto &[physics, dimension] : cases)
      for (const bool simplices : {false, true})
        for (const unsigned int degree : {1, 2})
          {
            const unsigned int coarse = (dimension == 2 ? 16 : 8) / degree, fine = coarse * 3 / 2;
            const double       order =
              std::log(energy_error(physics, dimension, simplices, degree, coarse) /
                       energy_error(physics, dimension, simplices, degree, fine)) /
              std::log(1.5);
            expect_published(physics + " " + std::to_string(dimension) +
                               (simplices ? "D, simplices" : "D, cubes"),
                             order, degree, 0.08);
          }
  }

  TEST(Verification, CooksMembraneDeflectsAsPublished)
  {
    const std::string mesh = mesh_with_gmsh(R"(
      Point(1) = {0, 0, 0, 3}; Point(2) = {48, 44, 0, 1.5}; Point(3) = {48, 60, 0, 1.5}; Point(4) = {0, 44, 0, 0.3};
      Line(1) = {1, 2}; Line(2) = {2, 3}; Line(3) = {3, 4}; Line(4) = {4, 1};
      Curve Loop(1) = {1, 2, 3, 4}; Plane Surface(1) = {1}; Recombine Surface{1};
      Physical Surface("plate") = {1}; Physical Curve("left") = {4}; Physical Curve("right") = {2};)",
                                            "-2");
    const Vector      outputs =
      solve_problem({"Physics=plane stress", "Mesh/Degree=2", "Material/Young modulus=1",
                     "Material/Poisson ratio=1/3", "Boundary/Displacement=left: 0, 0",
                     "Boundary/Traction=right: 0, 1/16", "Outputs=tip = value(u_y, 48, 52)"},
                    {}, mesh);
    expect_published("Cook", outputs[0], 23.97, 0.003);
  }

  TEST(Verification, NafemsLE1HasThePublishedStress)
  {
    const std::string mesh    = mesh_with_gmsh(quarter_ring("0", "10", "200") + R"(
      Physical Surface("ring") = {1}; Physical Curve("bottom") = {1}; Physical Curve("outer") = {2}; Physical Curve("left") = {3};)",
                                               "-2 -order 2");
    const Vector      outputs = solve_problem(
           {"Physics=plane stress", "Mesh/Degree=2", "Material/Young modulus=210e3",
            "Material/Poisson ratio=0.3", "Boundary/Displacement=bottom: free, 0; left: 0, free",
            "Boundary/Pressure=outer: -10", "Outputs=stress = value(stress_yy, 2000, 0)"},
           {}, mesh);
    expect_published("LE1", outputs[0], 92.7, 0.01);
  }

  TEST(Verification, NafemsLE10HasThePublishedStress)
  {
    const std::string mesh    = mesh_with_gmsh(quarter_ring("0", "40", "450") + R"(
      Recombine Surface{1};
      up[] = Extrude {0, 0, 300} {Surface{1}; Layers{3}; Recombine;};
      down[] = Extrude {0, 0, -300} {Surface{1}; Layers{3}; Recombine;};
      Physical Volume("plate") = {up[1], down[1]}; Physical Surface("top") = {up[0]};
      Physical Surface("bottom_cut") = {up[2], down[2]}; Physical Surface("outer") = {up[3], down[3]};
      Physical Surface("left_cut") = {up[4], down[4]}; Physical Curve("mid_plane") = {2};
      Mesh.RecombinationAlgorithm = 3;)",
                                               "-3 -order 2");
    const Vector      outputs = solve_problem(
           {"Physics=elasticity", "Mesh/Degree=2", "Material/Young modulus=210e3",
            "Material/Poisson ratio=0.3",
            "Boundary/Displacement=bottom_cut: free, 0, free; left_cut: 0, free, free; outer: 0, 0, "
                 "free; mid_plane: free, free, 0",
            "Boundary/Pressure=top: 1",
            "Outputs=stress = value(stress_yy, 2000, 0, 300); support = reaction(z, mid_plane)"},
           {}, mesh);
    expect_published("LE10", outputs[0], -5.38, 0.02);
    EXPECT_NEAR(outputs[1] / (M_PI / 4 * (3250 * 2750 - 2000 * 1000)), 1, 1e-4);
  }

  TEST(Verification, NafemsT4HasThePublishedTemperature)
  {
    const Vector outputs = solve_problem(
      {"Mesh/Generator=subdivided_hyper_rectangle", "Mesh/Arguments=6, 10 : 0, 0 : 0.6, 1 : true",
       "Mesh/Refinements=2", "Mesh/Degree=2", "Material/Conductivity=52", "Boundary/Value=2: 100",
       "Boundary/Convection=1, 3: 750, 0", "Outputs=T = value(u, 0.6, 0.2)"});
    expect_published("T4", outputs[0], 18.254, 0.001);
  }

  TEST(Verification, ReferenceProblemsMatchAnIndependentCode)
  {
    if (!std::filesystem::exists(shared_folder / "problems"))
      GTEST_SKIP() << "There are no reference problems in " << shared_folder;
    for (const std::string name :
         {"block3", "chess5", "clipped", "cookies", "flag", "frame", "inclusion"})
      {
        FiniteElementModel model(
          ProblemFile::read(shared_folder / "problems" / (name + ".prm")).problem, MPI_COMM_WORLD);
        std::istringstream table(read_file(shared_folder / "problems" / (name + ".csv")));
        std::string        line;
        std::getline(table, line);
        while (std::getline(table, line))
          {
            // The columns are the parameters and then the outputs, in the problem's order.
            Vector point;
            for (const std::string &cell : split_top_level(line, ','))
              point.push_back(std::stod(cell));
            const Vector expected(point.begin() + static_cast<std::ptrdiff_t>(model.space().size()),
                                  point.end());
            point.resize(model.space().size());
            const Vector outputs = model.compute_outputs(point, model.solve(point));
            ASSERT_EQ(outputs.size(), expected.size());
            for (std::size_t i = 0; i < outputs.size(); ++i)
              EXPECT_NEAR(outputs[i] / expected[i], 1, 1e-8) << name << ", output " << i;
          }
      }
  }
} // namespace ersatz::tests
