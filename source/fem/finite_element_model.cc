#include <ersatz/fem/finite_element_model.h>

#include <ersatz/basis/checkpoint.h>

#include "basis/checkpoint/kept_rows.h"
#include "fem/affine/affine_model.h"
#include "fem/outputs/field_output.h"
#include "fem/outputs/surface.h"
#include "fem/physics/requirements.h"

#include <fmt/core.h>

#include <tuple>
#include <utility>

namespace ersatz
{
  struct FiniteElementModel::State
  {
    State(const Problem      &stated_problem,
          const Communicator &communicator,
          SolverOptions::Kind solver,
          const Notes        &notes)
      : problem(stated_problem, communicator, solver, notes)
      , exact(problem)
    {
      for (const fem::OutputForm &output : problem.outputs)
        outputs.push_back({output.name, output.kind, {}, 0});
    }

    void
    check_ranges()
    {
      if (reference)
        return;
      exact.check_requirements_on_box();

      const Matrix points = fem::trial_points(problem.parameters(), 16, 4);
      for (const fem::Form *form : {&problem.weak.load, &problem.weak.fixed_values})
        {
          fem::FormProgram program(*form);
          for (std::size_t s = 0; s < points.n_rows(); ++s)
            std::ignore =
              program.checked(row_of(points, s), problem.setting.space, problem.parameters());
        }
      reference.emplace(problem.setting, problem.weak, problem.bodies);
    }

    fem::AffineModel &
    affine()
    {
      if (!affine_model)
        {
          check_ranges();
          affine_model.emplace(problem, *reference, exact, tolerance);
        }
      return *affine_model;
    }

    fem::DiscreteProblem problem;
    fem::ExactSolver     exact;
    std::vector<Output>  outputs;
    double               tolerance = 1e-4;

    /// Known once the ranges are checked.
    std::optional<fem::ReferenceEnergy> reference;
    std::optional<fem::AffineModel>     affine_model;
    std::optional<SparseMatrix>         h1_product;
    bool                                has_liftings = false;
  };

  FiniteElementModel::FiniteElementModel(const Problem      &problem,
                                         const Communicator &communicator,
                                         SolverOptions::Kind solver,
                                         const Checkpoint   *checkpoint)
    : state(std::make_unique<State>(
        problem, communicator, solver, checkpoint != nullptr ? checkpoint->notes() : Notes()))
  {}

  FiniteElementModel::~FiniteElementModel() = default;

  void
  FiniteElementModel::check_ranges()
  {
    state->check_ranges();
  }

  void
  FiniteElementModel::set_tolerance(double tolerance)
  {
    if (tolerance > 0)
      state->tolerance = tolerance;
  }

  std::string
  FiniteElementModel::why_not_affine()
  {
    const std::string &obstacle = state->affine().obstacle();
    return obstacle.empty() ? obstacle : obstacle + ".";
  }

  std::map<std::string, std::string>
  FiniteElementModel::notes() const
  {
    const fem::FunctionSpace          &space  = state->problem.setting.space;
    std::map<std::string, std::string> result = {
      {"mesh", fmt::format("{} cells in {}D, degree {}", space.mesh->n_global_cells(),
                           space.dimension, state->problem.setting.problem.degree)}};
    for (const auto &[name, share] : space.variance_kept)
      result["random field " + name] = fmt::format("{:.4g}% of the variance kept", 100 * share);
    if (state->affine_model && !state->affine_model->interpolation().empty())
      result["interpolation"] = state->affine_model->interpolation();
    return result;
  }

  Matrix
  FiniteElementModel::physical_field(const Vector &point, const Vector &solution) const
  {
    const unsigned int n_components = layout().n_components;
    return fem::to_physical(state->problem.weak, point,
                            {solution.data(), solution.size() / n_components, n_components});
  }

  void
  FiniteElementModel::write_field(const std::filesystem::path &path,
                                  const Vector                &point,
                                  const Vector                &solution) const
  {
    fem::write_field(state->problem, path, point, solution);
  }

  void
  FiniteElementModel::write_relevance(const std::filesystem::path &path,
                                      const Vector                &point,
                                      const Vector                &relevance) const
  {
    fem::write_relevance(state->problem, path, point, relevance);
  }

  FieldSurface
  FiniteElementModel::surface() const
  {
    return fem::surface_of(state->problem);
  }

  const ParameterSpace &
  FiniteElementModel::space() const
  {
    return state->problem.parameters();
  }

  const Partition &
  FiniteElementModel::partition() const
  {
    return *state->problem.setting.space.partition;
  }

  const FieldLayout &
  FiniteElementModel::layout() const
  {
    return state->problem.layout;
  }

  const std::vector<Output> &
  FiniteElementModel::outputs() const
  {
    return state->outputs;
  }

  SolutionStructure
  FiniteElementModel::structure() const
  {
    return state->affine().structure();
  }

  Vector
  FiniteElementModel::solve(const Vector &point)
  {
    return state->exact.solve(point);
  }

  Vector
  FiniteElementModel::compute_outputs(const Vector &point, const Vector &solution)
  {
    return state->exact.compute_outputs(point, solution);
  }

  const SparseMatrix &
  FiniteElementModel::inner_product()
  {
    return state->affine().system().inner_product();
  }

  const SparseMatrix *
  FiniteElementModel::h1_product()
  {
    const fem::DiscreteProblem &problem = state->problem;
    if (!state->h1_product)
      {
        fem::Integrand squares = {
          1, problem.setting.space.cells(problem.setting.places.all_cells()), {}, {}, {}};
        for (unsigned int slot = 0; slot < problem.setting.space.constant_slot(); ++slot)
          squares.couplings.push_back({slot, slot, 1});
        state->h1_product =
          problem.assembler().to_matrix(problem.central_matrix_entries({squares}));
      }
    return &*state->h1_product;
  }

  const std::vector<VectorTerm> &
  FiniteElementModel::liftings()
  {
    // A checkpoint sees to those of a whole affine system.
    if (affine_system() == nullptr && !std::exchange(state->has_liftings, true))
      solve_liftings(state->affine().system(), state->problem.setting.space.notes);
    return state->affine().system().liftings();
  }

  std::pair<double, double>
  FiniteElementModel::energy_norms(const Vector &point, const Vector &error, const Vector &solution)
  {
    return energy_norms_of({{1, state->exact.matrix_at(point)}}, {1},
                           state->problem.weak.ignores_constants, error, solution);
  }

  AffineSystem *
  FiniteElementModel::affine_system()
  {
    return state->affine().obstacle().empty() ? &state->affine().system() : nullptr;
  }

  Formula
  FiniteElementModel::admissibility()
  {
    return fem::admissibility_of(state->problem.weak.requirements, state->problem.setting);
  }

  ReducedOutput
  FiniteElementModel::project_output(std::size_t               index,
                                     ConstView                 basis,
                                     const CoefficientSamples &samples)
  {
    return state->affine().project_output(index, basis, samples);
  }
} // namespace ersatz
