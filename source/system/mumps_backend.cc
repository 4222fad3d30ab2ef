#include <ersatz/base/exceptions.h>

#include "system/solver_backend.h"

#include <dmumps_c.h>
#include <fmt/core.h>

#include <algorithm>
#include <climits>
#include <numeric>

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
    constexpr int n_negative_pivots       = 12;

    /// The matrix and the factor are distributed; blocks of vectors pass through rank 0. A fixed
    /// unknown is a row of the identity.
    class MumpsBackend : public DirectBackend
    {
    public:
      MumpsBackend(const SparseMatrix &pattern, const std::vector<bool> &fixed)
        : partition(pattern.partition())
        , mumps(partition->communicator)
      {
        list_entries(pattern, fixed);
        list_owners();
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
        const std::size_t block_size = std::min<std::size_t>(32, INT_MAX / partition->n_dofs);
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

      void
      list_owners()
      {
        const Communicator &ranks   = partition->communicator;
        const int           n_owned = static_cast<int>(partition->owned.size());
        counts.resize(ranks.size());
        offsets.resize(ranks.size());
        MPI_Allgather(&n_owned, 1, MPI_INT, counts.data(), 1, MPI_INT, ranks.get());
        std::exclusive_scan(counts.begin(), counts.end(), offsets.begin(), 0);
        unknowns.resize(ranks.rank() == 0 ? partition->n_dofs : 0);
        MPI_Gatherv(partition->owned.data(), n_owned, MPI_UINT32_T, unknowns.data(), counts.data(),
                    offsets.data(), MPI_UINT32_T, 0, ranks.get());
      }

      void
      solve_block(View vectors)
      {
        const MPI_Comm ranks   = partition->communicator.get();
        const int      n_owned = static_cast<int>(vectors.n_columns);
        Matrix         whole(vectors.n_rows, unknowns.size());
        Vector         by_rank(unknowns.size());
        for (std::size_t v = 0; v < vectors.n_rows; ++v)
          {
            MPI_Gatherv(vectors.rows(v, 1).data, n_owned, MPI_DOUBLE, by_rank.data(), counts.data(),
                        offsets.data(), MPI_DOUBLE, 0, ranks);
            for (std::size_t j = 0; j < unknowns.size(); ++j)
              whole(v, unknowns[j]) = by_rank[j];
          }

        mumps.data.rhs  = whole.data();
        mumps.data.nrhs = static_cast<MUMPS_INT>(vectors.n_rows);
        mumps.data.lrhs = mumps.data.n;
        mumps.run(Mumps::solve);
        mumps.check();

        for (std::size_t v = 0; v < vectors.n_rows; ++v)
          {
            for (std::size_t j = 0; j < unknowns.size(); ++j)
              by_rank[j] = whole(v, unknowns[j]);
            MPI_Scatterv(by_rank.data(), counts.data(), offsets.data(), MPI_DOUBLE,
                         vectors.rows(v, 1).data, n_owned, MPI_DOUBLE, 0, ranks);
          }
      }

      std::shared_ptr<const Partition> partition;

      /// The lower triangle, and the entry of the whole matrix that each one is.
      std::vector<MUMPS_INT> rows;
      std::vector<MUMPS_INT> columns;
      std::vector<int>       sources;
      Vector                 values;

      /// On rank 0, every rank's unknowns, one rank after another.
      std::vector<std::uint32_t> unknowns;
      std::vector<int>           counts;
      std::vector<int>           offsets;

      Mumps mumps;
    };
  } // namespace

  std::unique_ptr<DirectBackend>
  make_mumps_backend(const SparseMatrix &pattern, const std::vector<bool> &fixed)
  {
    return std::make_unique<MumpsBackend>(pattern, fixed);
  }
} // namespace ersatz
