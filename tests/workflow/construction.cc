#include "model/construction/box_bounds.h"
#include "model/construction/least_energy.h"
#include "support/refusal.h"
#include "workflow/built_problem.h"

#include <ersatz/base/dense_algebra.h>
#include <ersatz/model/construction.h>
#include <ersatz/model/field_networks.h>
#include <ersatz/model/model_contents.h>
#include <ersatz/parameters/formula_program.h>
#include <ersatz/reduced/reduced_model.h>

namespace ersatz::tests
{
  namespace
  {
    const Settings block = {"Parameters=k[4] in [0.1, 1]", "Reduced basis/Tolerance=1e-7",
                            "Reduced basis/Training points=1000",
                            "Mesh/Arguments=6, 6 : 0, 0 : 1, 1 : true"};

    const Settings plane_strain =
      block + Settings{"Physics=plane strain",
                       "Parameters=E in [7e10, 2.1e11]; nu in [0.2, 0.4]; t in [1e5, 1e7] log",
                       "Outputs=work = compliance",
                       "Material/Conductivity=",
                       "Loads/Source=",
                       "Boundary/Value=",
                       "Material/Young modulus=E",
                       "Material/Poisson ratio=nu",
                       "Boundary/Displacement=0: 0, 0",
                       "Boundary/Traction=1: 1e6, -t"};

    const Settings two_materials = {"Material/Conductivity=if(x < 0.5, k, 1)",
                                    "Mesh/Arguments=6, 6 : 0, 0 : 1, 1 : true"};

    const Settings triangles = {"Mesh/Generator=subdivided_hyper_rectangle_with_simplices",
                                "Mesh/Arguments=4, 4 : 0, 0 : 1, 1 : false"};

    Model
    constructed(const Model &model, double epsilon, std::optional<std::size_t> basis_size = {})
    {
      return construct(model, {epsilon, basis_size});
    }

    double
    n_weights(const Model &model, double epsilon, std::size_t basis_size)
    {
      return static_cast<double>(
        constructed(model, epsilon, basis_size).contents().network->n_weights());
    }

    Matrix
    points_and_corners(const BuiltProblem &built, std::size_t n_points)
    {
      Matrix points = built.fresh_points(n_points);
      points.append_rows(corner_points(built.model.space(), 64, 1));
      return points;
    }

    /// The energy norms of the error of @p coefficients, and of @p reference, which is a field.
    std::pair<double, double>
    distance(BuiltProblem &built,
             const Vector &point,
             const double *coefficients,
             const Vector &reference)
    {
      const Matrix &basis = built.loaded.reduction.basis;
      Vector        error = reference;
      multiply({coefficients, 1, basis.n_rows()}, basis, as_row(error), 1, -1);
      return built.loaded.simulation.model->energy_norms(point, error, reference);
    }

    /// Holds the guarantee and the predicted size of a network for @p epsilon against the truth.
    ConstructionPlan
    expect_guarantee(BuiltProblem &built, double epsilon, std::size_t n_points = 40)
    {
      const Construction     construction(built.model, {epsilon, {}});
      const ConstructionPlan plan  = construction.plan();
      const Model            model = construction.build();
      EXPECT_LE(model.contents().network->n_weights(), plan.n_weights);

      const Matrix points = points_and_corners(built, n_points);
      const Matrix given  = field_coefficients(model, points, by(Method::network));
      const Matrix fields = product(model.contents().reduced->solve(points, plan.basis_size),
                                    built.loaded.reduction.basis);
      Vector       errors, norms;
      for (std::size_t i = 0; i < points.n_rows(); ++i)
        {
          const auto [error, norm] = distance(built, {points.row(i), points.row(i + 1)},
                                              given.row(i), {fields.row(i), fields.row(i + 1)});
          errors.push_back(error);
          norms.push_back(norm);
        }
      const double largest = *std::max_element(norms.begin(), norms.end());
      for (std::size_t i = 0; i < errors.size(); ++i)
        EXPECT_LE(errors[i],
                  epsilon / 2 * (plan.guarantee.is_relative_to_largest ? largest : norms[i]));
      return plan;
    }

