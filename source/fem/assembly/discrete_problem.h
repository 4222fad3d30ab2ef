#pragma once

#include <ersatz/system/linear_solver.h>

#include "fem/assembly/matrix_assembly.h"
#include "fem/assembly/vector_assembly.h"
#include "fem/outputs/output_form.h"
#include "fem/physics/bodies.h"

namespace ersatz::fem
{
  /// A problem held against its mesh: all that the exact and the affine model share.
  class DiscreteProblem
  {
  public:
    /// Collective. @throws ExcInvalidInput if the problem does not fit the mesh.
    DiscreteProblem(const Problem      &problem,
                    const Communicator &communicator,
                    SolverOptions::Kind solver,
                    const Notes        &notes);
    DiscreteProblem(const DiscreteProblem &) = delete;

    [[nodiscard]] const Communicator &
    ranks() const
    {
      return setting.space.ranks();
    }

    [[nodiscard]] const ParameterSpace &
    parameters() const
    {
      return setting.problem.space;
    }

    /// Made on first use: writing a field needs none.
    [[nodiscard]] const MatrixAssembler &
    assembler() const;

    // These evaluate a form at the parameters @p point, and refuse what is not finite. Collective.
    [[nodiscard]] Vector
    matrix_entries(FormProgram &program, const Vector &point) const;
    [[nodiscard]] AssembledForm
    vector(FormProgram &program, const Vector &point) const;

    /// matrix_entries() at the centre of the box.
    [[nodiscard]] Vector
    central_matrix_entries(const Form &form) const;

    Setting                 setting;
    WeakForm                weak;
    Bodies                  bodies;
    std::vector<OutputForm> outputs;
    FieldLayout             layout;
    SolverOptions           solver_options;

    /// Whether the fixed values alone hold every body.
    bool is_supported = true;

    /// The moduli of reaction and convection, which can hold a body too.
    std::vector<const Modulus *> anchors;

  private:
    mutable std::optional<MatrixAssembler> matrix_assembler;
  };
} // namespace ersatz::fem
