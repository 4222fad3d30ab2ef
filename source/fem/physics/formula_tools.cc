#include "fem/physics/formula_tools.h"

#include <cmath>

namespace ersatz::fem
{
  namespace
  {
    Formula
    with_values(const Formula &formula, Operation kind, const Vector &values)
    {
      return substitute(formula, [&](const Formula &node) -> std::optional<Formula> {
        if (node.operation() == kind)
          return Formula(values[node.index()]);
        return std::nullopt;
      });
    }

    FormulaMatrix
    zeros(std::size_t size)
    {
      return FormulaMatrix(size, std::vector<Formula>(size));
    }
  } // namespace

  Formula
  call(Operation function, const Formula &argument)
  {
    return Formula::apply(function, {argument});
  }

  Formula
  call(Operation function, const Formula &first, const Formula &second)
  {
    return Formula::apply(function, {first, second});
  }

  Formula
  choose(const Formula &condition, const Formula &yes, const Formula &no)
  {
    return Formula::apply(Operation::choose, {condition, yes, no});
  }

  Formula
  at_parameters(const Formula &formula, const Vector &point)
  {
    return with_values(formula, Operation::parameter, point);
  }

  Formula
  at_position(const Formula &formula, const Vector &position)
  {
    return with_values(formula, Operation::position, position);
  }

  bool
  jumps(Operation operation)
  {
    return operation == Operation::floor ||
           (operation >= Operation::less && operation <= Operation::logical_or);
  }

  FormulaMatrix
  identity(std::size_t size)
  {
    FormulaMatrix result = zeros(size);
    for (std::size_t i = 0; i < size; ++i)
      result[i][i] = 1;
    return result;
  }

  FormulaMatrix
  transposed(const FormulaMatrix &matrix)
  {
    FormulaMatrix result = matrix;
    for (std::size_t i = 0; i < matrix.size(); ++i)
      for (std::size_t j = 0; j < i; ++j)
        std::swap(result[i][j], result[j][i]);
    return result;
  }

  FormulaMatrix
  times(const FormulaMatrix &left, const FormulaMatrix &right)
  {
    FormulaMatrix result = zeros(left.size());
    for (std::size_t i = 0; i < left.size(); ++i)
      for (std::size_t j = 0; j < left.size(); ++j)
        for (std::size_t k = 0; k < left.size(); ++k)
          result[i][j] = result[i][j] + left[i][k] * right[k][j];
    return result;
  }

  FormulaMatrix
  mapped(FormulaMatrix matrix, const std::function<Formula(const Formula &)> &function)
  {
    for (std::vector<Formula> &row : matrix)
      for (Formula &entry : row)
        entry = function(entry);
    return matrix;
  }

  FormulaMatrix
  cofactors(const FormulaMatrix &matrix)
  {
    if (matrix.size() == 1)
      return identity(1);
    if (matrix.size() == 2)
      return {{matrix[1][1], -matrix[1][0]}, {-matrix[0][1], matrix[0][0]}};
    FormulaMatrix result = zeros(3);
    for (std::size_t i = 0; i < 3; ++i)
      for (std::size_t j = 0; j < 3; ++j)
        result[i][j] = matrix[(i + 1) % 3][(j + 1) % 3] * matrix[(i + 2) % 3][(j + 2) % 3] -
                       matrix[(i + 1) % 3][(j + 2) % 3] * matrix[(i + 2) % 3][(j + 1) % 3];
    return result;
  }

  Formula
  determinant(const FormulaMatrix &matrix)
  {
    return times(matrix, transposed(cofactors(matrix)))[0][0];
  }

  FormulaMatrix
  inverse(const FormulaMatrix &matrix)
  {
    const Formula divisor = determinant(matrix);
    return mapped(transposed(cofactors(matrix)),
                  [&](const Formula &entry) { return entry.is_zero() ? entry : entry / divisor; });
  }

  FormulaMatrix
  cholesky_factor(const FormulaMatrix &matrix)
  {
    FormulaMatrix factor = zeros(matrix.size());
    for (std::size_t i = 0; i < matrix.size(); ++i)
      for (std::size_t j = 0; j <= i; ++j)
        {
          Formula rest = matrix[i][j];
          for (std::size_t k = 0; k < j; ++k)
            rest = rest - factor[i][k] * factor[j][k];
          if (!rest.is_zero())
            factor[i][j] = i == j ? call(Operation::sqrt, rest) : rest / factor[j][j];
        }
    return factor;
  }

  FormulaRange
  eigenvalue_range(const FormulaMatrix &matrix)
  {
    const std::size_t    size = matrix.size();
    std::vector<Formula> diagonal;
    Formula              off_diagonal_squares;
    for (std::size_t i = 0; i < size; ++i)
      {
        diagonal.push_back(matrix[i][i]);
        for (std::size_t j = 0; j < i; ++j)
          off_diagonal_squares = off_diagonal_squares + matrix[i][j] * matrix[i][j];
      }
    if (off_diagonal_squares.is_zero())
      return {fold(Operation::min, diagonal), fold(Operation::max, diagonal)};

    const Formula mean     = fold(Operation::add, diagonal) / static_cast<double>(size);
    const Formula rounding = 1e-14 * call(Operation::abs, mean);
    FormulaMatrix deviator = matrix;
    Formula       squares  = 2 * off_diagonal_squares;
    for (std::size_t i = 0; i < size; ++i)
      {
        deviator[i][i] = matrix[i][i] - mean;
        squares        = squares + deviator[i][i] * deviator[i][i];
      }
    if (size == 2)
      {
        const Formula radius = call(Operation::sqrt, squares / 2) + rounding;
        return {mean - radius, mean + radius};
      }

    // The trigonometric roots of the cubic. Near a double root they keep only half their digits.
    const Formula spread_squared = squares / 6;
    const Formula cosine         = determinant(deviator) / 2;
    const Formula sine           = call(
                Operation::sqrt,
                call(Operation::max, 0, spread_squared * spread_squared * spread_squared - cosine * cosine));
    const Formula angle  = call(Operation::atan2, sine, cosine) / 3;
    const Formula radius = 2 * call(Operation::sqrt, spread_squared);
    const double  margin = 2e-7;
    return {mean + radius * (call(Operation::cos, angle + 2 * M_PI / 3) - margin) - rounding,
            mean + radius * (call(Operation::cos, angle) + margin) + rounding};
  }
} // namespace ersatz::fem
