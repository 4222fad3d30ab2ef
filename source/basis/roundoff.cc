#include "basis/roundoff.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace ersatz
{
  Roundoff::Roundoff(AffineSystem &system, StepMemory &memory)
    : row_sums(0, system.fixed().size())
    , ranks(system.partition().communicator)
  {
    const SparseMatrix &product = system.inner_product();
    Matrix              mode(1, row_sums.n_columns(), 1.0), load = mode;
    for (const OperatorTerm &term : system.operators())
      row_sums.append_rows(term.matrix.apply_absolute(mode));
    row_sums.append_rows(product.apply_absolute(mode));

    // Other ranks have another solver, which must be measured anew.
    const RecordKey solver =
      memory.key("roundoff", {static_cast<double>(system.solver_options().kind),
                              static_cast<double>(ranks.size())});
    const auto solve = [&](int step) {
      return memory
        .recall_or(key_of(solver, "solve", {1. * step}),
                   [&] {
                     return Step{{}, system.riesz_representers(load)};
                   })
        .vectors;
    };

    const double *weights = row_sums.row(row_sums.n_rows() - 1);
    for (int step = 0; step < 2; ++step)
      {
        std::transform(weights, weights + mode.size(), mode.data(), load.data(), std::multiplies());
        mode = solve(step);
      }
    const double energy = dot_products(mode, load, ranks)(0, 0);
    softest_mode.resize(row_sums.n_rows());
    if (energy > 0)
      {
        const Matrix norms = absolute_norms(mode);
        for (std::size_t q = 0; q < softest_mode.size(); ++q)
          softest_mode[q] = norms(0, q) / std::sqrt(energy);
        product.add_precise_product(mode, -1, load);
        solver_error = std::sqrt(std::abs(dot_products(solve(2), load, ranks)(0, 0)) / energy);
      }
    memory.ranks.all.max(softest_mode.data(), softest_mode.size());
    solver_error = memory.ranks.all.max(solver_error);

    // The solutions of earlier runs stay in the model.
    if (const std::optional<Step> earlier = memory.read(memory.key("solver error")))
      solver_error = std::max(solver_error, earlier->numbers[0](0, 0));
    memory.write(memory.key("solver error"), {ConstView{&solver_error, 1, 1}});
  }

  Matrix
  Roundoff::absolute_norms(ConstView vectors) const
  {
    Matrix squares(vectors);
    std::for_each(squares.data(), squares.data() + squares.size(), [](double &x) { x *= x; });
    Matrix norms = dot_products(squares, row_sums, ranks);
    std::for_each(norms.data(), norms.data() + norms.size(), [](double &x) { x = std::sqrt(x); });
    return norms;
  }

  double
  Roundoff::relative_error() const
  {
    const double epsilon = std::numeric_limits<double>::epsilon();
    return 4 * solver_error + epsilon * (64 + softest_mode.back() * softest_mode.back() / 4);
  }
} // namespace ersatz
