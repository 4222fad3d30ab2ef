#include <ersatz/parameters/formula_program.h>
#include <ersatz/workflow/problem_file.h>

#include "support/files.h"
#include "support/refusal.h"

namespace ersatz::tests
{
  namespace
  {
    using testing::ElementsAre;

    const std::string plate = R"(set Parameters = k[2] in [0.1, 2*L] log; \
                 h in [0, 5];   # may vanish
set Constants  = L = 2; half = L/2
set Outputs    = T = mean(u, boundary 3, "hot #1"); p = value(u, half, 0.5); work = compliance
subsection Mesh
  set Generator = hyper_cube
end
subsection Material
  set Conductivity = steel-1.4301, "a: b; c": k[0]; *: k[1]*x
end
subsection Boundary
  set Convection = h, max(1, 20);
end
)";

    const std::vector<std::string> as_beam = {
      "Physics=elasticity",          "Outputs=",
      "Material/Conductivity=",      "Boundary/Convection=",
      "Material/Young modulus=k[0]", "Material/Poisson ratio=0.3"};

    ProblemFile
    plate_with(std::vector<std::string> settings, const std::vector<std::string> &earlier = {})
    {
      settings.insert(settings.begin(), earlier.begin(), earlier.end());
      return ProblemFile::parse(plate, "plate.prm", settings);
    }

    auto
    setting(const std::string &text, const std::vector<std::string> &earlier = {})
    {
      return [=] { plate_with({text}, earlier); };
    }

