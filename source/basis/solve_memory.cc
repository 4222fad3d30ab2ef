#include "basis/solve_memory.h"

#include "basis/probe.h"

#include <ersatz/basis/checkpoint.h>

#include <algorithm>
#include <chrono>
#include <cmath>

namespace ersatz
{
  namespace
  {
    /// A probe's energy in the matrix, the load's norm, and the load's product with the probe.
    constexpr std::size_t signature_size = 3;

    bool
    is_alike(const double *a, const double *b)
    {
      const double tolerance = 1e-9;
      return std::abs(a[0] - b[0]) <= tolerance * std::abs(a[0]) &&
             std::abs(a[1] - b[1]) + std::abs(a[2] - b[2]) <= tolerance * a[1];
    }
  } // namespace

  SolveMemory::SolveMemory(AffineSystem           &affine_system,
                           const ReductionOptions &options,
                           double                  min_seconds)
    : system(affine_system)
    , seconds_worth_keeping(min_seconds)
  {
    if (!options.checkpoint)
      return;
    // Every group makes the same solves, so that one of them keeps them for all.
    const RankGroups &ranks = *options.ranks;
    is_writer               = ranks.across.rank() == 0;
    ranks.across.throw_together([&] {
      journal.emplace(options.checkpoint->file(Checkpoint::Part::solves), signature_size + 1,
                      system.layout(), ranks.group);
      Vector solution(system.layout().keys.size());
      for (Vector numbers; journal->read(earlier.size(), numbers, solution.data());)
        earlier.push_back(numbers);
    });
    n_records = earlier.size();
    system.set_solve_filter([this](const auto &...arguments) { return filter(arguments...); });
  }

  SolveMemory::~SolveMemory()
  {
    if (journal)
      system.set_solve_filter({});
  }

  Matrix
  SolveMemory::filter(const SparseMatrix                     &matrix,
                      ConstView                               loads,
                      const std::function<Matrix(ConstView)> &solve)
  {
    Matrix      solutions(earlier.empty() ? 0 : loads.n_rows, loads.n_columns);
    std::size_t n_recalled = 0;
    if (!earlier.empty())
      {
        const Matrix sought = signatures(matrix, loads);
        while (n_recalled < loads.n_rows &&
               recall(matrix, loads.rows(n_recalled, 1), sought.row(n_recalled),
                      solutions.view().rows(n_recalled, 1)))
          ++n_recalled;
        if (n_recalled == loads.n_rows)
          return solutions;
      }

    const ConstView                     rest   = loads.rows(n_recalled, loads.n_rows - n_recalled);
    const auto                          start  = std::chrono::steady_clock::now();
    Matrix                              solved = solve(rest);
    const std::chrono::duration<double> time   = std::chrono::steady_clock::now() - start;
    if (is_writer && system.partition().communicator.max(time.count()) >= seconds_worth_keeping)
      keep(matrix, rest, solved);
    if (n_recalled == 0)
      return solved;
    std::copy_n(solved.data(), solved.size(), solutions.row(n_recalled));
    return solutions;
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
