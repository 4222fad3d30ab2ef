#include "basis/checkpoint/solve_memory.h"

#include "system/probe.h"
#include "system/solver_backend.h"

#include <ersatz/basis/checkpoint.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace ersatz
{
  namespace
  {
    /// A probe's energy in the matrix, the load's norm, its product with the probe, and the
    /// solver's tolerance.
    constexpr std::size_t signature_size = 4;

    bool
    is_alike(const double *a, const double *b)
    {
      const double tolerance = 1e-9;
      return std::abs(a[0] - b[0]) <= tolerance * std::abs(a[0]) &&
             std::abs(a[1] - b[1]) + std::abs(a[2] - b[2]) <= tolerance * a[1] && a[3] == b[3];
    }
  } // namespace

  SolveMemory::SolveMemory(AffineSystem           &affine_system,
                           const ReductionOptions &options,
                           const StepMemory       &step_memory)
    : system(affine_system)
    , steps(step_memory)
  {
    if (!options.checkpoint)
      return;
    // Every group makes the same solves, so that one of them keeps them for all.
    const RankGroups &ranks = steps.ranks;
    is_writer               = ranks.across.rank() == 0;
    ranks.across.throw_together([&] {
      journal.emplace(options.checkpoint->file(Checkpoint::Part::solves), signature_size + 1,
                      system.layout(), ranks.group);
      Vector solution(system.layout().keys.size());
      for (Vector numbers; journal->read(earlier.size(), numbers, solution.data());)
        earlier.push_back(numbers);
    });
    n_records = earlier.size();
    outer_filter =
      system.set_solve_filter([this](const auto &...arguments) { return filter(arguments...); });
  }

  SolveMemory::~SolveMemory()
  {
    if (journal)
      system.set_solve_filter(std::move(outer_filter));
  }

  Matrix
  SolveMemory::filter(const SparseMatrix                     &matrix,
                      ConstView                               loads,
                      const std::function<Matrix(ConstView)> &solve)
  {
    if (earlier.empty() && (loads.n_rows <= 1 || loads.n_rows <= block_size()))
      return solve_block(matrix, loads, solve);

    Matrix                   solutions(loads.n_rows, loads.n_columns);
    const Matrix             sought = earlier.empty() ? Matrix() : signatures(matrix, loads);
    std::vector<std::size_t> missing;
    for (std::size_t i = 0; i < loads.n_rows; ++i)
      if (earlier.empty() ||
          !recall(matrix, loads.rows(i, 1), sought.row(i), solutions.view().rows(i, 1)))
        missing.push_back(i);

    for (std::size_t done = 0; done < missing.size();)
      {
        const std::size_t size = missing.size() == 1 ? 1 : block_size();
        Matrix            block(0, loads.n_columns);
        for (std::size_t k = done; k < missing.size() && block.n_rows() < size; ++k)
          block.append_rows(loads.rows(missing[k], 1));
        const Matrix solved = solve_block(matrix, block, solve);
        for (std::size_t k = 0; k < solved.n_rows(); ++k)
          std::copy(solved.row(k), solved.row(k + 1), solutions.row(missing[done++]));
      }
    return solutions;
  }

  std::size_t
  SolveMemory::block_size() const
  {
    // On a small system all loads together take no time.
    const std::size_t n_per_rank = system.partition().n_dofs / steps.ranks.group.size();
    return n_per_rank < 20'000                      ? SIZE_MAX
           : system.solver_name() == multigrid_name ? n_multigrid_loads
                                                    : 32;
  }

  Matrix
  SolveMemory::solve_block(const SparseMatrix                     &matrix,
                           ConstView                               loads,
                           const std::function<Matrix(ConstView)> &solve)
  {
    Matrix solved = outer_filter ? outer_filter(matrix, loads, solve) : solve(loads);
    if (is_writer && steps.ranks.group.max(steps.is_overdue() ? 1 : 0) > 0)
      keep(matrix, loads, solved);
    return solved;
  }

  Matrix
  SolveMemory::signatures(const SparseMatrix &matrix, ConstView loads) const
  {
    const Communicator &group  = system.partition().communicator;
    const Matrix        probe  = probe_vector(system.layout());
    const double        energy = dot_products(probe, matrix.apply(probe), group)(0, 0);
    Matrix              result(loads.n_rows, signature_size);
    for (std::size_t i = 0; i < loads.n_rows; ++i)
      {
        const ConstView load = loads.rows(i, 1);
        result(i, 0)         = energy;
        result(i, 1)         = std::sqrt(dot_products(load, load, group)(0, 0));
        result(i, 2)         = dot_products(load, probe, group)(0, 0);
        result(i, 3)         = system.solver_options().tolerance;
      }
    return result;
  }

  double
  SolveMemory::residual(const SparseMatrix &matrix, ConstView load, ConstView solution) const
  {
    Matrix defect(load);
    matrix.add_precise_product(solution, -1, defect);
    const std::vector<bool> &fixed  = system.fixed();
    double                   square = 0;
    for (std::size_t i = 0; i < fixed.size(); ++i)
      square += fixed[i] ? 0 : defect(0, i) * defect(0, i);
    return std::sqrt(system.partition().communicator.sum(square));
  }

  bool
  SolveMemory::recall(const SparseMatrix &matrix,
                      ConstView           load,
                      const double       *signature,
                      View                solution)
  {
    // On other ranks, matrix and load are summed in another order.
    const double allowance = 4;
    Vector       numbers;
    for (std::size_t record = 0; record < earlier.size(); ++record)
      if (is_alike(signature, earlier[record].data()) &&
          journal->read(record, numbers, solution.data) &&
          residual(matrix, load, solution) <= allowance * numbers.back())
        return true;
    return false;
  }

  void
  SolveMemory::keep(const SparseMatrix &matrix, ConstView loads, ConstView solutions)
  {
    const Matrix found = signatures(matrix, loads);
    try
      {
        // Earlier runs' records stay: this one may not have come to them yet.
        if (std::exchange(n_saves, steps.n_saves()) != steps.n_saves())
          journal->erase_from(n_records = earlier.size());
        for (std::size_t i = 0; i < loads.n_rows; ++i)
          {
            Vector numbers(found.row(i), found.row(i + 1));
            numbers.push_back(residual(matrix, loads.rows(i, 1), solutions.rows(i, 1)));
            journal->write(n_records++, numbers, solutions.rows(i, 1).data);
          }
      }
    catch (const ExcInvalidInput &)
      {
        // The other groups cannot hear of it from here. A full disk is reported, to all, by the
        // next write that the build cannot do without.
        is_writer = false;
      }
  }
} // namespace ersatz
