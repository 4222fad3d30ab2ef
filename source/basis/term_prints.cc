#include "basis/term_prints.h"

#include "system/probe.h"

#include <ersatz/base/slices.h>
#include <ersatz/parameters/formula_program.h>
#include <ersatz/parameters/sampling.h>

#include <cmath>

namespace ersatz
{
  namespace
  {
    constexpr double tolerance = 1e-13;

    /// So much more may an interpolant differ.
    constexpr double interpolants_slack = 1e4;

    std::size_t
    same_index(std::size_t k)
    {
      return k;
    }
  } // namespace

  TermPrints::TermPrints(const AffineSystem &system)
    : ranks(system.partition().communicator)
    , probe(probe_vector(system.layout()))
    , point(row_of(random_points(system.space(), 1, 0), 0))
  {}

  template <typename Index>
  TermPrints::Print
  TermPrints::print(const Vector &entries, const Vector &magnitudes, const Index &index_of) const
  {
    long double sum    = 0;
    double      square = 0;
    for (std::size_t k = 0; k < entries.size(); ++k)
      {
        // Not the probe itself, whose energy would be a sum without cancellation.
        const double weight = probe(0, index_of(k));
        sum += entries[k] * (weight * weight - 1. / 3);
        square += magnitudes[k] * magnitudes[k];
      }
    return {ranks.sum(static_cast<double>(sum)), std::sqrt(ranks.sum(square))};
  }

  TermPrints::Print
  TermPrints::print(const Vector &vector) const
  {
    return print(vector, vector, same_index);
  }

  TermPrints::Print
  TermPrints::print(const SparseMatrix &matrix) const
  {
    const Vector image = row_of(matrix.apply(probe), 0);
    return print(image, row_of(matrix.apply_absolute(Matrix(1, probe.size(), 1.0)), 0), same_index);
  }

  void
  TermPrints::add(const Print &print)
  {
    values.push_back(print.value);
    scales.push_back(print.scale);
  }

  template <typename Terms, typename Printer>
  void
  TermPrints::add_sum(const Terms &terms, bool is_interpolated, const Printer &print_of)
  {
    // An interpolant's terms magnify rounding. That cancels in their sum, and since the terms of
    // one vector are all from one run, it cancels in the model too.
    Print sum;
    for (const auto &term : terms)
      {
        const Print own = print_of(term);
        if (!is_interpolated)
          {
            add(own);
            continue;
          }
        const double weight = evaluate(term.coefficient, point);
        const double scale  = interpolants_slack * std::abs(weight);
        add({weight, scale});
        sum = {sum.value + weight * own.value, sum.scale + scale * own.scale};
      }
    add(sum);
  }

  TermPrints
  TermPrints::of_equation(AffineSystem &system)
  {
    const std::vector<bool> &fixed           = system.fixed();
    const bool               is_interpolated = system.interpolation_error() > 0;
    TermPrints               prints(system);
    prints.add(prints.print(system.inner_product()));
    prints.add(prints.print(Vector(fixed.begin(), fixed.end())));
    prints.add_sum(system.operators(), is_interpolated,
                   [&](const OperatorTerm &term) { return prints.print(term.matrix); });
    prints.add_sum(system.loads(), is_interpolated,
                   [&](const VectorTerm &term) { return prints.print(term.vector); });
    prints.add_sum(system.liftings(), is_interpolated, [&](const VectorTerm &term) {
      // The rest of a lifting is only as exact as the solver.
      Vector fixed_values = term.vector;
      for (std::size_t i = 0; i < fixed.size(); ++i)
        fixed_values[i] *= fixed[i] ? 1 : 0;
      return prints.print(fixed_values);
    });
    return prints;
  }

  TermPrints
  TermPrints::of_outputs(const AffineSystem &system)
  {
    TermPrints prints(system);
    for (const Output &output : system.outputs())
      {
        prints.add({static_cast<double>(output.kind), 0});
        if (output.kind == ReducedOutput::Kind::linear ||
            output.kind == ReducedOutput::Kind::compliance)
          prints.add_sum(output.terms,
                         output.interpolation_error > 0 || system.interpolation_error() > 0,
                         [&](const FunctionalTerm &term) {
                           return prints.print(term.values, term.values,
                                               [&](std::size_t k) { return term.indices[k]; });
                         });
      }
    return prints;
  }

  bool
  TermPrints::matches(const Vector &others) const
  {
    bool same = others.size() == values.size();
    for (std::size_t i = 0; same && i < values.size(); ++i)
      same = std::abs(values[i] - others[i]) <= tolerance * scales[i];
    return same;
  }
} // namespace ersatz
