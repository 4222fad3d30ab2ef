// Ranks: 1 3

#include "basis/assembly.h"
#include "basis/checkpoint/solve_memory.h"
#include "basis/true_errors.h"
#include "support/common_folder.h"

#include <ersatz/basis/checkpoint.h>

#include <fstream>

namespace ersatz::tests
{
  namespace
  {
    namespace fs = std::filesystem;

    /// It has a load, a lifting, and two outputs with duals.
    ThermalBlock
    small_wall()
    {
      ThermalBlock block;
      block.n_cells    = 8;
      block.parameters = "k[4] in [0.5, 2] log; g in [1, 3]";
      block.left_value = "g";
      return block;
    }

    /// One run of a build that saves at every chance, and counts its solves.
    struct Attempt
    {
      Attempt(const CommonFolder                        &folder,
              const ThermalBlock                        &block,
              const RankGroups                          &ranks,
              const std::function<void(AffineSystem &)> &add_terms             = {},
              double                                     seconds_between_saves = 0)
        : system(block.make(ranks.group))
        , options(without_network())
      {
        if (add_terms)
          add_terms(*system);
        options.basis.tolerance         = 1e-2;
        options.basis.n_training_points = 200;
        options.ranks                   = ranks;
        options.checkpoint = std::make_shared<Checkpoint>(folder.path / "kept", ranks.all, "", true,
                                                          seconds_between_saves);
        options.checkpoint->attach(*system);
        system->set_solve_filter([this](const SparseMatrix &, ConstView loads, const auto &solve) {
          if (n_solves + loads.n_rows > n_allowed)
            throw Exception("killed");
          n_solves += loads.n_rows;
          return solve(loads);
        });
      }

      ReducedBasis
      finish(const GreedyStart &start = {})
      {
        return greedy(*system, options, start);
      }

      void
      be_killed_after(std::size_t count, const GreedyStart &start = {})
      {
        n_allowed = count;
        EXPECT_THROW(finish(start), Exception);
      }

      /// @return The largest bound.
      double
      expect_true_bounds(ReducedBasis result)
      {
        system->set_solve_filter({});
        const Matrix &history = result.history;
        Matrix        points  = random_points(system->space(), 4, 4711);

        // At a snapshot only the allowances for rounding keep a bound above the error.
        if (history.n_rows() > 1)
          points.append_rows(history.view().rows(0, 2).columns(2, history.n_columns() - 2));
        const TrueErrors truth(*system, assemble(*system, std::move(result), {}, {}, options),
                               points);
        truth.expect_covered();
        return truth.largest_bound();
      }

      std::unique_ptr<AffineSystem> system;
      ReductionOptions              options;
      std::size_t                   n_solves  = 0;
      std::size_t                   n_allowed = SIZE_MAX;
    };

    RankGroups
    together()
    {
      return Communicator(MPI_COMM_WORLD);
    }

    /// Each rank is a group.
    RankGroups
    apart()
    {
      return {MPI_COMM_WORLD, 1};
    }

    /// Those that measure a new solver's error.
    constexpr std::size_t n_probing_solves = 3;

    std::size_t
    n_solves_unbroken(const ThermalBlock &block)
    {
      const CommonFolder folder;
      Attempt            unbroken(folder, block, together());
      unbroken.finish();
      return unbroken.n_solves;
    }
  } // namespace

  TEST(GreedyCheckpoint, ABuildThatIsKilledAgainAndAgainRepeatsNoSolve)
  {
    const std::size_t  n_needed = n_solves_unbroken(small_wall());
    const CommonFolder folder;
    std::size_t        n_solves = 0;
    for (std::size_t count = 2; n_solves + count < n_needed; count += 7)
      {
        Attempt attempt(folder, small_wall(), together());
        attempt.be_killed_after(count);
        n_solves += attempt.n_solves;
      }
    Attempt            last(folder, small_wall(), together());
    const ReducedBasis result = last.finish();
    EXPECT_EQ(n_solves + last.n_solves, n_needed);
    EXPECT_TRUE(result.reached_tolerance);
    EXPECT_EQ(result.history.n_rows(), result.reduced->basis_size() + 1);
    EXPECT_TRUE(result.reduced->operators().outputs[1].dual);
    EXPECT_LE(last.expect_true_bounds(result), 1e-2);
  }

  TEST(GreedyCheckpoint, BoundsHoldWhenOtherRanksGoOnWithThePrimalOrADualBasis)
  {
    const std::size_t n_needed = n_solves_unbroken(small_wall());
    for (const bool starts_together : {true, false})
      {
        const CommonFolder folder;
        Attempt            first(folder, small_wall(), starts_together ? together() : apart());
        first.be_killed_after(starts_together ? 30 : n_needed - 20);
        Attempt            second(folder, small_wall(), starts_together ? apart() : together());
        const ReducedBasis result = second.finish();

        // Other ranks may choose other points, and need a step or two more.
        EXPECT_LE(first.n_solves + second.n_solves, n_needed + n_probing_solves + 10);
        EXPECT_LE(second.expect_true_bounds(result), 1e-2);
      }
  }

