// Ranks: 1 3

#include "fem/mesh_checks.h"
#include "support/refusal.h"

namespace ersatz::tests
{
  namespace
  {
    struct Shape
    {
      std::string  name;
      std::string  arguments;
      unsigned int dimension;
      double       volume;
    };

    const double pi   = M_PI;
    const double ball = 4 * pi / 3;

    const std::vector<Shape> shapes = {
      {"hyper_cube", "", 2, 1},
      {"hyper_cube", "-1 : 1 : true", 3, 8},
      {"subdivided_hyper_cube", "3 : 0 : 2", 2, 4},
      {"hyper_rectangle", "0, 0, 0 : 1, 2, 3", 3, 6},
      {"subdivided_hyper_rectangle", "3, 2 : 1, 1 : 0, 3 : true", 2, 2},
      {"subdivided_hyper_rectangle", "0.5, 1.5; 1 : 0, 0 : 2, 1 : true", 2, 2},
      {"subdivided_hyper_cube_with_simplices", "2", 3, 1},
      {"subdivided_hyper_rectangle_with_simplices", "2, 3 : 0, 0 : 2, 1", 2, 2},
      {"subdivided_parallelepiped", "0, 0 : 2, 0; 1, 1 : 2, 2", 2, 2},
      {"simplex", "0, 0; 0, 1; 1, 0", 2, 0.5},
      {"simplex", "0, 0, 0; 1, 0, 0; 0, 1, 0; 0, 0, 1", 3, 1. / 6},
      {"general_cell", "0, 0; 48, 44; 0, 44; 48, 60 : true", 2, 1440},
      {"cheese", "1, 2", 2, 13},
      {"hyper_cross", "1, 1, 0, 2 : true", 2, 5},
      {"enclosed_hyper_cube", "0 : 1 : 1 : true", 3, 27},
      {"hyper_L", "-1 : 1 : true", 2, 3},
      {"hyper_L", "", 3, 7},
      {"subdivided_hyper_L", "4, 4 : 0, 0 : 4, 4 : -1, -2", 2, 14},
      {"hyper_cube_slit", "", 2, 1},
      {"hyper_cube_slit", "", 3, 0.5},
      {"hyper_ball", "", 2, pi},
      {"hyper_ball", "1, 2, 3 : 1 : false", 3, ball},
      {"hyper_ball_balanced", "", 3, ball},
      {"half_hyper_ball", "", 2, pi / 2},
      {"half_hyper_ball", "", 3, ball / 2},
      {"quarter_hyper_ball", "", 3, ball / 8},
      {"hyper_shell", "0, 0 : 1 : 2 : 0 : true", 2, 3 * pi},
      {"hyper_shell", "0, 0, 0 : 1 : 2 : 12", 3, 7 * ball},
      {"half_hyper_shell", "0, 0, 0 : 1 : 2", 3, 3.5 * ball},
      {"quarter_hyper_shell", "0, 0 : 1 : 2 : 2 : true", 2, 0.75 * pi},
      {"quarter_hyper_shell", "0, 0, 0 : 1 : 2", 3, 7 * ball / 8},
      {"eccentric_hyper_shell", "0.2, 0 : 0, 0 : 1 : 2 : 8", 2, 3 * pi},
      {"concentric_hyper_shells", "0, 0 : 1 : 2 : 2", 2, 3 * pi},
      {"cylinder", "", 3, 2 * pi},
      {"subdivided_cylinder", "3", 3, 2 * pi},
      {"truncated_cone", "", 3, 3.5 * pi / 3},
      {"cylinder_shell", "1 : 1 : 2", 3, 3 * pi},
      {"torus", "2 : 0.5", 3, pi *pi},
      {"hyper_cube_with_cylindrical_hole", "", 2, 1 - pi / 16},
      {"hyper_cube_with_cylindrical_hole", "", 3, 0.5 - pi / 32},
      {"plate_with_a_hole", "", 2, 24 - 0.16 * pi},
      {"plate_with_a_hole", "0.4 : 1 : 0 : 0 : 1 : 1 : 0, 0, 0 : 0 : 1 : 2 : 2 : true", 3,
       16 - 0.32 * pi},
      {"channel_with_cylinder", "", 2, 2.2 * 0.41 - 0.0025 * pi}};

    auto
    generating(const std::string &name, const std::string &arguments, unsigned int dimension = 2)
    {
      return [=] { generated_mesh(name, arguments, dimension); };
    }
  } // namespace

  TEST(Generators, ShapesHaveTheirVolumesAndConformingCells)
  {
    for (const Shape &shape : shapes)
      {
        SCOPED_TRACE(shape.name + " " + shape.arguments + " in " + std::to_string(shape.dimension) +
                     "D");
        Mesh mesh;
        EXPECT_NO_THROW(mesh = generated_mesh(shape.name, shape.arguments, shape.dimension, 2, 1));
        if (!mesh)
          continue;
        EXPECT_NEAR(volume(*mesh) / shape.volume, 1, 3e-3);
        EXPECT_LT(divergence_error(*mesh), 1e-9);
      }
  }