    /// The bounds that the guarantee rests on must hold at every point.
    void
    expect_norms_above_the_proved_one(const Model &model)
    {
      const ReducedModel                 &reduced = *model.contents().reduced;
      const construction::TruncatedSystem system(model, model.basis_size());
      Matrix                              points = corner_points(model.space(), 64, 1);
      points.append_rows(random_points(model.space(), 100, 1));
      const Matrix least        = evaluate({construction::least_energy(model, system)}, points);
      const Matrix solutions    = reduced.solve(points, system.size);
      const auto   certificates = reduced.certify(points, solutions);
      const auto   scale        = find_scale(model, system, construction::ScaleSearch::sharp);
      for (std::size_t i = 0; i < points.n_rows(); ++i)
        {
          const double    norm = certificates[i].norm;
          const ConstView own =
            solutions.view().rows(i, 1).columns(reduced.n_liftings(), system.size);
          ASSERT_LE(least(i, 0), 1.001 * norm * norm) << "point " << i;
          ASSERT_LE(scale.norm, norm) << "point " << i;
          ASSERT_LE(construction::frobenius_norm(own), scale.coefficient_ratio * norm)
            << "point " << i;
        }
    }

    void
    expect_epsilon_against_finite_elements(const Settings &settings)
    {
      BuiltProblem        built(plate(settings));
      const Matrix        points = points_and_corners(built, 1000);
      std::vector<Vector> solutions;
      for (std::size_t i = 0; i < points.n_rows(); ++i)
        solutions.push_back(
          built.loaded.simulation.model->solve({points.row(i), points.row(i + 1)}));
      for (const double epsilon : {1e-2, 1e-4, 1e-6})
        {
          const ConstructionPlan plan = expect_guarantee(built, epsilon);
          EXPECT_TRUE(plan.reached_tolerance);
          EXPECT_FALSE(plan.guarantee.is_relative_to_largest);
          EXPECT_FALSE(
            Construction(built.model, {epsilon, plan.basis_size - 1}).plan().reached_tolerance);
          const Matrix given =
            field_coefficients(constructed(built.model, epsilon), points, by(Method::network));
          for (std::size_t i = 0; i < points.n_rows(); ++i)
            {
              const auto [error, norm] =
                distance(built, {points.row(i), points.row(i + 1)}, given.row(i), solutions[i]);
              ASSERT_LE(error, epsilon * norm) << "epsilon " << epsilon << ", point " << i;
            }
        }
    }

    /// Holds both theorems' networks against the model's own field.
    void
    expect_field_networks_to_agree(const Settings &settings)
    {
      const BuiltProblem  built(plate(settings));
      const Model         model = constructed(built.model, 1e-3);
      const FieldBasis    field(basis_path(built.path), model);
      const relu::Network nodal      = nodal_network(model, field),
                          anywhere   = field_network(model, field);
      const Matrix      points       = built.fresh_points(2);
      const std::size_t n_components = field.n_components();
      for (std::size_t i = 0; i < points.n_rows(); ++i)
        {
          const Vector point(points.row(i), points.row(i + 1));
          const Vector expected  = field.evaluate(point, by(Method::network));
          const auto [low, high] = std::minmax_element(expected.begin(), expected.end());
          const double tolerance = 1e-4 * (*high - *low);
          const Matrix values    = nodal.evaluate(as_row(point));
          EXPECT_THAT(Vector(values.row(0), values.row(1)),
                      testing::Pointwise(testing::DoubleNear(tolerance), expected));

          const Vector shares = {0.5, 0.125, 0.375};
          for (const auto &triangle : field.triangles())
            {
              Vector input = point, value(n_components);
              input.resize(point.size() + 2);
              for (std::size_t a = 0; a < 3; ++a)
                {
                  for (std::size_t d = 0; d < 2; ++d)
                    input[point.size() + d] += shares[a] * field.nodes()(triangle[a], d);
                  for (std::size_t c = 0; c < n_components; ++c)
                    value[c] += shares[a] * expected[triangle[a] * n_components + c];
                }
              const Matrix given = anywhere.evaluate(as_row(input));
              ASSERT_THAT(Vector(given.row(0), given.row(1)),
                          testing::Pointwise(testing::DoubleNear(tolerance), value));
            }
        }
    }
  } // namespace

  TEST(Construction, ThermalBlockIsWithinEpsilonAtFreshPointsAndCorners)
  {
    expect_epsilon_against_finite_elements(block);
  }

  TEST(Construction, PlaneStrainIsWithinEpsilonAtFreshPointsAndCorners)
  {
    expect_epsilon_against_finite_elements(plane_strain);
  }

