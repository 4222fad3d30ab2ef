// Ranks: 1 3
#include "basis/dual_snapshots.h"
#include "basis/training_set.h"
#include "basis/true_errors.h"
#include "support/refusal.h"

#include <ersatz/base/slices.h>

namespace ersatz::tests
{
  namespace
  {
    ThermalBlock
    heated_wall()
    {
      ThermalBlock block;
      block.parameters = "k[4] in [0.5, 2] log; g in [-1, 3]; f in [0, 5]";
      block.source     = "f";
      block.left_value = "g";
      return block;
    }

    Matrix
    chosen_points(const Reduction &reduction)
    {
      const Matrix &history = reduction.model.contents().record.histories.at("greedy");
      return Matrix(
        history.view().rows(0, history.n_rows() - 1).columns(2, history.n_columns() - 2));
    }

    /// A clamped beam of two materials on a soft bed, by finite differences. Its matrix has a
    /// condition number near 1e9.
    std::unique_ptr<AffineSystem>
    slender_beam(const std::string &moduli, double length)
    {
      const unsigned int n_nodes   = 120;
      const double       h         = length / n_nodes;
      const auto         partition = even_partition(MPI_COMM_WORLD, n_nodes);
      FieldLayout        layout;
      layout.keys.assign(partition->owned.begin(), partition->owned.end());
      std::vector<bool> fixed;
      FunctionalTerm    weight = {Formula::parameter(2), {}, {}}, tip = {1, {}, {}};
      for (const std::uint32_t node : partition->owned)
        {
          if (node == n_nodes - 1)
            tip = {1, {static_cast<std::uint32_t>(fixed.size())}, {1.}};
          weight.indices.push_back(fixed.size());
          weight.values.push_back(h);
          fixed.push_back(node < 2);
        }

      auto system = std::make_unique<AffineSystem>(ParameterSpace(moduli + "; g in [-1, 2]"),
                                                   partition, fixed, layout, SolverOptions());
      for (unsigned int part = 0; part < 2; ++part)
        {
          const double curvature[3] = {1, -2, 1};
          EntryMap     entries;
          for (unsigned int i = part * 59; i < (part + 1) * 59; ++i)
            for (unsigned int a = 0; a < 3; ++a)
              for (unsigned int b = 0; b < 3; ++b)
                entries[i + a][i + b] += curvature[a] * curvature[b] / (3 * h * h * h) +
                                         (a == b ? h / std::pow(length, 4) : 0);
          system->add_operator(Formula::parameter(part), matrix_from(partition, entries));
        }
      system->add_load(weight.coefficient, weight.values);
      system->add_output({"work", ReducedOutput::Kind::compliance, {weight}});
      system->add_output({"tip", ReducedOutput::Kind::linear, {tip}});
      return system;
    }

    /// A heated block that loses heat, everywhere, to surroundings at @p ambient.
    std::unique_ptr<AffineSystem>
    cooled_block(double ambient)
    {
      const ThermalBlock block;
      const auto         partition = even_partition(MPI_COMM_WORLD, 13 * 13);
      const std::size_t  n_owned   = partition->owned.size();
      FieldLayout        layout;
      layout.keys.assign(partition->owned.begin(), partition->owned.end());
      auto system = std::make_unique<AffineSystem>(
        ParameterSpace("k[4] in [0.5, 2] log; h in [1, 10] log"), partition,
        std::vector<bool>(n_owned), layout, SolverOptions());
      for (unsigned int q = 0; q < 4; ++q)
        system->add_operator(Formula::parameter(q), matrix_from(partition, block.stiffness(q)));
      EntryMap edge;
      Vector   on_edge;
      for (std::uint32_t node = 0; node < 13; ++node)
        edge[node][node] = 1. / 13;
      for (const std::uint32_t node : partition->owned)
        on_edge.push_back(node < 13 ? 1. / 13 : 0);
      system->add_operator(Formula::parameter(4), matrix_from(partition, edge));
      system->add_load(ambient * Formula::parameter(4), on_edge);
      system->add_load(1, Vector(n_owned, 0.1));
      system->ignore_constants();
      return system;
    }
  } // namespace

  TEST(Greedy, BoundsCoverErrorsAtUnseenPointsForEveryBasisSizeAndMethod)
  {
    for (const ThermalBlock &block : {ThermalBlock(), heated_wall()})
      for (const unsigned int size : {0, 1, 3, 500})
        {
          SCOPED_TRACE(block.parameters + ", N = " + std::to_string(size));
          const auto   system    = block.make();
          Reduction    reduction = reduce(*system, without_network(size));
          const Matrix points    = fresh_points(system->space(), 10);
          EXPECT_EQ(reduction.reached_tolerance, size == 500);
          TrueErrors(*system, reduction, points).expect_covered();

          fit_linear_network(reduction);
          EvaluationOptions by_network;
          by_network.method = Method::network;
          TrueErrors(*system, reduction, points, by_network).expect_covered();
        }
  }

