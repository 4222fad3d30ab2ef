#include "basis/checkpoint/fingerprint.h"

#include "basis/snapshots.h"
#include "system/probe.h"

#include <ersatz/base/slices.h>
#include <ersatz/parameters/formula_program.h>
#include <ersatz/parameters/sampling.h>

#include <algorithm>
#include <cmath>

namespace ersatz
{
  namespace
  {
    /// By so much may coefficients and interpolants differ between numbers of ranks.
    constexpr double magnified_rounding = 1e-9;
  } // namespace

  /// Turns distributed vectors and matrices into entries.
  class Fingerprint::Probe
  {
  public:
    explicit Probe(const HighFidelityModel &model)
      : point(row_of(random_points(model.space(), 1, 0), 0))
      , ranks(model.partition().communicator)
      , probe(probe_vector(model.layout()))
    {}

    /// Of a vector with the @p values at the places @p index_of(k).
    template <typename Index>
    [[nodiscard]] Entry
    of(const Vector &values, const Vector &magnitudes, const Index &index_of) const
    {
      long double sum    = 0;
      double      square = 0;
      for (std::size_t k = 0; k < values.size(); ++k)
        {
          // Not the probe itself, whose energy would be a sum without cancellation.
          const double weight = probe(0, index_of(k));
          sum += values[k] * (weight * weight - 1. / 3);
          square += magnitudes[k] * magnitudes[k];
        }
      return {ranks.sum(static_cast<double>(sum)), std::sqrt(ranks.sum(square))};
    }

    [[nodiscard]] Entry
    of(const Vector &values, const Vector &magnitudes) const
    {
      return of(values, magnitudes, [](std::size_t k) { return k; });
    }

    [[nodiscard]] Entry
    of(const Vector &vector) const
    {
      return of(vector, vector);
    }

    [[nodiscard]] Entry
    of(const SparseMatrix &matrix) const
    {
      return of(row_of(matrix.apply(probe), 0),
                row_of(matrix.apply_absolute(Matrix(1, probe.size(), 1.0)), 0));
    }

    const Vector point;

  private:
    Communicator ranks;
    Matrix       probe;
  };

  template <typename Terms, typename Printer>
  void
  Fingerprint::add_sum(const Terms   &terms,
                       const Vector  &point,
                       bool           as_a_whole,
                       const Printer &entry_of)
  {
    // An interpolant's terms magnify rounding. That cancels in their sum, and since the terms of
    // one vector are all from one run, it cancels in the model too.
    Entry sum = {0, 0, magnified_rounding};
    for (const auto &term : terms)
      {
        const Entry  own    = entry_of(term);
        const double weight = evaluate(term.coefficient, point);
        entries.push_back({weight, std::abs(weight), magnified_rounding});
        if (!as_a_whole)
          entries.push_back(own);
        sum.value += weight * own.value;
        sum.scale += std::abs(weight) * own.scale;
      }
    entries.push_back(sum);
  }

  Fingerprint
  Fingerprint::of_equation(HighFidelityModel &high_fidelity)
  {
    HighFidelityModel &space = basis_space(high_fidelity);
    const Probe        probe(high_fidelity);
    Fingerprint        print;
    for (const double value : probe.point)
      print.entries.push_back({value, std::abs(value)});
    print.entries.push_back({static_cast<double>(high_fidelity.partition().n_dofs)});
    print.entries.push_back(probe.of(space.inner_product()));
    print.n_of_space = print.entries.size();

    const AffineSystem *system = space.affine_system();
    print.interpolated =
      system != nullptr ? system->interpolation_error() > 0 : space.liftings().size() > 1;
    const auto add = [&](const auto &terms, const auto &entry_of) {
      print.add_sum(terms, probe.point, print.interpolated, entry_of);
    };
    const auto of_vector = [&](const VectorTerm &term) { return probe.of(term.vector); };
    if (system == nullptr)
      {
        add(space.liftings(), of_vector);
        return print;
      }

    const std::vector<bool> &fixed = system->fixed();
    print.entries.push_back(probe.of(Vector(fixed.begin(), fixed.end())));
    add(system->operators(), [&](const OperatorTerm &term) { return probe.of(term.matrix); });
    add(system->loads(), of_vector);
    add(space.liftings(), [&](VectorTerm term) {
      // The rest of a lifting is only as exact as the solver.
      for (std::size_t i = 0; i < fixed.size(); ++i)
        term.vector[i] *= fixed[i] ? 1 : 0;
      return of_vector(term);
    });
    return print;
  }

  Fingerprint
  Fingerprint::of_outputs(const AffineSystem &system)
  {
    const Probe probe(system);
    const auto  of_functional = [&](const FunctionalTerm &term) {
      return probe.of(term.values, term.values, [&](std::size_t k) { return term.indices[k]; });
    };
    Fingerprint print;
    for (const Output &output : system.outputs())
      {
        print.entries.push_back({static_cast<double>(output.kind)});
        if (output.kind == ReducedOutput::Kind::linear ||
            output.kind == ReducedOutput::Kind::compliance)
          print.add_sum(output.terms, probe.point,
                        output.interpolation_error > 0 || system.interpolation_error() > 0,
                        of_functional);
      }
    return print;
  }

  Vector
  Fingerprint::values() const
  {
    Vector numbers;
    for (const Entry &entry : entries)
      numbers.push_back(entry.value);
    return numbers;
  }

  bool
  Fingerprint::starts_like(const Vector &others, std::size_t count, double tolerance) const
  {
    bool same = others.size() >= count;
    for (std::size_t i = 0; same && i < count; ++i)
      same = std::abs(entries[i].value - others[i]) <=
             std::max(tolerance, entries[i].noise) * entries[i].scale;
    return same;
  }

  bool
  Fingerprint::matches(const Vector &others, double tolerance) const
  {
    return others.size() == entries.size() && starts_like(others, entries.size(), tolerance);
  }

  bool
  Fingerprint::has_space_of(const Vector &others) const
  {
    return starts_like(others, n_of_space, same_problem);
  }

  bool
  Fingerprint::is_interpolated() const
  {
    return interpolated;
  }
} // namespace ersatz
