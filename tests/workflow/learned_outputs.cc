// Ranks: 1 2

#include "support/files.h"
#include "workflow/built_problem.h"

#include <ersatz/model/model_contents.h>

namespace ersatz::tests
{
  namespace
  {
    const Settings brief_training = {"Network/Train=true", "Network/Steps=400", "Network/Width=24",
                                     "Network/Snapshots=200"};

    /// A stiff inclusion moves between a clamp, which moves by d, and a sliding support.
    ProblemFile
    bracket(const Settings &settings = {})
    {
      return ProblemFile::parse(R"(
        set Physics    = plane stress
        set Parameters = c in [0.5, 1.5]; F in [-1e5, 1e5]; G in [-1e5, 1e5]; d in [-1e-6, 1e-6]
        set Outputs    = R = reaction(y, 0); shear = mean(stress_xy); \
                         spot = value(von_mises, 0.9, 0.3); tip = mean(u_y, boundary 1)
        subsection Mesh
          set Generator = subdivided_hyper_rectangle
          set Arguments = 8, 4 : 0, 0 : 2, 1 : true
        end
        subsection Material
          set Young modulus = if((x - c)^2 + (y - 0.5)^2 < 0.1, 2e11, 7e10)
          set Poisson ratio = 0.3
        end
        subsection Boundary
          set Displacement = 0: 0, d; 2: free, 0
          set Traction     = 1: G, F
        end)",
                                "bracket.prm", brief_training + settings);
    }

    /// A patch of strength q moves in a wall whose sides are at 300 and at 300 + T.
    ProblemFile
    heated_wall(const Settings &settings = {})
    {
      return plate(
        brief_training +
        Settings{"Parameters=c in [0.3, 0.7]; k in [0.1, 100] log; q in [-9, 9]; T in [-1, 1]",
                 "Outputs=out = flux(0); work = compliance", "Material/Conductivity=k",
                 "Loads/Source=if(x < c, q*(1 + x - c), 0)", "Boundary/Value=0: 300; 1: 300 + T"} +
        settings);
    }

    Vector
    exact_outputs(BuiltProblem &built, const Vector &point)
    {
      FiniteElementModel &exact = *built.loaded.simulation.model;
      return exact.compute_outputs(point, exact.solve(point));
    }