  TEST(Greedy, BoundsCoverTheErrorsOfAPodBasisToo)
  {
    const auto system = heated_wall().make();
    for (const unsigned int size : {1, 3, 500})
      {
        ReductionOptions options    = without_network(size);
        options.basis.method        = BasisOptions::Method::pod;
        options.network.n_snapshots = 30;
        TrueErrors(*system, reduce(*system, options), fresh_points(system->space(), 5))
          .expect_covered();
      }
  }

  TEST(Greedy, GroupsOfRanksThatShareTheSearchChooseThePointsThatOneRankDoes)
  {
    ReductionOptions options = without_network(12);
    const auto       system  = heated_wall().make(MPI_COMM_SELF);
    const Matrix     alone   = greedy(*system, options).history;
    options.ranks            = RankGroups(MPI_COMM_WORLD, 1);
    const Matrix shared      = greedy(*heated_wall().make(options.ranks->group), options).history;
    ASSERT_EQ(shared.n_rows(), alone.n_rows());
    for (std::size_t j = 2; j < alone.n_columns(); ++j)
      EXPECT_EQ(column(shared, j), column(alone, j));
  }

  TEST(Greedy, FreshPointsMeetTheToleranceAndBoundsAreSharp)
  {
    const auto      system    = ThermalBlock().make();
    const Reduction reduction = reduce(*system, without_network());
    const Vector    bounds =
      reduction.model.evaluate_batch(random_points(system->space(), 2000, 99)).error_bounds;
    EXPECT_LE(std::count_if(bounds.begin(), bounds.end(), [](double b) { return b > 1e-4; }), 10);

    const Matrix     points = random_points(system->space(), 20, 98);
    const TrueErrors truth(*system, reduction, points);
    for (std::size_t i = 0; i < points.n_rows(); ++i)
      {
        const auto [least, most] = std::minmax_element(points.row(i), points.row(i + 1));
        EXPECT_LE(truth.answers.error_bounds[i],
                  1.03 * std::sqrt(*most / *least) * truth.errors[i]);
      }
  }

  TEST(Greedy, AtItsOwnPointsErrorAndBoundAreFarBelowTheTolerance)
  {
    for (const SolverOptions::Kind solver :
         {SolverOptions::Kind::direct, SolverOptions::Kind::multigrid})
      {
        ThermalBlock block         = heated_wall();
        block.solver               = solver;
        const auto       system    = block.make();
        const Reduction  reduction = reduce(*system, without_network(6));
        const TrueErrors truth(*system, reduction, chosen_points(reduction));
        truth.expect_covered();
        EXPECT_LT(truth.largest_bound(), 1e-8);
      }
  }

  TEST(Greedy, DualCorrectionLowersOutputBoundsAHundredfoldAndCanBeSwitchedOff)
  {
    const auto        system    = heated_wall().make();
    const Reduction   reduction = reduce(*system, without_network());
    const Matrix      points    = fresh_points(system->space(), 20);
    EvaluationOptions plain;
    plain.dual_correction = false;
    const TrueErrors corrected(*system, reduction, points),
      uncorrected(*system, reduction, points, plain);
    uncorrected.expect_covered();
    for (std::size_t k = 0; k < 2; ++k)
      {
        EXPECT_LT(100 * median(column(corrected.answers.output_bounds, k)),
                  median(column(uncorrected.answers.output_bounds, k)));
        EXPECT_LT(median(column(corrected.answers.output_bounds, k)), 1e-6);
      }

    ReductionOptions options      = without_network();
    options.basis.dual_correction = false;
    EXPECT_FALSE(greedy(*system, options).reduced->operators().outputs[0].dual);
  }

