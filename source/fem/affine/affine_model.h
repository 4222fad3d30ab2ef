#pragma once

#include <ersatz/system/affine_system.h>

#include "fem/affine/decomposition.h"
#include "fem/affine/reference_energy.h"
#include "fem/assembly/exact_solver.h"

namespace ersatz::fem
{
  /**
   * All the structure that a problem's formulas have: a whole affine system if they separate or
   * interpolate well, and otherwise the inner product and whatever liftings and outputs do. All
   * functions that compute are collective.
   */
  class AffineModel
  {
  public:
    /// Interpolation is refined until solves of @p exact show it to cost little of @p tolerance.
    AffineModel(const DiscreteProblem &discrete_problem,
                const ReferenceEnergy &reference,
                ExactSolver           &exact,
                double                 tolerance);

    /// Why system() is not the whole problem; empty if it is.
    [[nodiscard]] const std::string &
    obstacle() const
    {
      return reason;
    }

    /// With an obstacle, only its inner product and its liftings mean anything.
    [[nodiscard]] AffineSystem &
    system()
    {
      return *affine;
    }

    [[nodiscard]] const SolutionStructure &
    structure() const
    {
      return known_structure;
    }

    /// What is interpolated, and how well; empty if nothing is.
    [[nodiscard]] const std::string &
    interpolation() const
    {
      return interpolation_note;
    }

    [[nodiscard]] ReducedOutput
    project_output(std::size_t index, ConstView basis, const CoefficientSamples &samples) const;

  private:
    struct Parts;

    /// An output's components, each over the divisor.
    struct OutputTerms
    {
      std::vector<std::vector<FunctionalTerm>> components;
      Formula                                  divisor = 1;
      double                                   error   = 0;
      std::string                              obstacle;
    };

    [[nodiscard]] Parts
    decompose_problem(double formula_tolerance) const;
    void
    start_system(const Decomposition &fixed_values);
    void
    build_whole(const Parts &parts);
    void
    build_partial();

    /// The largest relative difference between the affine and the exact solution at trial points,
    /// and that at one.
    [[nodiscard]] double
    measure_error(ExactSolver &exact, const Notes &notes);
    [[nodiscard]] double
    error_at(const Vector &point, ExactSolver &exact);
    void
    build_with_interpolation(ExactSolver &exact, double tolerance);

    [[nodiscard]] OutputTerms
    derive_terms(const OutputForm &output, double formula_tolerance) const;
    void
    add_outputs(double formula_tolerance);

    const DiscreteProblem        &problem;
    Form                          reference_form;
    std::optional<SparseMatrix>   inner_product;
    std::unique_ptr<AffineSystem> affine;
    std::vector<OutputTerms>      outputs;
    SolutionStructure             known_structure;
    std::string                   reason;
    std::string                   interpolation_note;
  };
} // namespace ersatz::fem
