#include <ersatz/model/field_basis.h>
#include <ersatz/parameters/sampling.h>

#include "plate.h"
#include "support/common_folder.h"
#include "support/refusal.h"

#include <deal.II/dofs/dof_renumbering.h>
#include <deal.II/fe/fe_system.h>
#include <deal.II/fe/mapping_q.h>
#include <deal.II/lac/petsc_sparse_matrix.h>
#include <deal.II/lac/petsc_vector.h>

namespace ersatz::tests
{
  namespace
  {
    const char *const parameters = "k[2] in [0.1, 10] log; g in [-1, 2]";
    const Vector      some_point = {4, 0.3, 1.5};

    ReductionOptions
    without_network(double tolerance = 1e-4)
    {
      ReductionOptions options;
      options.network.train   = false;
      options.basis.tolerance = tolerance;
      return options;
    }

    double
    distance(TrilinosVector a, const TrilinosVector &b)
    {
      return (a -= b).linfty_norm();
    }

    /// The system's solution and its output are those of the program itself.
    void
    expect_same_solution(AffineSystem &system, Plate &plate, double g)
    {
      const TrilinosVector exact    = plate.solve(some_point, g);
      const Vector         unknowns = system.solve(some_point);
      TrilinosVector       solution(plate.owned, plate.communicator);
      copy_solution(system, unknowns, solution);
      EXPECT_LT(distance(solution, exact), 1e-11);
      EXPECT_NEAR(system.compute_outputs(some_point, unknowns)[0],
                  Plate::Assembled<>(plate, some_point, plate.none).load * exact, 1e-11);
    }

    /// With g for a parameter.
    struct PlateSystem
    {
      explicit PlateSystem(MPI_Comm ranks = MPI_COMM_WORLD, unsigned int n_refinements = 2)
        : plate(ranks, n_refinements)
        , system(ParameterSpace(parameters), plate.dof_handler, plate.constraints(0))
      {
        plate.add_terms(system, plate.none);
        system.add_fixed_values("g", plate.constraints(1));
      }

      Plate        plate;
      AffineSystem system;
    };
  } // namespace

  TEST(OwnAssembly, BoundsHoldAndTheRebuiltFieldMeetsHangingNodesAndBoundaryValues)
  {
    PlateSystem given;
    auto &[plate, system] = given;
    ASSERT_TRUE(system.layout().constraints);
    expect_same_solution(system, plate, some_point[2]);

    const Matrix points = random_points(system.space(), 3, 5);
    for (const double tolerance : {0.1, 1e-6})
      {
        const Reduction reduction = reduce(system, without_network(tolerance));
        EXPECT_TRUE(reduction.model.is_certified());
        for (std::size_t i = 0; i < points.n_rows(); ++i)
          {
            const Vector             point(points.row(i), points.row(i + 1));
            const Plate::Assembled<> raw(plate, point, plate.none);
            const TrilinosVector     exact = plate.solve(point, point[2]);
            TrilinosVector           field(plate.owned, plate.communicator);
            reconstruct(reduction, system, point, field);

            TrilinosVector conforming = field;
            plate.constraints(point[2]).distribute(conforming);
            EXPECT_LT(distance(field, conforming), 1e-13);

            const Answer answer = reduction.model.evaluate(point);
            field -= exact;
            EXPECT_LE(std::sqrt(raw.matrix.matrix_norm_square(field) /
                                raw.matrix.matrix_norm_square(exact)),
                      answer.error_bound);
            EXPECT_LE(answer.error_bound, 2 * tolerance);
            EXPECT_NEAR(answer.outputs[0], raw.load * exact, answer.output_bounds[0] + 1e-13);
          }
      }
  }

#ifdef DEAL_II_WITH_PETSC
  TEST(OwnAssembly, PetscTypesWithConstantBoundaryValuesGiveTheSameSolution)
  {
    using PetscVector = dealii::PETScWrappers::MPI::Vector;
    Plate        plate;
    AffineSystem system(ParameterSpace(parameters), dealii::MappingQ<2>(2), plate.dof_handler,
                        plate.constraints(3));
    plate.add_terms<dealii::PETScWrappers::MPI::SparseMatrix, PetscVector>(system, plate.none);
    expect_same_solution(system, plate, 3);

    PetscVector solution(plate.owned, plate.communicator);
    copy_solution(system, system.solve(some_point), solution);
    EXPECT_NEAR(solution.l2_norm(), plate.solve(some_point, 3).l2_norm(), 1e-10);
  }
#endif

