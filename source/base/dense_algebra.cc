#include "base/blas.h"

#include <ersatz/base/dense_algebra.h>
#include <ersatz/base/exceptions.h>

#include <fmt/core.h>

#include <algorithm>
#include <climits>
#include <cmath>
#include <optional>

namespace ersatz
{
  namespace
  {
    int
    to_int(std::size_t size)
    {
      if (size > INT_MAX)
        throw ExcSolverFailure(fmt::format("A size of {} is more than BLAS can index.", size));
      return static_cast<int>(size);
    }

    /// The distance between rows, if BLAS can take @p view as stored row after row.
    std::optional<int>
    row_distance(ConstView view)
    {
      if (view.n_columns > 1 && view.column_stride != 1)
        return std::nullopt;
      if (view.n_rows > 1 && view.row_stride < view.n_columns)
        return std::nullopt;
      return to_int(std::max<std::size_t>(view.n_rows > 1 ? view.row_stride : view.n_columns, 1));
    }

    /// A factor as BLAS takes it. Only a view with unusual strides is copied.
    struct Factor
    {
      explicit Factor(ConstView view)
        : data(view.data)
        , distance(row_distance(view))
      {
        if (distance)
          return;
        if ((distance = row_distance(view.transposed())))
          {
            operation = 'T';
            return;
          }
        copy     = Matrix(view);
        data     = copy.data();
        distance = row_distance(copy.view());
      }

      const double      *data;
      std::optional<int> distance;
      char               operation = 'N';
      Matrix             copy;
    };

    /// LAPACK may print or loop on numbers that are not finite.
    template <typename Number>
    BasicMatrix<Number>
    finite_copy(MatrixView<const Number> view)
    {
      BasicMatrix<Number> copy(view);
      if (!std::all_of(copy.data(), copy.data() + copy.size(),
                       [](Number x) { return std::isfinite(x); }))
        throw ExcSolverFailure("A matrix to be decomposed has entries that are not finite.");
      return copy;
    }

    /// Calls @p routine(work, &work_size, integer_work, &info) to learn the sizes of its work
    /// space, and again to do the job.
    template <typename Number, typename Routine>
    void
    run_lapack(const char *job, std::size_t n_integers, const Routine &routine)
    {
      const SerialBlas    serial;
      std::vector<Number> work(1);
      std::vector<int>    integers(std::max<std::size_t>(n_integers, 1));
      int                 work_size = -1;
      int                 info      = 0;
      routine(work.data(), &work_size, integers.data(), &info);

      // The size comes back as a floating-point number, which may be rounded down.
      work.resize(static_cast<std::size_t>(1.000001 * work[0]) + 1);
      integers.resize(std::max<std::size_t>(integers.size(), integers[0]));
      work_size = to_int(work.size());
      routine(work.data(), &work_size, integers.data(), &info);
      if (info != 0)
        throw ExcSolverFailure(fmt::format("LAPACK's {} did not converge (code {}).", job, info));
    }

    template <typename Number, typename Syevd>
    Spectrum<Number>
    eigenpairs_with(Syevd syevd, MatrixView<const Number> matrix)
    {
      const std::size_t size = matrix.n_rows;
      if (matrix.n_columns != size)
        throw Exception("Only a square matrix has eigenvalues.");
      Spectrum<Number> result{std::vector<Number>(size), finite_copy(matrix)};
      if (size == 0)
        return result;
      const int n = to_int(size), n_integers = to_int(3 + 5 * size);
      run_lapack<Number>("eigenvalue solver", n_integers,
                         [&](Number *work, const int *work_size, int *integers, int *info) {
                           syevd("V", "L", &n, result.vectors.data(), &n, result.values.data(),
                                 work, work_size, integers, &n_integers, info, 1, 1);
                         });
      std::reverse(result.values.begin(), result.values.end());
      for (std::size_t i = 0; i < size / 2; ++i)
        std::swap_ranges(result.vectors.row(i), result.vectors.row(i + 1),
                         result.vectors.row(size - 1 - i));
      return result;
    }
  } // namespace