  TEST(GreedyCheckpoint, AFinishedGreedyIsRecalledToTheLastBit)
  {
    const CommonFolder folder;
    const ReducedBasis first = Attempt(folder, small_wall(), together()).finish();
    Attempt            again(folder, small_wall(), together());
    const ReducedBasis second = again.finish();
    EXPECT_EQ(again.n_solves, 0U);
    const auto factor = [](const ReducedBasis &result) {
      return column(result.reduced->operators().primal.residual.rows, 3);
    };
    EXPECT_EQ(factor(second), factor(first));
    EXPECT_EQ(column(second.history, 1), column(first.history, 1));
  }

  TEST(GreedyCheckpoint, AQuickBuildKeepsOnlyItsVectors)
  {
    const CommonFolder folder;
    Attempt            quick(folder, small_wall(), together(), {}, 1e9);
    const ReducedBasis first = quick.finish();

    Attempt           again(folder, small_wall(), together());
    const std::size_t size = again.finish().reduced->basis_size();
    EXPECT_EQ(size, first.reduced->basis_size());
    EXPECT_GT(again.n_solves, 4 * size);
    EXPECT_LE(again.n_solves, quick.n_solves - size);
  }

  TEST(GreedyCheckpoint, TheToleranceAndTheLargestSizeMayChange)
  {
    const CommonFolder folder;
    const std::size_t  size = Attempt(folder, small_wall(), together()).finish().basis.n_rows();

    Attempt smaller(folder, small_wall(), together());
    smaller.options.basis.n_max_vectors = 3;
    const ReducedBasis cut              = smaller.finish();
    EXPECT_EQ(cut.reduced->basis_size(), 3U);
    EXPECT_EQ(cut.history.n_rows(), 4U);
    EXPECT_FALSE(cut.reached_tolerance);
    smaller.expect_true_bounds(cut);

    Attempt tighter(folder, small_wall(), apart());
    tighter.options.basis.tolerance = 1e-9;
    const ReducedBasis grown        = tighter.finish();
    EXPECT_GT(grown.basis.n_rows(), size);
    EXPECT_LE(tighter.expect_true_bounds(grown), 1e-9);
  }

  TEST(GreedyCheckpoint, ADamagedOrShortFileCostsWorkButNotTruth)
  {
    for (const double place : {0.05, 0.3, 0.8})
      {
        const CommonFolder folder;
        Attempt            first(folder, small_wall(), together());
        first.finish();
        CommonFolder::once([&] {
          const fs::path file = first.options.checkpoint->file(Checkpoint::Part::greedy);
          const double   size = static_cast<double>(fs::file_size(file));
          fs::resize_file(file, static_cast<std::uintmax_t>((0.1 + place) * size));
          std::fstream(file).seekp(static_cast<std::streamoff>(place * size)).write("damage", 6);
        });
        Attempt second(folder, small_wall(), together());
        EXPECT_LE(second.expect_true_bounds(second.finish()), 1e-2);
        EXPECT_GT(second.n_solves, 0U);
      }
  }

  TEST(GreedyCheckpoint, ProjectionsOfALoadThatHasChangedALittleAreNotUsed)
  {
    const CommonFolder folder;
    const auto         n_solves_with = [&](double factor) {
      Attempt attempt(folder, small_wall(), together(), [&](AffineSystem &system) {
        system.add_load(1, Vector(system.fixed().size(), 0.01 * factor));
      });
      attempt.finish();
      return attempt.n_solves;
    };
    const std::size_t n_afresh = n_solves_with(1);
    EXPECT_EQ(n_solves_with(1 + 1e-15), 0U);
    EXPECT_GT(n_solves_with(1 + 1e-8), n_afresh / 2);
  }

  TEST(GreedyCheckpoint, AChangedOutputGetsANewDualOnTheSamePrimalBasis)
  {
    const CommonFolder folder;
    const auto         n_solves_with = [&](double weight) {
      Attempt            attempt(folder, small_wall(), together(), [&](AffineSystem &system) {
        system.add_output_term("sum", 1, Vector(system.fixed().size(), weight));
      });
      const ReducedBasis result   = attempt.finish();
      const std::size_t  n_solves = attempt.n_solves;
      attempt.expect_true_bounds(result);
      return std::pair(n_solves, result.reduced->basis_size());
    };
    const auto [n_afresh, size] = n_solves_with(1);
    const std::size_t n_again   = n_solves_with(100).first;
    EXPECT_GT(n_again, 0U);
    EXPECT_LE(n_again, n_afresh - 5 * size);
  }

  TEST(GreedyCheckpoint, TheTermsOfAnInterpolantMayDifferIfTheirSumDoesNot)
  {
    const CommonFolder folder;
    const auto         n_solves_with = [&](double first, double second) {
      Attempt attempt(folder, small_wall(), together(), [&](AffineSystem &system) {
        system.set_interpolation_error(1e-6);
        for (const double weight : {first, second})
          system.add_load(1, Vector(system.fixed().size(), 0.01 * weight));
      });
      attempt.finish();
      return attempt.n_solves;
    };
    EXPECT_GT(n_solves_with(1, 2), 0U);
    EXPECT_EQ(n_solves_with(1 + 1e-6, 2 - 1e-6), 0U);
  }

