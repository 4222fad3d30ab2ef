#include "basis/true_errors.h"
#include "model/model_file.h"
#include "support/files.h"
#include "support/refusal.h"

#include <ersatz/base/slices.h>
#include <ersatz/model/field_basis.h>

namespace ersatz::tests
{
  namespace
  {
    using Kind = ReducedOutput::Kind;

    /// Two layers whose coefficients, load, fixed value and one output are curved functions.
    std::unique_ptr<AffineSystem>
    curved_system()
    {
      const auto           plain = ThermalBlock{12, 2, 2, "k[4] in [1, 2]", "1", "1"}.make();
      const ParameterSpace space("a in [0.01, 1] log; b in [0, 6]; g in [1, 3]");
      const auto formula = [&](const char *text) { return parse_formula(text, space.symbols()); };
      auto       system =
        std::make_unique<AffineSystem>(space, plain->inner_product().partition(), plain->fixed(),
                                       plain->layout(), SolverOptions());
      const char *coefficients[] = {"1.1 + a*sin(b)", "1", "exp(a)", "g"};
      for (std::size_t q = 0; q < 4; ++q)
        system->add_operator(formula(coefficients[q]), plain->operators()[q].matrix);
      system->add_load(formula("8*cos(b)"), plain->loads()[0].vector);
      system->add_fixed_values(formula("g^2"), plain->liftings()[0].vector);

      Output mixed               = plain->outputs()[0];
      mixed.terms[0].coefficient = formula("2 + a*g");
      mixed.terms[0].constant    = 3;
      mixed.terms.push_back(plain->outputs()[1].terms[0]);
      mixed.terms[1].coefficient = formula("b");
      system->add_output(mixed);
      system->add_output(plain->outputs()[1]);
      return system;
    }

    /// Slopes along x and y in each cell, as the sites of an output of @p kind.
    ReducedOutput
    slope_output(Kind kind, const Matrix &basis)
    {
      ReducedOutput output{"slope", kind, {}, 2, {}, 0};
      for (std::size_t node = 0; node < 12 * 13; ++node)
        if (node % 13 < 12)
          {
            for (const std::size_t other : {node + 1, node + 13})
              {
                QuantityTerm term{12 * Formula::parameter(2), column(basis, other), 0};
                for (std::size_t m = 0; m < basis.n_rows(); ++m)
                  term.functional[m] -= basis(m, node);
                output.quantities.push_back({term});
              }
            if (kind == Kind::weighted_sum)
              output.site_weights.push_back((1 + Formula::parameter(0)) / 144);
          }
      return output;
    }

    /// The model of curved_system() with a poor network, and the largest and the mean slope.
    Reduction
    reduce_with_slopes(AffineSystem &system, unsigned int size)
    {
      Reduction     reduction = reduce(system, without_network(size));
      ModelContents contents  = reduction.model.contents();
      auto          operators = std::make_shared<ReducedOperators>(contents.reduced->operators());
      for (const Kind kind : {Kind::maximum, Kind::weighted_sum})
        {
          contents.outputs.push_back(slope_output(kind, reduction.basis));
          operators->outputs.emplace_back();
        }
      contents.reduced = std::make_shared<ReducedModel>(operators);
      reduction.model  = Model(std::move(contents));
      return reduction;
    }

    void
    expect_gradients_match_differences(const Model      &model,
                                       const Matrix     &points,
                                       EvaluationOptions options)
    {
      const std::size_t n_outputs = model.output_names().size(), n_parameters = points.n_columns();
      Matrix            gradients(points.n_rows(), n_outputs * n_parameters);
      AnswerViews       views;
      views.gradients = gradients;
      model.evaluate_into(points, views, options);

      options.extrapolate = true;
      for (std::size_t i = 0; i < points.n_rows(); ++i)
        for (std::size_t j = 0; j < n_parameters; ++j)
          {
            Vector above(points.row(i), points.row(i + 1)), below = above;
            above[j] += 1e-6;
            below[j] -= 1e-6;
            const Vector high = model.evaluate(above, options).outputs;
            const Vector low  = model.evaluate(below, options).outputs;
            for (std::size_t k = 0; k < n_outputs; ++k)
              EXPECT_NEAR(gradients(i, k * n_parameters + j), (high[k] - low[k]) / 2e-6,
                          1e-7 * (1 + std::abs(high[k])))
                << "output " << k << ", parameter " << j;
          }
    }
  } // namespace