  void
  multiply(ConstView a, ConstView b, View c, double alpha, double beta)
  {
    if (a.n_rows != c.n_rows || b.n_columns != c.n_columns || a.n_columns != b.n_rows)
      throw Exception(fmt::format("A product of {} x {} and {} x {} does not fit {} x {}.",
                                  a.n_rows, a.n_columns, b.n_rows, b.n_columns, c.n_rows,
                                  c.n_columns));
    if (c.n_rows == 0 || c.n_columns == 0)
      return;
    if (a.n_columns == 0)
      {
        for (std::size_t i = 0; i < c.n_rows; ++i)
          for (std::size_t j = 0; j < c.n_columns; ++j)
            c(i, j) = beta == 0 ? 0 : beta * c(i, j);
        return;
      }
    const std::optional<int> distance = row_distance(c);
    if (!distance)
      {
        if (!row_distance(c.transposed()))
          throw Exception("The result of a matrix product needs a stride of 1.");
        return multiply(b.transposed(), a.transposed(), c.transposed(), alpha, beta);
      }

    // BLAS sees every matrix transposed, so the factors change places.
    const Factor     left(b), right(a);
    const int        m = to_int(c.n_columns), n = to_int(c.n_rows), k = to_int(a.n_columns);
    const SerialBlas serial;
    dgemm_(&left.operation, &right.operation, &m, &n, &k, &alpha, left.data, &*left.distance,
           right.data, &*right.distance, &beta, c.data, &*distance, 1, 1);
  }

  Matrix
  product(ConstView a, ConstView b)
  {
    Matrix result(a.n_rows, b.n_columns);
    multiply(a, b, result.view());
    return result;
  }

  Spectrum<double>
  symmetric_eigenpairs(ConstView matrix)
  {
    return eigenpairs_with(dsyevd_, matrix);
  }

  Spectrum<float>
  symmetric_eigenpairs(MatrixView<const float> matrix)
  {
    return eigenpairs_with(ssyevd_, matrix);
  }

  Spectrum<double>
  right_singular_pairs(ConstView matrix)
  {
    const std::size_t rank = std::min(matrix.n_rows, matrix.n_columns);
    Spectrum<double>  result{Vector(rank), Matrix(rank, matrix.n_columns)};
    if (rank == 0)
      return result;

    // LAPACK sees the transpose, whose left vectors are the ones wanted.
    Matrix    transpose = finite_copy(matrix);
    Matrix    other_vectors(matrix.n_rows, rank);
    const int m = to_int(matrix.n_columns), n = to_int(matrix.n_rows), k = to_int(rank);
    run_lapack<double>("singular value decomposition", 8 * rank,
                       [&](double *work, const int *work_size, int *integers, int *info) {
                         dgesdd_("S", &m, &n, transpose.data(), &m, result.values.data(),
                                 result.vectors.data(), &m, other_vectors.data(), &k, work,
                                 work_size, integers, info, 1);
                       });
    return result;
  }

  Matrix
  least_squares(ConstView a, ConstView b, double cutoff)
  {
    if (a.n_rows != b.n_rows)
      throw Exception("A least-squares problem needs as many right-hand rows as equations.");
    if (a.n_rows == 0 || a.n_columns == 0 || b.n_columns == 0)
      return Matrix(a.n_columns, b.n_columns);

    Matrix columns = finite_copy(a.transposed());
    Matrix padded  = finite_copy(b);
    padded.resize_rows(std::max(a.n_rows, a.n_columns));
    Matrix    solutions(padded.view().transposed());
    Vector    singular_values(std::min(a.n_rows, a.n_columns));
    const int m = to_int(a.n_rows), n = to_int(a.n_columns), n_sides = to_int(b.n_columns);
    const int height = std::max(m, n);
    int       rank   = 0;
    run_lapack<double>(
      "least-squares solver", 1, [&](double *work, const int *work_size, int *integers, int *info) {
        dgelsd_(&m, &n, &n_sides, columns.data(), &m, solutions.data(), &height,
                singular_values.data(), &cutoff, &rank, work, work_size, integers, info);
      });
    return Matrix(solutions.view().transposed().rows(0, a.n_columns));
  }
} // namespace ersatz