  TEST(OwnAssembly, SerialTypesGiveTheSameSolution)
  {
    Plate        plate(MPI_COMM_SELF);
    AffineSystem system(ParameterSpace(parameters), plate.dof_handler, plate.constraints(3));
    dealii::SparsityPattern pattern;
    pattern.copy_from(plate.pattern);
    dealii::SparseMatrix<double> matrix(pattern);
    dealii::Vector<double>       load(matrix.m());
    plate.assemble(some_point, plate.none, matrix, load);
    system.add_operator("k[0] / 4", matrix);
    system.add_load("1", load);
    system.add_compliance("work");
    expect_same_solution(system, plate, 3);
    EXPECT_THAT([&] { system.add_load("g", load); }, is_refused_with("add_compliance"));

    dealii::Vector<double> solution(matrix.m());
    copy_solution(system, system.solve(some_point), solution);
    EXPECT_NEAR(solution.l2_norm(), plate.solve(some_point, 3).l2_norm(), 1e-10);
  }

  TEST(OwnAssembly, ACellCallbackGivesTheSameSolutionAndKnowsItsTermsToBeSemidefinite)
  {
    Plate        plate;
    AffineSystem system(ParameterSpace(parameters), plate.dof_handler, plate.constraints(-2));
    assemble(system, plate.dof_handler, [&](const Cell &cell, CellTerms &terms) {
      terms.add_operator(cell->center()[1] < 0.5 ? "k[0]" : "k[1]",
                         plate.cell_matrix(cell, {1, 1}));
      terms.add_operator("k[0] - 4", plate.cell_matrix(cell, {0, -1e-3}));
      terms.add_load("1", plate.cell_load(cell));
      terms.add_output("mean", "g / 3", plate.cell_load(cell));
      terms.add_output("mean", "0.5", plate.cell_load(cell));
    });
    expect_same_solution(system, plate, -2);
    ASSERT_EQ(system.operators().size(), 3u);
    EXPECT_TRUE(system.is_known_semidefinite(0));
    EXPECT_FALSE(system.is_known_semidefinite(1));
    EXPECT_TRUE(system.is_known_semidefinite(2));
  }

  TEST(OwnAssembly, CondensedMatricesAreRightWithZeroValuesAndRefusedWithOthers)
  {
    Plate        plate;
    AffineSystem system(ParameterSpace(parameters), plate.dof_handler, plate.constraints(0));
    plate.add_terms(system, plate.constraints(0));
    expect_same_solution(system, plate, 0);
    EXPECT_THAT([&] { system.add_fixed_values("g", plate.constraints(1)); },
                is_refused_with("through the constraints"));

    AffineSystem heated(ParameterSpace(parameters), plate.dof_handler, plate.constraints(1));
    EXPECT_THAT([&] { plate.add_terms(heated, plate.constraints(1)); },
                is_refused_with("k[0]", "through the constraints"));

    EXPECT_THAT([&] { plate.add_terms(heated, plate.hanging_nodes()); },
                is_refused_with("some of the constraints"));

    Plate::Assembled<> diagonal(plate, {0, 0}, plate.none);
    for (const auto i : plate.owned)
      diagonal.matrix.set(i, i, 1.);
    diagonal.matrix.compress(dealii::VectorOperation::insert);
    EXPECT_THAT([&] { heated.add_operator("1", diagonal.matrix); },
                is_refused_with("Condensed::no"));
    heated.add_operator("1", diagonal.matrix, Condensed::no);
    EXPECT_EQ(heated.operators().size(), 1u);
  }

  TEST(OwnAssembly, AModelBuiltOnSomeRanksIsReadOnOthersAndWithoutDealII)
  {
    const Communicator world(MPI_COMM_WORLD);
    const CommonFolder folder;
    const auto         path = folder.path / "plate.ersatz";
    PlateSystem        whole;
    reduce(whole.system, without_network(1e-8)).save(path);

    // One rank and three, where there are four.
    const Communicator part = world.split(world.rank() == 0 ? 0 : 1);
    PlateSystem        given(part.get());
    auto &[plate, system]      = given;
    const TrilinosVector exact = plate.solve(some_point, some_point[2]);
    const Reduction      read  = Reduction::load(path, system.layout(), part);
    TrilinosVector       field(plate.owned, plate.communicator);
    reconstruct(read, system, some_point, field);
    EXPECT_LT(distance(field, exact), 1e-7);

    const FieldBasis nodal(basis_path(path), Model::load(path));
    const Vector     nodal_values = nodal.evaluate(some_point);
    std::map<dealii::types::global_dof_index, dealii::Point<2>> places;
    dealii::DoFTools::map_dofs_to_support_points(dealii::MappingQ<2>(1), plate.dof_handler, places);
    std::size_t n_matched = 0;
    for (const auto i : plate.owned)
      for (std::size_t node = 0; node < nodal.n_nodes(); ++node)
        if (places[i].distance({nodal.nodes()(node, 0), nodal.nodes()(node, 1)}) < 1e-12)
          {
            EXPECT_NEAR(nodal_values[node], exact[i], 1e-7);
            ++n_matched;
          }
    EXPECT_GE(n_matched, plate.owned.n_elements());

    PlateSystem other(part.get(), 1);
    EXPECT_THAT([&] { (void)Reduction::load(path, other.system.layout(), part); },
                is_refused_with("another mesh"));
    EXPECT_THAT([&] { reconstruct(read, other.system, some_point, field); },
                is_refused_with("another mesh"));
  }