  TEST(Answers, GradientsOfAllKindsOfOutputMatchCentralDifferences)
  {
    const auto system    = curved_system();
    Reduction  reduction = reduce_with_slopes(*system, 3);
    fit_linear_network(reduction);
    ASSERT_TRUE(reduction.model.contents().reduced->operators().outputs[0].dual);
    for (const std::size_t n_points : {1, 35})
      for (const Method method : {Method::reduced, Method::network})
        for (const bool corrected : {false, true})
          {
            EvaluationOptions options;
            options.method          = method;
            options.dual_correction = corrected;
            expect_gradients_match_differences(
              reduction.model, random_points(system->space(), n_points, 3), options);
          }
  }

  TEST(Answers, GradientsOfMoreOutputsThanParametersMatchCentralDifferences)
  {
    const auto system = curved_system();
    for (std::uint32_t node = 40; node < 110; ++node)
      system->add_output({"node" + std::to_string(node), Kind::linear, {{2, {node}, {1.}}}});
    for (const unsigned int size : {4, 14})
      {
        const Model model = reduce_with_slopes(*system, size).model;
        for (const std::size_t n_points : {1, 18})
          expect_gradients_match_differences(model, random_points(system->space(), n_points, 3),
                                             {});
      }
  }

  TEST(Answers, ManyOutputsAreTheFieldsValuesInRowsAndInColumns)
  {
    const auto        system  = curved_system();
    const std::size_t n_nodes = 149;
    for (std::uint32_t node = 0; node < n_nodes; ++node)
      system->add_output({"node" + std::to_string(node), Kind::linear, {{2, {node}, {1.}, 3}}});
    const Reduction   reduction = reduce_with_slopes(*system, 6);
    const std::size_t n_outputs = reduction.model.output_names().size();
    for (const std::size_t n_points : {1, 43})
      for (const bool bounds : {false, true})
        {
          const Matrix      points = random_points(system->space(), n_points, 3);
          EvaluationOptions options;
          options.bounds        = bounds;
          const Answers in_rows = reduction.model.evaluate_batch(points, options);

          Matrix      values(n_outputs, n_points), limits(n_outputs, n_points);
          Matrix      coefficients(n_points, reduction.model.n_coefficients());
          AnswerViews views;
          views.outputs       = values.view().transposed();
          views.output_bounds = limits.view().transposed();
          views.coefficients  = coefficients;
          reduction.model.evaluate_into(points, views, options);

          const Matrix fields = product(coefficients, reduction.basis);
          for (std::size_t i = 0; i < n_points; ++i)
            {
              EXPECT_EQ(row_of(in_rows.outputs, i), column(values, i));
              EXPECT_TRUE(!bounds || row_of(in_rows.output_bounds, i) == column(limits, i));
              for (std::size_t node = 0; node < n_nodes; ++node)
                ASSERT_NEAR(in_rows.outputs(i, 2 + node), 2 * (fields(i, node) + 3), 1e-12);
            }
        }
  }

  TEST(Answers, AFunctionalThatDependsOnParametersIsCorrectedAndBounded)
  {
    const auto       system    = curved_system();
    const Reduction  reduction = reduce(*system, without_network());
    const TrueErrors truth(*system, reduction, fresh_points(system->space(), 30));
    truth.expect_covered();
    EXPECT_LT(median(column(truth.answers.output_bounds, 0)), 1e-5);
  }