    bool
    is_learned(const Model &model, std::size_t output)
    {
      return model.contents().outputs[output].kind == ReducedOutput::Kind::learned;
    }
  } // namespace

  TEST(LearnedOutputs, ForcesAddUpOverLoadsAndFixedValuesAndVanishWithThem)
  {
    BuiltProblem built(bracket());
    const Model &model = built.model;
    ASSERT_TRUE(is_learned(model, 0) && is_learned(model, 1));

    const Answer unloaded = model.evaluate({1, 0, 0, 0});
    EXPECT_THAT(unloaded.outputs, testing::Each(0));
    EXPECT_THAT(unloaded.output_bounds, testing::Each(0));
    EXPECT_EQ(unloaded.error_bound, 0);

    const Vector point = {0.8, 9e4, -3e4, -5e-7};
    const Answer whole = model.evaluate(point);
    const Answer small = model.evaluate({0.8, 9e-2, -3e-2, -5e-13});
    const Vector exact = exact_outputs(built, point);
    EXPECT_NEAR(small.error_bound / whole.error_bound, 1, 1e-6);
    for (std::size_t k = 0; k < exact.size(); ++k)
      {
        EXPECT_NEAR(whole.outputs[k] / exact[k], 1, 0.3) << k;
        EXPECT_NEAR(small.outputs[k] / whole.outputs[k], 1e-6, 1e-15) << k;
        EXPECT_NEAR(small.output_bounds[k] / whole.output_bounds[k], 1e-6, 1e-12) << k;
      }

    double sum = 0;
    for (const Vector &part : {Vector{0.8, 9e4, 0, 0}, {0.8, 0, -3e4, 0}, {0.8, 0, 0, -5e-7}})
      sum += model.evaluate(part).outputs[0];
    EXPECT_NEAR(sum / whole.outputs[0], 1, 1e-12);
  }

  TEST(LearnedOutputs, GradientsMatchDifferencesAndAreFiniteWithoutLoad)
  {
    const BuiltProblem built(bracket({"Network/Steps=100"}));
    const auto         gradients_at = [&](const Vector &point) {
      Matrix      gradients(1, 16);
      AnswerViews views;
      views.gradients = gradients;
      built.model.evaluate_into(as_row(point), views, {});
      return Vector(gradients.data(), gradients.data() + gradients.size());
    };

    const Vector point = {0.8, 9e4, -3e4, -5e-7}, gradients = gradients_at(point);
    for (std::size_t j = 0; j < point.size(); ++j)
      {
        Vector above = point, below = point;
        above[j] *= 1.002;
        below[j] *= 0.998;
        const Vector high = built.model.evaluate(above).outputs;
        const Vector low  = built.model.evaluate(below).outputs;
        for (std::size_t k = 0; k < high.size(); ++k)
          EXPECT_NEAR(gradients[4 * k + j] * point[j], (high[k] - low[k]) / 0.004,
                      (j == 0 ? 1e-3 : 1e-5) * std::abs(high[k]))
            << "output " << k << ", parameter " << j;
      }

    const Vector unloaded = gradients_at({0.8, 0, 0, 0});
    EXPECT_NEAR(unloaded[1] / gradients[1], 1, 1e-12);
    EXPECT_THAT(unloaded, testing::Each(testing::Not(testing::IsNan())));
  }

  TEST(LearnedOutputs, EstimatesCoverSmallLoadsAsWellAsLargeOnes)
  {
    BuiltProblem built(bracket({"Network/Snapshots=1500"}));
    const Matrix points = built.fresh_points(300);
    for (const double share : {1., 1e-4})
      {
        Vector n_missed(4), errors(4), estimates(4);
        for (std::size_t i = 0; i < points.n_rows(); ++i)
          {
            const Vector point  = {points(i, 0), share * points(i, 1), share * points(i, 2),
                                   share * points(i, 3)};
            const Vector exact  = exact_outputs(built, point);
            const Answer answer = built.model.evaluate(point);
            for (std::size_t k = 0; k < exact.size(); ++k)
              {
                const double error = std::abs(answer.outputs[k] - exact[k]);
                n_missed[k] += error > answer.output_bounds[k];
                errors[k] += error;
                estimates[k] += answer.output_bounds[k];
              }
          }
        EXPECT_THAT(n_missed, testing::Each(testing::Le(6)));
        for (std::size_t k = 0; k < errors.size(); ++k)
          EXPECT_LT(estimates[k], 50 * errors[k]) << k;
      }
    EXPECT_GE(built.check(200).network->coverage, 0.97);
  }

  TEST(LearnedOutputs, EstimatesCoverALoadThatActsAlone)
  {
    // With a warm side, the maximum lies there and has no error. Without, it is inside.
    for (const std::string warmest : {"1", "100", "1000"})
      {
        BuiltProblem built(plate(
          brief_training +
          Settings{"Parameters=T in [0, " + warmest +
                     "]; q in [0, 1]; k in [0.1, 10] log; c[2] in [0.3, 0.7]",
                   "Material/Conductivity=if((x - c[0])^2 + (y - c[1])^2 < 0.05, k, 1)",
                   "Outputs=hot = maximum(u); average = mean(u); out = flux(0)", "Loads/Source=q",
                   "Boundary/Value=0: 300; 1: 300 + T", "Network/Snapshots=600"}));
        const Matrix points = built.fresh_points(100);
        Vector       n_missed(3);
        for (std::size_t i = 0; i < points.n_rows(); ++i)
          {
            Vector point(points.row(i), points.row(i + 1));
            point[0]            = 0;
            const Vector exact  = exact_outputs(built, point);
            const Answer answer = built.model.evaluate(point);
            for (std::size_t k = 0; k < exact.size(); ++k)
              n_missed[k] += std::abs(answer.outputs[k] - exact[k]) > answer.output_bounds[k];
            if (warmest != "1000")
              {
                EXPECT_LT(answer.output_bounds[0], 30) << "The 300 K have no error.";
              }
          }
        EXPECT_THAT(n_missed, testing::Each(testing::Le(10))) << warmest;
      }
  }

  TEST(LearnedOutputs, AMovingLoadScalesWithItsAmplitudeAndWithTheConductivity)
  {
    BuiltProblem built(heated_wall());
    const Model &model = built.model;
    ASSERT_TRUE(is_learned(model, 0) && is_learned(model, 1));
    EXPECT_THAT(model.evaluate({0.4, 3, 0, 0}).outputs, testing::Each(0));
    EXPECT_THAT(built.loaded.reduction.reconstruct({0.4, 3, 0, 0}, {}), testing::Each(0));

    // The patch's heat does not depend on k, and the wall conducts k T.
    const auto flow = [&](const Vector &point) { return model.evaluate(point).outputs[0]; };
    EXPECT_NEAR(flow({0.4, 0.1, 5, 0}) / flow({0.4, 100, 5, 0}), 1, 1e-12);
    EXPECT_NEAR(flow({0.4, 0.1, 0, 1}) / flow({0.4, 100, 0, 1}), 1e-3, 1e-15);
    EXPECT_NEAR(flow({0.4, 100, 0, 1}), 100, 10);

    const Vector point = {0.45, 0.2, -7, 0.5}, exact = exact_outputs(built, point);
    for (std::size_t k = 0; k < exact.size(); ++k)
      EXPECT_NEAR(model.evaluate(point).outputs[k] / exact[k], 1, 0.1) << k;
  }

  TEST(LearnedOutputs, TemperaturesInKelvinsAreLearnedAsWellAsTheirDifferences)
  {
    const auto check_around = [](const std::string &air, const std::string &condition) {
      BuiltProblem built(heated_wall(
        {"Constants=air = " + air,
         "Parameters=c in [0.3, 0.7]; k in [0.1, 10] log; T in [air - 13, air + 67]",
         "Material/Conductivity=if(x < c, k, 1)", "Loads/Source=0", "Outputs=out = flux(1)",
         "Boundary/Value=1: air", "Network/Snapshots=1500", "Network/Steps=800", condition}));
      return *built.check(40).network;
    };
    for (const char *condition : {"Boundary/Convection=0: 5, if(y < c, T, air)",
                                  "Boundary/Value=0: T*y + air*(1 - y); 1: air"})
      {
        const MethodCheck plain   = check_around("0", condition);
        const MethodCheck kelvins = check_around("293", condition);
        EXPECT_LT(kelvins.mean_energy_error, 3 * plain.mean_energy_error) << condition;
        EXPECT_LT(kelvins.median_bound, 6 * plain.median_bound) << condition;
      }
  }

  TEST(LearnedOutputs, TheWorkOfManyMovingLoadsIsQuadraticInThem)
  {
    const BuiltProblem built(heated_wall(
      {"Parameters=c in [0.3, 0.7]; k in [1, 1]; q[15] in [-1, 1]", "Boundary/Value=0, 1: 0",
       "Loads/Source=if(y < c, q[floor(15*x)], 0)", "Network/Steps=20"}));
    Vector             point(17, 1);
    point[0]          = 0.5;
    const double work = built.model.evaluate(point).outputs[1];
    std::fill(point.begin() + 2, point.end(), -0.5);
    EXPECT_NEAR(built.model.evaluate(point).outputs[1] / work, 0.25, 1e-12);
  }

  TEST(LearnedOutputs, ALoadThatIsOffInHalfTheBoxOrAlwaysHasNoErrorThere)
  {
    for (const std::string strength : {"max(q, 0)", "max(q - 10, 0)"})
      {
        const BuiltProblem built(
          heated_wall({"Loads/Source=if(x < c, " + strength + ", 0)", "Boundary/Value=0, 1: 0"}));
        const Answer answer = built.model.evaluate({0.4, 3, -2, 0});
        EXPECT_THAT(answer.outputs, testing::Each(0));
        EXPECT_THAT(answer.output_bounds, testing::Each(0));
        EXPECT_EQ(answer.error_bound, 0);
      }
  }

  TEST(LearnedOutputs, AMovingFixedValueScalesWithItsAmplitude)
  {
    BuiltProblem built(heated_wall(
      {"Loads/Source=0", "Outputs=out = flux(0)", "Boundary/Value=0: 0; 1: if(y < c, T, 0)"}));
    EXPECT_EQ(built.model.evaluate({0.45, 3, 1, 0}).outputs[0], 0);
    const Vector point = {0.45, 30, 1, 1e-5};
    EXPECT_NEAR(built.model.evaluate(point).outputs[0] / exact_outputs(built, point)[0], 1, 0.1);
  }

  TEST(LearnedOutputs, MeansOverAShapeWithAMovingKinkScaleWithTheLoads)
  {
    BuiltProblem built(bracket({"Mesh/Map=x + 0.3*max(x - c, 0), y", "Material/Young modulus=7e10",
                                "Outputs=sag = mean(u_y); usual = mean(von_mises)"}));
    ASSERT_TRUE(is_learned(built.model, 0) && is_learned(built.model, 1));
    EXPECT_THAT(built.model.evaluate({1, 0, 0, 0}).outputs, testing::Each(0));
    const Vector point = {0.8, 9e4, -3e4, 5e-7}, exact = exact_outputs(built, point);
    for (std::size_t k = 0; k < exact.size(); ++k)
      EXPECT_NEAR(built.model.evaluate(point).outputs[k] / exact[k], 1, 0.25) << k;

    // The fixed value is 1e11 times smaller than the tractions as a number, but not in effect.
    const Vector moved = {0.8, 0, 0, 1e-6};
    EXPECT_NEAR(built.model.evaluate(moved).outputs[1] / exact_outputs(built, moved)[1], 1, 0.6);
  }

  TEST(LearnedOutputs, AnInclusionThatCannotMoveLeavesNothingToLearn)
  {
    for (const char *seed : {"Seed=1", "Seed=2", "Seed=9"})
      {
        BuiltProblem built(bracket(
          {"Parameters=c in [1, 1]; F in [-1e5, 1e5]; G in [0, 1e5]; d in [-1e-6, 1e-6]", seed}));
        const Vector point = {1, 9e4, 3e4, -5e-7}, exact = exact_outputs(built, point);
        for (std::size_t k = 0; k < exact.size(); ++k)
          EXPECT_NEAR(built.model.evaluate(point).outputs[k] / exact[k], 1, 1e-5) << k;
      }
  }

  TEST(LearnedOutputs, AStoredModelGoesOnAsItIsAndGainsFactorsWhenTrainedAfresh)
  {
    const CommonFolder          folder;
    const std::filesystem::path path = folder.path / "version-1-network.ersatz";
    const Communicator          ranks(MPI_COMM_WORLD);
    ranks.throw_together([&] {
      for (const char *name : {"version-1-network.ersatz", "version-1-network.basis"})
        if (ranks.rank() == 0)
          std::filesystem::copy(source_folder / "tests/model/stored" / name, folder.path);
    });

    // At T = 3, the two layers in series conduct 3 / (0.5 / 2 + 0.5 / 1).
    BuiltModel built(path, MPI_COMM_WORLD);
    const auto flow = [&](double T) {
      return built.reduction.model.evaluate({2, 0.5, T}).outputs[0];
    };
    built.train(true);
    EXPECT_NEAR(flow(3), 4, 0.4);
    EXPECT_NE(flow(3), 2 * flow(1.5));
    built.train();
    EXPECT_NEAR(flow(3), 4, 0.4);
    EXPECT_EQ(flow(3), 2 * flow(1.5));
  }
} // namespace ersatz::tests
