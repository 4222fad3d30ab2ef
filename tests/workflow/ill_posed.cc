// Ranks: 1 3
#include "support/gmsh.h"
#include "support/refusal.h"
#include "support/stated_problem.h"

namespace ersatz::tests
{
  namespace
  {
    const Settings heated = {"Material/Conductivity=1", "Loads/Source=1", "Boundary/Value=0: 0"};
    const Settings plate  = {"Physics=plane strain", "Material/Young modulus=1",
                             "Material/Poisson ratio=0.3", "Boundary/Displacement=0: 0, 0"};

    std::function<void()>
    checking(const Settings &settings, const std::string &mesh = "")
    {
      return [=] {
        FiniteElementModel(stated_problem(settings, mesh).problem, MPI_COMM_WORLD).check_ranges();
      };
    }

    const std::string &
    two_bodies()
    {
      static const std::string mesh = mesh_with_gmsh(R"(
        SetFactory("OpenCASCADE"); Rectangle(1) = {0, 0, 0, 1, 1}; Rectangle(2) = {2, 0, 0, 1, 1};
        Physical Surface("near", 1) = {1}; Physical Surface("far", 2) = {2}; Physical Surface("both", 3) = {1, 2};
        Physical Curve("wall", 1) = {4}; Physical Curve("far wall", 2) = {6}; Physical Point("pin", 7) = {5};)",
                                                     "-2 -clmax 0.5");
      return mesh;
    }
  } // namespace

  TEST(IllPosed, AConductivityThatReachesZeroIsRefusedWithAPoint)
  {
    const auto with = [](const std::string &conductivity) {
      return checking(heated + Settings{"Parameters=k in [0, 1]; m in [0, 1]",
                                        "Material/Conductivity=" + conductivity});
    };
    EXPECT_THAT(with("k"), is_refused_with("Material/Conductivity", "conductivity is 0", "k = 0"));
    EXPECT_THAT(with("1 - 2*k*x"), is_refused_with("the conductivity is -", " at (", "k = 1"));
    EXPECT_THAT(with("(k - 0.3)^2 + (m - 0.7)^2 - 1e-10"),
                is_refused_with("conductivity", "k = 0.", "m = 0."));
    EXPECT_THAT(with("if(x > 0.9 && y > 0.9, abs(k - 0.37) - 1e-7, 1)"),
                is_refused_with("conductivity", "k = 0.3"));
    EXPECT_THAT(with("1 + k - 3*exp(-((x - 0.5)/1e-4)^2)"), is_refused_with("conductivity is -"));
    EXPECT_THAT(with("1, 1, k"), is_refused_with("kxx*kyy - kxy^2", "k = 1"));
    EXPECT_THAT(with("1 + sqrt(k - 0.5)"), is_refused_with("not a finite number"));
    EXPECT_NO_THROW(with("x*(1 + k)")());
    EXPECT_NO_THROW(with("1.001 + k*sin(9*x) * cos(m*y)")());
  }

  TEST(IllPosed, OtherCoefficientsOutOfTheirRangesAreRefused)
  {
    EXPECT_THAT(
      checking(plate + Settings{"Parameters=nu in [0.2, 0.5]", "Material/Poisson ratio=nu"}),
      is_refused_with("Poisson's ratio is 0.5", "nu = 0.5"));
    EXPECT_THAT(checking(plate + Settings{"Parameters=E in [-1, 5]", "Material/Young modulus=E"}),
                is_refused_with("Young's modulus is -1"));
    EXPECT_THAT(
      checking(heated + Settings{"Parameters=h in [-1, 5]", "Boundary/Convection=1: h, 0"}),
      is_refused_with("Boundary/Convection", "h = -1"));
    EXPECT_THAT(checking(heated + Settings{"Parameters=q in [0, 5]", "Loads/Source=1/q"}),
                is_refused_with("Loads/Source", "no finite value", "q = 0"));
    EXPECT_THAT(
      [] {
        solve_problem(heated + Settings{"Parameters=k in [-1, 1]", "Material/Conductivity=k"},
                      {-0.5});
      },
      is_refused_with("conductivity is -0.5"));
  }

  TEST(IllPosed, AMapThatFoldsAnywhereInTheRangeIsRefused)
  {
    EXPECT_THAT(checking(heated + Settings{"Parameters=a in [-1, 1]", "Mesh/Map=x, y*(1 + a*x)"}),
                is_refused_with("Mesh/Map", "folds", "a = -1"));
    EXPECT_THAT(
      checking(plate + Settings{"Parameters=a in [0, 0.17]", "Mesh/Map=x + a*sin(2*pi*x), y"}),
      is_refused_with("folds", "a = 0.17"));
    EXPECT_THAT(checking(plate + Settings{"Parameters=L in [-1, 1]", "Mesh/Map=L*x, y"}),
                is_refused_with("folds"));
    EXPECT_NO_THROW(
      checking(plate + Settings{"Parameters=a in [0, 0.15]", "Mesh/Map=x + a*sin(2*pi*x), y"})());
  }

  TEST(IllPosed, WhatIsFreeToMoveIsNamed)
  {
    EXPECT_THAT(checking(heated + Settings{"Boundary/Value="}),
                is_refused_with("free to take any temperature", "Boundary/Value"));
    EXPECT_THAT(checking(heated + Settings{"Boundary/Value=", "Parameters=h in [0, 1]",
                                           "Boundary/Convection=h, 0"}),
                is_refused_with("vanishes for h = 0", "any temperature"));
    EXPECT_THAT(
      [] {
        solve_problem(
          heated + Settings{"Boundary/Value=", "Parameters=c in [0, 1]", "Material/Reaction=c"},
          {0});
      },
      is_refused_with("c = 0", "any temperature"));
    EXPECT_THAT(checking(plate + Settings{"Boundary/Displacement="}),
                is_refused_with("slide along x, slide along y and turn about z"));
    EXPECT_THAT(checking(plate + Settings{"Boundary/Displacement=0: 0, free"}),
                is_refused_with("free to slide along y."));
    EXPECT_THAT(checking(plate + Settings{"Boundary/Displacement=0: free, 0; 2: 0, free"}),
                is_refused_with("free to turn about z."));
    EXPECT_THAT(checking(heated + Settings{"Boundary/Value=wall: 0"}, two_bodies()),
                is_refused_with("between (2, 0) and (3, 1)"));
    EXPECT_THAT(checking(plate + Settings{"Boundary/Displacement=wall: 0; pin: 0"}, two_bodies()),
                is_refused_with("between (2, 0)", "free to turn about z."));
    EXPECT_NO_THROW(checking(
      heated + Settings{"Boundary/Value=wall: 0", "Boundary/Convection=\"far wall\": 1, 0"},
      two_bodies())());
  }

  TEST(IllPosed, WhatTheMeshLacksIsRefusedWithWhatItHas)
  {
    const auto with = [](const std::string &setting) {
      return checking(heated + Settings{"Boundary/Value=1, 2: 0", setting}, two_bodies());
    };
    EXPECT_THAT(with("Boundary/Flux=roof: 1"),
                is_refused_with("no boundary \"roof\"", "wall (1), far wall (2)"));
    EXPECT_THAT(with("Loads/Source=9: 1"), is_refused_with("no region \"9\"", "near (1)"));
    EXPECT_THAT(with("Boundary/Flux=near: 1"), is_refused_with("near (1) has dimension 2"));
    EXPECT_THAT(with("Material/Conductivity=near: 1"),
                is_refused_with("nothing is given for the region far"));
    EXPECT_THAT(with("Material/Conductivity=near: 1; both: 2"),
                is_refused_with("entry 1 has no effect"));
    EXPECT_THAT(with("Outputs=T = value(u, 1.5, 0.5)"),
                is_refused_with("(1.5, 0.5) is outside the mesh"));
    EXPECT_THAT(with("Outputs=T = mean(u, 1)"), is_refused_with("\"region 1\" or \"boundary 1\""));
    EXPECT_THAT(checking(plate + Settings{"Outputs=w = mean(u_z)"}), is_refused_with("u_z", "u_y"));
    EXPECT_THAT(checking(plate + Settings{"Boundary/Traction=1: 1, 2, 3"}),
                is_refused_with("Boundary/Traction", "3 formulas"));
    EXPECT_NO_THROW(with("Material/Conductivity=BOTH: 2; near: 1")());
  }
} // namespace ersatz::tests