  TEST(Answers, EstimatesOfMaximaAndSumsCoverTheirErrorsWithoutBeingAbsurd)
  {
    const auto    system  = curved_system();
    const Matrix  points  = random_points(system->space(), 200, 8);
    const Answers exact   = reduce_with_slopes(*system, 500).model.evaluate_batch(points);
    const Model   coarse  = reduce_with_slopes(*system, 7).model;
    const Answers answers = coarse.evaluate_batch(points);
    for (const std::size_t k : {2, 3})
      {
        EXPECT_FALSE(coarse.is_certified(k));
        Vector errors, estimates = column(answers.output_bounds, k);
        for (std::size_t i = 0; i < points.n_rows(); ++i)
          {
            errors.push_back(std::abs(answers.outputs(i, k) - exact.outputs(i, k)));
            EXPECT_LE(errors[i], estimates[i]);
          }
        EXPECT_LT(median(estimates), (k == 2 ? 50 : 500) * median(errors));
      }
  }

  TEST(Answers, AReloadedModelGivesTheSameBits)
  {
    const ScratchFolder folder;
    const auto          system = curved_system();
    const Model         model  = reduce_with_slopes(*system, 8).model;
    model.save(folder.path / "a.ersatz");
    const Matrix  points = fresh_points(system->space(), 40);
    const Answers before = model.evaluate_batch(points);
    const Answers after  = Model::load(folder.path / "a.ersatz").evaluate_batch(points);
    EXPECT_EQ(before.error_bounds, after.error_bounds);
    for (std::size_t k = 0; k < 4; ++k)
      {
        EXPECT_EQ(column(before.outputs, k), column(after.outputs, k));
        EXPECT_EQ(column(before.output_bounds, k), column(after.output_bounds, k));
      }
  }

  TEST(Answers, ARowGetsTheSameBitsInAnyBatchOnAnyNumberOfThreads)
  {
    const auto        system = curved_system();
    const Model       model  = reduce(*system, without_network()).model;
    const Matrix      points = random_points(system->space(), 1500, 2);
    EvaluationOptions options;
    options.n_threads   = 3;
    const Answers whole = model.evaluate_batch(points, options);
    const Answers part  = model.evaluate_batch(points.view().rows(1021, 7));
    for (std::size_t i = 0; i < 7; ++i)
      {
        EXPECT_EQ(part.outputs(i, 0), whole.outputs(1021 + i, 0));
        EXPECT_EQ(part.output_bounds(i, 0), whole.output_bounds(1021 + i, 0));
        const Answer single = model.evaluate({points.row(i), points.row(i + 1)});
        EXPECT_NEAR(single.outputs[0], whole.outputs(i, 0), 1e-11);
        EXPECT_NEAR(single.error_bound / whole.error_bounds[i], 1, 1e-6);
      }
  }

  TEST(Answers, OnePointGetsTheSameBitsWithAndWithoutBounds)
  {
    const auto system = curved_system();
    for (const unsigned int size : {5, 14})
      {
        const Model       model  = reduce_with_slopes(*system, size).model;
        const Matrix      points = fresh_points(system->space(), 10);
        EvaluationOptions with, without;
        with.dual_correction = without.dual_correction = without.bounds = false;
        for (std::size_t i = 0; i < points.n_rows(); ++i)
          {
            const Vector point(points.row(i), points.row(i + 1));
            EXPECT_EQ(model.evaluate(point, without).outputs, model.evaluate(point, with).outputs);
          }
        EXPECT_THAT(
          [&] {
            return model.evaluate({0.5, 7, 2}, without);
          },
          is_refused_with("\"b\" is 7"));
      }
  }

