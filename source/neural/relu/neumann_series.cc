#include "neural/relu/neumann_series.h"

#include <algorithm>
#include <cmath>

// If a step computes A' = A^2 + E and V' = V + A V + D, then X = (I - A)^-1 V moves by exactly
// (I - A')^-1 (E X + D). At the end V differs from X by A X.

namespace ersatz::relu
{
  namespace
  {
    /// 2^64 terms are enough for any contraction below 1 in double precision.
    constexpr std::size_t max_steps = 64;

    /// Keeps the scales of the products from underflow.
    constexpr double least_bound = 1e-30;
  } // namespace

  std::size_t
  NeumannProblem::n_matrix_entries() const
  {
    return is_symmetric ? size * (size + 1) / 2 : size * size;
  }

  std::size_t
  NeumannProblem::place_of(std::size_t i, std::size_t j) const
  {
    const auto [column, row] = std::minmax(i, j);
    return is_symmetric ? row * (row + 1) / 2 + column : i * size + j;
  }

  NeumannSeries::NeumannSeries(const NeumannProblem &task)
    : problem(task)
  {
    std::size_t count = 0;
    for (double rest = problem.contraction;
         rest > problem.relative_tolerance / 2 && count < max_steps; rest *= rest)
      ++count;

    plan(count, 0.25 / std::max<double>(count, 1));
    // Rounding may need more than the last quarter: then the others give up nearly all of theirs.
    if (share_of_tolerance() > 1)
      plan(count + 1, 0.01 / static_cast<double>(count + 1));
  }

  void
  NeumannSeries::plan(std::size_t count, double share)
  {
    // From a bound of the entries to one of the norm.
    const auto   matrix_factor = static_cast<double>(problem.size);
    const double vector_factor = std::sqrt(static_cast<double>(problem.size * problem.n_columns));

    steps.clear();
    relative_error = absolute_error = 0;
    double a = std::max(problem.contraction, least_bound), v = 1;
    for (std::size_t s = 0; s < count; ++s)
      {
        const RowSize of_matrix = {problem.size, a * a, 0}, of_vector = {problem.size, a * v, v};
        const double  allowed = share / 2 * (1 - a * a);
        const bool    is_last = s + 1 == count;
        const unsigned int n_levels =
          std::max(of_matrix.n_levels_for(allowed * problem.relative_tolerance / matrix_factor),
                   of_vector.n_levels_for(allowed * problem.absolute_tolerance / vector_factor));
        steps.push_back({a, v, n_levels});

        // The last square is not formed, and so is exact.
        const double e = is_last ? 0 : matrix_factor * of_matrix.error(n_levels);
        const double d = vector_factor * of_vector.error(n_levels);
        v              = ((1 + a) * v + d) * (1 + 2 * roundoff);
        a              = std::max((a * a + e) * (1 + 2 * roundoff), least_bound);
        if (!(a < 1))
          {
            relative_error = absolute_error = std::numeric_limits<double>::infinity();
            return;
          }
        relative_error += e * (1 + relative_error) / (1 - a);
        absolute_error += (e * absolute_error + d) / (1 - a);
      }
    relative_error += a * (1 + relative_error);
    absolute_error += a * absolute_error;
  }

  double
  NeumannSeries::share_of_tolerance() const
  {
    return relative_error / problem.relative_tolerance +
           absolute_error / problem.absolute_tolerance;
  }

  std::size_t
  NeumannSeries::n_steps() const
  {
    return steps.size();
  }

  double
  NeumannSeries::n_weights() const
  {
    const auto size      = static_cast<double>(problem.size);
    const auto in_matrix = static_cast<double>(problem.n_matrix_entries());
    const auto in_vector = static_cast<double>(problem.size * problem.n_columns);

    // The diagonal of a symmetric square has no products but the inputs' own squares.
    const double in_square = (problem.is_symmetric ? in_matrix - size : in_matrix) * size;
    double       count     = 4 * in_vector;
    for (std::size_t s = 0; s < steps.size(); ++s)
      {
        const double n_products = in_vector * size + (s + 1 < steps.size() ? in_square : 0);
        count +=
          MapSize{in_matrix + in_vector, n_products, in_vector}.n_weights(steps[s].n_levels) +
          2 * size * size;
      }
    return count;
  }

  Network
  NeumannSeries::build_step(const Step &step, bool is_last) const
  {
    const std::size_t size = problem.size, n_columns = problem.n_columns;
    const std::size_t first_of_vector = problem.n_matrix_entries();

    std::vector<QuadraticRow> rows;
    for (std::size_t i = 0; i < size && !is_last; ++i)
      for (std::size_t j = 0; j < (problem.is_symmetric ? i + 1 : size); ++j)
        {
          QuadraticRow &row = rows.emplace_back();
          for (std::size_t k = 0; k < size; ++k)
            row.products.emplace_back(problem.place_of(i, k), problem.place_of(k, j));
        }
    for (std::size_t i = 0; i < size; ++i)
      for (std::size_t j = 0; j < n_columns; ++j)
        {
          QuadraticRow &row = rows.emplace_back();
          row.summands      = {first_of_vector + i * n_columns + j};
          for (std::size_t k = 0; k < size; ++k)
            row.products.emplace_back(problem.place_of(i, k), first_of_vector + k * n_columns + j);
        }

    Vector bounds(first_of_vector, step.matrix_bound);
    bounds.resize(first_of_vector + size * n_columns, step.vector_bound);
    return quadratic_map(bounds, rows, step.n_levels);
  }

  Network
  NeumannSeries::build() const
  {
    if (steps.empty())
      {
        AffineMap vector_alone(problem.n_matrix_entries() + problem.size * problem.n_columns);
        for (std::size_t i = problem.n_matrix_entries(); i < vector_alone.n_inputs; ++i)
          vector_alone.add_row({{i, 1}});
        return vector_alone;
      }
    Network network = build_step(steps[0], steps.size() == 1);
    for (std::size_t s = 1; s < steps.size(); ++s)
      network = chain(build_step(steps[s], s + 1 == steps.size()), std::move(network));
    return network;
  }
} // namespace ersatz::relu
