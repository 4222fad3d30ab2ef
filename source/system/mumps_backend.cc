#include <ersatz/base/exceptions.h>

#include "system/column_gather.h"
#include "system/solver_backend.h"

#include <dmumps_c.h>
#include <fmt/core.h>

#include <algorithm>
#include <climits>
#include <optional>
#include <utility>

namespace ersatz
{
  namespace
  {
    /// One instance of MUMPS. Controls and results are numbered from 1, as in its manual.
    class Mumps
    {
    public:
      enum Job
      {
        start     = -1,
        finish    = -2,
        analyse   = 1,
        factorise = 2,
        solve     = 3
      };

      explicit Mumps(const Communicator &communicator)
      {
        data.par          = 1;
        data.sym          = 1;
        data.comm_fortran = MPI_Comm_c2f(communicator.get());
        run(start);
        for (const int output : {1, 2, 3, 4})
          control(output) = 0;
      }

      Mumps(const Mumps &) = delete;

      ~Mumps()
      {
        int finalized = 0;
        MPI_Finalized(&finalized);
        if (finalized == 0)
          run(finish);
      }

      MUMPS_INT &
      control(int number)
      {
        return data.icntl[number - 1];
      }

      [[nodiscard]] MUMPS_INT
      result(int number) const
      {
        return data.infog[number - 1];
      }

      [[nodiscard]] MUMPS_INT
      local_result(int number) const
      {
        return data.info[number - 1];
      }

      /// Returns the status, which is the same on all ranks.
      int
      run(Job job)
      {
        data.job = job;
        dmumps_c(&data);
        return result(1);
      }

      void
      check() const
      {
        if (result(1) < 0)
          throw ExcSolverFailure(
            fmt::format("MUMPS failed with status {} ({}): the factor is probably too large for "
                        "the memory. Choose the multigrid solver, or use more ranks.",
                        result(1), result(2)));
      }

      DMUMPS_STRUC_C data = {};
    };

    constexpr int scaling_control         = 8;
    constexpr int extra_workspace_control = 14;
    constexpr int distribution_control    = 18;
    constexpr int load_control            = 20;
    constexpr int solution_control        = 21;
    constexpr int n_negative_pivots       = 12;
    constexpr int n_local_pivots          = 23;

    /// The matrix, the factor and all vectors are distributed; rank 0 orders the matrix's graph. A
    /// fixed unknown is a row of the identity.
    class MumpsBackend : public DirectBackend
    {
    public:
      MumpsBackend(const SparseMatrix &pattern, const std::vector<bool> &fixed)
        : partition(pattern.partition())
        , mumps(partition->communicator)
      {
        list_entries(pattern, fixed);
        for (const std::uint32_t unknown : partition->owned)
          load_rows.push_back(static_cast<MUMPS_INT>(unknown + 1));
        load_rows.push_back(0);
        mumps.control(load_control)         = 10;
        mumps.control(solution_control)     = 1;
        mumps.control(scaling_control)      = 0;
        mumps.control(distribution_control) = 3;
        mumps.data.n                        = static_cast<MUMPS_INT>(partition->n_dofs);
        mumps.data.nnz_loc                  = static_cast<MUMPS_INT8>(rows.size());
        mumps.data.irn_loc                  = rows.data();
        mumps.data.jcn_loc                  = columns.data();
        mumps.data.a_loc                    = values.data();
        mumps.run(Mumps::analyse);
        mumps.check();
      }

      double
      n_operations() const override
      {
        return mumps.data.rinfog[0];
      }

      bool
      factor(const SparseMatrix &matrix) override
      {
        const double *all = matrix.entries().values;
        for (std::size_t k = 0; k < sources.size(); ++k)
          values[k] = all[sources[k]];

        const auto lacks_workspace = [](int status) {
          return status == -8 || status == -9 || status == -17 || status == -20;
        };
        int status = mumps.run(Mumps::factorise);
        for (int attempt = 0; attempt < 6 && lacks_workspace(status); ++attempt)
          {
            mumps.control(extra_workspace_control) *= 2;
            status = mumps.run(Mumps::factorise);
          }

        const bool singular_or_indefinite = status == -6 || status == -10 || status == -40;
        if (singular_or_indefinite)
          return false;
        mumps.check();
        return mumps.result(n_negative_pivots) == 0;
      }