  TEST(Greedy, ADualSnapshotNeedsNoFactorisationWhereAFewStepsAreEnough)
  {
    const auto             system = ThermalBlock().make();
    StepMemory             memory(*system, {});
    const ReductionContext context{*system,
                                   memory.ranks,
                                   Roundoff(*system, memory),
                                   1e-11,
                                   random_points(system->space(), 8, 1),
                                   memory,
                                   0};
    Reductor               reductor(context, system->loads(), {}, {memory, 0, {}, 0});
    const Vector           first = {1, 2, 3, 4}, point = {3, 0.5, 1, 2};
    reductor.add_snapshot(system->solve(first), first);

    const Vector exact    = system->solve(point);
    const auto   error_of = [&](Vector solution) {
      std::transform(exact.begin(), exact.end(), solution.begin(), solution.begin(), std::minus());
      return system->energy_norms(point, solution, exact).first;
    };
    const double before =
      error_of(row_of(product(reductor.model().solve(as_row(point)), reductor.vectors()), 0));
    const double after =
      error_of(DualSnapshots(*system, system->loads(), 20).solve(point, reductor));
    EXPECT_LT(after, 0.003 * std::sqrt(6.) * before);
    EXPECT_GT(after, 1e-9 * before) << "the matrix was factored";
    EXPECT_LT(error_of(DualSnapshots(*system, system->loads(), 2).solve(point, reductor)),
              1e-12 * before);
  }

  TEST(Greedy, PointsThatAreNotScoredAgainCannotMissTheLimit)
  {
    const auto   system = ThermalBlock().make();
    const Matrix points = random_points(system->space(), 1000, 1);
    StepMemory   memory(*system, {});
    std::size_t  n_scored = 0;
    TrainingSet  training(memory, 0, points.n_columns(), [&](std::size_t, const Certificate &c) {
      ++n_scored;
      return c.relative_bound;
    });
    training.add(points);
    const double limit =
      training.find_worst(*greedy(*system, without_network(9)).reduced).score / 2;

    const auto larger = greedy(*system, without_network(10)).reduced;
    n_scored          = 0;
    static_cast<void>(training.find_worst(*larger, limit));
    EXPECT_LT(memory.ranks.all.sum(n_scored), 950);
    const double share = training.share_above(limit);
    static_cast<void>(training.find_worst(*larger));
    EXPECT_EQ(training.share_above(limit), share);
  }

  TEST(Greedy, AZeroLoadGivesZeroWithABoundOfZero)
  {
    for (const char *source : {"", "0", "f"})
      {
        ThermalBlock block;
        block.parameters          = "k[4] in [0.5, 2]; f in [0, 1]";
        block.source              = source;
        const Reduction reduction = reduce(*block.make(), without_network());
        const Answer    answer    = reduction.model.evaluate({1, 2, 0.5, 1, 0});
        EXPECT_TRUE(reduction.reached_tolerance);
        EXPECT_EQ(reduction.model.basis_size() > 0, source[0] == 'f');
        EXPECT_THAT(answer.outputs, testing::Each(0.0));
        EXPECT_THAT(answer.output_bounds, testing::Each(0.0));
        EXPECT_EQ(answer.error_bound, 0);
      }
  }

  TEST(Greedy, ASmallSolutionSetGetsTheSmallestBasisEvenWithoutATolerance)
  {
    struct Case
    {
      unsigned int n_cells, n_blocks;
      const char  *parameters, *source, *left_value;
      std::size_t  rank;
    };

    for (const Case &c :
         {Case{12, 1, "k in [0.1, 10]", "1", "", 1}, Case{12, 2, "k[4] in [2, 2]", "1", "", 1},
          Case{12, 1, "k in [1, 2]; g in [0, 300]", "", "g", 0},
          Case{3, 2, "k[4] in [0.1, 10]", "1", "", 4}})
      {
        SCOPED_TRACE(c.parameters);
        const auto system =
          ThermalBlock{c.n_cells, c.n_blocks, c.n_blocks, c.parameters, c.source, c.left_value}
            .make();
        ReductionOptions options   = without_network(50);
        options.basis.tolerance    = 0;
        const Reduction  reduction = reduce(*system, options);
        const TrueErrors truth(*system, reduction, fresh_points(system->space(), 5));
        EXPECT_EQ(reduction.model.basis_size(), c.rank);
        EXPECT_LT(truth.largest_bound(), 1e-9);
        truth.expect_covered();
      }
  }

  TEST(Greedy, BoundsHoldOnASlenderBeamWhateverItsUnits)
  {
    std::vector<Vector> bounds;
    for (const auto &[moduli, length] :
         {std::pair("E[2] in [1e11, 4e11]", 2.0), std::pair("E[2] in [100, 400]", 2000.0)})
      {
        const auto       system    = slender_beam(moduli, length);
        const Reduction  reduction = reduce(*system, without_network());
        const TrueErrors at_snapshots(*system, reduction, chosen_points(reduction));
        at_snapshots.expect_covered();
        EXPECT_LT(at_snapshots.largest_bound(), 1e-5);
        TrueErrors(*system, reduction, fresh_points(system->space(), 10)).expect_covered();
        bounds.push_back(column(reduction.model.contents().record.histories.at("greedy"), 1));
      }
    ASSERT_EQ(bounds[0].size(), bounds[1].size());
    for (std::size_t n = 1; n < bounds[0].size(); ++n)
      EXPECT_NEAR(bounds[0][n], bounds[1][n], 0.01 * bounds[0][n] + 1e-6);
  }

