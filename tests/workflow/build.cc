#include "support/refusal.h"
#include "workflow/built_problem.h"

#include <ersatz/base/text.h>
#include <ersatz/model/field_basis.h>
#include <ersatz/model/model_contents.h>
#include <ersatz/system/affine_system.h>

namespace ersatz::tests
{
  namespace fs = std::filesystem;
  using testing::DoubleNear;
  using testing::Each;
  using testing::Pointwise;

  namespace
  {
    /// A cantilever of two materials, in units of @p length and @p stress.
    ProblemFile
    beam(const std::string &length, const std::string &stress, const Settings &settings = {})
    {
      return ProblemFile::parse(
        R"(
        set Physics    = plane stress
        set Parameters = E in [1*GPa, 200*GPa] log; nu in [0.2, 0.4]
        set Outputs    = sag = mean(u_y, 1)
        subsection Mesh
          set Generator = subdivided_hyper_rectangle
        end
        subsection Material
          set Young modulus = if(x < 2*m, E, 70*GPa)
          set Poisson ratio = nu
        end
        subsection Boundary
          set Displacement = 0: 0, 0
          set Traction     = 1: 0, -1e-7*GPa
        end)",
        "beam.prm",
        Settings{"Constants=m = " + length + "; GPa = " + stress,
                 "Mesh/Arguments=12, 3 : 0, 0 : " + std::to_string(4 * std::stod(length)) + ", " +
                   length + " : true",
                 "Network/Train=false"} +
          settings);
    }
  } // namespace

  TEST(Build, BoundsHoldForEveryMethodAndSizeAtFreshPointsAndCorners)
  {
    for (const std::string method : {"greedy", "pod"})
      for (const std::string size : {"1", "3", "500"})
        {
          SCOPED_TRACE(method + ", at most " + size);
          BuiltProblem built(plate(small_network + Settings{"Reduced basis/Method=" + method,
                                                            "Reduced basis/Maximum size=" + size,
                                                            "Network/Snapshots=100",
                                                            "Boundary/Value=0: 1 + y; 1, 2: 0"}));
          ASSERT_TRUE(built.model.is_certified());
          EXPECT_EQ(built.fresh.reached_tolerance, size == "500" || method == "pod");
          built.expect_bounds_to_hold(built.fresh_points(200));
          built.expect_bounds_to_hold(corner_points(built.model.space(), 16, 1));
        }
  }

  TEST(Build, PointsThatTheGreedyChoseAreFarWithinTheTolerance)
  {
    BuiltProblem  built(plate());
    const Matrix &history = built.model.contents().record.histories.at("greedy");
    const Matrix  chosen(history.view().rows(0, built.model.basis_size()).columns(2, 4));
    EXPECT_THAT(built.model
                  .evaluate_batch(chosen,
                                  [] {
                                    EvaluationOptions options;
                                    options.smooth = true;
                                    return options;
                                  }())
                  .error_bounds,
                Each(testing::Lt(1e-5)));
    built.expect_bounds_to_hold(chosen);
  }

  TEST(Build, BoundOfAnOutputThatTouchesFixedValuesGoesToZero)
  {
    const Settings hot_wall = {"Parameters=k[4] in [0.2, 5] log; g in [1, 3]",
                               "Boundary/Value=0: g; 1: 0", "Outputs=top = mean(u, boundary 3)"};
    for (const auto &[tolerance, largest] : {std::pair("1e-2", 1e-1), std::pair("1e-8", 1e-7)})
      {
        BuiltProblem built(
          plate(hot_wall + Settings{std::string("Reduced basis/Tolerance=") + tolerance}));
        built.expect_bounds_to_hold(built.fresh_points(30));
        EXPECT_LT(built.check(30).reduced->outputs[0].max_bound, largest);
      }
  }

  TEST(Build, AnExactLiftingNeedsNoBasis)
  {
    for (const std::string method : {"greedy", "pod"})
      {
        BuiltProblem built(plate(
          small_network + Settings{"Parameters=g in [-2, 5]", "Material/Conductivity=3",
                                   "Loads/Source=", "Boundary/Value=0: g; 1: 0",
                                   "Network/Snapshots=20", "Reduced basis/Method=" + method}));
        EXPECT_EQ(built.model.basis_size(), 0U);
        const FieldBasis basis(basis_path(built.path), built.model);
        for (const Method answering : {Method::reduced, Method::network})
          {
            EXPECT_THAT(built.model.evaluate({4}, by(answering)).outputs,
                        Pointwise(DoubleNear(1e-10), {2., 2.8}));
            const Vector field = basis.evaluate({4}, by(answering));
            ASSERT_EQ(field.size(), 121U);
            for (std::size_t i = 0; i < field.size(); ++i)
              EXPECT_NEAR(field[i], 4 * (1 - basis.nodes()(i, 0)), 1e-10);
          }
      }
  }

  TEST(Build, ALoadOfZeroGivesZeroWithBoundZero)
  {
    for (const std::string source : {"max(q, 0)", "0"})
      for (const std::string method : {"greedy", "pod"})
        {
          SCOPED_TRACE(source + ", " + method);
          BuiltProblem built(plate(
            small_network + Settings{"Parameters=k[4] in [0.5, 2]; q in [-1, 1]",
                                     "Loads/Source=" + source, "Reduced basis/Method=" + method,
                                     "Network/Labels=snapshots", "Network/Snapshots=100"}));
          for (const Method answering : {Method::reduced, Method::network})
            {
              const Answer answer = built.model.evaluate({1, 2, 1, 0.5, -0.5}, by(answering));
              EXPECT_THAT(answer.outputs, Each(0));
              EXPECT_EQ(answer.error_bound, 0);
            }
          const CheckReport report = built.check(20);
          EXPECT_LT(report.reduced->max_h1_error, 1e-3);
          EXPECT_LT(report.network->mean_h1_error, 0.2);
        }
  }

  TEST(Build, DegenerateProblemsGetTheSmallestBasis)
  {
    const std::vector<Settings> of_rank_one = {
      {"Parameters=k in [1, 10]", "Material/Conductivity=k"},
      {"Parameters=k[4] in [2, 2]"},
      {"Mesh/Arguments=2, 2 : 0, 0 : 1, 1 : true"}};
    for (const Settings &settings : of_rank_one)
      for (const std::string method : {"greedy", "pod"})
        {
          SCOPED_TRACE(settings[0] + ", " + method);
          BuiltProblem built(
            plate(small_network + settings +
                  Settings{"Reduced basis/Method=" + method, "Network/Snapshots=30"}));
          EXPECT_EQ(built.model.basis_size(), 1U);
          const CheckReport report = built.check(5);
          EXPECT_LT(report.reduced->max_bound, 1e-6);
          EXPECT_TRUE(std::isfinite(report.network->max_h1_error));
          built.expect_bounds_to_hold(built.fresh_points(5));
        }
  }

  TEST(Build, UnitsChangeNeitherTheBasisSizeNorTheBounds)
  {
    const BuiltProblem si(beam("1", "1e9")), millimetres(beam("1000", "1"));
    EXPECT_EQ(si.model.basis_size(), millimetres.model.basis_size());
    const Answer a = si.model.evaluate({3e9, 0.33}), b = millimetres.model.evaluate({3, 0.33});
    EXPECT_NEAR(a.error_bound / b.error_bound, 1, 0.05);
    EXPECT_NEAR(a.outputs[0] * 1000 / b.outputs[0], 1, 1e-6);
  }

  TEST(Build, KelvinAndCelsiusGiveLikeErrors)
  {
    const auto temperature_error = [](const std::string &zero) {
      BuiltProblem built(
        plate({"Parameters=k[4] in [0.2, 5] log; h in [1, 20]", "Constants=T0 = " + zero,
               "Boundary/Value=0: T0 + 80", "Boundary/Convection=1, 3: h, T0 + 20",
               "Reduced basis/Tolerance=1e-2", "Reduced basis/Dual correction=false"}));
      return built.check(30).reduced->outputs[1].max_error;
    };
    EXPECT_NEAR(std::log10(temperature_error("273.15") / temperature_error("0")), 0, 1);
  }

  TEST(Build, TheModelFileAloneAnswersInPhysicalUnits)
  {
    BuiltProblem        built(beam("1", "1e9", small_network));
    const ScratchFolder elsewhere;
    const Model         alone = Model::load(elsewhere.write("copy.ersatz", read_file(built.path)));
    const Vector        point = {5e10, 0.3};
    const double        exact = built.loaded.simulation.solve(point)[0];
    ASSERT_NEAR(std::log10(-exact), -6, 1);
    for (const Method method : {Method::reduced, Method::network})
      {
        const Answer fresh = built.fresh.model.evaluate(point, by(method));
        EXPECT_NEAR(fresh.outputs[0] / exact, 1, 0.3);
        EXPECT_EQ(alone.evaluate(point, by(method)).outputs, fresh.outputs);
        EXPECT_EQ(alone.evaluate(point, by(method)).error_bound, fresh.error_bound);
      }
  }

  TEST(Build, OnlyAToleranceThatWasSetIsMissedForInterpolation)
  {
    Simulation simulation(plate(), MPI_COMM_WORLD);
    simulation.model->affine_system()->set_interpolation_error(3e-4);
    ReductionOptions options = simulation.reduction_options({});
    const Reduction  usual   = reduce(*simulation.model, options);
    EXPECT_TRUE(usual.reached_tolerance);
    EXPECT_DOUBLE_EQ(usual.model.contents().record.numbers.at("tolerance"), 4e-4);
    EXPECT_LE(usual.model.evaluate({1, 2, 3, 4}).error_bound, 4e-4);

    options.basis.tolerance = 1e-4;
    EXPECT_FALSE(reduce(*simulation.model, options).reached_tolerance);
  }

  TEST(Build, AnInterpolantOfAHundredTermsReachesTheDefaultTolerance)
  {
    Simulation simulation(plate({"Parameters=a in [0.1, 0.9]; b in [0.1, 0.9]",
                                 "Mesh/Arguments=11, 11 : 0, 0 : 1, 1 : true",
                                 "Material/Conductivity=1 + 2*exp(-24*((x - a)^2 + (y - b)^2))"}),
                          MPI_COMM_WORLD);
    ASSERT_GT(simulation.model->affine_system()->interpolation_error(), 1e-4);
    EXPECT_TRUE(reduce(*simulation.model, simulation.reduction_options({})).reached_tolerance);
  }

  TEST(Build, WithoutSeparationEstimatesCoverFreshPoints)
  {
    BuiltProblem built(plate(moving_inclusion + Settings{"Network/Snapshots=1000"}));
    EXPECT_FALSE(built.model.is_certified());
    const CheckReport report = built.check(300);
    ASSERT_FALSE(report.reduced);
    EXPECT_LT(report.network->mean_h1_error, 0.2);
    EXPECT_GE(report.network->coverage, 0.98);
    EXPECT_GE(report.network->outputs[0].coverage, 0.98);
    EXPECT_LT(report.network->median_effectivity, 10);
  }

  TEST(Build, VeryFewSnapshotsWorkOrAreRefusedWithTheMinimum)
  {
    for (const std::string count : {"1", "2", "9"})
      {
        const Settings few = {"Network/Snapshots=" + count, "Reduced basis/Method=pod"};
        BuiltProblem   built(plate(few));
        EXPECT_EQ(built.model.basis_size(), std::stoul(count));
        built.expect_bounds_to_hold(built.fresh_points(5));
        const auto learn = [&] { return BuiltProblem(plate(moving_inclusion + few)).check(5); };
        if (count == "9")
          EXPECT_LT(learn().network->max_h1_error, 1);
        else
          EXPECT_THAT(learn, is_refused_with("at least 5"));
      }
  }

  TEST(Build, RefusalsComeEarlyAndLeaveNoFile)
  {
    const ScratchFolder folder;
    const auto          building = [&](const Settings &settings, const char *name = "a.ersatz") {
      return [&, settings, name] { build(plate(settings), folder.path / name, MPI_COMM_WORLD); };
    };
    EXPECT_THAT(building(moving_inclusion + Settings{"Reduced basis/Method=greedy"}),
                is_refused_with("greedy", "Conductivity"));
    EXPECT_THAT(building(moving_inclusion + Settings{"Network/Train=false"}),
                is_refused_with("Network/Train"));
    EXPECT_THAT(building({}, "missing/a.ersatz"), is_refused_with("missing/a.ersatz"));
    EXPECT_TRUE(fs::is_empty(folder.path));
  }

  TEST(Train, ReplacesOnlyTheNetworkAndCanGoOn)
  {
    BuiltProblem      built(plate());
    const std::string basis = read_file(basis_path(built.path));
    BuiltModel(built.path, MPI_COMM_WORLD, small_network).train();
    const auto error = [&] {
      return BuiltModel(built.path, MPI_COMM_WORLD).check().network->mean_h1_error;
    };
    const double first = error();
    BuiltModel(built.path, MPI_COMM_WORLD, small_network).train(true);
    EXPECT_LT(error(), first);
    EXPECT_EQ(read_file(basis_path(built.path)), basis);
    EXPECT_THAT([&] { BuiltModel(built.path, MPI_COMM_WORLD, {"Loads/Source=2"}); },
                is_refused_with("--set"));
  }

  TEST(Enrich, TheNetworkStillAnswersAndCanBeTrainedAgain)
  {
    BuiltProblem built(
      plate(small_network + Settings{"Reduced basis/Maximum size=4", "Network/Labels=snapshots",
                                     "Network/Snapshots=100"}));
    const Vector      point  = {1, 2, 3, 4};
    const Vector      before = built.model.evaluate(point, by(Method::network)).outputs;
    EvaluationOptions options;
    options.tolerance = 1e-3;
    EXPECT_FALSE(built.loaded.enrich(built.fresh_points(10), options).empty());
    built.loaded.save();
    built.expect_bounds_to_hold(built.fresh_points(20));

    BuiltModel again(built.path, MPI_COMM_WORLD);
    EXPECT_GT(again.reduction.model.basis_size(), 4U);
    EXPECT_THAT(again.reduction.model.evaluate(point, by(Method::network)).outputs,
                Pointwise(DoubleNear(1e-12), before));
    again.train(true);
    EXPECT_LT(again.check().network->mean_h1_error, 0.5);
  }
} // namespace ersatz::tests
