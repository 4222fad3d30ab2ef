// Ranks: 1 3

#include "fem/mesh_checks.h"
#include "support/gmsh.h"
#include "support/refusal.h"

#include <regex>

namespace ersatz::tests
{
  namespace
  {
    /// A file of format 2.2 from lines "tag x y z" and "tag type 1 group nodes".
    std::string
    file_of(const std::vector<std::string> &nodes, const std::vector<std::string> &elements)
    {
      std::string text = "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n";
      for (const auto &[name, lines] : {std::pair("Nodes", nodes), std::pair("Elements", elements)})
        {
          text += std::string("$") + name + "\n" + std::to_string(lines.size()) + "\n";
          for (const std::string &line : lines)
            text += line + "\n";
          text += std::string("$End") + name + "\n";
        }
      return text;
    }

    const std::vector<std::string> square = {"1 0 0 0", "2 1 0 0", "3 1 1 0", "4 0 1 0"};

    auto
    reading(const std::string &contents)
    {
      return [contents] { mesh_from_file(contents); };
    }

    /// Two unit squares, the second clockwise, with number 1 in use in every dimension.
    const std::string two_squares = R"(
      h = 0.4;
      Point(1) = {0,0,2,h}; Point(2) = {1,0,2,h}; Point(3) = {2,0,2,h}; Point(4) = {2,1,2,h};
      Point(5) = {1,1,2,h}; Point(6) = {0,1,2,h}; Point(7) = {5,5,5,h}; Point(8) = {6,5,5,h};
      Line(1) = {1,2}; Line(2) = {2,3}; Line(3) = {3,4}; Line(4) = {4,5}; Line(5) = {5,6};
      Line(6) = {6,1}; Line(7) = {2,5}; Line(8) = {7,8};
      Curve Loop(1) = {1,7,5,6}; Plane Surface(1) = {1};
      Curve Loop(2) = {7,-4,-3,-2}; Plane Surface(2) = {2}; Recombine Surface{2};
      Physical Surface("left half", 1) = {1}; Physical Surface("both", 2) = {1,2};
      Physical Curve("bottom", 1) = {1,-2}; Physical Curve("corner", 2) = {2,3};
      Physical Curve("middle", 3) = {7}; Physical Curve("stray", 4) = {8};
      Physical Point("pin", 1) = {4};)";

    void
    expect_two_squares(const std::string &contents)
    {
      const Mesh mesh = mesh_from_file(contents, 2);
      EXPECT_EQ(mesh->groups().size(), 6U);
      EXPECT_NEAR(volume(*mesh), 2, 1e-12);
      EXPECT_NEAR(boundary_area(*mesh), 6, 1e-12);
      EXPECT_NEAR(measure(*mesh, 2, "left half"), 1, 1e-12);
      EXPECT_NEAR(measure(*mesh, 2, "both"), 2, 1e-12);
      EXPECT_NEAR(measure(*mesh, 1, "bottom"), 2, 1e-12);
      EXPECT_NEAR(measure(*mesh, 1, "corner"), 2, 1e-12);
      EXPECT_NEAR(measure(*mesh, 1, "middle"), 1, 1e-12);
      EXPECT_EQ(mesh->communicator().sum(mesh->nodes_on_group(group_index(*mesh, 0, "pin")).size()),
                1);
      EXPECT_LT(divergence_error(*mesh), 1e-12);
    }

    /// The bytes that @p command, as a refusal gives it, makes of @p contents.
    std::string
    converted_as_advised(const std::string &contents)
    {
      std::string message;
      try
        {
          mesh_from_file(contents);
        }
      catch (const ExcInvalidInput &error)
        {
          message = error.what();
        }
      std::smatch options;
      EXPECT_TRUE(std::regex_search(message, options, std::regex("gmsh part.msh (.*) -o ")))
        << message;
      return run_gmsh("part.msh", contents, options[1]);
    }