    auto
    appending(const std::string &lines)
    {
      return [=] { return ProblemFile::parse(plate + lines, "plate.prm"); };
    }
  } // namespace

  TEST(ProblemFile, ReadsListsWithTheirPlacesAndLines)
  {
    const Problem problem = plate_with({}).problem;
    EXPECT_THAT(problem.space.names(), ElementsAre("k[0]", "k[1]", "h"));
    EXPECT_EQ(problem.space.parameters()[1].upper, 4);
    ASSERT_EQ(problem.conductivity.size(), 2U);
    EXPECT_THAT(problem.conductivity[0].where.names, ElementsAre("steel-1.4301", "a: b; c"));
    EXPECT_TRUE(problem.conductivity[1].where.names.empty());
    EXPECT_THAT(problem.conductivity[1].formulas,
                ElementsAre(Formula::parameter(1) * Formula::position(0)));
    EXPECT_EQ(problem.conductivity[1].origin, "plate.prm, line 9, Material/Conductivity");
    EXPECT_THAT(problem.convection.at(0).formulas, ElementsAre(Formula::parameter(2), Formula(20)));

    ASSERT_EQ(problem.outputs.size(), 3U);
    EXPECT_EQ(problem.outputs[0].where.kind, Where::Kind::boundary);
    EXPECT_THAT(problem.outputs[0].where.names, ElementsAre("3", "hot #1"));
    EXPECT_THAT(problem.outputs[1].point, ElementsAre(1, 0.5));
    EXPECT_EQ(problem.outputs[2].kind, OutputRequest::Kind::compliance);
  }

  TEST(ProblemFile, ReadsElasticity)
  {
    const Problem problem = plate_with({"Boundary/Displacement=a: 0; b: FREE, h, free",
                                        "Outputs=s = Maximum(stress_zx); r = reaction(Z, a)"},
                                       as_beam)
                              .problem;
    EXPECT_EQ(problem.mesh.dimension, 3U);
    EXPECT_THAT(problem.displacement.at(0).formulas, ElementsAre(Formula(0)));
    EXPECT_THAT(problem.displacement.at(1).formulas,
                ElementsAre(std::nullopt, Formula::parameter(2), std::nullopt));
    EXPECT_EQ(problem.outputs.at(0).quantity, "stress_xz");
    EXPECT_EQ(problem.outputs.at(1).quantity, "z");
  }

  TEST(ProblemFile, SettingsReachTheOptionsAndDefaultsStayUnset)
  {
    EXPECT_FALSE(plate_with({}).reduction.basis.tolerance);
    const ProblemFile file =
      plate_with({"reduced  basis / TOLERANCE = 1e-4", "Reduced basis/Method=POD",
                  "Reduced basis/Dual correction=no", "Reduced basis/Training points=1e4",
                  "Network/Train=False", "Network/Time limit=30", "Network/Sparsity=fixed mask",
                  "Solver/Method=multigrid", "Seed=18446744073709551615", "Mesh/Degree=L"});
    EXPECT_EQ(file.reduction.basis.tolerance, 1e-4);
    EXPECT_EQ(file.reduction.basis.method, BasisOptions::Method::pod);
    EXPECT_EQ(file.reduction.basis.dual_correction, false);
    EXPECT_EQ(file.reduction.basis.n_training_points, 10000U);
    EXPECT_FALSE(file.reduction.network.train);
    EXPECT_EQ(file.reduction.network.training.time_limit, 30);
    EXPECT_EQ(file.reduction.network.training.sparsity, TrainingOptions::Sparsity::fixed_mask);
    EXPECT_EQ(file.solver, SolverOptions::Kind::multigrid);
    EXPECT_EQ(file.reduction.seed, ~std::uint64_t(0));
    EXPECT_EQ(file.problem.degree, 2U);
  }

  TEST(ProblemFile, AFileFromWindowsInAnyLetterCaseEqualsTheCleanOne)
  {
    const std::string clean =
      "set Physics = plane stress\nsubsection Mesh\n  set Generator = hyper_cube\nend\n"
      "subsection Material\n  set Young modulus = 1 + 2\n  set Poisson ratio = 0\nend\n";
    const std::string typed =
      "SET physics=Plane  Stress\r\nSubsection MESH\r\n\tset generator = hyper_cube\r\nEnd\r\n"
      "subsection material\r\nSet Young Modulus = 1 + \\ \r\n 2\r\nset poisson ratio = 0\r\nEND";
    std::string wide = "\xFF\xFE";
    for (const char c : typed)
      wide += {c, '\0'};
    const ScratchFolder folder;
    for (const std::string &bytes : {typed, "\xEF\xBB\xBF" + typed, wide})
      EXPECT_EQ(ProblemFile::read(folder.write("a.prm", bytes)).text, clean);
  }

  TEST(ProblemFile, MistakesInTheLayoutAreRefusedWithTheirLine)
  {
    EXPECT_THAT(appending("set Ouputs = 1"),
                is_refused_with("plate.prm, line 14", "Did you mean \"Outputs\""));
    EXPECT_THAT(appending("subsection Load\nend"),
                is_refused_with("line 14", "Did you mean \"Loads\""));
    EXPECT_THAT(appending("set Source = 1"), is_refused_with("belongs in subsection Loads"));
    EXPECT_THAT(appending("subsection Loads\nset Source = 1"),
                is_refused_with("line 14", "never closed"));
    EXPECT_THAT(appending("subsection Loads\nset Source = a: 1\nset Source = b: 1\nend"),
                is_refused_with("line 16", "already set on line 15"));
    EXPECT_THAT(appending("subsection Loads\nset Source = haf\nend"),
                is_refused_with("line 15, Loads/Source", "Did you mean \"half\""));
    EXPECT_THAT(appending("end"), is_refused_with("closes no subsection"));
    EXPECT_THAT(appending("Seed = 1"), is_refused_with("set Entry = value"));
    EXPECT_THAT(setting("Mesh/Degree"), is_refused_with("--set", "Section/Entry=value"));
  }

  TEST(ProblemFile, FaultyValuesAreRefused)
  {
    EXPECT_THAT(setting("Physics=difusion"), is_refused_with("Did you mean \"diffusion\""));
    EXPECT_THAT(setting("Loads/Source=1,5"), is_refused_with("2 formulas", "1.5"));
    EXPECT_THAT(setting("Loads/Source=1; 2"), is_refused_with("everywhere"));
    EXPECT_THAT(setting("Loads/Source=a: 1, b: 2"), is_refused_with("\";\""));
    EXPECT_THAT(setting("Boundary/Pressure=1"), is_refused_with("is for elasticity"));
    EXPECT_THAT(setting("Boundary/Traction=1, 2", as_beam),
                is_refused_with("3, one per component"));
    EXPECT_THAT(setting("Mesh/Dimension=2", as_beam), is_refused_with("plane stress"));
    EXPECT_THAT(setting("Material/Conductivity="), is_refused_with("Conductivity is not set"));
    EXPECT_THAT(setting("Mesh/Degree=1.5"), is_refused_with("Mesh/Degree", "whole number"));
    EXPECT_THAT(setting("Mesh/File=absent.msh"), is_refused_with("Mesh/File", "absent.msh"));
    EXPECT_THAT(setting("Network/Density=2"), is_refused_with("Network/Density"));
    EXPECT_THAT(setting("Outputs=a = mean(u_x)"), is_refused_with("\"a\"", "not a quantity"));
    EXPECT_THAT(setting("Outputs=a = mean(u), b = mean(u)"), is_refused_with("\";\""));
    EXPECT_THAT(setting("Outputs=a = mean(u, b) - mean(u, c)"), is_refused_with("not one call"));
  }

  TEST(ProblemFile, NamesThatClashAreRefused)
  {
    EXPECT_THAT(setting("Parameters=x in [0, 1]"), is_refused_with("\"x\"", "fixed meaning"));
    EXPECT_THAT(setting("Parameters=L in [0, 1]"), is_refused_with("parameter and a constant"));
    EXPECT_THAT(setting("Constants=pi = 3"), is_refused_with("fixed meaning"));
    EXPECT_THAT(setting("Constants=L = 1; L = 2"), is_refused_with("twice"));
    EXPECT_THAT(setting("Random fields=k = matern(length=1, modes=2)"), is_refused_with("twice"));
    for (const std::string name : {"k", "h", "error", "method", "a", "a_bound"})
      EXPECT_THAT(setting("Outputs=a = compliance; " + name + " = compliance"),
                  is_refused_with("two columns"));
  }

  TEST(ProblemFile, RandomFieldsAddParametersAndAName)
  {
    const Problem problem =
      plate_with({"Random fields=g = Matern(nu=2.5, length=[1, L], deviation=0.5, modes=2); e = "
                  "squared exponential(length=0.3, modes=1)",
                  "Loads/Source=g + 10*e"})
        .problem;
    EXPECT_THAT(problem.space.names(), ElementsAre("k[0]", "k[1]", "h", "g[0]", "g[1]", "e[0]"));
    EXPECT_TRUE(problem.space.parameters()[5].normal);
    EXPECT_THAT(problem.random_fields.at(0).lengths, ElementsAre(1, 2));
    EXPECT_EQ(problem.random_fields.at(0).smoothness, 2.5);
    EXPECT_EQ(problem.random_fields.at(1).first_parameter, 5U);

    Vector value(1);
    FormulaProgram({*problem.source.at(0).formulas.at(0)})
      .evaluate({0, 0, 0, 1, 2, 3}, as_row(Vector{0, 0, 0, 0, 0, 0, 4, 5, 6}), as_row(value));
    EXPECT_EQ(value[0], 1 * 4 + 2 * 5 + 10 * 3 * 6);
    EXPECT_THAT(setting("Random fields=g = matern(lenght=1, modes=2)"),
                is_refused_with("Did you mean \"length\""));
    EXPECT_THAT(setting("Random fields=g = matern(length=1)"), is_refused_with("modes"));
  }

  TEST(ProblemFile, AttachmentsNeedNeitherTheProblemNorTheMeshFile)
  {
    ProblemFile original;
    {
      const ScratchFolder folder;
      folder.write("plate #2.msh", "the mesh");
      folder.write("base.prm", plate);
      original = ProblemFile::read(folder.write("a.prm", "include base.prm\nset Seed = 7"),
                                   {"Mesh/File=plate #2.msh"});
      EXPECT_THAT([&] { return ProblemFile::read(folder.write("loop.prm", "include loop.prm")); },
                  is_refused_with("includes itself"));
    }
    const ProblemFile restored = ProblemFile::from_attachments(original.attachments());
    EXPECT_EQ(restored.text, original.text);
    EXPECT_EQ(restored.problem.mesh.file_contents, "the mesh");
    EXPECT_EQ(restored.reduction.seed, 7U);
    EXPECT_THAT([] { return ProblemFile::from_attachments({}); },
                is_refused_with("not built from a problem file"));
  }

  TEST(ProblemFile, TheTemplateIsAProblemThatLeavesTheOptionsAlone)
  {
    const ProblemFile file = ProblemFile::parse(problem_template());
    EXPECT_THAT(file.problem.space.names(), ElementsAre("k", "h"));
    EXPECT_THAT(problem_template(), testing::HasSubstr("set Tolerance"));
    EXPECT_THAT(file.text, testing::Not(testing::HasSubstr("Tolerance")));
  }
} // namespace ersatz::tests