  TEST(OwnAssembly, MoreRanksThanCellsDoNoHarm)
  {
    PlateSystem given(MPI_COMM_WORLD, 0);
    auto &[plate, system] = given;
    ASSERT_EQ(plate.mesh.n_global_active_cells(), 1u);
    TrilinosVector field(plate.owned, plate.communicator);
    reconstruct(reduce(system, without_network(1e-8)), system, some_point, field);
    EXPECT_LT(distance(field, plate.solve(some_point, some_point[2])), 1e-7);
  }

  TEST(OwnAssembly, BadInputIsRefusedOnAllRanksEvenIfOneAloneSeesIt)
  {
    Plate              plate;
    const Plate        coarse(MPI_COMM_WORLD, 1);
    AffineSystem       system(ParameterSpace(parameters), plate.dof_handler, plate.constraints(1));
    Plate::Assembled<> flowing(plate, {1, 1}, plate.none, 1e-3);
    EXPECT_THAT([&] { system.add_operator("k[0]", flowing.matrix); },
                is_refused_with("k[0]", "not symmetric"));
    EXPECT_THAT([&] { system.add_load("kk", flowing.load); }, is_refused_with("kk"));
    EXPECT_THAT([&] { system.add_load("1", TrilinosVector(coarse.owned, MPI_COMM_WORLD)); },
                is_refused_with("same mesh"));
    EXPECT_THAT([&] { system.add_fixed_values("g", plate.none); },
                is_refused_with("other unknowns"));
    EXPECT_THAT([&] { system.add_fixed_values("g", plate.constraints(1)); },
                is_refused_with("1 + (g)"));
    EXPECT_THAT([&] { system.add_output("g", flowing.load); },
                is_refused_with("\"g\"", "parameter"));

    const auto spoil_one_cell = [&](const dealii::Vector<double> &load) {
      assemble(system, plate.dof_handler, [&](const Cell &cell, CellTerms &terms) {
        if (cell->center().distance({0.875, 0.875}) < 0.01)
          terms.add_load("1", load);
      });
    };
    dealii::Vector<double> load(9);
    load(8) = std::numeric_limits<double>::max();
    EXPECT_THAT([&] { spoil_one_cell(dealii::Vector<double>(4)); },
                is_refused_with("9 unknowns", "size 4"));
    load.begin()[8] *= 2;
    EXPECT_THAT([&] { spoil_one_cell(load); }, is_refused_with("not finite"));

    Constraints chain(plate.relevant);
    if (plate.owned.is_element(0))
      for (const unsigned int i : {0, 1})
        {
          chain.add_line(i);
          chain.add_entry(i, i + 1, 1);
        }
    EXPECT_THAT([&] { AffineSystem(ParameterSpace(parameters), plate.dof_handler, chain); },
                is_refused_with("close()"));

    AffineSystem floating(ParameterSpace(parameters), plate.dof_handler, plate.none);
    plate.add_terms(floating, plate.none);
    EXPECT_THAT([&] { (void)reduce(floating, without_network()); },
                is_refused_with("not coercive"));
  }

