#include "basis/fingerprint.h"

#include "basis/snapshots.h"
#include "system/probe.h"

#include <ersatz/base/slices.h>
#include <ersatz/parameters/formula_program.h>
#include <ersatz/parameters/sampling.h>
#include <ersatz/system/affine_system.h>

#include <cmath>

namespace ersatz
{
  Fingerprint::Fingerprint(HighFidelityModel &high_fidelity)
  {
    const Communicator &ranks  = high_fidelity.partition().communicator;
    const Matrix        probe  = probe_vector(high_fidelity.layout());
    const Vector        point  = row_of(random_points(high_fidelity.space(), 1, 0), 0);
    const auto          probed = [&](ConstView vector) {
      return Entry{dot_products(vector, probe, ranks)(0, 0),
                   std::sqrt(dot_products(vector, vector, ranks)(0, 0))};
    };
    const auto add_sum = [&](const auto &terms, const auto &vector_of) {
      Vector             coefficients;
      std::vector<Entry> products;
      for (const auto &term : terms)
        {
          coefficients.push_back(evaluate(term.coefficient, point));
          products.push_back(probed(vector_of(term)));
        }
      add_terms(coefficients, products);
    };
    const auto own_vector = [](const VectorTerm &term) { return as_row(term.vector); };

    HighFidelityModel &space = basis_space(high_fidelity);
    for (const double value : point)
      add({value, std::abs(value)});
    add({static_cast<double>(high_fidelity.partition().n_dofs), 0});
    add(probed(space.inner_product().apply(probe)));
    n_of_space = numbers.size();

    const AffineSystem *system = space.affine_system();
    interpolated =
      system != nullptr ? system->interpolation_error() > 0 : space.liftings().size() > 1;
    add_sum(space.liftings(), own_vector);
    if (system != nullptr)
      {
        add_sum(system->operators(),
                [&](const OperatorTerm &term) { return term.matrix.apply(probe); });
        add_sum(system->loads(), own_vector);
      }
  }

  void
  Fingerprint::add(const Entry &entry)
  {
    numbers.push_back(entry.value);
    scales.push_back(entry.scale);
  }

  void
  Fingerprint::add_terms(const Vector &coefficients, const std::vector<Entry> &products)
  {
    // The terms of a close interpolant magnify rounding, which cancels in their sum.
    Entry sum;
    for (std::size_t t = 0; t < products.size(); ++t)
      {
        const Entry term = {coefficients[t] * products[t].value,
                            std::abs(coefficients[t]) * products[t].scale};
        add(interpolated ? Entry{coefficients[t], std::abs(coefficients[t])} : term);
        sum = {sum.value + term.value, sum.scale + term.scale};
      }
    if (interpolated)
      add(sum);
  }

  const Vector &
  Fingerprint::values() const
  {
    return numbers;
  }

  bool
  Fingerprint::starts_like(const Vector &others, std::size_t count) const
  {
    bool same = others.size() >= count;
    for (std::size_t i = 0; same && i < count; ++i)
      same = std::abs(numbers[i] - others[i]) <= 1e-7 * scales[i];
    return same;
  }

  bool
  Fingerprint::matches(const Vector &others) const
  {
    return others.size() == numbers.size() && starts_like(others, numbers.size());
  }

  bool
  Fingerprint::has_space_of(const Vector &others) const
  {
    return starts_like(others, n_of_space);
  }

  bool
  Fingerprint::is_interpolated() const
  {
    return interpolated;
  }
} // namespace ersatz