  TEST(Construction, GuaranteeHoldsWithLiftingsConvectionAndSmoothFunctions)
  {
    for (const Settings &settings :
         {Settings{"Parameters=k in [0.5, 4]; T in [320, 400]", "Loads/Source=0",
                   "Boundary/Value=0: 300; 2: 300 + (T - 300)*x"},
          Settings{"Parameters=k in [0.5, 4]; h in [1, 20]; T in [280, 300]",
                   "Boundary/Value=", "Boundary/Convection=1, 3: h, T"},
          Settings{"Parameters=k in [0.5, 4]; h in [1, 20]; g in [2, 10]", "Boundary/Value=",
                   "Loads/Source=0", "Boundary/Convection=1: h, 290; 0, 2: g, 350"},
          Settings{"Parameters=k in [0.5, 4]; h in [1, 20]", "Loads/Source=0",
                   "Boundary/Value=0: 350", "Boundary/Convection=1: h, 290"},
          Settings{"Parameters=k in [-1, 1]; c in [0, 5]", "Material/Reaction=c",
                   "Material/Conductivity=if(x < 0.5, exp(k), 1)"}})
      {
        SCOPED_TRACE(settings[0]);
        BuiltProblem built(plate(two_materials + settings));
        EXPECT_FALSE(expect_guarantee(built, 1e-3).guarantee.is_relative_to_largest);
      }
  }

  TEST(Construction, LoadsThatCannotVanishGetAGuaranteeRelativeToEachSolution)
  {
    const auto wall = [](const std::string &parameters, const Settings &more) {
      return two_materials +
             Settings{"Parameters=k in [0.5, 4]; " + parameters, "Loads/Source=0",
                      "Boundary/Value=0: T0", "Boundary/Convection=1: h, 290"} +
             more;
    };
    for (const Settings &settings :
         {wall("T0 in [300, 400]; h in [1, 20]", {}),
          wall("T0 in [300, 400]; h in [0.5, 100] log; Ta in [250, 295]",
               {"Boundary/Convection=1, 2: h, Ta"}),
          wall("T0 in [300, 400]; h in [0, 20]",
               {"Boundary/Value=0: T0; 1: 280", "Boundary/Convection=2: h, 290"}),
          wall("T0 in [200, 280]; h in [0, 20]", {"Boundary/Flux=1: 100"}),
          wall("T0 in [300, 400]; a in [0, 3]",
               {"Material/Conductivity=k + 9*cos(a)^2, k + 9*sin(a)^2, 9*sin(a)*cos(a)",
                "Boundary/Value=0: T0; 1: 280", "Boundary/Convection="})})
      {
        SCOPED_TRACE(settings[2]);
        BuiltProblem built(plate(settings));
        EXPECT_FALSE(expect_guarantee(built, 1e-2, 10).guarantee.is_relative_to_largest);
        expect_norms_above_the_proved_one(built.model);
      }

    // Here the wall can be as warm as the air.
    const BuiltProblem built(plate(wall("T0 in [280, 400]; h in [1, 20]", {})));
    EXPECT_TRUE(Construction(built.model, {1e-3, {}}).plan().guarantee.is_relative_to_largest);
  }

  TEST(Construction, WhereRoundingForbidsTheGuaranteeTheWeakerOneIsOffered)
  {
    const BuiltProblem  built(plate(
       two_materials + Settings{"Parameters=k in [0.5, 4]; q in [1e-6, 1] log", "Loads/Source=q",
                               "Boundary/Value=0: 0", "Reduced basis/Tolerance=1e-10"}));
    ConstructionOptions options = {1e-8, {}};
    EXPECT_THAT([&] { Construction(built.model, options); },
                is_refused_with("--relative-to-largest"));
    options.is_relative_to_largest = true;
    EXPECT_TRUE(Construction(built.model, options).plan().guarantee.is_relative_to_largest);
  }

  TEST(Construction, LoadsThatCanVanishGetAGuaranteeRelativeToTheLargestSolution)
  {
    BuiltProblem built(
      plate(two_materials + Settings{"Parameters=k in [0.5, 4]; q in [-1, 3]", "Loads/Source=q"}));
    EXPECT_TRUE(expect_guarantee(built, 1e-3).guarantee.is_relative_to_largest);
    EXPECT_THAT(constructed_surrogate(constructed(built.model, 1e-3)).describe_guarantee(),
                testing::HasSubstr("largest solution"));
  }

