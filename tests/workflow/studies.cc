// Ranks: 1 3
#include "workflow/built_problem.h"

#include <ersatz/model/field_basis.h>
#include <ersatz/studies/explanation.h>
#include <ersatz/studies/optimization.h>
#include <ersatz/studies/report.h>
#include <ersatz/studies/uncertainty.h>

namespace ersatz::tests
{
  namespace
  {
    Settings
    of_size(int size)
    {
      return {"Reduced basis/Tolerance=0", "Reduced basis/Maximum size=" + std::to_string(size)};
    }

    /// The area of the triangles in the basis file of @p built, on the shape at @p point.
    double
    drawn_area(const BuiltProblem &built, const Vector &point)
    {
      const FieldBasis field(basis_path(built.path), built.model);
      const Matrix     nodes = field.physical_nodes(point);
      double           area  = 0;
      for (const auto &[a, b, c] : field.triangles())
        {
          double uu = 0, uv = 0, vv = 0;
          for (std::size_t d = 0; d < nodes.n_columns(); ++d)
            {
              const double u = nodes(b, d) - nodes(a, d), v = nodes(c, d) - nodes(a, d);
              uu += u * u;
              uv += u * v;
              vv += v * v;
            }
          area += std::sqrt(uu * vv - uv * uv) / 2;
        }
      return area;
    }
  } // namespace

  TEST(Studies, TheEnclosureHoldsTheFailureProbabilityOfFullSolves)
  {
    for (const auto &[size, widest] : {std::pair(3, 1.0), {8, 0.1}, {20, 0.005}})
      {
        SCOPED_TRACE(size);
        BuiltProblem       built(plate(of_size(size)));
        UncertaintyOptions options;
        options.n_samples = 300;
        options.events    = {"probe > 0.1"};
        Matrix points(0, 4);
        options.on_points            = [&](ConstView more) { points.append_rows(more); };
        const EventProbability event = quantify_uncertainty(built.model, options).probabilities[0];

        const Matrix exact      = built.loaded.simulation.solve(points);
        double       n_failures = 0;
        for (std::size_t i = 0; i < exact.n_rows(); ++i)
          n_failures += exact(i, 1) > 0.1 ? 1 : 0;
        EXPECT_GT(n_failures, 10);
        EXPECT_LE(event.lower, n_failures / 300);
        EXPECT_GE(event.upper, n_failures / 300);
        EXPECT_LT(event.upper - event.lower, widest);
      }
  }

  TEST(Studies, AnOptimumMeetsItsConstraintsInAFullSolve)
  {
    for (const int size : {3, 6, 20})
      {
        SCOPED_TRACE(size);
        BuiltProblem        built(plate(of_size(size)));
        OptimizationOptions options;
        options.objective     = "k[0] + 2*k[1] + k[2] + 3*k[3]";
        options.constraints   = {"probe <= 0.05", "average <= 0.03"};
        const Optimum optimum = optimize(built.model, options);
        ASSERT_TRUE(optimum.is_feasible);
        const Matrix exact = built.loaded.simulation.solve(as_row(optimum.best));
        const double usage = std::max(exact(0, 0) / 0.03, exact(0, 1) / 0.05);
        EXPECT_LE(usage, 1);
        EXPECT_GT(usage, size == 20 ? 0.9999 : 0.5);
      }
  }

  TEST(Studies, EachExplanationOfATrainedNetworkRanksAnUnusedParameterLast)
  {
    BuiltProblem       built(plate(
            small_network + Settings{"Network/Activation=relu", "Loads/Source=q",
                               "Parameters=idle in [0, 1]; k[4] in [0.2, 5] log; q in [1, 2]"}));
    ExplanationOptions options;
    options.output           = "probe";
    const Explanation result = explain(built.model, {0.9, 1.5, 0.7, 0.3, 1.2, 1.9}, options);
    ASSERT_EQ(result.relevances.size(), 4);
    for (const Relevance &relevance : result.relevances)
      {
        EXPECT_EQ(relevance.ranking.back(), 0) << to_string(relevance.technique);
        EXPECT_LT(relevance.curve.area, result.random_order.area) << to_string(relevance.technique);
      }
  }

  TEST(Studies, EachExplanationSeesThatAConductivityDownstreamDoesNotMatter)
  {
    // All the heat leaves through the left layer, so that the output is q / (2 k[0]).
    const BuiltProblem built(
      ProblemFile::read(source_folder / "tests/support/wall.prm",
                        small_network + Settings{"Network/Time limit=", "Network/Steps=1000",
                                                 "Network/Activation=relu"}));
    ExplanationOptions options;
    options.output = "interface";
    for (const Vector &point : {Vector{0.8, 3.5, 1.9}, {3.5, 1, 1.1}, {2.25, 2.25, 1.5}})
      for (const Relevance &relevance : explain(built.model, point, options).relevances)
        EXPECT_EQ(relevance.ranking.back(), 1)
          << to_string(relevance.technique) << testing::PrintToString(relevance.values);
  }

  TEST(Studies, TheBasisFileHoldsTheMappedCellsOfAPlaneAndTheSkinOfASolid)
  {
    const Settings common =
      of_size(1) +
      Settings{"Parameters=L in [1, 2]", "Material/Conductivity=1", "Outputs=average = mean(u)"};
    for (const char *generator :
         {"subdivided_hyper_rectangle", "subdivided_hyper_rectangle_with_simplices"})
      for (const char *degree : {"1", "2"})
        {
          const Settings mesh = common + Settings{std::string("Mesh/Generator=") + generator,
                                                  std::string("Mesh/Degree=") + degree};
          SCOPED_TRACE(testing::PrintToString(mesh));
          const Settings plane = {"Mesh/Arguments=3, 3 : 0, 0 : 1, 1 : false", "Mesh/Map=L*x, y"};
          const Settings solid = {"Mesh/Dimension=3",
                                  "Mesh/Arguments=2, 2, 2 : 0, 0, 0 : 1, 2, 3 : false"};
          EXPECT_NEAR(drawn_area(BuiltProblem(plate(mesh + plane)), {1.5}), 1.5, 1e-12);
          EXPECT_NEAR(drawn_area(BuiltProblem(plate(mesh + solid)), {1.5}), 22, 1e-12);
        }
  }

  TEST(Studies, TheReportOfANetworkAloneShowsEstimatesAgainstSnapshots)
  {
    const BuiltProblem built(plate(moving_inclusion + Settings{"Network/Snapshots=200"}));
    ReportOptions      options;
    options.basis_file     = basis_path(built.path);
    const std::string page = make_report(built.model, options);
    EXPECT_THAT(page, testing::HasSubstr("The estimate against the true error, at snapshots"));
    EXPECT_THAT(page, testing::HasSubstr("The field u at that point"));
    EXPECT_THAT(page, testing::Not(testing::HasSubstr("bound")));
  }
} // namespace ersatz::tests
