#include "model/construction/box_bounds.h"

#include "neural/relu/scalar_functions.h"

#include <ersatz/base/dense_algebra.h>
#include <ersatz/parameters/formula_program.h>
#include <ersatz/parameters/sampling.h>

#include <algorithm>
#include <cmath>

namespace ersatz::construction
{
  namespace
  {
    constexpr unsigned int n_max_trials = 24;
    constexpr std::size_t  n_max_boxes  = 4000;

    /// The symmetric matrix with the same eigenvectors and the magnitudes of the eigenvalues.
    Matrix
    absolute_value(const Matrix &matrix)
    {
      const Spectrum<double> spectrum = symmetric_eigenpairs(matrix.view());
      Matrix                 scaled   = spectrum.vectors;
      for (std::size_t i = 0; i < scaled.n_rows(); ++i)
        for (std::size_t j = 0; j < scaled.n_columns(); ++j)
          scaled(i, j) *= std::abs(spectrum.values[i]);
      return product(spectrum.vectors.view().transposed(), scaled);
    }
  } // namespace

  double
  positive_lower_bound(const Formula &formula, const ParameterSpace &space)
  {
    const std::vector<Interval> box      = box_of(space);
    const double                enclosed = std::max(0.0, enclose(formula, box).lower);

    Matrix points = corner_points(space, 64, 1);
    points.append_rows(as_row(space.center()));
    const Matrix values    = evaluate({formula}, points);
    double       candidate = 0.98 * *std::min_element(values.data(), values.data() + values.size());
    for (unsigned int trial = 0; trial < n_max_trials && candidate > enclosed; ++trial)
      {
        const SignSearch search = find_violation(formula - candidate, box, {}, true, n_max_boxes);
        if (search.proved)
          return candidate;
        if (search.point)
          candidate = (trial < 3 ? 0.9 : 0.25) * evaluate(formula, *search.point);
        else
          {
            // A search that ran out was dear: allow few of those.
            candidate /= 8;
            trial += n_max_trials / 4;
          }
      }
    return enclosed;
  }

  MatrixRange
  enclose_sum(const std::vector<Matrix> &terms, const std::vector<Interval> &ranges)
  {
    const std::size_t size   = terms.at(0).n_rows();
    MatrixRange       result = {Matrix(size, size), Matrix(size, size)};
    double            scale  = 0;
    for (std::size_t q = 0; q < terms.size(); ++q)
      {
        const double center     = (ranges[q].lower + ranges[q].upper) / 2;
        const double radius     = (ranges[q].upper - ranges[q].lower) / 2;
        const Matrix magnitudes = absolute_value(terms[q]);
        for (std::size_t k = 0; k < magnitudes.size(); ++k)
          {
            result.lower.data()[k] += center * terms[q].data()[k] - radius * magnitudes.data()[k];
            result.upper.data()[k] += center * terms[q].data()[k] + radius * magnitudes.data()[k];
          }
        scale += relu::magnitude(ranges[q]) * frobenius_norm(terms[q]);
      }
    const double allowance = 64 * static_cast<double>(size + terms.size()) * relu::roundoff * scale;
    for (std::size_t i = 0; i < size; ++i)
      {
        result.lower(i, i) -= allowance;
        result.upper(i, i) += allowance;
      }
    return result;
  }

  double
  frobenius_norm(ConstView matrix)
  {
    double squares = 0;
    for (std::size_t i = 0; i < matrix.n_rows; ++i)
      for (std::size_t j = 0; j < matrix.n_columns; ++j)
        squares += matrix(i, j) * matrix(i, j);
    return std::sqrt(squares);
  }
} // namespace ersatz::construction