  TEST(Greedy, ErrorsAreRelativeToTemperatureDifferencesInAnyScale)
  {
    Vector medians;
    for (const double ambient : {20.0, 293.15})
      {
        const auto       system    = cooled_block(ambient);
        const Reduction  reduction = reduce(*system, without_network());
        const TrueErrors truth(*system, reduction, fresh_points(system->space(), 20));
        EXPECT_TRUE(reduction.reached_tolerance);
        truth.expect_covered();
        medians.push_back(median(truth.errors));
      }
    EXPECT_LT(std::abs(std::log10(medians[0] / medians[1])), 1);
  }

  TEST(Greedy, ARunGoesOnFromTheVectorsThatItAnnounced)
  {
    const auto  system = heated_wall().make();
    GreedyStart listener, start;
    listener.on_new_vector = [&](ConstView vectors, ConstView history) {
      start.vectors = Matrix(vectors);
      start.history = Matrix(history);
    };
    EXPECT_FALSE(greedy(*system, without_network(5), listener).reached_tolerance);
    ASSERT_EQ(start.vectors.n_rows(), 5u);

    const ReducedBasis resumed = greedy(*system, without_network(), start);
    EXPECT_TRUE(resumed.reached_tolerance);
    EXPECT_EQ(resumed.history.n_rows(), resumed.reduced->basis_size() + 1);
    EXPECT_TRUE(std::equal(start.vectors.data(), start.vectors.row(5), resumed.basis.row(1)));
  }

  TEST(Greedy, GivenSnapshotsJoinTheBasisUnlessTheyAddNothing)
  {
    const auto   system = heated_wall().make();
    const Vector point  = {0.6, 1.9, 1, 0.7, 2, 3};
    GreedyStart  start;
    start.search    = false;
    start.snapshots = Matrix(as_row(system->solve(point)));
    start.snapshots.append_rows(as_row(system->solve(point)));
    const ReducedBasis result = greedy(*system, without_network(), start);
    EXPECT_EQ(result.reduced->basis_size(), 1u);
    EXPECT_LT(result.reduced->certify(as_row(point))[0].relative_bound, 1e-9);
  }

  TEST(Greedy, AnEstimatedCoercivityIsLoweredUntilItCoversTheErrors)
  {
    ThermalBlock block;
    block.parameters        = "k[4] in [0.5, 2] log";
    block.states_coercivity = false;
    const auto system       = block.make();
    system->set_inner_product(system->inner_product(), {100, 100, false});
    const Reduction  reduction = reduce(*system, without_network());
    const TrueErrors truth(*system, reduction, random_points(system->space(), 20, 5));
    EXPECT_FALSE(reduction.model.is_certified());
    for (std::size_t i = 0; i < truth.errors.size(); ++i)
      EXPECT_THAT(truth.answers.error_bounds[i] / truth.errors[i],
                  testing::AllOf(testing::Gt(1), testing::Lt(4)));
  }

  TEST(Greedy, TheInterpolationErrorIsPartOfTheEstimates)
  {
    const auto system = ThermalBlock().make();
    system->set_interpolation_error(1e-3);
    const Reduction reduction = reduce(*system, without_network());
    const Answer    answer    = reduction.model.evaluate({1, 1, 1, 1});
    EXPECT_FALSE(reduction.model.is_certified());
    EXPECT_FALSE(reduction.reached_tolerance);
    EXPECT_NEAR(answer.error_bound, 1e-3, 1e-4);
    for (std::size_t k = 0; k < 3; ++k)
      EXPECT_GE(answer.output_bounds[k], 0.99e-3 * answer.outputs[k]);
  }

  TEST(Greedy, BadOptionsAreRefused)
  {
    const auto       system = ThermalBlock().make();
    ReductionOptions options;
    options.basis.tolerance = -1;
    EXPECT_THAT([&] { return greedy(*system, options); }, is_refused_with("tolerance is -1"));
    options.basis.tolerance         = 1e-3;
    options.basis.n_training_points = 0;
    EXPECT_THAT([&] { return greedy(*system, options); }, is_refused_with("training points"));
  }
} // namespace ersatz::tests
