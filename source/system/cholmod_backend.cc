#ifdef ERSATZ_WITH_CHOLMOD

#include <ersatz/base/exceptions.h>

#include "system/solver_backend.h"

#include <cholmod.h>
#include <fmt/core.h>

#include <algorithm>
#include <numeric>

// These are there only if CHOLMOD was built with OpenMP.
extern "C"
{
  [[gnu::weak]] int
  omp_get_max_active_levels();
  [[gnu::weak]] void
  omp_set_max_active_levels(int);
}

namespace ersatz
{
  namespace
  {
    /// CHOLMOD starts four threads for loops of a few microseconds, which triples its time.
    class WithoutOpenMp
    {
    public:
      WithoutOpenMp()
      {
        if (omp_get_max_active_levels != nullptr)
          {
            n_levels = omp_get_max_active_levels();
            omp_set_max_active_levels(0);
          }
      }

      WithoutOpenMp(const WithoutOpenMp &) = delete;

      ~WithoutOpenMp()
      {
        if (n_levels > 0)
          omp_set_max_active_levels(n_levels);
      }

    private:
      int n_levels = 0;
    };

    /// The lower triangle of the free rows and columns, in compressed columns.
    struct Triangle
    {
      std::vector<int> starts = {0};
      std::vector<int> rows;

      /// The entry of the whole matrix that each one is.
      std::vector<int> sources;
      Vector           values;

      /// Its unknown j is @p order[j] of @p matrix. Each of these has a row there.
      Triangle(const SparseMatrix &matrix, const std::vector<int> &order)
      {
        const SparseEntries entries = matrix.entries();
        std::vector<int>    place(matrix.partition()->n_dofs, -1);
        std::vector<int>    stored_row(place.size());
        for (std::size_t j = 0; j < order.size(); ++j)
          place[order[j]] = static_cast<int>(j);
        for (std::size_t i = 0; i < entries.rows.size(); ++i)
          stored_row[entries.rows[i]] = static_cast<int>(i);

        for (const int unknown : order)
          {
            const int i = stored_row[unknown];
            for (int k = entries.starts[i]; k < entries.starts[i + 1]; ++k)
              if (const int row = place[entries.global_columns[entries.columns[k]]];
                  row >= place[unknown])
                {
                  rows.push_back(row);
                  sources.push_back(k);
                }
            starts.push_back(static_cast<int>(rows.size()));
          }
        values.resize(rows.size());
      }

      cholmod_sparse
      view()
      {
        cholmod_sparse result = {};
        result.nrow = result.ncol = starts.size() - 1;
        result.nzmax              = rows.size();
        result.p                  = starts.data();
        result.i                  = rows.data();
        result.x                  = values.data();
        result.stype              = -1;
        result.itype              = CHOLMOD_INT;
        result.xtype              = CHOLMOD_REAL;
        result.dtype              = CHOLMOD_DOUBLE;
        result.packed             = 1;
        return result;
      }
    };

    /// CHOLMOD's state and one factor.
    struct Session
    {
      cholmod_common  common;
      cholmod_factor *factor = nullptr;

      Session()
      {
        cholmod_start(&common);
        common.print                      = 0;
        common.quick_return_if_not_posdef = 1;
      }

      Session(const Session &) = delete;

      ~Session()
      {
        cholmod_free_factor(&factor, &common);
        cholmod_finish(&common);
      }

      void
      analyse(Triangle &triangle)
      {
        cholmod_free_factor(&factor, &common);
        cholmod_sparse matrix = triangle.view();
        factor                = cholmod_analyze(&matrix, &common);
        check();
      }

      void
      check() const
      {
        if (common.status < CHOLMOD_OK)
          throw ExcSolverFailure(
            fmt::format("CHOLMOD failed with status {}: the factor is probably too large for the "
                        "memory. Choose the multigrid solver, or use more ranks.",
                        common.status));
      }
    };

