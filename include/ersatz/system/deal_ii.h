#pragma once

#include <ersatz/system/affine_system.h>
#include <ersatz/system/cell_terms.h>
#include <ersatz/system/deal_ii_access.h>
#include <ersatz/system/function_model.h>

namespace ersatz
{
  /**
   * Adds terms to @p system from @p worker(cell, terms), which is called for each locally owned
   * cell and passes the cell's matrices and vectors to the CellTerms @p terms. The program needs no
   * matrix per term, and each term stores only what its cells touch. A term whose cell matrices are
   * all semi-definite is known to be so without a factorisation, at any size.
   *
   * Collective. What @p worker throws on one rank is thrown on all.
   */
  template <int dim, int spacedim, typename Worker>
  void
  assemble(AffineSystem                            &system,
           const dealii::DoFHandler<dim, spacedim> &dof_handler,
           Worker                                 &&worker)
  {
    const Partition &partition = system.dof_map().program_partition();
    internal::check_fit("DoFHandler", dof_handler.n_dofs(), partition, [] { return true; });

    std::vector<std::uint32_t>                   all_dofs;
    std::vector<dealii::types::global_dof_index> dofs;
    for (const auto &cell : dof_handler.active_cell_iterators())
      if (cell->is_locally_owned())
        {
          dofs.resize(cell->get_fe().n_dofs_per_cell());
          cell->get_dof_indices(dofs);
          all_dofs.insert(all_dofs.end(), dofs.begin(), dofs.end());
        }

    CellTerms terms(system, std::move(all_dofs));
    partition.communicator.throw_together([&] {
      for (const auto &cell : dof_handler.active_cell_iterators())
        if (cell->is_locally_owned())
          {
            terms.next_cell(cell->get_fe().n_dofs_per_cell());
            worker(cell, terms);
          }
    });
    terms.finish();
  }

  /**
   * A deal.II program as a function from a parameter point to its solution vector, for POD and the
   * network. The problem may be nonlinear or not symmetric, but the mesh is the same for all
   * points. The function returns the vector, or a reference to it, with its constraints
   * distributed.
   */
  template <typename VectorType>
  class BlackBox : public FunctionModel
  {
  public:
    template <int dim, int spacedim, typename Function>
    BlackBox(ParameterSpace                           space,
             const dealii::DoFHandler<dim, spacedim> &dof_handler,
             Function                                 function)
      : BlackBox(
          std::move(space), DofMap(internal::read_unknowns(dof_handler)), std::move(function))
    {}

    /// Such as a mass matrix, or its sum with a stiffness matrix.
    template <typename MatrixType>
    void
    set_inner_product(const MatrixType &matrix)
    {
      FunctionModel::set_inner_product(
        {map.partition(), map.renumber(internal::read_matrix(matrix, map.program_partition()))});
    }

    /// The dot product of the solution with @p functional.
    void
    add_output(const std::string &name, const VectorType &functional)
    {
      add_linear_output(name,
                        map.renumber(internal::read_vector(functional, map.program_partition())));
    }

    /// Any @p function(point, solution). The vector that it is given has no ghost entries.
    void
    add_output(const std::string                                        &name,
               std::function<double(const Vector &, const VectorType &)> function)
    {
      add_learned_output(name, [dofs = map, function](const Vector &point, const Vector &unknowns) {
        VectorType solution = make_vector(dofs.program_partition());
        internal::write_vector(dofs.program_vector(unknowns), dofs.program_partition(), solution);
        return function(point, solution);
      });
    }

    [[nodiscard]] const DofMap &
    dof_map() const
    {
      return map;
    }

  private:
    template <typename Function>
    BlackBox(ParameterSpace space, const DofMap &dofs, Function function)
      : FunctionModel(std::move(space),
                      dofs.partition(),
                      dofs.layout(),
                      [dofs, function](const Vector &point) mutable {
                        std::optional<VectorType> solution;
                        dofs.partition()->communicator.throw_together(
                          [&] { solution.emplace(function(point)); });
                        return dofs.renumber(
                          internal::read_vector(*solution, dofs.program_partition()));
                      })
      , map(dofs)
    {}

