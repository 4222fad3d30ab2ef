#pragma once

#include <ersatz/fem/finite_element_model.h>
#include <ersatz/workflow/problem_file.h>

namespace ersatz
{
  /// The VTU file for a row of points. If it is empty, no fields are written.
  using FieldPaths = std::function<std::filesystem::path(std::size_t row)>;

  /// How Simulation::solve() answers.
  struct SolveOptions
  {
    /// Whether points outside the parameter ranges are allowed.
    bool extrapolate = false;

    FieldPaths       field_paths;
    ProgressCallback progress;
  };

  /**
   * How many of @p n_ranks share each solve of @p problem, unless it says so itself. With
   * @p n_solves independent solves to do, groups are as small as memory allows, but no more
   * numerous than the solves while larger ones would be faster.
   */
  [[nodiscard]] unsigned int
  choose_group_size(const ProblemFile &problem, unsigned int n_ranks, std::size_t n_solves);

  /**
   * A problem's finite-element model, with a copy on each group of ranks. All functions that
   * compute are collective over the communicator, and throw on all its ranks.
   *
   * @code
   * Simulation   simulation(ProblemFile::read("sink.prm"), MPI_COMM_WORLD, points.n_rows());
   * const Matrix outputs = simulation.solve(points);
   * @endcode
   */
  class Simulation
  {
  public:
    /// @p n_solves is for choose_group_size(). The set-up keeps its progress in @p checkpoint, if
    /// there is one.
    /// @throws ExcInvalidInput if the mesh cannot be used, or the problem does not fit it.
    Simulation(ProblemFile         problem,
               const Communicator &communicator,
               std::size_t         n_solves   = 1,
               const Checkpoint   *checkpoint = nullptr);

    /// The outputs at each row of @p points. The groups share the rows out.
    /// @throws ExcInvalidPoint if a point is out of range, or the problem is ill-posed there.
    [[nodiscard]] Matrix
    solve(ConstView points, const SolveOptions &options = {});

    /// The outputs at one @p point, which counts as row 0.
    [[nodiscard]] Vector
    solve(const Vector &point, const SolveOptions &options = {});

    /// The problem file's options, for these ranks.
    [[nodiscard]] ReductionOptions
    reduction_options(const ProgressCallback &progress) const;

    const ProblemFile                         file;
    const RankGroups                          ranks;
    const std::unique_ptr<FiniteElementModel> model;
  };
} // namespace ersatz