      void
      solve_in_place(Matrix &vectors) override
      {
        const std::size_t block_size = std::min<std::size_t>(32, INT_MAX / (partition->n_dofs + 1));
        for (std::size_t first = 0; first < vectors.n_rows(); first += block_size)
          solve_block(vectors.view().rows(first, std::min(block_size, vectors.n_rows() - first)));
      }

    private:
      void
      list_entries(const SparseMatrix &pattern, const std::vector<bool> &fixed)
      {
        const SparseEntries     entries         = pattern.entries();
        const std::vector<bool> column_is_fixed = fixed_columns(pattern, fixed);
        for (std::size_t i = 0; i < entries.rows.size(); ++i)
          for (int k = entries.starts[i]; k < entries.starts[i + 1]; ++k)
            {
              const int row    = static_cast<int>(partition->owned[entries.rows[i]]);
              const int column = entries.global_columns[entries.columns[k]];
              if (column <= row && !fixed[entries.rows[i]] && !column_is_fixed[entries.columns[k]])
                {
                  rows.push_back(row + 1);
                  columns.push_back(column + 1);
                  sources.push_back(k);
                }
            }
        for (std::size_t i = 0; i < fixed.size(); ++i)
          if (fixed[i])
            {
              rows.push_back(static_cast<MUMPS_INT>(partition->owned[i] + 1));
              columns.push_back(rows.back());
            }
        values.assign(rows.size(), 1.);
      }

      /// Every array has a spare entry, since MUMPS refuses null pointers even for no unknowns.
      void
      solve_block(View vectors)
      {
        const std::size_t      n_pivots = mumps.local_result(n_local_pivots);
        Matrix                 loads(vectors.n_rows, vectors.n_columns + 1);
        Matrix                 solutions(vectors.n_rows, n_pivots + 1);
        std::vector<MUMPS_INT> solution_rows(n_pivots + 1);
        for (std::size_t v = 0; v < vectors.n_rows; ++v)
          for (std::size_t i = 0; i < vectors.n_columns; ++i)
            loads(v, i) = std::exchange(vectors(v, i), 0);

        mumps.data.nrhs     = static_cast<MUMPS_INT>(vectors.n_rows);
        mumps.data.nloc_rhs = static_cast<MUMPS_INT>(vectors.n_columns);
        mumps.data.lrhs_loc = static_cast<MUMPS_INT>(loads.n_columns());
        mumps.data.irhs_loc = load_rows.data();
        mumps.data.rhs_loc  = loads.data();
        mumps.data.lsol_loc = static_cast<MUMPS_INT>(solutions.n_columns());
        mumps.data.isol_loc = solution_rows.data();
        mumps.data.sol_loc  = solutions.data();
        mumps.run(Mumps::solve);
        mumps.check();

        std::vector<std::uint32_t> unknowns(n_pivots);
        for (std::size_t k = 0; k < n_pivots; ++k)
          unknowns[k] = solution_rows[k] - 1;
        if (partition->communicator.max(!to_owners || unknowns != solved_unknowns ? 1 : 0) > 0)
          to_owners.emplace(*partition, unknowns);
        solved_unknowns = std::move(unknowns);
        to_owners->add_to_owners(solutions, vectors);
      }

      std::shared_ptr<const Partition> partition;

      /// The lower triangle, and the entry of the whole matrix that each one is.
      std::vector<MUMPS_INT> rows;
      std::vector<MUMPS_INT> columns;
      std::vector<int>       sources;
      Vector                 values;

      std::vector<MUMPS_INT> load_rows;

      /// MUMPS leaves each unknown on the rank that eliminated it.
      std::vector<std::uint32_t>  solved_unknowns;
      std::optional<ColumnGather> to_owners;

      Mumps mumps;
    };
  } // namespace

  std::unique_ptr<DirectBackend>
  make_mumps_backend(const SparseMatrix &pattern, const std::vector<bool> &fixed)
  {
    return std::make_unique<MumpsBackend>(pattern, fixed);
  }
} // namespace ersatz
