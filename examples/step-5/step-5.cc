// step-5: a surrogate of an adaptive, parallel deal.II program. See README.md.

#include <ersatz/deal_ii.h>

#include <deal.II/base/conditional_ostream.h>
#include <deal.II/base/function.h>
#include <deal.II/base/quadrature_lib.h>
#include <deal.II/distributed/grid_refinement.h>
#include <deal.II/distributed/tria.h>
#include <deal.II/dofs/dof_tools.h>
#include <deal.II/fe/fe_q.h>
#include <deal.II/fe/fe_values.h>
#include <deal.II/grid/grid_generator.h>
#include <deal.II/lac/dynamic_sparsity_pattern.h>
#include <deal.II/lac/solver_cg.h>
#include <deal.II/lac/sparsity_tools.h>
#include <deal.II/lac/trilinos_precondition.h>
#include <deal.II/lac/trilinos_sparse_matrix.h>
#include <deal.II/lac/trilinos_vector.h>
#include <deal.II/numerics/data_out.h>
#include <deal.II/numerics/error_estimator.h>
#include <deal.II/numerics/vector_tools_boundary.h>

#include <iostream>

namespace step5
{
  using namespace dealii;

  // A heated L-shaped plate of three squares, each of its own material. The top of the upright arm
  // is held at the temperature 1, the end of the other arm at 0, and the other edges are insulated.
  class HeatedPlate
  {
  public:
    HeatedPlate();

    void
    run();

  private:
    void
    make_mesh();
    void
    set_up();
    void
    integrate(const DoFHandler<2>::active_cell_iterator &cell, double k, double heat);
    double
    solve(const std::vector<double> &design);
    void
    refine();
    void
    write(const std::string &file_name) const;
    void
    make_surrogate();

    static constexpr types::boundary_id hot_end = 1, cold_end = 2;

    const MPI_Comm                          communicator = MPI_COMM_WORLD;
    ConditionalOStream                      out;
    parallel::distributed::Triangulation<2> triangulation;
    const FE_Q<2>                           fe;
    DoFHandler<2>                           dof_handler;
    IndexSet                                owned_dofs;
    AffineConstraints<double>               constraints;

    FEValues<2>        fe_values;
    FullMatrix<double> cell_matrix;
    Vector<double>     cell_load;

    TrilinosWrappers::SparseMatrix matrix;
    TrilinosWrappers::MPI::Vector  solution;
    TrilinosWrappers::MPI::Vector  ghosted_solution;
  };

  HeatedPlate::HeatedPlate()
    : out(std::cout, Utilities::MPI::this_mpi_process(communicator) == 0)
    , triangulation(communicator)
    , fe(2)
    , dof_handler(triangulation)
    , fe_values(fe, QGauss<2>(3), update_values | update_gradients | update_JxW_values)
    , cell_matrix(fe.n_dofs_per_cell())
    , cell_load(fe.n_dofs_per_cell())
  {}

  // The materials are numbered from the hot end to the cold one.
  void
  HeatedPlate::make_mesh()
  {
    GridGenerator::hyper_L(triangulation, -1, 1);
    for (const auto &cell : triangulation.active_cell_iterators())
      {
        cell->set_material_id(cell->center()[1] > 0 ? 0 : cell->center()[0] < 0 ? 1 : 2);
        for (const auto &face : cell->face_iterators())
          if (face->center()[1] > 0.99)
            face->set_boundary_id(hot_end);
          else if (face->center()[0] > 0.99)
            face->set_boundary_id(cold_end);
      }
    triangulation.refine_global(3);
  }

  // One set of constraints holds the hanging nodes and the two temperatures.
  void
  HeatedPlate::set_up()
  {
    dof_handler.distribute_dofs(fe);
    owned_dofs = dof_handler.locally_owned_dofs();
    IndexSet relevant_dofs;
    DoFTools::extract_locally_relevant_dofs(dof_handler, relevant_dofs);

    constraints.clear();
    constraints.reinit(relevant_dofs);
    DoFTools::make_hanging_node_constraints(dof_handler, constraints);
    VectorTools::interpolate_boundary_values(dof_handler, hot_end,
                                             Functions::ConstantFunction<2>(1), constraints);
    VectorTools::interpolate_boundary_values(dof_handler, cold_end, Functions::ZeroFunction<2>(),
                                             constraints);
    constraints.close();

    DynamicSparsityPattern pattern(relevant_dofs);
    DoFTools::make_sparsity_pattern(dof_handler, pattern, constraints, false);
    SparsityTools::distribute_sparsity_pattern(pattern, owned_dofs, communicator, relevant_dofs);
    matrix.reinit(owned_dofs, owned_dofs, pattern, communicator);
    solution.reinit(owned_dofs, communicator);
    ghosted_solution.reinit(owned_dofs, relevant_dofs, communicator);
  }

