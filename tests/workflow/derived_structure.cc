// Ranks: 1 3
#include <ersatz/basis/reduce.h>
#include <ersatz/parameters/formula_program.h>
#include <ersatz/parameters/sampling.h>
#include <ersatz/system/affine_system.h>

#include "support/stated_problem.h"

#include <gmock/gmock.h>

#include <cmath>

namespace ersatz::tests
{
  namespace
  {
    const Settings heated = {"Material/Conductivity=1", "Loads/Source=1 + y", "Boundary/Value=0: 0",
                             "Outputs=mean = mean(u); flow = flux(boundary 0); work = compliance"};
    const Settings beam   = {"Physics=plane strain",
                             "Material/Young modulus=1",
                             "Material/Poisson ratio=0.3",
                             "Boundary/Displacement=0: 0, 0",
                             "Boundary/Pressure=3: 1",
                             "Outputs=tip = mean(u_y, 1); stress = value(stress_xx, 0.3, 0.9); "
                               "support = reaction(y, boundary 0)"};

    struct Case
    {
      Settings    settings;
      std::size_t n_terms;

      /// The least share of the true coercivity constant that the bound must reach.
      double sharpness;
    };

    std::vector<Case>
    separable_cases()
    {
      return {
        {heated + Settings{"Parameters=k[4] in [0.1, 10]",
                           "Material/Conductivity=0.01 + k[floor(2*x) + 2*floor(2*y)]"},
         4, 0.9},
        {heated + Settings{"Parameters=a in [0, 1]", "Material/Conductivity=a + 1 + floor(8*x)"}, 2,
         0.8},
        {heated + Settings{"Parameters=a in [-0.99, 0.99]; b in [-1, 1]",
                           "Material/Conductivity=2 + a*sin(5*x) + b*cos(7*x*y)"},
         3, 0.1},
        {heated + Settings{"Parameters=h in [0, 50]; c in [0, 9]; T in [0, 5]",
                           "Material/Reaction=c*x", "Boundary/Convection=1: h*y, T"},
         3, 0.5},
        {heated + Settings{"Parameters=h in [1, 50]; T in [280, 400]",
                           "Boundary/Value=", "Boundary/Convection=0: h, T; 1: 2, 300 + y"},
         2, 0.1},
        {heated + Settings{"Parameters=r in [1, 9]; s in [-0.9, 0.9]; g in [1, 2]",
                           "Material/Conductivity=r, 1, s*x", "Boundary/Value=0: g*y; 2: g^2*x"},
         3, 0.1},
        {heated + Settings{"Parameters=L in [0.5, 2]; H in [0.5, 2]", "Mesh/Map=L*x, H*y",
                           "Boundary/Convection=1, 3: 5, 1"},
         4, 0.3},
        {heated + Settings{"Parameters=L in [0.5, 2]; a in [-1, 1]",
                           "Mesh/Map=if(x < 0.5, L*x, L/2 + x - 0.5), y + a*x^2"},
         8, 0.1},
        {heated + Settings{"Mesh/Dimension=3", "Mesh/Refinements=2",
                           "Parameters=a in [-1, 1]; b in [-1, 1]", "Mesh/Map=x + a*y, y + b*z, z"},
         7, 0.2},
        {beam + Settings{"Parameters=E in [1e9, 2e11]; nu in [-0.3, 0.49]",
                         "Material/Young modulus=if(x < 0.5, E, 7e10)",
                         "Material/Poisson ratio=if(x < 0.5, nu, 0.3)"},
         3, 0.3},
        {beam +
           Settings{"Parameters=L in [0.7, 1.5]", "Mesh/Map=if(x < 0.5, L*x, L/2 + x - 0.5), y"},
         6, 0.1},
        {beam + Settings{"Parameters=L in [1, 3]; d in [0, 1]", "Mesh/Map=L*x, y",
                         "Boundary/Displacement=0: d*y, 0; 2: free, 0"},
         3, 0.1}};
    }

    Matrix
    test_points(const ParameterSpace &space)
    {
      Matrix points = corner_points(space, 4, 7);
      points.append_rows(random_points(space, 3, 7));
      return points;
    }

    Vector
    row(const Matrix &matrix, std::size_t index)
    {
      return {matrix.row(index), matrix.row(index) + matrix.n_columns()};
    }

