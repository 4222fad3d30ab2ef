#include "basis/dual_snapshots.h"

#include "system/solver_backend.h"

#include <ersatz/base/dense_algebra.h>
#include <ersatz/base/slices.h>
#include <ersatz/parameters/formula_program.h>

#include <cmath>
#include <utility>

namespace ersatz
{
  namespace
  {
    /// The share of the reduced solution's residual that a snapshot may keep. With more, the dual
    /// bases grow.
    constexpr double residual_share = 0.003;

    void
    add_multiple(double factor, ConstView vector, View sum)
    {
      for (std::size_t i = 0; i < sum.n_columns; ++i)
        sum(0, i) += factor * vector(0, i);
    }
  } // namespace

  unsigned int
  affordable_steps(AffineSystem &system)
  {
    // In 3D a factorisation costs n^2 and a solve n^(4/3). In 2D it is worth ten solves or so.
    const double n_steps = std::pow(static_cast<double>(system.partition().n_dofs), 2. / 3) / 70;
    const bool   pays    = system.solver_options().dimension == 3 && n_steps >= 10 &&
                      system.solver_name() != multigrid_name;
    return pays ? static_cast<unsigned int>(n_steps) : 0;
  }

  DualSnapshots::DualSnapshots(AffineSystem                  &affine_system,
                               const std::vector<VectorTerm> &load_terms,
                               unsigned int                   n_steps)
    : system(affine_system)
    , loads(load_terms)
    , n_max_steps(n_steps)
  {}

  Vector
  DualSnapshots::solve(const Vector &point, Reductor &reductor)
  {
    Matrix load(1, system.fixed().size());
    for (const VectorTerm &term : loads)
      add_multiple(evaluate(term.coefficient, point), as_row(term.vector), load);
    if (n_max_steps > 0)
      {
        Matrix solution = product(reductor.model().solve(as_row(point)), reductor.vectors());
        if (iterate(point, load, solution))
          return row_of(solution, 0);
        n_max_steps = 0;
      }
    return row_of(system.solve_homogeneous(point, load), 0);
  }

  bool
  DualSnapshots::iterate(const Vector &point, Matrix residual, View solution)
  {
    const Matrix theta = evaluate(coefficients_of(system.operators()), as_row(point));
    const auto   apply = [&](ConstView vector) {
      Matrix image(1, vector.n_columns);
      for (std::size_t q = 0; q < theta.size(); ++q)
        system.operators()[q].matrix.add_product(vector, theta(0, q), image);
      return image;
    };
    const auto dot = [&](ConstView a, ConstView b) {
      return row_dot_products(a, b, system.partition().communicator)[0];
    };

    add_multiple(-1, apply(solution), residual);
    Matrix       direction = system.riesz_representers(residual);
    double       square    = dot(direction, residual);
    const double target    = residual_share * residual_share * square;
    for (unsigned int step = 0; step < n_max_steps && square > 0; ++step)
      {
        const Matrix image  = apply(direction);
        const double length = square / dot(direction, image);
        add_multiple(length, direction, solution);
        add_multiple(-length, image, residual);
        Matrix       next   = system.riesz_representers(residual);
        const double before = std::exchange(square, dot(next, residual));
        if (square <= target)
          return true;
        add_multiple(square / before, direction, next);
        direction = std::move(next);
      }
    return false;
  }
} // namespace ersatz