    const std::string cube =
      R"(SetFactory("OpenCASCADE"); Rectangle(1) = {0,0,0,1,1}; MeshSize{:} = 1;
      Extrude{0,0,1}{Surface{1}; Layers{1}; Recombine;}
      Physical Volume("body") = {1}; Physical Surface("base") = {1};)";
  } // namespace

  TEST(MeshFile, EveryFormatGivesTheSameRegionsAndBoundaries)
  {
    for (const std::string format : {"-format msh22", "-format msh41"})
      for (const std::string options :
           {"", " -bin", " -save_parametric", " -bin -save_parametric -part 3"})
        {
          SCOPED_TRACE(format + options);
          expect_two_squares(mesh_with_gmsh(two_squares, "-2 " + format + options));
        }
  }

  TEST(MeshFile, WindowsTextAndUnknownSectionsAreRead)
  {
    std::string text = mesh_with_gmsh(two_squares, "-2 -format msh41");
    text.insert(text.find("$Nodes"), "$Notes\n$Nodes are below\n$EndNotes\n\n");
    expect_two_squares("\xEF\xBB\xBF" + std::regex_replace(text, std::regex("\n"), " \r\n"));
    expect_two_squares(std::regex_replace(text, std::regex("\n"), "\r"));
  }

  TEST(MeshFile, SparseUnorderedAndUnusedNodesAreRead)
  {
    const Mesh mesh = mesh_from_file(file_of(
      {"900000000000 0 1 0", "7 9 9 9", "50 0 0 0", "3 2 0 0"}, {"1 2 0 50 900000000000 3"}));
    EXPECT_EQ(mesh->n_global_nodes(), 3U);
    EXPECT_TRUE(mesh->groups().empty());
    EXPECT_NEAR(volume(*mesh), 1, 1e-15);
    EXPECT_NEAR(boundary_area(*mesh), 3 + std::sqrt(5.0), 1e-14);
  }

  TEST(MeshFile, InvertedTangledAndDegenerateCellsAreRefusedByNumber)
  {
    EXPECT_THAT(reading(file_of({"1 0 0 0", "2 1 0 0", "3 1 1 0", "4 0 1 0", "5 1.3 0.5 0"},
                                {"11 2 0 1 2 5", "12 2 0 2 3 5", "13 2 0 3 4 5", "14 2 0 4 1 5"})),
                is_refused_with("part.msh", "12", "inverted"));
    EXPECT_THAT(reading(file_of(square, {"7 3 0 1 2 4 3"})),
                is_refused_with("element 7", "tangled"));
    EXPECT_THAT(reading(file_of(square, {"8 3 0 1 2 3 3"})),
                is_refused_with("element 8", "degenerate"));
    EXPECT_THAT(reading(file_of({"1 0 0 0", "2 0.1 0.1 0", "3 0.3 0.3 0"}, {"9 2 0 1 2 3"})),
                is_refused_with("element 9", "degenerate"));
    EXPECT_THAT(
      reading(file_of({"1 0 0 0", "2 1 0 0", "3 0 1 0", "4 0.5 0.6 0", "5 0.5 0.5 0", "6 0 0.5 0"},
                      {"10 9 0 1 2 3 4 5 6"})),
      is_refused_with("element 10", "tangled"));
  }

  TEST(MeshFile, CornerOf180DegreesHasFiniteGradients)
  {
    const Mesh mesh =
      mesh_from_file(file_of({"1 0 0 0", "2 1 0 0", "3 2 0 0", "4 1 1 0"}, {"1 3 0 1 2 3 4"}));
    const Tabulation table = mesh->tabulate_nodes();
    for (const Tabulation::Element &element : table.elements)
      for (unsigned int q = 0; q < 4; ++q)
        {
          double slope = 0;
          for (unsigned int n = 0; n < 4; ++n)
            slope += derivative(table, element, q, n, 1) *
                     mesh->node_points()(mesh->cell_nodes(0).nodes[n], 1);
          EXPECT_NEAR(slope, 1, 1e-8);
        }
  }

  TEST(MeshFile, MeshesWithoutAPlaneOrASolidAreRefused)
  {
    EXPECT_THAT(reading(file_of({"1 0 0 0", "2 1 0 0", "3 0 1 1"}, {"1 2 0 1 2 3"})),
                is_refused_with("z = constant", "Physical Volume"));
    EXPECT_THAT(reading(file_of(square, {"1 1 1 5 1 2"})), is_refused_with("Physical Surface"));
  }

  TEST(MeshFile, DamageIsRefusedWithItsLine)
  {
    const std::string text    = file_of(square, {"1 3 0 1 2 3 4"});
    const auto        changed = [&](const std::string &from, const std::string &to) {
      return reading(std::string(text).replace(text.find(from), from.size(), to));
    };
    EXPECT_THAT(changed("$Nodes\n4", "$Nodes\n1000000000000"),
                is_refused_with("line 5", "1000000000000 nodes"));
    EXPECT_THAT(changed("2 1 0 0", "2 1,5 0 0"), is_refused_with("line 7", "1,5"));
    EXPECT_THAT(changed("2 1 0 0", "2 nan 0 0"), is_refused_with("line 7", "nan"));
    EXPECT_THAT(changed("2 1 0 0", "1 1 0 0"), is_refused_with("node 1 is defined twice"));
    EXPECT_THAT(changed("1 2 3 4", "1 2 3 5"), is_refused_with("line 13", "node 5"));
    EXPECT_THAT(
      reading(
        "$MeshFormat\n4.1 0 8\n$EndMeshFormat\n$Nodes\n1 1000000000000 1 2\n0 1 0 1\n1\n0 0 0\n"),
      is_refused_with("1000000000000 nodes"));
    EXPECT_THAT(reading("*NODE\n1, 0, 0, 0\n"),
                is_refused_with("not a Gmsh mesh", "gmsh part.msh"));
    EXPECT_THAT(reading(""), is_refused_with("part.msh", "empty"));
  }

  TEST(MeshFile, EveryTruncationIsRefused)
  {
    const std::string bytes = mesh_with_gmsh(two_squares, "-2 -format msh41 -bin");
    for (std::size_t size = 1; size + 1 < bytes.size(); size += 37)
      EXPECT_THROW(mesh_from_file(bytes.substr(0, size), 1, 0, MPI_COMM_SELF), ExcInvalidInput)
        << size;
  }

  TEST(MeshFile, TheCommandInARefusalMakesAMeshThatIsRead)
  {
    if (Communicator(MPI_COMM_WORLD).size() > 1)
      GTEST_SKIP() << "One rank is enough.";
    const std::string hexahedra = cube + "Mesh.RecombineAll = 1;";
    for (const auto &[geometry, options] :
         {std::pair(cube, "-3"), std::pair(hexahedra, "-3 -order 3"),
          std::pair(hexahedra, "-3 -format msh40")})
      {
        SCOPED_TRACE(options);
        const Mesh mesh = mesh_from_file(converted_as_advised(mesh_with_gmsh(geometry, options)));
        EXPECT_NEAR(measure(*mesh, 3, "body"), 1, 1e-9);
        EXPECT_NEAR(measure(*mesh, 2, "base"), 1, 1e-9);
      }
  }

  TEST(MeshFile, AFileNameInACommandStaysOneWord)
  {
    const auto create = [] {
      (void)Discretization::create({"-a'; b", "?", "", ""}, 1, MPI_COMM_WORLD);
    };
    EXPECT_THAT(create, is_refused_with(R"(gmsh './-a'\''; b' )"));
  }

  TEST(MeshFile, PublicMeshesHaveTheirPublishedMeasures)
  {
    if (!std::filesystem::exists(shared_folder / "meshes"))
      GTEST_SKIP() << "The public meshes are absent.";
    const auto contents = [](const std::string &name) {
      return read_file(shared_folder / "meshes" / name);
    };

    struct Published
    {
      std::string                   file;
      double                        volume;
      std::map<std::string, double> regions;
      std::map<std::string, double> boundaries;
    };

    const std::vector<Published> meshes = {
      {"arcanefem_multi-material", 100, {{"Mat1", 75}, {"14", 25}}, {{"Left", 10}, {"Bot", 10}}},
      {"arcanefem_plancher.quad4", 0.0393877315, {}, {{"Gauche", 0.16}, {"Cercle", 0.0624282648}}},
      {"arcanefem_pipe",
       0.457307986,
       {{"SquarePipeVol", 0.164332952}},
       {{"47", 0.0273641019}, {"50", 0.0395313708}}},
      {"palace_dielectric_grating",
       32,
       {{"1", 31.5}, {"2", 0.5}},
       {{"1", 8}, {"y_max", 32}, {"port2", 4}}},
      {"palace_cylinder_hex", 129.149704, {}, {{"top", 23.5674643}, {"exterior", 94.3076098}}},
      {"palace_cylinder_tet", 129.230225, {}, {{"top", 23.5821578}, {"exterior", 94.3360533}}},
      {"gridap_elasticFlag",
       1.0172662,
       {{"solid", 0.00701010205}},
       {{"interface", 0.72202041}, {"fixed", 0.0201017924}, {"noSlip", 5}}},
      {"juliafem_cantilever_beam", 10, {{"3", 10}}, {{"FixedEnd", 1}, {"2", 10}}},
      {"scikit-fem_beams", 0.12, {{"all", 0.12}}, {{"fixed", 0.04}}},
      {"scikit-fem_quadratic_tri", 0.785389071, {}, {}},
      {"scikit-fem_oriented_squares",
       1,
       {{"poly_box", 0.04}},
       {{"poly_exterior", 0.8}, {"5", 0.8}}}};

    for (const Published &published : meshes)
      for (const unsigned int degree : {1, 2})
        {
          SCOPED_TRACE(published.file + ", degree " + std::to_string(degree));
          const Mesh mesh = mesh_from_file(contents(published.file + ".msh"), degree);
          EXPECT_NEAR(volume(*mesh) / published.volume, 1, 1e-7);
          for (const auto &[name, value] : published.regions)
            EXPECT_NEAR(measure(*mesh, mesh->dimension(), name) / value, 1, 1e-7) << name;
          for (const auto &[name, value] : published.boundaries)
            EXPECT_NEAR(measure(*mesh, mesh->dimension() - 1, name) / value, 1, 1e-5) << name;
          EXPECT_LT(divergence_error(*mesh), 1e-9);
        }
    EXPECT_THAT(reading(contents("arcanefem_bar_3D_hex_tetra_pyramids.msh")),
                is_refused_with("pyramids", "gmsh part.msh"));
    EXPECT_THAT(reading(contents("juliafem_cube_tet4.inp")),
                is_refused_with("not a Gmsh mesh", "gmsh part.msh"));
  }
} // namespace ersatz::tests