    /// The least eigenvalue of A(y) against X, from above, by inverse iteration.
    double
    least_eigenvalue(AffineSystem &system, const Vector &point)
    {
      const Communicator &ranks = system.partition().communicator;
      Matrix              vector(1, system.fixed().size());
      for (std::size_t i = 0; i < vector.size(); ++i)
        vector(0, i) = std::sin(1e3 * static_cast<double>(system.layout().keys[i] % 1009));
      double quotient = 0;
      for (int step = 0; step < 25; ++step)
        {
          const Matrix load = system.inner_product().apply(vector);
          vector            = system.solve_homogeneous(point, load);
          const double square =
            dot_products(vector, system.inner_product().apply(vector), ranks)(0, 0);
          quotient = dot_products(vector, load, ranks)(0, 0) / square;
          for (std::size_t i = 0; i < vector.size(); ++i)
            vector(0, i) /= std::sqrt(square);
        }
      return quotient;
    }

    /// Builds a model without a network, and holds its answers against solves at fresh points.
    void
    expect_estimates_to_cover(const Settings &settings, double tolerance)
    {
      ProblemFile        file = stated_problem(settings + Settings{"Network/Train=false"});
      FiniteElementModel model(file.problem, MPI_COMM_WORLD);
      const Reduction    reduction = reduce(model, file.reduction);
      EXPECT_TRUE(reduction.reached_tolerance);

      const Matrix points   = random_points(model.space(), 50, 11);
      std::size_t  n_missed = 0;
      for (std::size_t s = 0; s < points.n_rows(); ++s)
        {
          const Vector point = row(points, s), solution = model.solve(point),
                       outputs = model.compute_outputs(point, solution);
          const Answer answer  = reduction.model.evaluate(point);
          Vector       error   = reduction.reconstruct(point);
          std::transform(error.begin(), error.end(), solution.begin(), error.begin(),
                         std::minus<>());
          const auto [of_error, of_solution] = model.energy_norms(point, error, solution);
          n_missed += of_error > answer.error_bound * of_solution ? 1 : 0;
          for (std::size_t i = 0; i < outputs.size(); ++i)
            {
              EXPECT_NEAR(answer.outputs[i], outputs[i], tolerance * std::abs(outputs[i]))
                << model.outputs()[i].name;
              n_missed +=
                std::abs(answer.outputs[i] - outputs[i]) > answer.output_bounds[i] ? 1 : 0;
            }
        }
      EXPECT_LE(n_missed, 1U);
    }
  } // namespace

  TEST(DerivedStructure, TheAffineSystemIsTheProblemAndItsCoercivityBoundHolds)
  {
    for (const auto &[settings, n_terms, sharpness] : separable_cases())
      {
        SCOPED_TRACE(testing::PrintToString(settings));
        FiniteElementModel model(stated_problem(settings).problem, MPI_COMM_WORLD);
        ASSERT_NE(model.affine_system(), nullptr) << model.why_not_affine();
        AffineSystem &system = *model.affine_system();
        EXPECT_LE(system.operators().size(), n_terms);
        EXPECT_EQ(system.interpolation_error(), 0);
        EXPECT_TRUE(system.coercivity().proved);

        const Matrix points = test_points(model.space());
        for (std::size_t s = 0; s < points.n_rows(); ++s)
          {
            const Vector point  = row(points, s),
                         exact  = model.compute_outputs(point, model.solve(point));
            const Vector affine = system.compute_outputs(point, system.solve(point));
            for (std::size_t i = 0; i < exact.size(); ++i)
              EXPECT_NEAR(affine[i], exact[i], 1e-9 * std::abs(exact[i]))
                << model.outputs()[i].name;

            const double truth = least_eigenvalue(system, point);
            EXPECT_THAT(evaluate(system.coercivity().lower, point) / truth,
                        testing::AllOf(testing::Le(1 + 1e-10), testing::Ge(sharpness)))
              << model.space().describe(point);
          }
      }
  }

