#pragma once

#include <ersatz/fem/problem.h>
#include <ersatz/model/field_basis.h>
#include <ersatz/system/high_fidelity_model.h>
#include <ersatz/system/linear_solver.h>

#include <filesystem>
#include <map>

namespace ersatz
{
  class Checkpoint;

  /**
   * A diffusion or elasticity problem on its mesh.
   *
   * solve() assembles the user's formulas as they stand. affine_system() derives from the same
   * formulas the affine terms, the lifting and the coercivity bound, on first use.
   *
   * The unknowns are those of layout(): a temperature less a reference one, so that kelvin and
   * degrees Celsius give the same system, and under an affine map the covariant displacement.
   * physical_field() converts them.
   *
   * All functions that compute are collective, and throw on all ranks together.
   */
  class FiniteElementModel : public HighFidelityModel
  {
  public:
    /// With a @p checkpoint, what long searches find is kept there, and taken up from there.
    /// @throws ExcInvalidInput if the problem does not fit its mesh, or nothing can hold a body.
    FiniteElementModel(const Problem      &problem,
                       const Communicator &communicator,
                       SolverOptions::Kind solver     = SolverOptions::Kind::automatic,
                       const Checkpoint   *checkpoint = nullptr);
    ~FiniteElementModel() override;

    /// @throws ExcInvalidInput, naming a point, if the problem is ill posed anywhere in the box.
    void
    check_ranges();

    /// The relative error that the reduced model aims at, of which interpolation takes a small
    /// part. Set it before the first use of affine_system().
    void
    set_tolerance(double tolerance);

    /// Why affine_system() is null, and the remedy.
    [[nodiscard]] std::string
    why_not_affine();

    /// What was found out so far, such as the variance that a random field keeps.
    [[nodiscard]] std::map<std::string, std::string>
    notes() const;

    /// The temperature or displacement, a row per owned node.
    [[nodiscard]] Matrix
    physical_field(const Vector &point, const Vector &solution) const;

    /// Writes `u`, and the heat flux or the stresses, on the mapped shape.
    void
    write_field(const std::filesystem::path &path,
                const Vector                &point,
                const Vector                &solution) const;

    /// Writes the field `relevance`: one number per parameter, each spread over the cells in
    /// proportion to how much the parameter changes the material and the loads there.
    void
    write_relevance(const std::filesystem::path &path,
                    const Vector                &point,
                    const Vector                &relevance) const;

    /// What the basis file needs for pictures. The triangles are on the first rank alone.
    [[nodiscard]] FieldSurface
    surface() const;

    [[nodiscard]] const ParameterSpace &
    space() const override;
    [[nodiscard]] const Partition &
    partition() const override;
    [[nodiscard]] const FieldLayout &
    layout() const override;

    /// Names and kinds. Their terms are in affine_system().
    [[nodiscard]] const std::vector<Output> &
    outputs() const override;
    [[nodiscard]] SolutionStructure
    structure() const override;

    /// @throws ExcInvalidInput if the problem is ill posed at @p point.
    [[nodiscard]] Vector
    solve(const Vector &point) override;
    [[nodiscard]] Vector
    compute_outputs(const Vector &point, const Vector &solution) override;
    [[nodiscard]] const SparseMatrix &
    inner_product() override;
    [[nodiscard]] const SparseMatrix *
    h1_product() override;
    [[nodiscard]] const std::vector<VectorTerm> &
    liftings() override;
    [[nodiscard]] std::pair<double, double>
    energy_norms(const Vector &point, const Vector &error, const Vector &solution) override;
    [[nodiscard]] AffineSystem *
    affine_system() override;
    [[nodiscard]] Formula
    admissibility() override;
    [[nodiscard]] ReducedOutput
    project_output(std::size_t index, ConstView basis, const CoefficientSamples &samples) override;

  private:
    struct State;
    std::unique_ptr<State> state;
  };
} // namespace ersatz
