// Ranks: 1 2 4

#include "support/common_folder.h"
#include "support/refusal.h"
#include "support/thermal_block.h"

#include <ersatz/base/text.h>
#include <ersatz/basis/check.h>
#include <ersatz/basis/enrich.h>
#include <ersatz/model/field_basis.h>
#include <ersatz/parameters/sampling.h>

#include <sys/resource.h>

#include <csignal>

namespace ersatz::tests
{
  namespace fs = std::filesystem;

  namespace
  {
    ReductionOptions
    without_network(unsigned int n_vectors)
    {
      ReductionOptions options;
      options.network.train           = false;
      options.basis.n_max_vectors     = n_vectors;
      options.basis.n_training_points = 50;
      return options;
    }

    const Vector some_point = {0.3, 2, 7, 1};
  } // namespace

  TEST(Reduction, AnyNumberOfRanksReadsTheSameField)
  {
    const CommonFolder folder;
    const fs::path     path     = folder.path / "block.ersatz";
    const auto         system   = ThermalBlock().make();
    Reduction          written  = reduce(*system, without_network(6));
    written.attachments["note"] = std::string("a\0b", 3);
    written.save(path);

    const auto      whole_system = ThermalBlock().make(MPI_COMM_SELF);
    const Reduction whole =
      Reduction::load(path, whole_system->layout(), Communicator(MPI_COMM_SELF));
    EXPECT_EQ(whole.attachments, written.attachments);
    const Vector expected = written.ranks.all.all_gather(written.reconstruct(some_point));
    EXPECT_THAT(whole.reconstruct(some_point),
                testing::Pointwise(testing::DoubleNear(1e-15), expected));

    const FieldBasis field(basis_path(path), Model::load(path));
    EXPECT_THAT(field.evaluate(some_point),
                testing::Pointwise(testing::DoubleNear(1e-15), expected));
    ASSERT_EQ(field.n_nodes(), 13U * 13);
    EXPECT_EQ(field.nodes()(13 * 6 + 3, 0), 0.25);
    EXPECT_EQ(field.nodes()(13 * 6 + 3, 1), 0.5);

    const Reduction again = Reduction::load(path, system->layout(), written.ranks);
    EXPECT_EQ(again.reconstruct(some_point), written.reconstruct(some_point));
  }

  TEST(Reduction, RefusesTheBasisOfAnotherModelOrMesh)
  {
    const CommonFolder folder;
    const auto         system = ThermalBlock().make();
    const Reduction    first  = reduce(*system, without_network(3));
    first.save(folder.path / "a.ersatz");
    reduce(*system, without_network(3)).save(folder.path / "b.ersatz");
    const auto load = [&](const char *name, const FieldLayout &layout) {
      return
        [&, name] { static_cast<void>(Reduction::load(folder.path / name, layout, first.ranks)); };
    };

    FieldLayout moved = system->layout();
    if (first.ranks.all.rank() + 1 == first.ranks.all.size())
      moved.nodes(0, 1) += 1e-3;
    EXPECT_THAT(load("a.ersatz", moved), is_refused_with("a.basis", "another mesh"));

    CommonFolder::once([&] { fs::rename(folder.path / "a.basis", folder.path / "b.basis"); });
    EXPECT_THAT(load("b.ersatz", system->layout()), is_refused_with("b.basis", "another model"));
    EXPECT_THAT(load("a.ersatz", system->layout()), is_refused_with("a.basis", "no such file"));
  }

  TEST(Reduction, AFullDiskInMidBasisLeavesBothOldFiles)
  {
    const CommonFolder folder;
    const fs::path     path = folder.path / "block.ersatz";
    reduce(*ThermalBlock().make(), without_network(2)).save(path);
    const std::string old_model = read_file(path), old_basis = read_file(basis_path(path));

    // Enough rows that the first megabyte is written while some are still to be fetched.
    Reduction larger = reduce(*ThermalBlock().make(), without_network(3));
    larger.basis.resize_rows(2000);
    rlimit usual{};
    getrlimit(RLIMIT_FSIZE, &usual);
    const rlimit small = {200000, usual.rlim_max};
    std::signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &small);
    EXPECT_THAT([&] { larger.save(path); }, is_refused_with("block.basis", "Free some space"));
    setrlimit(RLIMIT_FSIZE, &usual);

    EXPECT_EQ(read_file(path), old_model);
    EXPECT_EQ(read_file(basis_path(path)), old_basis);
    EXPECT_EQ(std::distance(fs::directory_iterator(folder.path), fs::directory_iterator()), 2);
  }

  TEST(Reduction, GroupsOnSubCommunicatorsBuildDifferentModelsAtOnce)
  {
    const Communicator world(MPI_COMM_WORLD);
    const unsigned int half = 2 * world.rank() / world.size();
    ThermalBlock       block;
    block.source = std::to_string(half + 1);

    ReductionOptions options    = without_network(40);
    options.ranks               = RankGroups(world.split(half), 1);
    options.basis.method        = BasisOptions::Method::pod;
    options.basis.tolerance     = 1e-3;
    options.network.n_snapshots = 60;
    const auto      system      = block.make(options.ranks->group);
    const Reduction reduction   = reduce(*system, options);
    EXPECT_TRUE(reduction.reached_tolerance);

    CheckOptions few;
    few.n_samples            = 15;
    const CheckReport report = check(reduction, *system, few);
    EXPECT_GE(report.reduced->min_effectivity, 1);
    EXPECT_LE(report.reduced->median_bound, 1e-3);
    EXPECT_GT(report.reduced->mean_energy_error, 0);
  }

  TEST(Enrich, MissedRowsAreSolvedInFullAndJoinTheBasis)
  {
    const auto        system    = ThermalBlock().make();
    Reduction         reduction = reduce(*system, without_network(2));
    const Matrix      points    = random_points(system->space(), 60, 5);
    EvaluationOptions options;
    options.tolerance = 1e-3;

    const auto full = enrich(reduction, *system, points, options, without_network(2));
    EXPECT_THAT(full.size(), testing::AllOf(testing::Gt(4U), testing::Lt(40U)));
    for (const auto &[row, answer] : full)
      {
        const Vector point(points.row(row), points.row(row + 1));
        const Vector exact = system->compute_outputs(point, system->solve(point));
        EXPECT_THAT(answer.outputs, testing::Pointwise(testing::DoubleNear(1e-13), exact));
        EXPECT_EQ(answer.method, Method::high_fidelity);
        EXPECT_LT(answer.error_bound, 1e-4);
      }
    EXPECT_THAT(reduction.model.evaluate_batch(points, options).error_bounds,
                testing::Each(testing::Le(1e-3)));
    EXPECT_THAT(enrich(reduction, *system, points, options), testing::IsEmpty());
  }
} // namespace ersatz::tests
