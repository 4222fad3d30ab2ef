#include "fem/assembly/discrete_problem.h"

#include <ersatz/base/exceptions.h>

#include "fem/physics/requirements.h"

namespace ersatz::fem
{
  namespace
  {
    FieldLayout
    layout_of(const FunctionSpace &space, const WeakForm &weak)
    {
      FieldLayout layout;
      layout.n_components = space.n_components;
      for (const std::uint64_t key : space.mesh->node_keys())
        for (unsigned int c = 0; c < space.n_components; ++c)
          layout.keys.push_back(key * space.n_components + c);
      layout.nodes  = Matrix(space.mesh->node_points()
                               .view()
                               .rows(0, space.mesh->n_owned_nodes())
                               .columns(0, space.dimension));
      layout.offset = weak.offset;
      if (weak.transform != identity(space.n_components))
        for (const std::vector<Formula> &row : weak.transform)
          layout.transform.insert(layout.transform.end(), row.begin(), row.end());
      return layout;
    }
  } // namespace

  DiscreteProblem::DiscreteProblem(const Problem      &problem,
                                   const Communicator &communicator,
                                   SolverOptions::Kind solver,
                                   const Notes        &notes)
    : setting(problem, communicator, notes)
    , weak(derive_weak_form(setting))
    , bodies(setting, weak)
    , layout(layout_of(setting.space, weak))
  {
    for (const OutputRequest &request : problem.outputs)
      outputs.push_back(derive_output(request, setting, weak));

    // All else depends on a sound shape.
    for (const Requirement &requirement : weak.requirements)
      if (requirement.origin == problem.map.origin)
        check_at_point(requirement, problem.space.center(), setting);

    for (const Modulus &modulus : weak.moduli)
      if (modulus.is_zero_order)
        anchors.push_back(&modulus);
    const std::optional<std::string> freedom = bodies.describe_freedom({}, {});
    if (freedom && anchors.empty())
      throw ExcInvalidInput(problem.name + ": " + *freedom);
    is_supported = !freedom;

    solver_options.kind            = solver;
    solver_options.dimension       = setting.space.dimension;
    solver_options.n_components    = setting.space.n_components;
    solver_options.near_null_space = bodies.rigid_modes();
  }

  const MatrixAssembler &
  DiscreteProblem::assembler() const
  {
    if (!matrix_assembler)
      matrix_assembler.emplace(setting.space);
    return *matrix_assembler;
  }

  Vector
  DiscreteProblem::matrix_entries(FormProgram &program, const Vector &point) const
  {
    return assembler().assemble(program.form, program.checked(point, setting.space, parameters()));
  }

  Vector
  DiscreteProblem::central_matrix_entries(const Form &form) const
  {
    FormProgram program(form);
    return matrix_entries(program, parameters().center());
  }

  AssembledForm
  DiscreteProblem::vector(FormProgram &program, const Vector &point) const
  {
    return assemble_vector(setting.space, program.form,
                           program.checked(point, setting.space, parameters()));
  }
} // namespace ersatz::fem
