#pragma once

#include <ersatz/deal_ii.h>

#include <deal.II/base/function.h>
#include <deal.II/base/quadrature_lib.h>
#include <deal.II/distributed/tria.h>
#include <deal.II/dofs/dof_tools.h>
#include <deal.II/fe/fe_q.h>
#include <deal.II/fe/fe_values.h>
#include <deal.II/grid/grid_generator.h>
#include <deal.II/lac/dynamic_sparsity_pattern.h>
#include <deal.II/lac/sparse_matrix.h>
#include <deal.II/lac/sparsity_tools.h>
#include <deal.II/lac/trilinos_solver.h>
#include <deal.II/lac/trilinos_sparse_matrix.h>
#include <deal.II/lac/trilinos_vector.h>
#include <deal.II/numerics/vector_tools_boundary.h>

namespace ersatz::tests
{
  using TrilinosMatrix = dealii::TrilinosWrappers::SparseMatrix;
  using TrilinosVector = dealii::TrilinosWrappers::MPI::Vector;
  using Constraints    = dealii::AffineConstraints<double>;
  using Cell           = dealii::DoFHandler<2>::active_cell_iterator;

  /// Refines the unit square, and then twice more near the middle of its left side.
  inline void
  make_mesh(dealii::Triangulation<2> &mesh, unsigned int n_refinements)
  {
    dealii::GridGenerator::hyper_cube(mesh, 0, 1, true);
    mesh.refine_global(n_refinements);
    for (unsigned int round = 0; round < 2; ++round)
      {
        for (const auto &cell : mesh.active_cell_iterators())
          if (cell->is_locally_owned() && cell->center().distance({0.1, 0.45}) < 0.3 / (round + 1))
            cell->set_refine_flag();
        mesh.execute_coarsening_and_refinement();
      }
  }

  /**
   * An ordinary deal.II program for -div(k grad u) = 1, with k = k[0] below y = 1/2 and k[1] above,
   * u = g (1 + y^2) on the left and u = 0 on the right. Hanging nodes touch the left side.
   */
  struct Plate
  {
    explicit Plate(MPI_Comm ranks = MPI_COMM_WORLD, unsigned int n_refinements = 2)
      : communicator(ranks)
      , mesh(ranks)
      , fe(2)
      , dof_handler(mesh)
      , values(fe,
               dealii::QGauss<2>(3),
               dealii::update_values | dealii::update_gradients | dealii::update_JxW_values)
    {
      make_mesh(mesh, n_refinements);
      dof_handler.distribute_dofs(fe);
      owned = dof_handler.locally_owned_dofs();
      dealii::DoFTools::extract_locally_relevant_dofs(dof_handler, relevant);
      none.close();

      pattern.reinit(owned.size(), owned.size(), relevant);
      dealii::DoFTools::make_sparsity_pattern(dof_handler, pattern, constraints(0), true);
      dealii::DoFTools::make_sparsity_pattern(dof_handler, pattern, hanging_nodes(), true);
      dealii::SparsityTools::distribute_sparsity_pattern(pattern, owned, communicator, relevant);
    }

    [[nodiscard]] Constraints
    hanging_nodes() const
    {
      Constraints result(relevant);
      dealii::DoFTools::make_hanging_node_constraints(dof_handler, result);
      result.close();
      return result;
    }

    [[nodiscard]] Constraints
    constraints(double g) const
    {
      Constraints result(relevant);
      dealii::DoFTools::make_hanging_node_constraints(dof_handler, result);
      const dealii::ScalarFunctionFromFunctionObject<2> profile(
        [g](const dealii::Point<2> &p) { return g * (1 - p[0]) * (1 + p[1] * p[1]); });
      for (const dealii::types::boundary_id side : {0, 1})
        dealii::VectorTools::interpolate_boundary_values(dof_handler, side, profile, result);
      result.close();
      return result;
    }

    dealii::FullMatrix<double>
    cell_matrix(const Cell &cell, const Vector &k, double flow = 0)
    {
      values.reinit(cell);
      dealii::FullMatrix<double> matrix(fe.n_dofs_per_cell());
      for (const unsigned int q : values.quadrature_point_indices())
        for (const unsigned int i : values.dof_indices())
          for (const unsigned int j : values.dof_indices())
            matrix(i, j) +=
              (k[cell->center()[1] > 0.5] * (values.shape_grad(i, q) * values.shape_grad(j, q)) +
               flow * values.shape_value(i, q) * values.shape_grad(j, q)[0]) *
              values.JxW(q);
      return matrix;
    }

    dealii::Vector<double>
    cell_load(const Cell &cell)
    {
      values.reinit(cell);
      dealii::Vector<double> load(fe.n_dofs_per_cell());
      for (const unsigned int q : values.quadrature_point_indices())
        for (const unsigned int i : values.dof_indices())
          load(i) += values.shape_value(i, q) * values.JxW(q);
      return load;
    }

    template <typename MatrixType, typename VectorType>
    void
    assemble(const Vector      &k,
             const Constraints &applied,
             MatrixType        &matrix,
             VectorType        &load,
             double             flow = 0)
    {
      std::vector<dealii::types::global_dof_index> dofs(fe.n_dofs_per_cell());
      for (const auto &cell : dof_handler.active_cell_iterators())
        if (cell->is_locally_owned())
          {
            cell->get_dof_indices(dofs);
            applied.distribute_local_to_global(cell_matrix(cell, k, flow), cell_load(cell), dofs,
                                               matrix, load);
          }
      matrix.compress(dealii::VectorOperation::add);
      load.compress(dealii::VectorOperation::add);
    }

    template <typename MatrixType = TrilinosMatrix, typename VectorType = TrilinosVector>
    struct Assembled
    {
      Assembled(Plate &plate, const Vector &k, const Constraints &applied, double flow = 0)
        : load(plate.owned, plate.communicator)
      {
        matrix.reinit(plate.owned, plate.owned, plate.pattern, plate.communicator);
        plate.assemble(k, applied, matrix, load, flow);
      }

      MatrixType matrix;
      VectorType load;
    };

    /// By deal.II and Trilinos alone.
    TrilinosVector
    solve(const Vector &k, double g, double flow = 0)
    {
      const Constraints     applied = constraints(g);
      const Assembled<>     system(*this, k, applied, flow);
      TrilinosVector        solution(owned, communicator);
      dealii::SolverControl control;
      dealii::TrilinosWrappers::SolverDirect(control).solve(system.matrix, solution, system.load);
      applied.distribute(solution);
      return solution;
    }

    /// The two operators, the load and the output "mean", assembled through @p applied.
    template <typename MatrixType = TrilinosMatrix, typename VectorType = TrilinosVector>
    void
    add_terms(AffineSystem &system, const Constraints &applied)
    {
      const Assembled<MatrixType, VectorType> lower(*this, {1, 0}, applied);
      const Assembled<MatrixType, VectorType> upper(*this, {0, 1}, applied);
      system.add_operator("k[0]", lower.matrix);
      system.add_operator("k[1]", upper.matrix);
      system.add_load("1", lower.load);
      system.add_output("mean", lower.load);
    }

    MPI_Comm                                        communicator;
    dealii::parallel::distributed::Triangulation<2> mesh;
    dealii::FE_Q<2>                                 fe;
    dealii::DoFHandler<2>                           dof_handler;
    dealii::FEValues<2>                             values;
    dealii::IndexSet                                owned;
    dealii::IndexSet                                relevant;
    dealii::DynamicSparsityPattern                  pattern;
    Constraints                                     none;
  };
} // namespace ersatz::tests