  TEST(Construction, WeightsGrowAsNCubedAndAsAPowerOfTheLogarithm)
  {
    const BuiltProblem built(plate(block));
    EXPECT_LE(n_weights(built.model, 1e-3, 12), 8 * n_weights(built.model, 1e-3, 6));
    EXPECT_LE(n_weights(built.model, 1e-4, 6), 4 * n_weights(built.model, 1e-2, 6));
    EXPECT_LE(n_weights(built.model, 1e-8, 6), 4 * n_weights(built.model, 1e-4, 6));

    const double predicted = Construction(built.model, {1e-3, 12}).plan().n_weights;
    EXPECT_NEAR(n_weights(built.model, 1e-3, 12), predicted, 0.02 * predicted);
  }

  TEST(Construction, WeightsGrowAtMostLinearlyWithTheParameters)
  {
    Vector weights;
    for (const std::string p : {"4", "16"})
      {
        const BuiltProblem built(plate(
          {"Parameters=k[" + p + "] in [0.1, 1]", "Material/Conductivity=k[floor(" + p + "*x)]",
           "Mesh/Arguments=16, 4 : 0, 0 : 1, 1 : true", "Reduced basis/Tolerance=0",
           "Reduced basis/Maximum size=4"}));
        weights.push_back(n_weights(built.model, 1e-3, 4));
      }
    EXPECT_LE(weights[1], 4 * weights[0]);
  }

  TEST(Construction, SavedModelAnswersWithBoundsAndGradients)
  {
    BuiltProblem built(
      plate(two_materials + Settings{"Parameters=k in [0.5, 4]; q in [1, 3]", "Loads/Source=q"}));
    constructed(built.model, 1e-3).save(built.path);
    BuiltModel   reloaded(built.path, MPI_COMM_WORLD);
    CheckOptions options;
    options.n_samples        = 5;
    const MethodCheck report = *reloaded.check(options).network;
    EXPECT_LE(report.max_energy_error, 1e-3);
    EXPECT_EQ(report.coverage, 1);

    const Matrix points = built.fresh_points(1);
    Matrix       given(1, 4), expected(1, 4);
    AnswerViews  answers;
    answers.gradients = given;
    reloaded.reduction.model.evaluate_into(points, answers, by(Method::network));
    answers.gradients = expected;
    built.model.evaluate_into(points, answers);
    for (std::size_t j = 0; j < 4; ++j)
      EXPECT_NEAR(given(0, j), expected(0, j), 0.02 * std::abs(expected(0, j)));
  }

  TEST(Construction, RefusalsSayWhatWouldDo)
  {
    const BuiltProblem built(plate(block));
    const auto         planning = [&](const ConstructionOptions &options) {
      return [&built, options] { Construction(built.model, options); };
    };
    EXPECT_THAT(planning({0, {}}), is_refused_with("above 0"));
    EXPECT_THAT(planning({1e-3, 400}), is_refused_with("not 400"));
    EXPECT_THAT(planning({1e-6, {}, 4e7}), is_refused_with("would fit", "so would epsilon"));
    EXPECT_FALSE(Construction(built.model, {1e-6, 3}).plan().reached_tolerance);
    EXPECT_GT(Construction(built.model, {1e-15, {}}).plan().guarantee.error, 1e-12);

    const BuiltProblem stiff(
      plate(two_materials + Settings{"Parameters=k in [1e-4, 1e4] log", "Loads/Source=0",
                                     "Boundary/Value=0: 0", "Boundary/Flux=1: 1"}));
    EXPECT_THAT([&] { constructed(stiff.model, 1e-4); }, is_refused_with("double precision"));
  }

  TEST(FieldNetworks, AgreeWithTheFieldOfDiffusionWithLiftings)
  {
    expect_field_networks_to_agree(
      two_materials + triangles +
      Settings{"Parameters=k in [0.5, 4]; T in [320, 400]", "Boundary/Value=T + k*k*x*y"});
  }

  TEST(FieldNetworks, AgreeWithTheFieldOfAStretchedElasticBody)
  {
    expect_field_networks_to_agree(
      plane_strain + Settings{"Parameters=L in [1, 1.5]", "Mesh/Map=L*x, y",
                              "Mesh/Arguments=3, 3 : 0, 0 : 1, 1 : true",
                              "Material/Young modulus=2e11", "Material/Poisson ratio=0.3",
                              "Boundary/Traction=1: 1e6, -1e5"});
  }
} // namespace ersatz::tests