  TEST(DerivedStructure, ANegativeConvectionOutsideTheRangeIsNotCalledCoercive)
  {
    FiniteElementModel model(
      stated_problem(heated + Settings{"Parameters=h in [0, 5]", "Boundary/Convection=1: h, 0"})
        .problem,
      MPI_COMM_WORLD);
    for (const Formula &formula :
         {model.affine_system()->coercivity().lower, model.admissibility()})
      {
        EXPECT_GT(evaluate(formula, {50}), 0);
        EXPECT_LE(evaluate(formula, {-2}), 0);
      }
  }

  TEST(DerivedStructure, WhatNeitherSeparatesNorInterpolatesSaysWhy)
  {
    const std::vector<std::pair<std::string, std::string>> cases = {
      {"if(x < a[0], 1, 2)", "jump that moves"},
      {"max(0.1, 3*sin(9*a[0]*x + 9*a[1]*y + 9*a[2]))", "interpolation"}};
    for (const auto &[conductivity, reason] : cases)
      {
        FiniteElementModel model(
          stated_problem(
            heated + Settings{"Parameters=a[3] in [0, 1]", "Material/Conductivity=" + conductivity})
            .problem,
          MPI_COMM_WORLD);
        EXPECT_EQ(model.affine_system(), nullptr);
        EXPECT_THAT(
          model.why_not_affine(),
          testing::AllOf(testing::HasSubstr("Material/Conductivity"), testing::HasSubstr(reason)));
      }
  }

  TEST(DerivedStructure, InterpolatedCoefficientsAndLoadsAreAccurateAndCovered)
  {
    expect_estimates_to_cover(heated + Settings{"Parameters=b in [-3, 3]",
                                                "Material/Conductivity=exp(b*x*y)",
                                                "Boundary/Value=0: sin(b*y)"},
                              1e-3);
    expect_estimates_to_cover(heated +
                                Settings{"Parameters=a in [0.2, 0.8]; k in [1, 5]",
                                         "Material/Conductivity=if(x < 0.5, k, 1)",
                                         "Loads/Source=exp(-((x - a)^2 + (y - 0.4)^2)/0.02)",
                                         "Outputs=hot = maximum(u); probe = value(u, 0.3, 0.4)"},
                              1e-3);
    expect_estimates_to_cover(
      heated + Settings{"Random fields=g = squared exponential(length=0.5, deviation=0.2, modes=2)",
                        "Material/Conductivity=exp(g)"},
      1e-3);
  }

  TEST(DerivedStructure, ATermThatIsOnlyRoundingDoesNotSpoilTheBound)
  {
    expect_estimates_to_cover(beam +
                                Settings{"Parameters=t in [0, 0.3]; L in [1, 2]",
                                         "Mesh/Map=cos(t)*L*x - sin(t)*y, sin(t)*L*x + cos(t)*y",
                                         "Outputs=tip = mean(u_y, 1)"},
                              1e-4);
  }

  TEST(DerivedStructure, AMaximumIsRightAtTheWorstCorner)
  {
    const ProblemFile file = stated_problem(
      {"Mesh/Refinements=4", "Parameters=q[9] in [0, 10]; k in [1, 4]; T in [3, 6]",
       "Material/Conductivity=k", "Loads/Source=q[floor(3*x) + 3*floor(3*y)]",
       "Boundary/Value=0: 0; 1: T", "Outputs=hot = maximum(u)", "Network/Train=false"});
    FiniteElementModel model(file.problem, MPI_COMM_WORLD);
    // The solution is 3 x + 5 x (1 - x), and the node nearest its peak is at x = 13/16.
    EXPECT_NEAR(reduce(model, file.reduction)
                  .model.evaluate({10, 10, 10, 10, 10, 10, 10, 10, 10, 1, 3})
                  .outputs[0],
                3.19921875, 1e-6);
  }

  TEST(DerivedStructure, ShapesThatDoNotSeparateAreAccurateAndCovered)
  {
    const Settings taper = {"Parameters=L in [1, 4]; a in [-0.5, 0.5]",
                            "Mesh/Map=L*x, y*(1 + a*x)"};
    expect_estimates_to_cover(heated + taper + Settings{"Boundary/Convection=*: 3, 1"}, 1e-3);
    expect_estimates_to_cover(beam + taper +
                                Settings{"Outputs=tip = mean(u_y, 1); peak = maximum(von_mises); "
                                         "mean = mean(von_mises); at = value(von_mises, 0.3, 0.9)"},
                              1e-3);
  }
} // namespace ersatz::tests