    /// The free unknowns by minimum degree or, where the factorisation is dear enough to repay
    /// the search and it is better, by nested dissection.
    std::vector<int>
    elimination_order(const SparseMatrix &pattern, const std::vector<bool> &fixed)
    {
      std::vector<int> free;
      for (std::size_t i = 0; i < fixed.size(); ++i)
        if (!fixed[i])
          free.push_back(static_cast<int>(i));

      Session session;
      session.common.supernodal         = CHOLMOD_SIMPLICIAL;
      session.common.nmethods           = 1;
      session.common.method[0].ordering = CHOLMOD_AMD;
      session.common.method[1].ordering = CHOLMOD_METIS;
      Triangle triangle(pattern, free);
      session.analyse(triangle);
      if (session.common.fl > 1000. * static_cast<double>(triangle.rows.size()))
        {
          session.common.nmethods = 2;
          session.analyse(triangle);
        }

      std::vector<int> order(free.size());
      for (std::size_t j = 0; j < free.size(); ++j)
        order[j] = free[static_cast<const int *>(session.factor->Perm)[j]];
      return order;
    }

    /// CHOLMOD is handed the matrix in elimination order, which spares it two transpositions in
    /// every factorisation.
    class CholmodBackend : public DirectBackend
    {
    public:
      CholmodBackend(const SparseMatrix &pattern, const std::vector<bool> &fixed)
        : order(elimination_order(pattern, fixed))
        , triangle(pattern, order)
      {
        session.common.supernodal         = CHOLMOD_SUPERNODAL;
        session.common.nmethods           = 1;
        session.common.method[0].ordering = CHOLMOD_NATURAL;
        session.common.postorder          = 0;
        // Few, padded supernodes: on small 2D problems the calls to BLAS cost more than the work.
        session.common.nrelax[0] = 24;
        session.common.nrelax[1] = 48;
        session.common.nrelax[2] = 96;
        session.common.zrelax[1] = 0.3;
        session.analyse(triangle);
      }

      double
      n_operations() const override
      {
        return session.common.fl;
      }

      bool
      factor(const SparseMatrix &matrix) override
      {
        const double *values = matrix.entries().values;
        for (std::size_t k = 0; k < triangle.values.size(); ++k)
          triangle.values[k] = values[triangle.sources[k]];
        const WithoutOpenMp serial;
        cholmod_sparse      view = triangle.view();
        cholmod_factorize(&view, session.factor, &session.common);
        session.check();
        return session.common.status != CHOLMOD_NOT_POSDEF;
      }

      void
      solve_in_place(Matrix &vectors) override
      {
        const std::size_t block_size = 32;
        for (std::size_t first = 0; first < vectors.n_rows(); first += block_size)
          solve_block(vectors.view().rows(first, std::min(block_size, vectors.n_rows() - first)));
      }

    private:
      void
      solve_block(View vectors)
      {
        Matrix ordered(vectors.n_rows, order.size());
        for (std::size_t v = 0; v < vectors.n_rows; ++v)
          for (std::size_t j = 0; j < order.size(); ++j)
            ordered(v, j) = vectors(v, order[j]);

        cholmod_dense loads = {};
        loads.nrow = loads.d = order.size();
        loads.ncol           = vectors.n_rows;
        loads.nzmax          = ordered.size();
        loads.x              = ordered.data();
        loads.xtype          = CHOLMOD_REAL;
        loads.dtype          = CHOLMOD_DOUBLE;

        cholmod_dense *solutions =
          cholmod_solve(CHOLMOD_A, session.factor, &loads, &session.common);
        session.check();
        const ConstView solved = {static_cast<const double *>(solutions->x), vectors.n_rows,
                                  order.size()};
        for (std::size_t v = 0; v < vectors.n_rows; ++v)
          for (std::size_t j = 0; j < order.size(); ++j)
            vectors(v, order[j]) = solved(v, j);
        cholmod_free_dense(&solutions, &session.common);
      }

      std::vector<int> order;
      Triangle         triangle;
      Session          session;
    };
  } // namespace

  std::unique_ptr<DirectBackend>
  make_cholmod_backend(const SparseMatrix &pattern, const std::vector<bool> &fixed)
  {
    return std::make_unique<CholmodBackend>(pattern, fixed);
  }
} // namespace ersatz

#endif