  TEST(GreedyCheckpoint, SuccessiveConstraintsGoOnWithinAnEigenproblem)
  {
    ThermalBlock block      = small_wall();
    block.states_coercivity = false;
    const auto attempt      = [&](const CommonFolder &folder, const RankGroups &ranks) {
      // A negative coefficient rules out the ratios' bound.
      auto result = std::make_unique<Attempt>(folder, block, ranks, [](AffineSystem &system) {
        system.add_operator(-0.1 * Formula::parameter(4),
                                 SparseMatrix(system.operators()[0].matrix));
      });
      result->options.basis.n_max_vectors   = 2;
      result->options.basis.dual_correction = false;
      return result;
    };
    const CommonFolder folder, other_folder;
    const auto         unbroken = attempt(other_folder, together());
    const Formula      expected = unbroken->finish().reduced->operators().coercivity;
    ASSERT_GT(unbroken->n_solves, 100U);

    const auto first = attempt(folder, together()), second = attempt(folder, together());
    first->be_killed_after(50);
    const ReducedBasis result = second->finish();
    EXPECT_EQ(first->n_solves + second->n_solves, unbroken->n_solves);
    const Vector point = {0.6, 1.9, 1, 0.7, 2};
    EXPECT_EQ(evaluate(result.reduced->operators().coercivity, point), evaluate(expected, point));
    EXPECT_TRUE(result.reduced->is_certified());
    second->expect_true_bounds(result);

    const auto elsewhere = attempt(folder, apart());
    elsewhere->finish();
    EXPECT_LE(elsewhere->n_solves, n_probing_solves);
  }

  TEST(GreedyCheckpoint, AProjectionGoesOnForTheSameBasisAlone)
  {
    const CommonFolder folder;
    const Matrix       basis   = greedy(*small_wall().make(), without_network(20)).basis;
    const auto         project = [&](const Matrix &vectors, std::size_t n_allowed) {
      Attempt attempt(folder, small_wall(), together());
      attempt.options.basis.dual_correction = false;
      attempt.n_allowed                     = n_allowed;
      const ReducedBasis result = project_system(*attempt.system, vectors, attempt.options);
      const std::size_t  n_solves = attempt.n_solves;
      attempt.expect_true_bounds(result);
      return n_solves;
    };
    EXPECT_THROW(project(basis, 50), Exception);

    Matrix rounded = basis, turned = basis;
    std::for_each(rounded.row(5), rounded.row(6), [](double &x) { x *= 1 + 1e-15; });
    std::for_each(turned.row(5), turned.row(6), [](double &x) { x = -x; });
    EXPECT_LT(project(rounded, SIZE_MAX), 4 * basis.n_rows() - 25);
    EXPECT_EQ(project(basis, SIZE_MAX), 0U);
    EXPECT_GT(project(turned, SIZE_MAX), 0U);
  }

  TEST(GreedyCheckpoint, GivenVectorsAndTheirHistoryAreKept)
  {
    const CommonFolder folder;
    const ReducedBasis coarse = greedy(*small_wall().make(), without_network(4));
    GreedyStart        start;
    start.vectors = Matrix(coarse.basis.view().rows(1, 4));
    start.history = Matrix(coarse.history.view().rows(0, 4));
    Attempt(folder, small_wall(), together()).be_killed_after(5, start);

    const ReducedBasis result = Attempt(folder, small_wall(), together()).finish();
    EXPECT_TRUE(std::equal(start.vectors.data(), start.vectors.row(4), result.basis.row(1)));
    EXPECT_TRUE(std::equal(start.history.data(), start.history.row(4), result.history.data()));
  }

  TEST(GreedyCheckpoint, KeptSolvesAreNotRepeatedOnOtherRanks)
  {
    const CommonFolder folder;
    const Vector       kept_point = {1, 2, 3, 4}, other_point = {1, 2, 3, 4.001};
    ThermalBlock       block;
    block.solver = SolverOptions::Kind::multigrid;
    Vector kept;
    {
      Attempt           first(folder, block, together());
      const StepMemory  steps(*first.system, first.options);
      const SolveMemory memory(*first.system, first.options, steps);
      kept = together().all.all_gather(first.system->solve(kept_point));
    }
    Attempt           second(folder, ThermalBlock(), apart());
    const StepMemory  steps(*second.system, second.options);
    const SolveMemory memory(*second.system, second.options, steps);
    EXPECT_EQ(second.system->solve(kept_point), kept);
    EXPECT_EQ(second.n_solves, 0U);
    EXPECT_NE(second.system->solve(other_point), kept);
    EXPECT_EQ(second.n_solves, 1U);
  }
} // namespace ersatz::tests
