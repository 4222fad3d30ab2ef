// Ranks: 1 3
#include "support/refusal.h"
#include "support/thermal_block.h"

namespace ersatz::tests
{
  namespace
  {
    /// Two layers between the values g and 0.
    ThermalBlock
    layers()
    {
      ThermalBlock block;
      block.n_blocks_y = 1;
      block.parameters = "k[2] in [0.1, 10] log; g in [-1, 300]";
      block.source     = "";
      block.left_value = "g";
      return block;
    }
  } // namespace

  TEST(AffineSystem, LayersInSeriesMatchTheClosedForm)
  {
    const auto   system   = layers().make();
    const Vector point    = {3, 1, 8};
    const Vector solution = system->solve(point);
    for (std::size_t i = 0; i < solution.size(); ++i)
      {
        const double x = system->layout().nodes(i, 0);
        EXPECT_NEAR(solution[i], x < 0.5 ? 8 - 4 * x : 12 * (1 - x), 1e-12);
      }
    EXPECT_THAT(system->compute_outputs(point, solution),
                testing::Pointwise(testing::DoubleNear(1e-12), {5., 6.}));
    EXPECT_NEAR(system->energy_norms(point, solution, solution).first, std::sqrt(96.), 1e-11);
  }

  TEST(AffineSystem, TheComplianceConvergesToTheTorsionConstantOfASquare)
  {
    ThermalBlock block;
    block.n_cells       = 32;
    const auto   system = block.make();
    const Vector point  = {2, 2, 2, 2};
    EXPECT_NEAR(system->compute_outputs(point, system->solve(point))[2], 0.0351443 / 2, 4e-5);
  }

  TEST(AffineSystem, LiftingsAreHarmonicAndZeroOrRepeatedOnesDoNoHarm)
  {
    const auto system = layers().make();
    Vector     left;
    for (std::size_t i = 0; i < system->fixed().size(); ++i)
      left.push_back(system->layout().nodes(i, 0) < 0.9 ? 2 : 0);
    system->add_fixed_values(1, Vector(left.size()));
    system->add_fixed_values(1, left);

    ASSERT_EQ(system->liftings().size(), 2u);
    const Vector solution = system->solve({1, 1, 3});
    for (std::size_t i = 0; i < left.size(); ++i)
      {
        const double x = system->layout().nodes(i, 0);
        EXPECT_NEAR(system->liftings()[0].vector[i], 1 - x, 1e-13);
        EXPECT_NEAR(system->liftings()[1].vector[i], 2 * (1 - x), 1e-13);
        EXPECT_NEAR(solution[i], 5 * (1 - x), 1e-12);
      }
  }

  TEST(AffineSystem, AnAddedConstantDoesNotChangeTheNormWhereConstantsAreIgnored)
  {
    for (const bool convects : {false, true})
      {
        const auto system = layers().make();
        if (convects)
          system->add_operator(1, matrix_from(system->operators()[0].matrix.partition(),
                                              {{6, {{6, 1.}}}, {12, {{12, 1.}}}}));
        system->ignore_constants();
        Vector field;
        for (std::size_t i = 0; i < system->fixed().size(); ++i)
          field.push_back(273 + system->layout().nodes(i, 0));
        EXPECT_NEAR(system->energy_norms({2, 2, 0}, field, field).second,
                    std::sqrt(convects ? 2.125 : 2), 1e-10);
      }
  }

  TEST(AffineSystem, ProjectedOutputsAgreeWithThoseOfTheSolution)
  {
    const auto   system   = ThermalBlock().make();
    const Vector point    = {1, 2, 3, 4};
    const Vector solution = system->solve(point);
    const Vector outputs  = system->compute_outputs(point, solution);
    for (std::size_t i = 0; i < outputs.size(); ++i)
      EXPECT_NEAR(system->project_output(i, as_row(solution), {}).quantities[0][0].functional[0],
                  outputs[i], 1e-15);
  }

  TEST(AffineSystem, TermsThatAreNotFiniteAreRefusedOnAllRanks)
  {
    ThermalBlock block = layers();
    block.source       = "1/g";
    const auto system  = block.make();
    EXPECT_THAT([&] { (void)system->solve({1, 1, 0}); }, is_refused_with("inf", "g = 0"));

    Vector load(system->fixed().size());
    if (system->partition().communicator.rank() == 0)
      load[0] = std::nan("");
    EXPECT_THAT([&] { system->add_load(1, load); }, is_refused_with("a load", "not finite"));
  }
} // namespace ersatz::tests