  TEST(OwnAssembly, ElasticityNumberedByComponentsIsSolvedExactlyByMultigrid)
  {
    dealii::parallel::distributed::Triangulation<2> mesh(MPI_COMM_WORLD);
    make_mesh(mesh, 4);
    const dealii::FESystem<2> fe(dealii::FE_Q<2>(1), 2);
    dealii::DoFHandler<2>     dof_handler(mesh);
    dof_handler.distribute_dofs(fe);
    dealii::DoFRenumbering::component_wise(dof_handler);

    // Rollers on three sides, and the right one is pulled by 1.
    Constraints constraints;
    dealii::DoFTools::make_hanging_node_constraints(dof_handler, constraints);
    for (const unsigned int side : {0, 1, 2})
      dealii::VectorTools::interpolate_boundary_values(
        dof_handler, side, dealii::Functions::ConstantFunction<2>(side % 2, 2), constraints,
        fe.component_mask(dealii::FEValuesExtractors::Scalar(side / 2)));
    constraints.close();

    SolverOptions options;
    options.kind = SolverOptions::Kind::multigrid;
    AffineSystem        system(ParameterSpace("mu in [1, 2]; lambda in [-0.5, 3]"), dof_handler,
                               constraints, options);
    dealii::FEValues<2> values(fe, dealii::QGauss<2>(2),
                               dealii::update_gradients | dealii::update_JxW_values);
    assemble(system, dof_handler, [&](const Cell &cell, CellTerms &terms) {
      values.reinit(cell);
      const auto                &u = values[dealii::FEValuesExtractors::Vector(0)];
      dealii::FullMatrix<double> shear(8), volume(8);
      for (const unsigned int q : values.quadrature_point_indices())
        for (const unsigned int i : values.dof_indices())
          for (const unsigned int j : values.dof_indices())
            {
              shear(i, j) +=
                2 * (u.symmetric_gradient(i, q) * u.symmetric_gradient(j, q)) * values.JxW(q);
              volume(i, j) += u.divergence(i, q) * u.divergence(j, q) * values.JxW(q);
            }
      terms.add_operator("mu", shear);
      terms.add_operator("lambda", volume);
    });

    Vector solution = system.solve({1, 2});
    distribute_constraints(system.layout(), as_row(solution));
    ASSERT_EQ(system.layout().n_components, 2u);
    EXPECT_EQ(system.solver_name(), "CG with ML");
    for (std::size_t node = 0; node < solution.size() / 2; ++node)
      {
        EXPECT_NEAR(solution[2 * node], system.layout().nodes(node, 0), 1e-9);
        EXPECT_NEAR(solution[2 * node + 1], -0.5 * system.layout().nodes(node, 1), 1e-9);
      }
  }

  TEST(BlackBox, AProblemThatIsNotSymmetricGetsANetworkWithEstimates)
  {
    Plate    plate(MPI_COMM_WORLD, 1);
    BlackBox box(ParameterSpace("flow in [0, 8]"), plate.dof_handler, [&](const Vector &point) {
      return plate.solve({1, 2}, 1, point[0]);
    });
    const Plate::Assembled<> raw(plate, {1, 1}, plate.none);
    box.set_inner_product(raw.matrix);
    box.add_output("mean", raw.load);
    box.add_output("size", [](const Vector &, const TrilinosVector &u) { return u.l2_norm(); });

    ReductionOptions options;
    options.network.n_snapshots      = 30;
    options.network.training.n_steps = 600;
    options.network.training.width   = 16;
    const Reduction      reduction   = reduce(box, options);
    const TrilinosVector exact       = plate.solve({1, 2}, 1, 3.3);
    TrilinosVector       field(plate.owned, plate.communicator);
    reconstruct(reduction, box, {3.3}, field);

    const Answer answer = reduction.model.evaluate({3.3});
    EXPECT_FALSE(reduction.model.is_certified());
    EXPECT_LT(distance(field, exact), 0.02);
    EXPECT_NEAR(answer.outputs[0], raw.load * field, 1e-5);
    EXPECT_NEAR(answer.outputs[1], exact.l2_norm(), 0.01 * exact.l2_norm());
  }

  TEST(BlackBox, GroupsOfRanksGoOnFromTheCheckpointOfAStoppedBuild)
  {
    const CommonFolder folder;
    const auto         count_solves = [&](unsigned int group_size, const std::string &version) {
      const RankGroups ranks(MPI_COMM_WORLD, group_size);
      Plate            plate(ranks.group.get(), 1);
      double           n_solves = 0;
      BlackBox box(ParameterSpace("flow in [0, 8]"), plate.dof_handler, [&](const Vector &point) {
        ++n_solves;
        return plate.solve({1, 2}, 1, point[0]);
      });

      ReductionOptions options;
      options.ranks = ranks;
      options.checkpoint =
        std::make_shared<Checkpoint>(folder.path / "kept", box, ranks.all, version, true);
      options.network.n_snapshots = 20;
      options.progress            = [](const Progress &progress) {
        if (progress.stage == "POD")
          throw ExcSolverFailure("Stopped.");
      };
      EXPECT_THROW((void)reduce(box, options), ExcSolverFailure);
      return ranks.across.sum(n_solves);
    };

    const unsigned int half = (Communicator(MPI_COMM_WORLD).size() + 1) / 2;
    EXPECT_EQ(count_solves(1, "first"), 20);
    EXPECT_EQ(count_solves(half, "first"), 0);
    EXPECT_THAT([&] { count_solves(1, "second"); }, is_refused_with("another problem"));
  }

  TEST(BlackBox, ASolutionThatIsNotFiniteIsRefusedWithItsPoint)
  {
    FunctionModel model(ParameterSpace("a in [-1, 1]"), 2, [](const Vector &point) {
      return Vector{1, std::sqrt(point[0])};
    });
    EXPECT_EQ(model.solve({0.25}), (Vector{1, 0.5}));
    EXPECT_THAT([&] { (void)reduce(model); }, is_refused_with("a = -", "not finite"));
  }
} // namespace ersatz::tests