  TEST(Generators, RefinementFollowsTheManifoldsAtDegreeOne)
  {
    const double coarse = pi - volume(*generated_mesh("hyper_ball", "", 2, 1, 2));
    const double fine   = pi - volume(*generated_mesh("hyper_ball", "", 2, 1, 3));
    EXPECT_NEAR(coarse / fine, 16, 0.5);
  }

  TEST(Generators, HexahedraThatCannotBeAlignedAreRefined)
  {
    for (const std::string n_rotations : {"1", "2"})
      {
        const std::string arguments = "8 : " + n_rotations + " : 3 : 0.5";
        const Mesh        mesh      = generated_mesh("moebius", arguments, 3, 2, 2);
        EXPECT_NEAR(volume(*mesh), volume(*generated_mesh("moebius", arguments, 3)), 1e-11);
        EXPECT_LT(divergence_error(*mesh), 1e-11);
      }
  }

  TEST(Generators, ColoursAreGroupsForBoxesOfEveryCell)
  {
    for (const std::string ending : {"", "_with_simplices"})
      {
        const Mesh mesh = generated_mesh("subdivided_hyper_rectangle" + ending,
                                         "2, 1, 3 : 0, 0, 0 : 1, 2, 3 : true", 3, 1, 1);
        for (unsigned int side = 0; side < 6; ++side)
          {
            const unsigned int axis = side / 2;
            EXPECT_NEAR(measure(*mesh, 2, std::to_string(side)), 6.0 / (axis + 1), 1e-12);
            for (const std::uint32_t node :
                 mesh->nodes_on_group(group_index(*mesh, 2, std::to_string(side))))
              EXPECT_NEAR(mesh->node_points()(node, axis), (side % 2) * (axis + 1), 1e-14);
          }
      }
    const Mesh plain = generated_mesh("hyper_cube", "", 2);
    EXPECT_NEAR(measure(*plain, 2, "0"), 1, 1e-14);
    EXPECT_NEAR(measure(*plain, 1, "0"), 4, 1e-14);
  }

  TEST(Generators, HypercubesHaveGaussPoints)
  {
    for (const unsigned int degree : {1, 2})
      {
        const Mesh mesh = generated_mesh("hyper_cube", "-1 : 1", 2, degree);
        for (std::size_t q = 0; q < mesh->cells().points.n_rows(); ++q)
          EXPECT_NEAR(std::legendre(degree + 1, mesh->cells().points(q, 0)), 0, 1e-14);
        EXPECT_EQ(mesh->communicator().sum(mesh->cells().weights.size()), std::pow(degree + 1, 2));
      }
  }

  TEST(Generators, NoRankHoldsMuchMoreThanItsShare)
  {
    const Mesh mesh = generated_mesh("hyper_cube", "", 2, 1, 6);
    EXPECT_EQ(mesh->n_global_nodes(), 65U * 65U);
    EXPECT_LT(mesh->bodies().size(), 1.2 * 64 * 64 / mesh->communicator().size());
    const auto [dimension, n_nodes] =
      Discretization::estimate_size({"", "", "hyper_cube", "", 2, 6}, 1);
    EXPECT_EQ(dimension, 2U);
    EXPECT_NEAR(n_nodes, 65 * 65, 200);
  }

  TEST(Generators, UnfitNamesAndArgumentsAreRefused)
  {
    const std::string box = "subdivided_hyper_rectangle";
    EXPECT_THAT(generating("hyper_cub", ""), is_refused_with("Did you mean \"hyper_cube\""));
    EXPECT_THAT(generating("torus", "2 : 1"), is_refused_with("Dimension = 2"));
    EXPECT_THAT(generating("hyper_cube", "", 4), is_refused_with("2 or 3"));
    EXPECT_THAT(generating("hyper_cube", "1 : 0"), is_refused_with("right", "greater than 1"));
    EXPECT_THAT(generating("hyper_cube", "0 : 1 : no : 3"), is_refused_with("too many"));
    EXPECT_THAT(generating("hyper_cube", "0 : L"),
                is_refused_with("\"L\"", "left = 0 : right = 1"));
    EXPECT_THAT(generating("hyper_ball", "0, 0 : -1"), is_refused_with("radius"));
    EXPECT_THAT(generating(box, "2, 2 : 0, 0"), is_refused_with("p2 is missing"));
    EXPECT_THAT(generating(box, "2, 0 : 0, 0 : 1, 1"), is_refused_with("repetitions"));
    EXPECT_THAT(generating(box, "2, 2, 2 : 0, 0, 0 : 1, 1, 1"),
                is_refused_with("Mesh/Dimension is 2"));
    EXPECT_THAT(generating(box, "100000, 100000 : 0, 0 : 1, 1"),
                is_refused_with("1e+10 cells", "limit"));
    EXPECT_THAT([] { generated_mesh("hyper_cube", "", 2, 3); }, is_refused_with("Degree is 3"));
    for (const unsigned int n_refinements : {12U, 4000000000U})
      EXPECT_THAT([=] { generated_mesh("hyper_cube", "", 3, 1, n_refinements); },
                  is_refused_with("Refinements", "limit"));
  }
} // namespace ersatz::tests
