#include "studies/cholesky_factor.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace ersatz::studies
{
  CholeskyFactor::CholeskyFactor(Matrix matrix, double shift)
    : upper(std::move(matrix))
  {
    const std::size_t size = upper.n_rows();
    for (std::size_t i = 0; i < size; ++i)
      {
        double *const row   = upper.row(i);
        const double  least = 1e-14 * (row[i] += shift) + 1e-300;
        for (std::size_t k = 0; k < i; ++k)
          {
            const double *const above  = upper.row(k);
            const double        factor = above[i];
            for (std::size_t j = i; j < size; ++j)
              row[j] -= factor * above[j];
          }
        const bool   is_lost = !(row[i] > least);
        const double pivot = row[i] = std::sqrt(is_lost ? least : row[i]);
        for (std::size_t j = i + 1; j < size; ++j)
          row[j] = is_lost ? 0 : row[j] / pivot;
      }
  }

  Vector
  CholeskyFactor::times(const Vector &x) const
  {
    Vector result(x.size());
    for (std::size_t i = 0; i < x.size(); ++i)
      for (std::size_t j = i; j < x.size(); ++j)
        result[j] += upper(i, j) * x[i];
    return result;
  }

  Vector
  CholeskyFactor::transposed_times(const Vector &x) const
  {
    Vector result(x.size());
    for (std::size_t i = 0; i < x.size(); ++i)
      result[i] = std::inner_product(&upper(i, i), upper.row(i + 1), &x[i], 0.0);
    return result;
  }

  Vector
  CholeskyFactor::whiten(Vector x) const
  {
    for (std::size_t i = 0; i < x.size(); ++i)
      {
        const double entry = x[i] /= upper(i, i);
        for (std::size_t j = i + 1; j < x.size(); ++j)
          x[j] -= upper(i, j) * entry;
      }
    return x;
  }

  Vector
  CholeskyFactor::solve(const Vector &x) const
  {
    Vector result = whiten(x);
    for (std::size_t i = x.size(); i-- > 0;)
      {
        result[i] -=
          std::inner_product(upper.row(i) + i + 1, upper.row(i + 1), result.data() + i + 1, 0.0);
        result[i] /= upper(i, i);
      }
    return result;
  }

  double
  CholeskyFactor::log_determinant() const
  {
    double sum = 0;
    for (std::size_t i = 0; i < upper.n_rows(); ++i)
      sum += std::log(upper(i, i));
    return sum;
  }

  double
  squared_norm(const Vector &x)
  {
    return std::inner_product(x.begin(), x.end(), x.begin(), 0.0);
  }
} // namespace ersatz::studies