  TEST(Answers, AModelOpenedWithItsLeadingRowsHasTheSameOutputsAndWiderBounds)
  {
    const ScratchFolder folder;
    const auto          system = ThermalBlock{18, 3, 3, "k[9] in [0.1, 1.1]"}.make();
    const Model         model  = reduce(*system, without_network(20)).model;
    model.save(folder.path / "a.ersatz");
    const Matrix  points = fresh_points(system->space(), 20);
    const Answers whole  = model.evaluate_batch(points);
    const Answers light =
      load_model(folder.path / "a.ersatz", ResidualRows::leading).evaluate_batch(points);
    EXPECT_EQ(column(light.outputs, 0), column(whole.outputs, 0));
    for (std::size_t i = 0; i < points.n_rows(); ++i)
      EXPECT_GT(light.error_bounds[i], whole.error_bounds[i]);
  }

  TEST(Answers, FieldsOfManyNodesAreTheSameForFewOrManyPointsOnAnyNumberOfThreads)
  {
    const ScratchFolder folder;
    const auto          system    = ThermalBlock{48}.make();
    const Reduction     reduction = reduce(*system, without_network(10));
    reduction.save(folder.path / "a.ersatz");
    const FieldBasis basis(folder.path / "a.basis", reduction.model);
    for (const std::size_t n_points : {1, 5, 450})
      {
        const Matrix points = random_points(system->space(), n_points, 1);
        const Matrix expected =
          product(field_coefficients(reduction.model, points, {}), reduction.basis);
        Matrix            alone(n_points, basis.n_nodes(), 7.0), together = alone;
        EvaluationOptions options;
        options.n_threads = 1;
        basis.evaluate_into(points, alone, options);
        options.n_threads = 3;
        basis.evaluate_into(points, together, options);
        EXPECT_TRUE(std::equal(alone.data(), alone.row(n_points), together.data()));
        EXPECT_TRUE(std::equal(alone.data(), alone.row(n_points), expected.data(),
                               [](double a, double b) { return std::abs(a - b) < 1e-14; }));
      }
  }

  TEST(Answers, ATolerancePicksTheNetworkExactlyWhereItsBoundMeetsIt)
  {
    const auto        system    = curved_system();
    Reduction         reduction = reduce(*system, without_network());
    const auto        network   = fit_linear_network(reduction);
    const Model      &model     = reduction.model;
    const Matrix      points    = random_points(system->space(), 700, 6);
    EvaluationOptions options;
    options.method           = Method::network;
    const Answers by_network = model.evaluate_batch(points, options);
    const Answers by_solve   = model.evaluate_batch(points);

    options.method.reset();
    options.tolerance   = median(by_network.error_bounds);
    const Answers mixed = model.evaluate_batch(points, options);
    for (std::size_t i = 0; i < points.n_rows(); ++i)
      {
        const Answers &expected =
          by_network.error_bounds[i] <= *options.tolerance ? by_network : by_solve;
        EXPECT_EQ(mixed.methods[i], expected.methods[i]);
        EXPECT_EQ(mixed.outputs(i, 0), expected.outputs(i, 0));
        EXPECT_EQ(mixed.error_bounds[i], expected.error_bounds[i]);
      }

    options.tolerance    = 1e-4;
    network->n_evaluated = 0;
    EXPECT_EQ(model.evaluate_batch(points, options).methods, by_solve.methods);
    EXPECT_EQ(network->n_evaluated, 0u);
  }

  TEST(Answers, ExtrapolationKeepsItsBoundsButNeedsCoercivity)
  {
    const auto        system    = ThermalBlock().make();
    const Reduction   reduction = reduce(*system, without_network());
    EvaluationOptions options;
    options.extrapolate = true;
    TrueErrors(*system, reduction, Matrix(as_row(Vector{0.001, 300, 1, 2})), options)
      .expect_covered();
    EXPECT_THAT(
      [&] {
        return reduction.model.evaluate({-1, 1, 1, 1}, options);
      },
      is_refused_with("k[0] = -1", "not coercive"));
  }
} // namespace ersatz::tests
