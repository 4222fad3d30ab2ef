// Ranks: 1 3
#include <ersatz/base/text.h>

#include "support/common_folder.h"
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

    const std::filesystem::path published_folder = source_folder / "tests/published";

    /// The outputs of the problem @p name in that folder, on the mesh of its script if it has one.
    Vector
    solve_published(const std::string &name)
    {
      const CommonFolder          folder;
      const std::filesystem::path script = published_folder / (name + ".geo");
      if (std::filesystem::exists(script))
        {
          const std::string mesh = mesh_with_gmsh("Include \"" + script.string() + "\";", "-3");
          CommonFolder::once([&] { std::ofstream(folder.path / (name + ".msh")) << mesh; });
        }
      const ProblemFile file =
        ProblemFile::parse(read_file(published_folder / (name + ".prm")), name, {}, folder.path);
      FiniteElementModel model(file.problem, MPI_COMM_WORLD);
      return model.compute_outputs({}, model.solve({}));
    }

    /// The cells of each line of a CSV file, but for its header.
    std::vector<std::vector<std::string>>
    rows_of(const std::filesystem::path &path)
    {
      std::vector<std::vector<std::string>> rows;
      std::istringstream                    table(read_file(path));
      std::string                           line;
      std::getline(table, line);
      while (std::getline(table, line))
        rows.push_back(split_top_level(line, ','));
      return rows;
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

  TEST(Verification, CooksMembraneAndTheNafemsCasesHaveThePublishedValues)
  {
    std::map<std::string, Vector> outputs;
    for (const std::vector<std::string> &row : rows_of(published_folder / "values.csv"))
      {
        outputs[row[0]] = solve_published(row[0]);
        expect_published(row[1], outputs[row[0]][0], std::stod(row[2]), std::stod(row[3]));
      }
    // The thick plate's support carries the whole pressure.
    EXPECT_NEAR(outputs.at("le10")[1] / (M_PI / 4 * (3250 * 2750 - 2000 * 1000)), 1, 1e-4);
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
        for (const auto &row : rows_of(shared_folder / "problems" / (name + ".csv")))
          {
            // The columns are the parameters and then the outputs, in the problem's order.
            Vector point;
            for (const std::string &cell : row)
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