    static VectorType
    make_vector(const Partition &partition)
    {
      if constexpr (std::is_constructible_v<VectorType, dealii::IndexSet, MPI_Comm>)
        {
          dealii::IndexSet owned(partition.n_dofs);
          owned.add_indices(partition.owned.begin(), partition.owned.end());
          return VectorType(owned, partition.communicator.get());
        }
      else
        return VectorType(partition.n_dofs);
    }

    DofMap map;
  };

  template <typename DoFHandler, typename Function>
  BlackBox(ParameterSpace, const DoFHandler &, Function)
    -> BlackBox<std::decay_t<std::invoke_result_t<Function, const Vector &>>>;

  /**
   * Writes @p unknowns, as from solve() of @p model, to a deal.II @p vector without ghost entries,
   * with the constraints distributed. @p model is an AffineSystem or a BlackBox. Collective.
   */
  template <typename HighFidelity, typename VectorType>
  void
  copy_solution(const HighFidelity &model, const Vector &unknowns, VectorType &vector)
  {
    const DofMap &map = model.dof_map();
    internal::write_vector(map.program_vector(unknowns), map.program_partition(), vector);
  }

  template <typename DoFHandler, typename Constraints, typename>
  AffineSystem::AffineSystem(ParameterSpace       space,
                             const DoFHandler    &dof_handler,
                             const Constraints   &constraints,
                             const SolverOptions &solver_options)
    : AffineSystem(
        std::move(space),
        DofMap(internal::read_unknowns(dof_handler),
               internal::read_constraints(constraints, internal::read_partition(dof_handler))),
        solver_options)
  {
    add_fixed_values("1", constraints);
  }

  template <typename Mapping, typename DoFHandler, typename Constraints, typename>
  AffineSystem::AffineSystem(ParameterSpace       space,
                             const Mapping       &mapping,
                             const DoFHandler    &dof_handler,
                             const Constraints   &constraints,
                             const SolverOptions &solver_options)
    : AffineSystem(
        std::move(space),
        DofMap(internal::read_unknowns<DoFHandler::dimension, DoFHandler::space_dimension>(
                 dof_handler, &mapping),
               internal::read_constraints(constraints, internal::read_partition(dof_handler))),
        solver_options)
  {
    add_fixed_values("1", constraints);
  }

  template <typename MatrixType>
  void
  AffineSystem::add_operator(std::string_view  coefficient,
                             const MatrixType &matrix,
                             Condensed         condensed)
  {
    import_operator(coefficient, internal::read_matrix(matrix, dof_map().program_partition()),
                    condensed);
  }

  template <typename VectorType>
  Vector
  AffineSystem::import_functional(const VectorType &vector) const
  {
    const DofMap &map = dof_map();
    return map.condense(map.renumber(internal::read_vector(vector, map.program_partition())));
  }

  template <typename VectorType>
  void
  AffineSystem::add_load(std::string_view coefficient, const VectorType &load)
  {
    add_load(parse(coefficient), import_functional(load));
  }

  template <typename Constraints>
  void
  AffineSystem::add_fixed_values(std::string_view coefficient, const Constraints &constraints)
  {
    import_fixed_values(coefficient,
                        internal::read_constraints(constraints, dof_map().program_partition()));
  }

  template <typename VectorType>
  void
  AffineSystem::add_output(const std::string &name, const VectorType &functional)
  {
    add_output(
      {name, ReducedOutput::Kind::linear, {sparse_functional(1, import_functional(functional))}});
  }

  template <typename VectorType>
  void
  AffineSystem::add_output(const std::string &name,
                           std::string_view   coefficient,
                           const VectorType  &functional)
  {
    add_output_term(name, parse(coefficient), import_functional(functional));
  }
} // namespace ersatz