  // One cell's matrix and load, for the conductivity k and a uniform source of heat.
  void
  HeatedPlate::integrate(const DoFHandler<2>::active_cell_iterator &cell, double k, double heat)
  {
    fe_values.reinit(cell);
    cell_matrix = 0;
    cell_load   = 0;
    for (const unsigned int q : fe_values.quadrature_point_indices())
      for (const unsigned int i : fe_values.dof_indices())
        {
          cell_load(i) += heat * fe_values.shape_value(i, q) * fe_values.JxW(q);
          for (const unsigned int j : fe_values.dof_indices())
            cell_matrix(i, j) +=
              k * fe_values.shape_grad(i, q) * fe_values.shape_grad(j, q) * fe_values.JxW(q);
        }
  }

  // A design is the three conductivities and the heat. The result is the mean temperature.
  double
  HeatedPlate::solve(const std::vector<double> &design)
  {
    TrilinosWrappers::MPI::Vector        load(owned_dofs, communicator);
    TrilinosWrappers::MPI::Vector        areas(owned_dofs, communicator);
    std::vector<types::global_dof_index> dofs(fe.n_dofs_per_cell());
    matrix = 0;
    for (const auto &cell : dof_handler.active_cell_iterators())
      if (cell->is_locally_owned())
        {
          cell->get_dof_indices(dofs);
          integrate(cell, design[cell->material_id()], 1);
          areas.add(dofs, cell_load);
          cell_load *= design[3];
          constraints.distribute_local_to_global(cell_matrix, cell_load, dofs, matrix, load);
        }
    matrix.compress(VectorOperation::add);
    load.compress(VectorOperation::add);
    areas.compress(VectorOperation::add);

    TrilinosWrappers::PreconditionAMG multigrid;
    multigrid.initialize(matrix);
    SolverControl control(1000, 1e-13 * load.l2_norm());
    solution = 0;
    SolverCG<TrilinosWrappers::MPI::Vector>(control).solve(matrix, solution, load, multigrid);
    constraints.distribute(solution);
    ghosted_solution = solution;
    return areas * solution / 3;
  }

  // The gradient jumps between the materials, and the mesh follows it there.
  void
  HeatedPlate::refine()
  {
    Vector<float> errors(triangulation.n_active_cells());
    KellyErrorEstimator<2>::estimate(dof_handler, QGauss<1>(3), {}, ghosted_solution, errors);
    parallel::distributed::GridRefinement::refine_and_coarsen_fixed_number(triangulation, errors,
                                                                           0.2, 0);
    triangulation.execute_coarsening_and_refinement();
  }

  void
  HeatedPlate::write(const std::string &file_name) const
  {
    DataOut<2> data_out;
    data_out.attach_dof_handler(dof_handler);
    data_out.add_data_vector(ghosted_solution, "temperature", DataOut<2>::type_dof_data);
    data_out.build_patches();
    data_out.write_vtu_in_parallel(file_name, communicator);
  }

  // Each cell is integrated once with unit coefficients, and filed under the formula that
  // multiplies it. The constraints, the lifting and the coercivity bound need no further word.
  void
  HeatedPlate::make_surrogate()
  {
    const ersatz::ParameterSpace space("k[3] in [0.1, 10] log; heat in [0, 2]");
    ersatz::AffineSystem         system(space, dof_handler, constraints);
    ersatz::assemble(system, dof_handler, [&](const auto &cell, ersatz::CellTerms &terms) {
      integrate(cell, 1, 1);
      terms.add_operator("k[" + std::to_string(cell->material_id()) + "]", cell_matrix);
      terms.add_load("heat", cell_load);
      terms.add_output("mean", "1/3", cell_load);
    });

    ersatz::ReductionOptions options;
    options.network.train             = false;
    const ersatz::Reduction reduction = ersatz::reduce(system, options);
    reduction.save("plate.ersatz");

    // Ask for a design that the program has not solved yet, and then check the answer.
    const std::vector<double> design = {0.2, 7, 0.5, 0.4};
    const ersatz::Answer      answer = reduction.model.evaluate(design);
    const double              error  = std::abs(answer.outputs[0] - solve(design));
    out << "Surrogate of " << reduction.model.basis_size() << " basis vectors: mean "
        << answer.outputs[0] << ", error " << error << " <= " << answer.output_bounds[0] << '\n';
    AssertThrow(error <= answer.output_bounds[0] + 1e-11, ExcMessage("The bound does not hold."));

    ersatz::reconstruct(reduction, system, design, solution);
    ghosted_solution = solution;
    write("surrogate.vtu");
  }

  void
  HeatedPlate::run()
  {
    make_mesh();
    for (unsigned int cycle = 0; cycle < 6; ++cycle)
      {
        if (cycle > 0)
          refine();
        set_up();
        const double mean = solve({1, 3, 0.5, 1});
        out << "Cycle " << cycle << ": " << dof_handler.n_dofs() << " unknowns, mean " << mean
            << '\n';
      }
    write("solution.vtu");
    make_surrogate();
  }
} // namespace step5

int
main(int argc, char **argv)
{
  const dealii::Utilities::MPI::MPI_InitFinalize mpi(argc, argv, 1);
  try
    {
      step5::HeatedPlate().run();
    }
  catch (const std::exception &error)
    {
      std::cerr << error.what() << '\n';
      return 1;
    }
}
